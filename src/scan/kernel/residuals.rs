//! The sums behind NNAPI's bias and mean squared error.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::lanes::{total, vectors};
use crate::rule::SKIP_ABOVE;
use crate::tensor::Complex;

/// NNAPI's residuals, over the elements that it keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Residuals {
    pub sum: f64,
    pub imaginary_sum: f64,
    pub squares: f64,
    pub kept: u64,
}

impl Residuals {
    pub fn add(&mut self, other: &Self) {
        self.sum += other.sum;
        self.imaginary_sum += other.imaginary_sum;
        self.squares += other.squares;
        self.kept += other.kept;
    }

    /// The mean residual, or its modulus if it is not real.
    pub fn bias(&self) -> f64 {
        let sum = Complex { re: self.sum, im: self.imaginary_sum };
        let size = if sum.im == 0.0 { sum.re } else { sum.modulus() };
        size / self.kept.max(1) as f64
    }

    pub fn mse(&self) -> f64 {
        self.squares / self.kept.max(1) as f64
    }
}

/// With `scaled`, as for floats, a residual is divided by `max(1, |e|)`. Padding counts as kept.
#[inline(always)]
pub(crate) fn residuals<S: Simd>(simd: S, expected: &[f64], actual: &[f64], scaled: bool) -> Residuals {
    let zero = f64x8::splat(simd, 0.0);
    let one = f64x8::splat(simd, 1.0);
    let [mut sum, mut squares, mut kept] = [zero; 3];
    for (e, a) in vectors(simd, expected, actual) {
        let keep = e.abs().simd_le(SKIP_ABOVE) & a.is_finite();
        let residual = keep.select(if scaled { (a - e) / e.abs().max(one) } else { a - e }, zero);
        sum += residual;
        squares += residual * residual;
        kept += keep.select(one, zero);
    }
    Residuals {
        sum: total(sum.as_slice()),
        imaginary_sum: 0.0,
        squares: total(squares.as_slice()),
        kept: kept.reduce_sum() as u64,
    }
}

/// As [`residuals`] for floats, with `|e|` and the size of each residual as moduli.
pub(crate) fn complex_residuals(expected: &[Complex], actual: &[Complex]) -> Residuals {
    let mut residuals = Residuals::default();
    for (&e, &a) in expected.iter().zip(actual) {
        let size = e.modulus();
        if size <= SKIP_ABOVE && a.is_finite() {
            let residual = (a - e).map(|part| part / size.max(1.0));
            residuals.add(&Residuals {
                sum: residual.re,
                imaginary_sum: residual.im,
                squares: residual.squares(),
                kept: 1,
            });
        }
    }
    residuals
}
