//! One element, held exactly, and the exact distance between two.

use std::cmp::Ordering;
use std::fmt;

use super::{Complex, DType, FloatFormat, decode};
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
    /// An element of a complex type.
    Complex {
        /// The real part.
        re: f64,
        /// The imaginary part.
        im: f64,
    },
}

impl From<Complex> for Value {
    fn from(Complex { re, im }: Complex) -> Self {
        Self::Complex { re, im }
    }
}

/// Beyond this, a float dwarfs every 64-bit integer and plain f64 arithmetic decides.
const INTEGER_REACH: f64 = 1e36;

/// A slow library call. Inlined, it would be made for every integer and its result thrown away.
#[cold]
#[inline(never)]
fn wide_to_f64(value: i128) -> f64 {
    value as f64
}

impl Value {
    /// The nearest f64. Booleans are 0 and 1, and a complex number gives its modulus.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Float(value) => value,
            Self::Int(value) => {
                i64::try_from(value).map_or_else(|_| wide_to_f64(value), |small| small as f64)
            }
            Self::Bool(value) => f64::from(value),
            Self::Complex { re, im } => Complex { re, im }.modulus(),
        }
    }

    /// Both parts. A real value has an imaginary part of 0.
    pub(crate) fn parts(self) -> Complex {
        match self {
            Self::Complex { re, im } => Complex { re, im },
            real => Complex::real(real.to_f64()),
        }
    }

    pub(crate) fn is_complex(self) -> bool {
        matches!(self, Self::Complex { .. })
    }

    /// As `==`, but a real value also equals the complex one with its real part and no other.
    pub(crate) fn equals(self, other: Self) -> bool {
        if self.is_complex() || other.is_complex() { self.parts() == other.parts() } else { self == other }
    }

    /// Reads element `at` of native-endian `bytes`.
    #[inline]
    pub(crate) fn read(dtype: DType, bytes: &[u8], at: usize) -> Self {
        let bits = decode::bits(dtype, bytes, at);
        match dtype {
            DType::F64 => Self::Float(f64::from_bits(bits)),
            DType::F32 => Self::Float(f32::from_bits(bits as u32).into()),
            DType::F16 => Self::Float(half::f16::from_bits(bits as u16).to_f64_const()),
            DType::Bf16 => Self::Float(f32::from_bits((bits as u32) << 16).into()),
            DType::F8E4M3
            | DType::F8E5M2
            | DType::F8E4M3Fnuz
            | DType::F8E5M2Fnuz
            | DType::E8M0
            | DType::F4E2M1 => Self::Float(decode::small_float_values(dtype)[bits as usize].into()),
            DType::C64 | DType::C128 => {
                let part = |nth| match decode::bits(dtype.part(), bytes, 2 * at + nth) {
                    bits if dtype == DType::C64 => f32::from_bits(bits as u32).into(),
                    bits => f64::from_bits(bits),
                };
                Self::Complex { re: part(0), im: part(1) }
            }
            DType::I4 => Self::Int(decode::signed_nibble(bits as u8).into()),
            DType::U4 => Self::Int((bits & 0xf).into()),
            DType::I8 => Self::Int((bits as i8).into()),
            DType::I16 => Self::Int((bits as i16).into()),
            DType::I32 => Self::Int((bits as i32).into()),
            DType::I64 => Self::Int((bits as i64).into()),
            DType::U8 | DType::U16 | DType::U32 | DType::U64 => Self::Int(bits.into()),
            DType::Bool => Self::Bool(bits != 0),
        }
    }

    pub(crate) fn is_finite(self) -> bool {
        match self {
            Self::Float(value) => value.is_finite(),
            Self::Complex { .. } => self.parts().is_finite(),
            Self::Int(_) | Self::Bool(_) => true,
        }
    }

    /// A complex number is NaN if either part is.
    pub(crate) fn is_nan(self) -> bool {
        match self {
            Self::Float(value) => value.is_nan(),
            Self::Complex { .. } => self.parts().is_nan(),
            Self::Int(_) | Self::Bool(_) => false,
        }
    }

    pub(crate) fn integer(self) -> Option<i128> {
        match self {
            Self::Float(_) | Self::Complex { .. } => None,
            Self::Int(value) => Some(value),
            Self::Bool(value) => Some(value.into()),
        }
    }

    /// The nearest value of `format`, rounding once.
    pub(crate) fn round_to(self, format: FloatFormat) -> f64 {
        match self {
            Self::Int(value) if format.fraction_bits < 52 && value.unsigned_abs() >> 53 != 0 => {
                // Going through f64 would round twice. So the low 12 bits, which f64 may drop, become one
                // bit above them, which says whether any was set and can still break a tie.
                let magnitude = value.abs() & !0xfff | i128::from(value & 0xfff != 0) << 12;
                format.round((magnitude * value.signum()) as f64)
            }
            _ => format.round(self.to_f64()),
        }
    }

    /// Whether it is an integer that `format` cannot hold.
    pub(crate) fn loses_digits_in(self, format: FloatFormat) -> bool {
        self.integer().is_some() && !self.within(Self::Float(self.round_to(format)), 0.0)
    }

    /// As [`Self::round_to`], for both parts.
    pub(crate) fn parts_in(self, format: FloatFormat) -> Complex {
        if self.is_complex() { self.parts().round(format) } else { Complex::real(self.round_to(format)) }
    }

    /// The distance to `other`, as a program computes it that holds both in f32.
    pub(crate) fn distance_in_f32(self, other: Self) -> f32 {
        if !self.is_complex() && !other.is_complex() {
            return (self.to_f32() - other.to_f32()).abs();
        }
        let format = FloatFormat::F32;
        (self.parts_in(format) - other.parts_in(format)).round(format).modulus() as f32
    }

    pub(crate) fn to_f32(self) -> f32 {
        match self {
            Self::Float(value) => value as f32,
            _ => self.round_to(FloatFormat::F32) as f32,
        }
    }

    /// The whole and fractional parts of `self - other`, where an integer would lose digits in f64.
    fn exact_difference(self, other: Self) -> Option<(i128, f64)> {
        let split = |value: Self| match value {
            Self::Float(real) => (real.abs() < INTEGER_REACH).then(|| (real as i128, real.fract())),
            _ => Some((value.integer()?, 0.0)),
        };
        // Two floats need no more than f64 arithmetic.
        self.integer().or(other.integer())?;
        let (own_whole, own_fraction) = split(self)?;
        let (other_whole, other_fraction) = split(other)?;
        Some((own_whole - other_whole, own_fraction - other_fraction))
    }

    /// `self - other`, rounded only after the subtraction. For complex numbers it is the modulus of that,
    /// and negative where `self` is the smaller.
    pub(crate) fn minus(self, other: Self) -> f64 {
        if let (Self::Int(left), Self::Int(right)) = (self, other) {
            return Self::Int(left - right).to_f64();
        }
        if self.is_complex() || other.is_complex() {
            let distance = (self.parts() - other.parts()).modulus();
            return if self.to_f64().abs() < other.to_f64().abs() { -distance } else { distance };
        }
        match self.exact_difference(other) {
            Some((whole, fraction)) => Self::Int(whole).to_f64() + fraction,
            None => self.to_f64() - other.to_f64(),
        }
    }

    /// The absolute error: exact for integers, f64 otherwise, and 0 for equal infinities.
    pub(crate) fn distance(self, other: Self) -> Self {
        match (self.integer(), other.integer()) {
            (Some(left), Some(right)) => Self::Int((left - right).abs()),
            _ if self.equals(other) => Self::Float(0.0),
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
        // The usual case for integers, without the slow conversions to and from i128.
        if let (Self::Int(left), Self::Int(right)) = (self, other)
            && (0.0..i64::MAX as f64).contains(&bound)
        {
            return (left - right).abs() <= (bound as i64).into();
        }
        let Some((whole, fraction)) = self.exact_difference(other).filter(|_| bound < INTEGER_REACH) else {
            return self.minus(other).abs() <= bound;
        };
        let is_negative = whole < 0 || whole == 0 && fraction < 0.0;
        let fraction = if is_negative { -fraction } else { fraction };
        let spare = bound.fract();
        // The whole parts decide, unless they are within 1 of each other.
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
        self.written(|value| text::rounded(value, digits))
    }

    /// The shortest text that identifies this value among those of `dtype`.
    pub(crate) fn show(self, dtype: DType) -> String {
        let Some(format) = dtype.float() else { return self.to_string() };
        self.written(|value| match dtype.part() {
            DType::F64 => text::measurement(value),
            DType::F32 if f64::from(value as f32) == value => text::single_precision(value as f32),
            _ => {
                // Five digits at least, so that a narrow type's value is not mistaken for a rounder one.
                let mut candidates = (5..17).map(|digits| text::to_digits(value, digits));
                let shortest = candidates.find(|&candidate| format.round(candidate) == value);
                shortest.map_or_else(|| text::exact(value), text::measurement)
            }
        })
    }

    /// With each float written by `write`. A complex number reads as in Python: `1.5-2j`.
    fn written(self, write: impl Fn(f64) -> String) -> String {
        match self {
            Self::Float(value) => write(value),
            Self::Complex { re, im } => {
                let sign = if im < 0.0 { '-' } else { '+' };
                format!("{}{sign}{}j", write(re), write(im.abs()))
            }
            Self::Int(_) | Self::Bool(_) => self.to_string(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Float(_) | Self::Complex { .. } => f.pad(&self.written(text::exact)),
            Self::Int(value) => value.fmt(f),
            Self::Bool(value) => value.fmt(f),
        }
    }
}

/// JSON has no NaN or Inf, so those become the strings `nan`, `inf` and `-inf`.
/// A complex number becomes `[re, im]`.
impl serde::Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Float(value) if value.is_finite() => serializer.serialize_f64(value),
            Self::Float(_) => serializer.collect_str(self),
            Self::Int(value) => serializer.serialize_i128(value),
            Self::Bool(value) => serializer.serialize_bool(value),
            Self::Complex { re, im } => serializer.collect_seq([re, im].map(Self::Float)),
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
