//! Samsung nnfw's `epsilon_equal`: either threshold is enough, relative to the larger value, in f32.

use super::{Band, Envelope, Form, Harness, Preset, Ruling, Thresholds, Tolerances, Types};
use crate::tensor::{DType, FloatFormat, Value};

pub(super) struct Nnfw;

impl Harness for Nnfw {
    fn form(&self) -> Form {
        Form::Symmetric
    }

    fn defaults(&self, _: Types, _: Preset) -> Thresholds {
        Thresholds::tolerances(0.0, f32::EPSILON.into())
    }

    fn judge(&self, tolerances: &Tolerances, expected: Value, actual: Value) -> Ruling {
        let (e, a) = (expected.to_f32(), actual.to_f32());
        let d = actual.distance_in_f32(expected);
        let matches = d <= tolerances.atol as f32 || d <= tolerances.rtol as f32 * e.abs().max(a.abs());
        if matches && (e.is_infinite() || a.is_infinite()) {
            return Ruling::Unchecked("nnfw passes Inf against any other number");
        }
        Ruling::matching(matches || e.is_nan() && a.is_nan())
    }

    fn envelope(&self, tolerances: &Tolerances) -> Option<Envelope> {
        let f32 = FloatFormat::F32;
        let band = Band::new(Form::Symmetric, f32.round(tolerances.atol), f32.round(tolerances.rtol));
        band.converting(tolerances.types, f32).envelope(tolerances)
    }

    fn accepts(&self, types: Types) -> bool {
        types.both(|dtype| dtype == DType::F32)
    }
}
