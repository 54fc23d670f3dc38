//! `numpy.testing.assert_allclose`: the standard formula, rounded to the arrays' own types.

use super::{Band, Envelope, Form, Harness, Knobs, Preset, Ruling, Terms, Types, standard};
use crate::tensor::{DType, FloatFormat, Value};

pub(super) struct Numpy;

/// The type in which NumPy computes the bound.
fn bound_format(types: Types) -> FloatFormat {
    match types.expected {
        DType::F16 => FloatFormat::F16,
        DType::F32 | DType::Bf16 | DType::F8E4M3 | DType::F8E5M2 => FloatFormat::F32,
        _ => FloatFormat::F64,
    }
}

/// The type in which NumPy subtracts: the narrowest that holds the bound's type and actual's.
fn difference_format(types: Types) -> FloatFormat {
    let actual = match types.actual {
        DType::Bf16 => FloatFormat::F32,
        dtype if dtype.significand_bits() <= 11 => FloatFormat::F16,
        dtype if dtype.fits_f32() => FloatFormat::F32,
        _ => FloatFormat::F64,
    };
    std::cmp::max_by_key(bound_format(types), actual, |format| format.fraction_bits)
}

impl Harness for Numpy {
    fn formula(&self) -> &'static str {
        "|a−e| ≤ atol + rtol·|e|"
    }

    fn defaults(&self, _: Types, _: Preset) -> Knobs {
        Knobs::tolerances(0.0, 1e-7)
    }

    fn judge(&self, terms: &Terms, expected: Value, actual: Value) -> Ruling {
        if let Some(ruling) = standard::non_finite(expected, actual) {
            return ruling;
        }
        let (t, e, a) = (bound_format(terms.types), expected.to_f64(), actual.to_f64());
        let bound = t.round(t.round(terms.atol()) + t.round(t.round(terms.rtol()) * e.abs()));
        let matches = e == a || difference_format(terms.types).round(a - e).abs() <= bound;
        let lost_digits = || !expected.within(Value::Float(e), 0.0) || !actual.within(Value::Float(a), 0.0);
        if matches && lost_digits() && !standard::matches(terms, expected, actual) {
            return Ruling::Blind("NumPy rounds integers above 2^53 to f64");
        }
        Ruling::matching(matches)
    }

    fn envelope(&self, terms: &Terms) -> Option<Envelope> {
        let t = bound_format(terms.types);
        Band::new(Form::Sum, t.round(terms.atol()), t.round(terms.rtol()))
            .computed_in(t)
            .envelope(terms.types)
    }

    fn accepts(&self, types: Types) -> bool {
        !types.either(|dtype| matches!(dtype, DType::Bf16 | DType::F8E4M3 | DType::F8E5M2))
    }
}
