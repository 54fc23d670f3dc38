//! The arithmetic of one complex number.

use std::f64::consts::{PI, TAU};
use std::ops::{RangeInclusive, Sub};

use super::{FloatFormat, power_of_two};

/// A sum of squares in this range has neither overflowed nor lost digits to underflow.
pub(crate) const SAFE_SQUARES: RangeInclusive<f64> = power_of_two(-960)..=power_of_two(1020);
/// Dividing or multiplying by this brings the squares of any other finite parts into that range.
const RESCALING: f64 = power_of_two(600);

#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Complex {
    pub re: f64,
    pub im: f64,
}

impl Complex {
    #[inline(always)]
    pub fn real(re: f64) -> Self {
        Self { re, im: 0.0 }
    }

    pub fn is_nan(self) -> bool {
        self.re.is_nan() || self.im.is_nan()
    }

    pub fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self { re: change(self.re), im: change(self.im) }
    }

    /// Each part at the nearest value of `format`.
    pub fn round(self, format: FloatFormat) -> Self {
        self.map(|part| format.round(part))
    }

    /// The square of the modulus.
    #[inline(always)]
    pub fn squares(self) -> f64 {
        self.re * self.re + self.im * self.im
    }

    /// NaN if either part is. Unlike the system's `hypot`, it is the same on every machine.
    pub fn modulus(self) -> f64 {
        if self.im == 0.0 {
            return self.re.abs();
        }
        self.in_safe_range(|value| value.squares().sqrt())
    }

    /// The modulus rounded once, where [`Self::modulus`] can be a step off. It is far slower.
    pub fn nearest_modulus(self) -> f64 {
        if self.im == 0.0 || !self.is_finite() {
            return self.modulus();
        }
        self.in_safe_range(|value| {
            let larger = value.re.abs().max(value.im.abs());
            let smaller = value.re.abs().min(value.im.abs());
            let root = value.squares().sqrt();
            // One step of Newton's method, on the excess of root², which fused products give exactly.
            let lost_from_square = |x: f64| x.mul_add(x, -x * x);
            let excess = smaller.mul_add(-smaller, root * root - larger * larger) + lost_from_square(root)
                - lost_from_square(larger);
            root - excess / (2.0 * root)
        })
    }

    /// Runs `modulus` at a scale where the squares of the parts are safe.
    #[inline(always)]
    fn in_safe_range(self, modulus: impl Fn(Self) -> f64) -> f64 {
        let squares = self.squares();
        if SAFE_SQUARES.contains(&squares) {
            return modulus(self);
        }
        let scale = if squares < 1.0 { RESCALING } else { 1.0 / RESCALING };
        modulus(self.map(|part| part * scale)) / scale
    }

    /// In radians, from −π to π.
    pub fn phase(self) -> f64 {
        self.im.atan2(self.re)
    }

    /// The shorter turn from `other` to this number, in radians. A zero has no phase, and gives 0.
    pub fn phase_from(self, other: Self) -> f64 {
        if self == Self::default() || other == Self::default() {
            return 0.0;
        }
        let turn = self.phase() - other.phase();
        if turn.abs() > PI { turn - TAU.copysign(turn) } else { turn }
    }
}

impl From<[f32; 2]> for Complex {
    #[inline(always)]
    fn from([re, im]: [f32; 2]) -> Self {
        Self { re: re.into(), im: im.into() }
    }
}

impl Sub for Complex {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_modulus_survives_any_scale_and_keeps_a_nan() {
        for exponent in [-1070, -600, 0, 600, 1020] {
            let unit = power_of_two(exponent);
            let value = Complex { re: -3.0 * unit, im: 4.0 * unit };
            assert_eq!([value.modulus(), value.nearest_modulus()], [5.0 * unit; 2]);
        }
        assert!(Complex { re: f64::INFINITY, im: f64::NAN }.modulus().is_nan());
        assert_eq!(Complex { re: 1.0, im: f64::NEG_INFINITY }.modulus(), f64::INFINITY);
    }

    #[test]
    fn a_phase_error_takes_the_short_way_across_the_branch_cut() {
        let above = Complex { re: -1.0, im: 0.001 };
        let below = Complex { re: -1.0, im: -0.001 };
        assert!((below.phase_from(above) - 0.002).abs() < 1e-8);
        assert!((above.phase_from(below) + 0.002).abs() < 1e-8);
    }
}
