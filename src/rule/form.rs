//! The shapes of bound that rules have. Their formulas stand here and nowhere else.

use std::ops::{Add, Mul, Neg};

/// How a rule turns its thresholds into a bound on `d = |a − e|`. [`Self::formula`] spells out each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Sum,
    Either,
    Symmetric,
    /// A count of representable steps.
    Steps,
}

/// f32 or f64.
pub(crate) trait Real:
    Copy + PartialOrd + Add<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
}

impl Real for f32 {}
impl Real for f64 {}

/// `right`, unless `left` is above it.
#[inline(always)]
fn larger<T: Real>(left: T, right: T) -> T {
    if left > right { left } else { right }
}

impl Form {
    pub fn formula(self) -> &'static str {
        match self {
            Self::Sum => "|a−e| ≤ atol + rtol·|e|",
            Self::Either => "|a−e| ≤ atol or ≤ rtol·|e|",
            Self::Symmetric => "|a−e| ≤ atol or ≤ rtol·max(|e|,|a|)",
            Self::Steps => "steps from e to a ≤ ulps",
        }
    }

    /// The size that rtol multiplies.
    #[inline(always)]
    pub fn size<T: Real>(self, expected: T, actual: T) -> T {
        let abs = |value: T| larger(value, -value);
        if self == Self::Symmetric { larger(abs(actual), abs(expected)) } else { abs(expected) }
    }

    /// The largest error that passes at this [size](Self::size). It is inlined, so that loops over it
    /// vectorise. A count of steps has no atol or rtol, and no such bound.
    #[inline(always)]
    pub fn bound<T: Real>(self, atol: T, rtol: T, size: T) -> T {
        if self == Self::Sum { atol + rtol * size } else { larger(rtol * size, atol) }
    }

    /// The inverse of [`Self::bound`]: the least atol that passes `error` at this rtol and size.
    pub fn required_atol(self, error: f64, rtol: f64, size: f64) -> f64 {
        let unexcused = error - self.bound(0.0, rtol, size);
        if unexcused <= 0.0 {
            0.0
        } else if self == Self::Sum {
            unexcused
        } else {
            error
        }
    }
}
