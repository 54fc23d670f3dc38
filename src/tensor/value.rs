//! One element, held exactly, and the exact distance between two.

use std::cmp::Ordering;
use std::fmt;

use super::{DType, FloatFormat, decode};
use crate::text;

/// One element of a tensor, or the difference of two. No digit is lost, even of a 64-bit integer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// An element of any floating-point type.
    Float(f64),
    /// An element of any integer type.
    Int(i128),
    /// A boolean element.
    Bool(bool),
}

/// Beyond this, a float dwarfs every 64-bit integer and plain f64 arithmetic decides.
const INTEGER_REACH: f64 = 1e36;

impl Value {
    /// The nearest f64. Booleans are 0 and 1.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Float(value) => value,
            // The i128 conversion is a slow library call.
            Self::Int(value) => i64::try_from(value).map_or_else(|_| value as f64, |small| small as f64),
            Self::Bool(value) => f64::from(value),
        }
    }

    /// Reads element `at` of native-endian `bytes`.
    pub(crate) fn read(dtype: DType, bytes: &[u8], at: usize) -> Self {
        let bits = decode::bits(dtype, bytes, at);
        match dtype {
            DType::F64 => Self::Float(f64::from_bits(bits)),
            DType::F32 => Self::Float(f32::from_bits(bits as u32).into()),
            DType::F16 => Self::Float(half::f16::from_bits(bits as u16).to_f64_const()),
            DType::Bf16 => Self::Float(f32::from_bits((bits as u32) << 16).into()),
            DType::F8E4M3 => Self::Float(FloatFormat::E4M3.decode_byte(bits as u8)),
            DType::F8E5M2 => Self::Float(FloatFormat::E5M2.decode_byte(bits as u8)),
            DType::I8 => Self::Int((bits as i8).into()),
            DType::I16 => Self::Int((bits as i16).into()),
            DType::I32 => Self::Int((bits as i32).into()),
            DType::I64 => Self::Int((bits as i64).into()),
            DType::U8 | DType::U16 | DType::U32 | DType::U64 => Self::Int(bits.into()),
            DType::Bool => Self::Bool(bits != 0),
        }
    }

    pub(crate) fn is_finite(self) -> bool {
        !matches!(self, Self::Float(value) if !value.is_finite())
    }

    pub(crate) fn is_nan(self) -> bool {
        matches!(self, Self::Float(value) if value.is_nan())
    }

    pub(crate) fn integer(self) -> Option<i128> {
        match self {
            Self::Float(_) => None,
            Self::Int(value) => Some(value),
            Self::Bool(value) => Some(value.into()),
        }
    }

    /// The nearest value of `format`, rounding once.
    pub(crate) fn round_to(self, format: FloatFormat) -> f64 {
        match self {
            Self::Int(value) if format.fraction_bits < 52 && value.unsigned_abs() >> 53 != 0 => {
                // Folding the low bits into one keeps them from being lost before they break a tie.
                let magnitude = value.abs() & !0xfff | i128::from(value & 0xfff != 0) << 12;
                format.round((magnitude * value.signum()) as f64)
            }
            _ => format.round(self.to_f64()),
        }
    }

    pub(crate) fn to_f32(self) -> f32 {
        match self {
            Self::Float(value) => value as f32,
            _ => self.round_to(FloatFormat::F32) as f32,
        }
    }

    /// The whole and fractional parts of `self - other`, where an integer would lose digits in f64.
    fn exact_difference(self, other: Self) -> Option<(i128, f64)> {
        let split = |value: Self| match (value.integer(), value.to_f64()) {
            (Some(whole), _) => Some((whole, 0.0)),
            (None, real) => (real.abs() < INTEGER_REACH).then(|| (real as i128, real.fract())),
        };
        self.integer().or(other.integer())?;
        let (left, right) = (split(self)?, split(other)?);
        Some((left.0 - right.0, left.1 - right.1))
    }

    /// `self - other`, rounded only after the subtraction.
    pub(crate) fn minus(self, other: Self) -> f64 {
        match self.exact_difference(other) {
            Some((whole, fraction)) => Self::Int(whole).to_f64() + fraction,
            None => self.to_f64() - other.to_f64(),
        }
    }

    /// The absolute error: exact for integers, f64 otherwise, and 0 for equal infinities.
    pub(crate) fn distance(self, other: Self) -> Self {
        match (self.integer(), other.integer()) {
            (Some(left), Some(right)) => Self::Int((left - right).abs()),
            _ if self == other => Self::Float(0.0),
            _ => Self::Float(self.minus(other).abs()),
        }
    }

    /// The relative error of `actual` against this expected value, with no hidden epsilon.
    pub(crate) fn relative_error(self, actual: Self) -> f64 {
        let distance = self.distance(actual).to_f64();
        if distance == 0.0 { 0.0 } else { distance / self.to_f64().abs() }
    }

    /// Whether the distance is at most `bound`, without rounding any integer.
    pub(crate) fn within(self, other: Self, bound: f64) -> bool {
        let Some((whole, fraction)) = self.exact_difference(other).filter(|_| bound < INTEGER_REACH) else {
            return self.minus(other).abs() <= bound;
        };
        let negative = whole < 0 || whole == 0 && fraction < 0.0;
        let (fraction, spare) = (if negative { -fraction } else { fraction }, bound.fract());
        match whole.abs() - bound as i128 {
            ..0 => true,
            0 => fraction <= spare,
            // Subtracting the larger part from 1 is exact whenever the outcome is in doubt.
            1 => 1.0 - spare.max(-fraction) <= spare.min(-fraction),
            _ => false,
        }
    }

    /// Orders two distances.
    pub(crate) fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => left.cmp(&right),
            _ => self.to_f64().total_cmp(&other.to_f64()),
        }
    }

    /// To `digits` significant digits, but an integer in full.
    pub(crate) fn rounded(self, digits: usize) -> String {
        if let Self::Float(value) = self { text::rounded(value, digits) } else { self.to_string() }
    }

    /// The shortest text that identifies this value among those of `dtype`.
    pub(crate) fn show(self, dtype: DType) -> String {
        let (Self::Float(value), Some(format)) = (self, dtype.float()) else { return self.to_string() };
        let identifies = |text: &String| text.parse().is_ok_and(|read| format.round(read) == value);
        // Five digits at least, so that a narrow type's value is not mistaken for a rounder one.
        (5..17)
            .map(|digits| text::rounded(value, digits))
            .find(identifies)
            .unwrap_or_else(|| self.to_string())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Float(value) => f.pad(&text::exact(value)),
            Self::Int(value) => value.fmt(f),
            Self::Bool(value) => value.fmt(f),
        }
    }
}

/// JSON has no NaN or Inf, so those become the strings `nan`, `inf` and `-inf`.
impl serde::Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Float(value) if value.is_finite() => serializer.serialize_f64(value),
            Self::Float(_) => serializer.collect_str(self),
            Self::Int(value) => serializer.serialize_i128(value),
            Self::Bool(value) => serializer.serialize_bool(value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Value::{Float, Int};

    #[test]
    fn integers_keep_every_digit_against_a_float() {
        let big = 1 << 60;
        assert!(!Int(big + 1).within(Float(big as f64), 0.999));
        assert!(Int(big + 1).within(Float(big as f64), 1.0));
        assert!(!Int(big).within(Float(-0.25), big as f64));
        assert!(Int(3).within(Float(0.75), 2.25));
        assert!(!Float(0.75).within(Int(3), 2.25_f64.next_down()));
        assert!(!Int(3).within(Int(3), f64::NAN));
    }

    #[test]
    fn a_large_integer_rounds_once() {
        for value in [(1_i64 << 60) + (1 << 36) + 1, -(1 << 60) - (1 << 36) - 1, (1 << 60) + (1 << 36)] {
            assert_eq!(Int(value.into()).to_f32(), value as f32);
        }
    }
}
