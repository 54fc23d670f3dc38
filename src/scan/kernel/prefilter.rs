//! Settles the elements that lie clearly inside or outside a rule's envelope.

use fearless_simd::prelude::*;

use super::lanes::{Lane, masks, ordinary, splat, vectors};
use crate::rule::{Envelope, Form, Line};
use crate::scan::BlockBits;

#[derive(Default)]
pub(crate) struct Prefiltered {
    /// Certainly past the bound.
    pub beyond: BlockBits,
    /// Left to the rule's scalar code.
    pub unsure: BlockBits,
}

/// One of an envelope's lines, in lane precision.
pub(super) struct LaneLine<L> {
    floor: L,
    base: L,
    slope: L,
}

impl<L: Lane> LaneLine<L> {
    #[inline(always)]
    pub fn of(line: Line) -> Self {
        Self { floor: L::nearest(line.floor), base: L::nearest(line.base), slope: L::nearest(line.slope) }
    }

    /// Whether the multiply-add is fused moves only the edge of the unsure band, and so no count.
    #[inline(always)]
    pub fn without_floor<S: Simd>(&self, size: L::Vector<S>) -> L::Vector<S> {
        size.mul_add(self.slope, self.base)
    }

    #[inline(always)]
    pub fn at<S: Simd>(&self, size: L::Vector<S>) -> L::Vector<S> {
        self.without_floor::<S>(size).max(self.floor)
    }
}

#[inline(always)]
pub(crate) fn prefilter<S: Simd, L: Lane>(
    simd: S,
    expected: &[L],
    actual: &[L],
    envelope: &Envelope,
) -> Prefiltered {
    let (inner, outer) = (LaneLine::<L>::of(envelope.inner), LaneLine::<L>::of(envelope.outer));
    let reach = splat::<S, L>(simd, envelope.reach);
    let of_actual = L::nearest(f64::from(envelope.form == Form::Symmetric));
    let [beyond, unsure] = masks(
        simd,
        expected,
        actual,
        #[inline(always)]
        |e, a| {
            let d = (a - e).abs();
            let reached = d.simd_le(reach) & e.abs().simd_le(reach);
            let size = e.abs().max(a.abs() * of_actual);
            let inside = d.simd_le(inner.at::<S>(size));
            let beyond = d.simd_gt(outer.at::<S>(size));
            [reached & beyond, !(reached & (inside | beyond))]
        },
    );
    Prefiltered { beyond, unsure }
}

/// The pairs with a NaN or an Inf that come in bulk, as from an attention mask or a failed kernel.
pub(crate) struct Specials {
    pub both_nan: BlockBits,
    /// NaN in actual, against an expected value within reach.
    pub actual_nan: BlockBits,
    pub same_infinity: BlockBits,
}

#[inline(always)]
pub(crate) fn specials<S: Simd, L: Lane>(simd: S, expected: &[L], actual: &[L], reach: f64) -> Specials {
    let reach = splat::<S, L>(simd, reach);
    let [both_nan, actual_nan, same_infinity] = masks(
        simd,
        expected,
        actual,
        #[inline(always)]
        |e, a| [e.is_nan() & a.is_nan(), e.abs().simd_le(reach) & a.is_nan(), e.is_infinite() & e.simd_eq(a)],
    );
    Specials { both_nan, actual_nan, same_infinity }
}

/// Whether some error is at least `absolute`, and at least `relative` of its `|e|`.
#[inline(always)]
pub(crate) fn any_error_reaches<S: Simd, L: Lane>(
    simd: S,
    expected: &[L],
    actual: &[L],
    absolute: f64,
    relative: f64,
) -> bool {
    let absolute = splat::<S, L>(simd, absolute);
    let mut reaching = absolute.simd_gt(absolute);
    for (e, a) in vectors(simd, expected, actual) {
        reaching |= (a - e).abs().simd_ge((e.abs() * L::nearest(relative)).max(absolute));
    }
    reaching.any_true()
}

/// The pairs that are not [`ordinary`].
#[inline(always)]
pub(crate) fn unusual<S: Simd, L: Lane>(simd: S, expected: &[L], actual: &[L], reach: f64) -> BlockBits {
    let reach = splat::<S, L>(simd, reach);
    let [unusual] = masks(
        simd,
        expected,
        actual,
        #[inline(always)]
        |e, a| [!ordinary(e, a, reach)],
    );
    unusual
}

/// The elements where `|e|` is from `from` to `to`.
#[inline(always)]
pub(crate) fn sizes_between<S: Simd, L: Lane>(simd: S, expected: &[L], from: f64, to: f64) -> BlockBits {
    let (low, high) = (L::nearest(from), L::nearest(to));
    // The lanes may be too coarse to hold `from`, and rounding it down would widen the zone.
    let includes_low = low.into() >= from;
    let [zone] = masks(
        simd,
        expected,
        expected,
        #[inline(always)]
        |e, _| {
            let is_above = if includes_low { e.abs().simd_ge(low) } else { e.abs().simd_gt(low) };
            [is_above & e.abs().simd_le(high)]
        },
    );
    zone
}
