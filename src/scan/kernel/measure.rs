//! Sums and maxima, which no rule affects.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::{Counter, Lane, ordinary, splat, vectors};
use crate::rule::SKIP_ABOVE;

/// Sums over pairs of finite values, with `d = a − e`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sums {
    pub d: f64,
    pub dd: f64,
    pub ee: f64,
    pub aa: f64,
    pub ea: f64,
    /// How many pairs differ at all.
    pub differing: u64,
    /// The maxima are as precise as the lanes.
    pub max_abs: f64,
    pub max_rel: f64,
    pub max_expected: f64,
}

impl Sums {
    pub fn add(&mut self, other: &Self) {
        self.d += other.d;
        self.dd += other.dd;
        self.ee += other.ee;
        self.aa += other.aa;
        self.ea += other.ea;
        self.differing += other.differing;
        self.max_abs = self.max_abs.max(other.max_abs);
        self.max_rel = self.max_rel.max(other.max_rel);
        self.max_expected = self.max_expected.max(other.max_expected);
    }
}

/// Adds the lanes up in f64, in one fixed order.
#[inline(always)]
fn total<L: Lane>(lanes: &[L]) -> f64 {
    let mut sums = [0.0; 4];
    for quad in lanes.as_chunks::<4>().0 {
        for (sum, &lane) in sums.iter_mut().zip(quad) {
            *sum += lane.into();
        }
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}

/// With `GUARDED`, pairs that are not [`ordinary`] count as zeros. Without it, they spoil the sums.
#[inline(always)]
pub(crate) fn measure<S: Simd, L: Lane, const GUARDED: bool>(
    simd: S,
    expected: &[L],
    actual: &[L],
    reach: f64,
) -> Sums {
    let (zero, reach) = (splat::<S, L>(simd, 0.0), splat::<S, L>(simd, reach));
    let pairs = || {
        vectors(simd, expected, actual).map(
            #[inline(always)]
            move |(e, a)| match GUARDED {
                true => (ordinary(e, a, reach).select(e, zero), ordinary(e, a, reach).select(a, zero)),
                false => (e, a),
            },
        )
    };
    // Two loops, because AVX2 has too few registers for all nine running values.
    let [mut sum, mut dd, mut ee, mut aa, mut ea] = [zero; 5];
    for (e, a) in pairs() {
        let d = a - e;
        sum += d;
        dd += d * d;
        ee += e * e;
        aa += a * a;
        ea += e * a;
    }
    let [d, dd, ee, aa, ea] = [
        total(sum.as_slice()),
        total(dd.as_slice()),
        total(ee.as_slice()),
        total(aa.as_slice()),
        total(ea.as_slice()),
    ];
    let ([mut max_abs, mut max_rel, mut max_e], mut equal) = ([zero; 3], Counter::<S, L>::new(simd));
    for (e, a) in pairs() {
        let (error, size) = ((a - e).abs(), e.abs());
        equal.add(error.simd_eq(zero));
        max_abs = max_abs.max(error);
        // 0 / 0 is NaN, which is above nothing.
        let relative = error / size;
        max_rel = relative.simd_gt(max_rel).select(relative, max_rel);
        max_e = max_e.max(size);
    }
    Sums {
        d,
        dd,
        ee,
        aa,
        ea,
        differing: expected.len() as u64 - equal.total(),
        max_abs: max_abs.reduce_max().into(),
        max_rel: max_rel.reduce_max().into(),
        max_expected: max_e.reduce_max().into(),
    }
}

/// The place of the first largest absolute or relative error among the [`ordinary`] pairs.
#[inline(always)]
pub(crate) fn peak<S: Simd>(simd: S, expected: &[f64], actual: &[f64], reach: f64, relative: bool) -> usize {
    let (zero, reach) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, reach));
    let (mut best, mut best_place, mut place) = (zero, zero, f64x8::from_fn(simd, |lane| lane as f64));
    for (e, a) in vectors(simd, expected, actual) {
        let error = if relative { (a - e).abs() / e.abs() } else { (a - e).abs() };
        let better = error.simd_gt(best) & ordinary(e, a, reach);
        (best, best_place) = (better.select(error, best), better.select(place, best_place));
        place += 8.0;
    }
    best.simd_eq(best.reduce_max()).select(best_place, place).reduce_min() as usize
}

/// NNAPI's residuals, over the elements that it keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Residuals {
    pub sum: f64,
    pub squares: f64,
    pub kept: u64,
}

impl Residuals {
    pub fn add(&mut self, other: &Self) {
        self.sum += other.sum;
        self.squares += other.squares;
        self.kept += other.kept;
    }

    pub fn bias(&self) -> f64 {
        self.sum / self.kept.max(1) as f64
    }

    pub fn mse(&self) -> f64 {
        self.squares / self.kept.max(1) as f64
    }
}

/// With `scaled`, as for floats, a residual is divided by `max(1, |e|)`. Padding counts as kept.
#[inline(always)]
pub(crate) fn residuals<S: Simd>(simd: S, expected: &[f64], actual: &[f64], scaled: bool) -> Residuals {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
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
        squares: total(squares.as_slice()),
        kept: kept.reduce_sum() as u64,
    }
}
