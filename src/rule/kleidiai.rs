//! Arm KleidiAI's default mismatch handler: an element must break both thresholds, all in f32.

use super::{Band, Envelope, Form, Harness, Preset, Ruling, Thresholds, Tolerances, Types};
use crate::tensor::{DType, FloatFormat, Value};

pub(super) struct Kleidiai;

const ZERO_EXPECTED: &str = "KleidiAI takes the relative error as 0 where expected is 0";

impl Harness for Kleidiai {
    fn form(&self) -> Form {
        Form::Either
    }

    fn defaults(&self, _: Types, _: Preset) -> Thresholds {
        Thresholds::tolerances(0.0, 0.0)
    }

    fn judge(&self, tolerances: &Tolerances, expected: Value, actual: Value) -> Ruling {
        let (atol, rtol) = (tolerances.atol as f32, tolerances.rtol as f32);
        let e = expected.to_f32();
        let d = actual.distance_in_f32(expected);
        let relative = if e == 0.0 { 0.0 } else { d / e.abs() };
        if d > atol && relative > rtol {
            Ruling::Mismatch
        } else if expected.is_nan() || actual.is_nan() {
            Ruling::Unchecked("KleidiAI passes NaN on either side")
        } else if e.is_infinite() && expected.parts_in(FloatFormat::F32) != actual.parts_in(FloatFormat::F32)
        {
            Ruling::Unchecked("KleidiAI passes anything where expected is infinite")
        } else if e == 0.0 && d > atol {
            Ruling::Unchecked(ZERO_EXPECTED)
        } else {
            Ruling::Match
        }
    }

    fn envelope(&self, tolerances: &Tolerances) -> Option<Envelope> {
        let f32 = FloatFormat::F32;
        let band = Band::new(Form::Either, f32.round(tolerances.atol), f32.round(tolerances.rtol));
        // The zone holds every value that becomes 0 in f32.
        band.converting(tolerances.types, f32)
            .blind_between(0.0, f32.step_at(0.0) / 2.0, ZERO_EXPECTED)
            .envelope(tolerances)
    }

    fn within_ratio(&self, tolerances: &Tolerances, mismatches: u64, elements: u64) -> bool {
        mismatches as f32 / elements as f32 <= tolerances.ratio as f32
    }

    fn accepts(&self, types: Types) -> bool {
        use DType::*;
        types.expected == types.actual && matches!(types.actual, F32 | F16 | Bf16 | I32 | I8 | U8)
    }
}
