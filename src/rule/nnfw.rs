//! Samsung nnfw's `epsilon_equal`: either threshold is enough, relative to the larger value, in f32.

use super::{Band, Envelope, Form, Harness, Knobs, Preset, Ruling, Terms, Types};
use crate::tensor::{DType, FloatFormat, Value};

pub(super) struct Nnfw;

impl Harness for Nnfw {
    fn formula(&self) -> &'static str {
        "|a−e| ≤ atol or ≤ rtol·max(|e|,|a|)"
    }

    fn form(&self) -> Form {
        Form::Symmetric
    }

    fn defaults(&self, _: Types, _: Preset) -> Knobs {
        Knobs::tolerances(0.0, f32::EPSILON.into())
    }

    fn judge(&self, terms: &Terms, expected: Value, actual: Value) -> Ruling {
        let (e, a) = (expected.to_f32(), actual.to_f32());
        let d = (a - e).abs();
        let matches = d <= terms.atol() as f32 || d <= terms.rtol() as f32 * e.abs().max(a.abs());
        if matches && (e.is_infinite() || a.is_infinite()) {
            return Ruling::Blind("nnfw passes Inf against any other number");
        }
        Ruling::matching(matches || e.is_nan() && a.is_nan())
    }

    fn envelope(&self, terms: &Terms) -> Option<Envelope> {
        let f32 = FloatFormat::F32;
        let band = Band::new(Form::Symmetric, f32.round(terms.atol()), f32.round(terms.rtol()));
        band.converting(terms.types, f32).envelope(terms.types)
    }

    fn accepts(&self, types: Types) -> bool {
        types.both(|dtype| dtype == DType::F32)
    }
}
