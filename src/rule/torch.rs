//! `torch.testing.assert_close` on the CPU: the standard formula, in the promoted type.

use super::{Band, Envelope, Form, Harness, Judgement, Preset, Thresholds, Tolerances, Types, standard};
use crate::tensor::{DType, FloatFormat, Value};

pub(super) struct Torch;

/// The float type that PyTorch computes in. Two integers, or 8-bit floats, end up in f32.
fn common_format(types: Types) -> FloatFormat {
    let has = |wanted| types.either(|dtype| dtype == wanted);
    match (has(DType::F64), has(DType::F32), has(DType::F16), has(DType::Bf16)) {
        (true, ..) => FloatFormat::F64,
        (_, false, true, false) => FloatFormat::F16,
        (_, false, false, true) => FloatFormat::BF16,
        _ => FloatFormat::F32,
    }
}

/// The type of the product `rtol·|e|`: 16-bit kernels multiply in f32.
fn product_format(common: FloatFormat) -> FloatFormat {
    if common == FloatFormat::F64 { common } else { FloatFormat::F32 }
}

impl Harness for Torch {
    fn formula(&self) -> &'static str {
        "|a−e| ≤ atol + rtol·|e|"
    }

    fn defaults(&self, types: Types, _: Preset) -> Thresholds {
        standard::defaults_by_dtype(types)
    }

    fn judge(&self, tolerances: &Tolerances, expected: Value, actual: Value) -> Judgement {
        let t = common_format(tolerances.types);
        let (e, a) = (expected.round_to(t), actual.round_to(t));
        let equal =
            if tolerances.types.are_whole() { expected.integer() == actual.integer() } else { e == a };
        let matches = equal
            || (tolerances.atol != 0.0 || tolerances.rtol != 0.0) && {
                let (wide, d) = (product_format(t), t.round(a - e).abs());
                let relative = t.round(wide.round(wide.round(tolerances.rtol) * e.abs()));
                d.is_finite() && d <= t.round(t.round(tolerances.atol) + relative)
            };
        let rounded =
            |value: Value, float| value.integer().is_some() && !value.within(Value::Float(float), 0.0);
        if matches
            && (rounded(expected, e) || rounded(actual, a))
            && !standard::matches(tolerances, expected, actual)
        {
            return Judgement::Unchecked("PyTorch rounds integers to floats before it subtracts");
        }
        Judgement::matching(matches)
    }

    fn envelope(&self, tolerances: &Tolerances) -> Option<Envelope> {
        let t = common_format(tolerances.types);
        let band = Band::new(Form::Sum, t.round(tolerances.atol), product_format(t).round(tolerances.rtol));
        let compares_integers =
            tolerances.types.are_whole() && tolerances.atol == 0.0 && tolerances.rtol == 0.0;
        if compares_integers { band } else { band.converting(tolerances.types, t) }.envelope(tolerances.types)
    }

    fn accepts(&self, types: Types) -> bool {
        !types.either(|dtype| matches!(dtype, DType::F8E4M3 | DType::F8E5M2))
    }
}
