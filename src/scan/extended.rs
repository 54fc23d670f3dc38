//! An f64 with an exponent that does not run out, for the squares of values near 1e±200.
//!
//! Scaling by a power of two is exact, so within f64's range each result is the one that f64 gives.

use std::f64::consts::LOG10_2;
use std::ops::{Add, Div, Mul, Sub};

use crate::tensor::{FloatFormat, power_of_two};

/// `mantissa · 2^exponent`, with the mantissa near 1 unless it is 0, NaN or infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Extended {
    mantissa: f64,
    exponent: i32,
}

/// Below any other exponent, so that a zero never sets the scale of a sum.
const ZERO_EXPONENT: i32 = -(1 << 20);
/// Scaling a mantissa by two to this power, or to its negative, stays within f64's range.
const MAX_SHIFT: i32 = 900;

impl Extended {
    fn new(value: f64, exponent: i32) -> Self {
        if value == 0.0 {
            return Self { mantissa: value, exponent: ZERO_EXPONENT };
        }
        if !value.is_finite() {
            return Self { mantissa: value, exponent: 0 };
        }
        let shift = FloatFormat::F64.exponent_of(value);
        Self { mantissa: value * power_of_two(-shift), exponent: exponent + shift }
    }

    /// The mantissa that this number would have at a higher `exponent`.
    fn at_exponent(self, exponent: i32) -> f64 {
        self.mantissa * power_of_two((self.exponent - exponent).max(-MAX_SHIFT))
    }

    pub fn to_f64(self) -> f64 {
        let exponent = self.exponent.clamp(-2 * MAX_SHIFT, 2 * MAX_SHIFT);
        self.mantissa * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
    }

    pub fn is_zero(self) -> bool {
        self.mantissa == 0.0
    }

    pub fn is_positive(self) -> bool {
        self.mantissa > 0.0
    }

    pub fn sqrt(self) -> Self {
        let odd_bit = self.exponent.rem_euclid(2);
        Self::new((self.mantissa * power_of_two(odd_bit)).sqrt(), self.exponent.div_euclid(2))
    }

    pub fn log10(self) -> f64 {
        match self.to_f64() {
            plain if plain.is_normal() => plain.log10(),
            _ => self.mantissa.log10() + f64::from(self.exponent) * LOG10_2,
        }
    }
}

impl Default for Extended {
    fn default() -> Self {
        Self::from(0.0)
    }
}

impl From<f64> for Extended {
    fn from(value: f64) -> Self {
        Self::new(value, 0)
    }
}

impl Add for Extended {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let exponent = self.exponent.max(other.exponent);
        Self::new(self.at_exponent(exponent) + other.at_exponent(exponent), exponent)
    }
}

impl Sub for Extended {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(Self { mantissa: -other.mantissa, ..other })
    }
}

impl Mul for Extended {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.mantissa * other.mantissa, self.exponent + other.exponent)
    }
}

impl Div for Extended {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self::new(self.mantissa / other.mantissa, self.exponent - other.exponent)
    }
}
