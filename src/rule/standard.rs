//! `d ≤ atol + rtol·|e|` as written. The bound is computed in f64, and `d` never rounds an integer.

use super::{Band, Envelope, Form, Harness, Preset, Ruling, Thresholds, Tolerances, Types};
use crate::tensor::{DType, Value};

pub(super) struct Standard;

struct Defaults {
    atol: f64,
    rtol: f64,
}

/// PyTorch's defaults. A mixed pair takes the larger of each.
pub(super) fn defaults_by_dtype(types: Types) -> Thresholds {
    let [expected, actual] = [types.expected, types.actual].map(|dtype| match dtype.part() {
        DType::F64 => Defaults { atol: 1e-7, rtol: 1e-7 },
        DType::F32 => Defaults { atol: 1e-5, rtol: 1.3e-6 },
        DType::F16 => Defaults { atol: 1e-5, rtol: 1e-3 },
        DType::Bf16 => Defaults { atol: 1e-5, rtol: 1.6e-2 },
        _ => Defaults { atol: 0.0, rtol: 0.0 },
    });
    Thresholds::tolerances(expected.atol.max(actual.atol), expected.rtol.max(actual.rtol))
}

/// The ruling on a pair with a NaN or an Inf.
pub(super) fn non_finite(expected: Value, actual: Value) -> Option<Ruling> {
    let agree = expected.equals(actual) || expected.is_nan() && actual.is_nan();
    (!expected.is_finite() || !actual.is_finite()).then_some(Ruling::matching(agree))
}

pub(super) fn matches(tolerances: &Tolerances, expected: Value, actual: Value) -> bool {
    let bound = Form::Sum.bound(tolerances.atol, tolerances.rtol, expected.to_f64().abs());
    // An infinite rtol times 0 is NaN, under which equal values must still match.
    actual.within(expected, bound) || bound.is_nan() && actual.within(expected, 0.0)
}

impl Harness for Standard {
    fn defaults(&self, types: Types, _: Preset) -> Thresholds {
        defaults_by_dtype(types)
    }

    fn judge(&self, tolerances: &Tolerances, expected: Value, actual: Value) -> Ruling {
        non_finite(expected, actual)
            .unwrap_or_else(|| Ruling::matching(matches(tolerances, expected, actual)))
    }

    fn envelope(&self, tolerances: &Tolerances) -> Option<Envelope> {
        Band::new(Form::Sum, tolerances.atol, tolerances.rtol).envelope(tolerances)
    }
}
