//! Settles the elements that lie clearly inside or outside a rule's envelope.

use fearless_simd::prelude::*;

use super::lanes::{Counter, Lane, masks, ordinary, splat, vectors};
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
struct LaneLine<L> {
    floor: L,
    base: L,
    slope: L,
}

impl<L: Lane> LaneLine<L> {
    #[inline(always)]
    fn of(line: Line) -> Self {
        Self { floor: L::nearest(line.floor), base: L::nearest(line.base), slope: L::nearest(line.slope) }
    }

    /// Whether the multiply-add is fused moves only the edge of the unsure band, and so no count.
    #[inline(always)]
    fn at<S: Simd>(&self, size: L::Vector<S>) -> L::Vector<S> {
        size.mul_add(self.slope, self.base).max(self.floor)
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

#[inline(always)]
fn count_with<S: Simd, L: Lane, const SYMMETRIC: bool>(
    simd: S,
    expected: &[L],
    actual: &[L],
    envelope: &Envelope,
) -> Option<u64> {
    let (inner, outer) = (LaneLine::<L>::of(envelope.inner), LaneLine::<L>::of(envelope.outer));
    let mut largest = splat::<S, L>(simd, 0.0);
    let mut inside = Counter::<S, L>::new(simd);
    let mut beyond = Counter::<S, L>::new(simd);
    for (e, a) in vectors(simd, expected, actual) {
        let d = (a - e).abs();
        let size = if SYMMETRIC { e.abs().max(a.abs()) } else { e.abs() };
        inside.add(d.simd_le(inner.at::<S>(size)));
        beyond.add(d.simd_gt(outer.at::<S>(size)));
        largest = largest.max(d.max(size));
    }
    // A NaN is neither inside nor beyond, so it does not matter what it did to `largest`.
    let largest: f64 = largest.reduce_max().into();
    let beyond = beyond.total();
    let is_settled = inside.total() + beyond == expected.len() as u64 && largest <= envelope.reach;
    let may_be_blind = beyond > 0 && envelope.blind.is_some_and(|zone| zone.from <= largest);
    (is_settled && !may_be_blind).then_some(beyond)
}

/// How many elements are past the bound, if the envelope settles every one. It is the usual case, and
/// much quicker than [`prefilter`].
#[inline(always)]
pub(crate) fn count_beyond<S: Simd, L: Lane>(
    simd: S,
    expected: &[L],
    actual: &[L],
    envelope: &Envelope,
) -> Option<u64> {
    match envelope.form {
        Form::Steps => None,
        Form::Symmetric => count_with::<S, L, true>(simd, expected, actual, envelope),
        Form::Sum | Form::Either => count_with::<S, L, false>(simd, expected, actual, envelope),
    }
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
