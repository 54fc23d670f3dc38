//! `torch.testing.assert_close` on the CPU: the standard formula, in the promoted type.

use super::{Band, Envelope, Form, Harness, Preset, Ruling, Thresholds, Tolerances, Types, standard};
use crate::tensor::{Complex, DType, FloatFormat, Value};

pub(super) struct Torch;

/// The float type that PyTorch computes in. Two integers, or 8-bit floats, end up in f32.
fn common_format(types: Types) -> FloatFormat {
    let has = |wanted| types.either(|dtype| dtype.part() == wanted);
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

/// `torch.abs` of a value of `format`, as its vectorised kernels round it.
fn absolute(value: Complex, format: FloatFormat) -> f64 {
    if value.im == 0.0 { value.re.abs() } else { format.round(value.nearest_modulus()) }
}

/// The test for values that are not equal, and are already in the common type.
fn is_close(tolerances: &Tolerances, common: FloatFormat, e: Complex, a: Complex) -> bool {
    if tolerances.atol == 0.0 && tolerances.rtol == 0.0 {
        return false;
    }
    let d = absolute((a - e).round(common), common);
    let wide = product_format(common);
    let rtol = wide.round(tolerances.rtol);
    let relative = absolute(e.map(|part| common.round(wide.round(rtol * part))), common);
    d.is_finite() && d <= common.round(common.round(tolerances.atol) + relative)
}

impl Harness for Torch {
    fn defaults(&self, types: Types, _: Preset) -> Thresholds {
        standard::defaults_by_dtype(types)
    }

    fn judge(&self, tolerances: &Tolerances, expected: Value, actual: Value) -> Ruling {
        let common = common_format(tolerances.types);
        let (e, a) = (expected.parts_in(common), actual.parts_in(common));
        let is_equal =
            if tolerances.types.are_whole() { expected.integer() == actual.integer() } else { e == a };
        let matches = is_equal || is_close(tolerances, common, e, a);
        let lost_digits = || expected.loses_digits_in(common) || actual.loses_digits_in(common);
        if matches && lost_digits() && !standard::matches(tolerances, expected, actual) {
            return Ruling::Unchecked("PyTorch rounds integers to floats before it subtracts");
        }
        Ruling::matching(matches)
    }

    fn envelope(&self, tolerances: &Tolerances) -> Option<Envelope> {
        let common = common_format(tolerances.types);
        let band = Band::new(
            Form::Sum,
            common.round(tolerances.atol),
            product_format(common).round(tolerances.rtol),
        );
        let compares_integers =
            tolerances.types.are_whole() && tolerances.atol == 0.0 && tolerances.rtol == 0.0;
        let band = if compares_integers { band } else { band.converting(tolerances.types, common) };
        band.envelope(tolerances)
    }

    fn accepts(&self, types: Types) -> bool {
        !types.either(|dtype| dtype.is_small_float() || dtype.is_nibble())
    }
}
