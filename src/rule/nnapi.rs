//! Android's NNAPI fuzzer, June 2019: the standard formula with f32 thresholds, plus bias and MSE.

use super::preset::Accuracy;
use super::{Band, Envelope, Form, Harness, Preset, Ruling, Threshold, Thresholds, Tolerances, Types};
use crate::tensor::{DType, Value};

pub(super) struct Nnapi;

/// Elements with a larger `|e|` count neither as mismatches nor toward bias and MSE.
pub(crate) const SKIP_ABOVE: f64 = 1000.0;
/// With fewer kept elements, bias and MSE are not checked.
pub(crate) const MIN_KEPT: u64 = 10;

/// The share of booleans that may flip.
const FLIP_RATIO: f64 = 0.01;

const SKIPS_LARGE: &str = "NNAPI skips elements where |expected| is above 1000";

fn as_f32(threshold: f64) -> f64 {
    f64::from(threshold as f32)
}

impl Harness for Nnapi {
    fn defaults(&self, types: Types, preset: Preset) -> Thresholds {
        if types.are_boolean() {
            return Thresholds::tolerances(0.0, 0.0).with(Threshold::Ratio, FLIP_RATIO);
        }
        let Accuracy { atol, rtol, bias, mse } = match types.narrower().part() {
            DType::Bool => return Thresholds::tolerances(0.0, 0.0),
            DType::F64 | DType::F32 => preset.for_f32(),
            dtype if dtype.is_float() => preset.for_f16(),
            dtype if dtype.size() <= 2 => preset.for_codes(),
            _ => return Thresholds::tolerances(1.0, 0.0),
        };
        Thresholds::tolerances(atol, rtol).with(Threshold::Bias, bias).with(Threshold::Mse, mse)
    }

    fn judge(&self, tolerances: &Tolerances, expected: Value, actual: Value) -> Ruling {
        if !expected.is_finite() || !actual.is_finite() {
            return if expected.equals(actual) {
                Ruling::Match
            } else {
                Ruling::Unchecked("NNAPI skips NaN and Inf")
            };
        }
        let size = expected.to_f64().abs();
        let is_beyond = actual.minus(expected).abs()
            > Form::Sum.bound(as_f32(tolerances.atol), as_f32(tolerances.rtol), size);
        if is_beyond && size > SKIP_ABOVE {
            return Ruling::Unchecked(SKIPS_LARGE);
        }
        Ruling::matching(!is_beyond)
    }

    fn envelope(&self, tolerances: &Tolerances) -> Option<Envelope> {
        let band = Band::new(Form::Sum, as_f32(tolerances.atol), as_f32(tolerances.rtol));
        band.blind_between(SKIP_ABOVE.next_up(), f64::INFINITY, SKIPS_LARGE).envelope(tolerances)
    }

    fn within_ratio(&self, tolerances: &Tolerances, mismatches: u64, elements: u64) -> bool {
        let ratio = tolerances.ratio;
        if tolerances.types.are_boolean() {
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
