//! `numpy.testing.assert_allclose`: the standard formula, rounded to the arrays' own types.

use super::{Band, Envelope, Form, Harness, Judgement, Preset, Thresholds, Tolerances, Types, standard};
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

    fn defaults(&self, _: Types, _: Preset) -> Thresholds {
        Thresholds::tolerances(0.0, 1e-7)
    }

    fn judge(&self, tolerances: &Tolerances, expected: Value, actual: Value) -> Judgement {
        if let Some(judgement) = standard::non_finite(expected, actual) {
            return judgement;
        }
        let (t, e, a) = (bound_format(tolerances.types), expected.to_f64(), actual.to_f64());
        let bound = t.round(t.round(tolerances.atol) + t.round(t.round(tolerances.rtol) * e.abs()));
        let matches = e == a || difference_format(tolerances.types).round(a - e).abs() <= bound;
        let lost_digits = || !expected.within(Value::Float(e), 0.0) || !actual.within(Value::Float(a), 0.0);
        if matches && lost_digits() && !standard::matches(tolerances, expected, actual) {
            return Judgement::Unchecked("NumPy rounds integers above 2^53 to f64");
        }
        Judgement::matching(matches)
    }

    fn envelope(&self, tolerances: &Tolerances) -> Option<Envelope> {
        let t = bound_format(tolerances.types);
        Band::new(Form::Sum, t.round(tolerances.atol), t.round(tolerances.rtol))
            .computed_in(t)
            .envelope(tolerances.types)
    }

    fn accepts(&self, types: Types) -> bool {
        !types.either(|dtype| matches!(dtype, DType::Bf16 | DType::F8E4M3 | DType::F8E5M2))
    }
}
