//! The largest errors of a block, and where they are.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::lanes::{Counter, Lane, guarded_vectors, masks, ordinary, splat, vectors};
use crate::scan::BlockBits;

/// As precise as the lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Maxima {
    /// How many pairs differ at all.
    pub differing: u64,
    pub error: f64,
    pub expected: f64,
    /// Whether a relative error may reach the one that was asked about.
    pub reaches_relative: bool,
}

/// With `GUARDED`, pairs beyond `reach` count as zeros. Without it, there must be none.
///
/// Division is slow, and few blocks hold a new largest relative error. So this only asks whether any may
/// reach `relative`, which takes a product.
#[inline(always)]
pub(crate) fn maxima<S: Simd, L: Lane, const GUARDED: bool>(
    simd: S,
    expected: &[L],
    actual: &[L],
    reach: f64,
    relative: f64,
) -> Maxima {
    let zero = splat::<S, L>(simd, 0.0);
    let relative = L::nearest(relative);
    let mut max_error = zero;
    let mut max_expected = zero;
    let mut equal = Counter::<S, L>::new(simd);
    let mut reaching = zero.simd_gt(zero);
    for (e, a) in guarded_vectors::<S, L, GUARDED>(simd, expected, actual, reach) {
        let error = (a - e).abs();
        let size = e.abs();
        let is_equal = error.simd_eq(zero);
        equal.add(is_equal);
        max_error = max_error.max(error);
        max_expected = max_expected.max(size);
        reaching |= error.simd_ge(size * relative) & !is_equal;
    }
    Maxima {
        differing: expected.len() as u64 - equal.total(),
        error: max_error.reduce_max().into(),
        expected: max_expected.reduce_max().into(),
        reaches_relative: reaching.any_true(),
    }
}

/// The largest relative error among the [`ordinary`] pairs, as precise as the lanes.
#[inline(always)]
pub(crate) fn max_relative<S: Simd, L: Lane>(simd: S, expected: &[L], actual: &[L], reach: f64) -> f64 {
    let mut largest = splat::<S, L>(simd, 0.0);
    for (e, a) in guarded_vectors::<S, L, true>(simd, expected, actual, reach) {
        // 0 / 0 is NaN, which is above nothing.
        let relative = (a - e).abs() / e.abs();
        largest = relative.simd_gt(largest).select(relative, largest);
    }
    largest.reduce_max().into()
}

/// The [`ordinary`] pairs that differ by at least `absolute`, and by at least `relative` of their `|e|`.
#[inline(always)]
pub(crate) fn errors_reaching<S: Simd>(
    simd: S,
    (expected, actual): (&[f32], &[f32]),
    reach: f64,
    absolute: f64,
    relative: f64,
) -> BlockBits {
    let reach = splat::<S, f32>(simd, reach);
    let [reaching] = masks(
        simd,
        expected,
        actual,
        #[inline(always)]
        |e, a| {
            let error = (a - e).abs();
            let least = (e.abs() * relative as f32).max(absolute as f32);
            [ordinary(e, a, reach) & error.simd_gt(0.0) & error.simd_ge(least)]
        },
    );
    reaching
}

/// Whether every error that the lanes give as `error` is exactly that, and was not rounded to it.
#[inline(always)]
pub(crate) fn is_error_exact<S: Simd, L: Lane>(simd: S, expected: &[L], actual: &[L], error: f64) -> bool {
    let error = splat::<S, L>(simd, error);
    let mut rounded = error.simd_gt(error);
    for (e, a) in vectors(simd, expected, actual) {
        let d = a - e;
        // Undoing the subtraction from the larger value is exact, so one of the two shows any rounding.
        let is_exact = (a - d).simd_eq(e) & (e + d).simd_eq(a);
        rounded |= d.abs().simd_eq(error) & !is_exact;
    }
    !rounded.any_true()
}

/// The place of the first largest absolute or relative error among the [`ordinary`] pairs.
#[inline(always)]
pub(crate) fn peak<S: Simd>(simd: S, expected: &[f64], actual: &[f64], reach: f64, relative: bool) -> usize {
    let reach = f64x8::splat(simd, reach);
    let mut best = f64x8::splat(simd, 0.0);
    let mut best_place = f64x8::splat(simd, 0.0);
    let mut place = f64x8::from_fn(simd, |lane| lane as f64);
    for (e, a) in vectors(simd, expected, actual) {
        let error = if relative { (a - e).abs() / e.abs() } else { (a - e).abs() };
        let better = error.simd_gt(best) & ordinary(e, a, reach);
        best = better.select(error, best);
        best_place = better.select(place, best_place);
        place += 8.0;
    }
    best.simd_eq(best.reduce_max()).select(best_place, place).reduce_min() as usize
}
