//! The sums behind the mean error, RMS, SQNR, cosine and correlation.

use std::ops::Add;

use fearless_simd::prelude::*;

use super::lanes::{Counter, Lane, guarded_vectors, splat, total};

/// Where the error's squares are no more than this share of expected's, actual's sums follow from theirs
/// without cancelling, and need no loop of their own.
const MAX_SHARE_OF_ERROR: f64 = 1.0 / 16.0;

/// The sums of `e`, `a` and `d = a − e`, and of their products.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Moments<T = f64> {
    pub e: T,
    pub a: T,
    pub d: T,
    pub ee: T,
    pub aa: T,
    pub ea: T,
    pub dd: T,
}

impl<T: Copy> Moments<T> {
    #[inline(always)]
    pub fn map<U>(self, change: impl Fn(T) -> U) -> Moments<U> {
        Moments {
            e: change(self.e),
            a: change(self.a),
            d: change(self.d),
            ee: change(self.ee),
            aa: change(self.aa),
            ea: change(self.ea),
            dd: change(self.dd),
        }
    }
}

impl Moments {
    /// Whether the squares show that every value is finite and within `reach`.
    #[inline]
    pub fn is_within(&self, reach: f64) -> bool {
        self.ee + self.aa < reach * reach / 2.0
    }
}

impl<T: Copy + std::ops::Mul<Output = T>> Moments<T> {
    /// The moments of one pair.
    #[inline(always)]
    pub fn of(e: T, a: T, d: T) -> Self {
        Self { e, a, d, ee: e * e, aa: a * a, ea: e * a, dd: d * d }
    }
}

impl<T: Add<Output = T>> Add for Moments<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            e: self.e + other.e,
            a: self.a + other.a,
            d: self.d + other.d,
            ee: self.ee + other.ee,
            aa: self.aa + other.aa,
            ea: self.ea + other.ea,
            dd: self.dd + other.dd,
        }
    }
}

/// The sums of `e` and `d`, and of their products.
pub(super) struct ErrorSums {
    pub e: f64,
    pub d: f64,
    pub ee: f64,
    pub ed: f64,
    pub dd: f64,
}

impl ErrorSums {
    /// With actual's sums too, if those follow without cancelling.
    #[inline(always)]
    pub fn moments(&self) -> Option<Moments> {
        let Self { e, d, ee, ed, dd } = *self;
        let moments = Moments { e, a: e + d, d, ee, aa: ee + 2.0 * ed + dd, ea: ee + ed, dd };
        (dd <= ee * MAX_SHARE_OF_ERROR).then_some(moments)
    }
}

#[inline(always)]
fn totals<S: Simd, L: Lane>(sums: Moments<L::Vector<S>>) -> Moments {
    sums.map(
        #[inline(always)]
        |lanes| total(lanes.as_slice()),
    )
}

/// With `GUARDED`, pairs beyond `reach` count as zeros. Without it, they spoil the sums.
#[inline(always)]
pub(crate) fn moments<S: Simd, L: Lane, const GUARDED: bool>(
    simd: S,
    expected: &[L],
    actual: &[L],
    reach: f64,
) -> Moments {
    let zero = splat::<S, L>(simd, 0.0);
    let [mut sum_e, mut sum_d, mut sum_ee, mut sum_ed, mut sum_dd] = [zero; 5];
    for (e, a) in guarded_vectors::<S, L, GUARDED>(simd, expected, actual, reach) {
        let d = a - e;
        sum_e += e;
        sum_d += d;
        sum_ee += e * e;
        sum_ed += e * d;
        sum_dd += d * d;
    }
    let sums = ErrorSums {
        e: total(sum_e.as_slice()),
        d: total(sum_d.as_slice()),
        ee: total(sum_ee.as_slice()),
        ed: total(sum_ed.as_slice()),
        dd: total(sum_dd.as_slice()),
    };
    if let Some(moments) = sums.moments() {
        return moments;
    }

    let [mut sum_a, mut sum_aa, mut sum_ea] = [zero; 3];
    for (e, a) in guarded_vectors::<S, L, GUARDED>(simd, expected, actual, reach) {
        sum_a += a;
        sum_aa += a * a;
        sum_ea += e * a;
    }
    let ErrorSums { e, d, ee, dd, .. } = sums;
    let a = total(sum_a.as_slice());
    Moments { e, a, d, ee, aa: total(sum_aa.as_slice()), ea: total(sum_ea.as_slice()), dd }
}

/// The moments of each side less its own origin, and how many pairs they cover. Pairs of zeros are left
/// out, since padding and masked elements look the same, and so are pairs beyond `reach`.
#[inline(always)]
pub(crate) fn shifted_moments<S: Simd, L: Lane>(
    simd: S,
    expected: &[L],
    actual: &[L],
    reach: f64,
    [expected_origin, actual_origin]: [L; 2],
) -> (Moments, u64) {
    let zero = splat::<S, L>(simd, 0.0);
    let mut sums = Moments::of(zero, zero, zero);
    let mut left_out = Counter::<S, L>::new(simd);
    for (e, a) in guarded_vectors::<S, L, true>(simd, expected, actual, reach) {
        let both_zero = e.simd_eq(zero) & a.simd_eq(zero);
        left_out.add(both_zero);
        let e = both_zero.select(zero, e - expected_origin);
        let a = both_zero.select(zero, a - actual_origin);
        sums = sums + Moments::of(e, a, a - e);
    }
    (totals::<S, L>(sums), expected.len() as u64 - left_out.total())
}
