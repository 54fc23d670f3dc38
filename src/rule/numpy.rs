//! `numpy.testing.assert_allclose`: the standard formula, rounded to the arrays' own types.

use super::{Band, Envelope, Form, Harness, Preset, Ruling, Thresholds, Tolerances, Types, standard};
use crate::tensor::{Complex, DType, FloatFormat, Value};

pub(super) struct Numpy;

/// Whether NumPy has `dtype` without the help of another package.
pub(super) fn is_in_numpy(dtype: DType) -> bool {
    dtype != DType::Bf16 && !dtype.is_small_float() && !dtype.is_nibble()
}

/// `np.abs` of a value of `format`. For a complex number, NumPy's own formula can be a step or two off.
fn absolute(value: Complex, format: FloatFormat) -> f64 {
    if value.im == 0.0 || !value.is_finite() {
        return value.modulus();
    }
    let larger = value.re.abs().max(value.im.abs());
    let ratio = format.round(value.re.abs().min(value.im.abs()) / larger);
    let factor = format.round(format.round(ratio.mul_add(ratio, 1.0)).sqrt());
    format.round(larger * factor)
}

/// The type in which NumPy computes the bound.
fn bound_format(types: Types) -> FloatFormat {
    match types.expected {
        DType::F16 => FloatFormat::F16,
        dtype if dtype.is_float() && dtype.fits_f32() => FloatFormat::F32,
        _ => FloatFormat::F64,
    }
}

/// The type in which NumPy subtracts: the narrowest that holds the bound's type and actual's.
fn difference_format(types: Types) -> FloatFormat {
    let actual = match types.actual {
        DType::Bf16 | DType::E8M0 => FloatFormat::F32,
        dtype if dtype.significand_bits() <= 11 => FloatFormat::F16,
        dtype if dtype.fits_f32() => FloatFormat::F32,
        _ => FloatFormat::F64,
    };
    std::cmp::max_by_key(bound_format(types), actual, |format| format.fraction_bits)
}

impl Harness for Numpy {
    fn defaults(&self, _: Types, _: Preset) -> Thresholds {
        Thresholds::tolerances(0.0, 1e-7)
    }

    fn judge(&self, tolerances: &Tolerances, expected: Value, actual: Value) -> Ruling {
        if let Some(ruling) = standard::non_finite(expected, actual) {
            return ruling;
        }
        let (e, a) = (expected.parts(), actual.parts());
        let format = bound_format(tolerances.types);
        let relative = format.round(format.round(tolerances.rtol) * absolute(e, format));
        let bound = format.round(format.round(tolerances.atol) + relative);
        let wide = difference_format(tolerances.types);
        let matches = e == a || absolute((a - e).round(wide), wide) <= bound;
        let lost_digits =
            || expected.loses_digits_in(FloatFormat::F64) || actual.loses_digits_in(FloatFormat::F64);
        if matches && lost_digits() && !standard::matches(tolerances, expected, actual) {
            return Ruling::Unchecked("NumPy rounds integers above 2^53 to f64");
        }
        Ruling::matching(matches)
    }

    fn envelope(&self, tolerances: &Tolerances) -> Option<Envelope> {
        let format = bound_format(tolerances.types);
        Band::new(Form::Sum, format.round(tolerances.atol), format.round(tolerances.rtol))
            .computed_in(format)
            .envelope(tolerances)
    }

    /// NumPy rounds them to f64. Allowing for that would blur the envelope of small integers too.
    fn envelope_covers_large_integers(&self) -> bool {
        false
    }

    fn accepts(&self, types: Types) -> bool {
        types.both(is_in_numpy)
    }
}
