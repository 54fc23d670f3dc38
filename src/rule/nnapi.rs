//! Android's NNAPI fuzzer, June 2019: the standard formula with f32 thresholds, plus bias and MSE.

use std::fmt;
use std::str::FromStr;

use super::{Band, Envelope, Form, Harness, Knob, Knobs, Ruling, Terms, Types, by_name};
use crate::error::Error;
use crate::tensor::{DType, Value};

pub(super) struct Nnapi;

/// Elements with a larger `|e|` count neither as mismatches nor toward bias and MSE.
pub(crate) const SKIP_ABOVE: f64 = 1000.0;
/// With fewer kept elements, bias and MSE are not checked.
pub(crate) const MIN_KEPT: u64 = 10;

const SKIPS_LARGE: &str = "NNAPI skips elements where |expected| is above 1000";

/// One of the NNAPI fuzzer's sets of thresholds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Preset {
    /// For operations that only move data.
    Strict,
    /// For operations with a little arithmetic.
    #[default]
    Medium,
    /// For operations that accumulate, such as convolutions.
    Relaxed,
    /// For graphs of a few operations.
    SmallGraph,
    /// For graphs of many operations.
    LargeGraph,
}

impl Preset {
    pub(crate) const ALL: &[Self] =
        &[Self::Strict, Self::Medium, Self::Relaxed, Self::SmallGraph, Self::LargeGraph];

    /// atol, rtol, bias and MSE for f32, for f16, and for 8 and 16-bit integers.
    fn columns(self) -> [[f64; 4]; 3] {
        match self {
            Self::Strict => [[1e-6, 1e-6, 1e-7, 1e-10], [1e-3, 1e-3, 1e-4, 1e-8], [1.0, 0.0, 0.1, 0.1]],
            Self::Medium => [[1e-5, 1e-5, 1e-6, 1e-8], [1e-2, 1e-2, 1e-3, 1e-6], [2.0, 0.0, 0.5, 0.5]],
            Self::Relaxed => [[1e-3, 1e-3, 2e-5, 1e-7], [1.0, 1.0, 5e-3, 1e-4], [10.0, 0.0, 1.5, 1.5]],
            Self::SmallGraph => [[1e-2, 1e-2, 2e-5, 1e-7], [1.0, 1.0, 5e-3, 1e-4], [12.0, 0.0, 2.0, 2.0]],
            Self::LargeGraph => [[1e-1, 1e-1, 1e-2, 1e-4], [1.0, 1.0, 1e-1, 5e-2], [12.0, 0.0, 2.0, 2.0]],
        }
    }
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["strict", "medium", "relaxed", "small-graph", "large-graph"][*self as usize])
    }
}

impl FromStr for Preset {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        by_name(Self::ALL, "preset", text)
    }
}

fn as_f32(threshold: f64) -> f64 {
    f64::from(threshold as f32)
}

impl Harness for Nnapi {
    fn formula(&self) -> &'static str {
        "|a−e| ≤ atol + rtol·|e|"
    }

    fn defaults(&self, types: Types, preset: Preset) -> Knobs {
        let [single, half, codes] = preset.columns();
        let [atol, rtol, bias, mse] = match types.narrower() {
            _ if types.are_boolean() => return Knobs::tolerances(0.0, 0.0).with(Knob::Ratio, 0.01),
            DType::Bool => return Knobs::tolerances(0.0, 0.0),
            DType::F64 | DType::F32 => single,
            dtype if dtype.is_float() => half,
            dtype if dtype.size() <= 2 => codes,
            _ => return Knobs::tolerances(1.0, 0.0),
        };
        Knobs::tolerances(atol, rtol).with(Knob::Bias, bias).with(Knob::Mse, mse)
    }

    fn judge(&self, terms: &Terms, expected: Value, actual: Value) -> Ruling {
        let (e, a) = (expected.to_f64(), actual.to_f64());
        if !e.is_finite() || !a.is_finite() {
            return if e == a { Ruling::Match } else { Ruling::Blind("NNAPI skips NaN and Inf") };
        }
        match actual.minus(expected).abs() > as_f32(terms.atol()) + as_f32(terms.rtol()) * e.abs() {
            true if e.abs() > SKIP_ABOVE => Ruling::Blind(SKIPS_LARGE),
            beyond => Ruling::matching(!beyond),
        }
    }

    fn envelope(&self, terms: &Terms) -> Option<Envelope> {
        let band = Band::new(Form::Sum, as_f32(terms.atol()), as_f32(terms.rtol()));
        band.blind_between(SKIP_ABOVE.next_up(), f64::INFINITY, SKIPS_LARGE).envelope(terms.types)
    }

    fn within_ratio(&self, terms: &Terms, mismatches: u64, elements: u64) -> bool {
        let ratio = terms.get(Knob::Ratio);
        if terms.types.are_boolean() {
            return mismatches <= (ratio as f32 * elements as f32).ceil() as u64;
        }
        mismatches as f64 / elements as f64 <= ratio
    }

    fn stored_limit(&self, limit: f64) -> f64 {
        as_f32(limit)
    }

    fn accepts(&self, types: Types) -> bool {
        use DType::*;
        types.expected == types.actual && matches!(types.actual, F32 | F16 | I32 | I16 | U16 | I8 | U8 | Bool)
    }
}
