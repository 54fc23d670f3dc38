//! Settles the elements that lie clearly inside or outside a rule's envelope.

use fearless_simd::prelude::*;

use super::{Counter, Lane, Test, masks, ordinary, splat, vectors};
use crate::rule::{Envelope, Form, Line};
use crate::scan::BlockBits;

#[derive(Default)]
pub(crate) struct Prefiltered {
    /// Certainly past the bound.
    pub beyond: BlockBits,
    /// Left to the rule's scalar code.
    pub unsure: BlockBits,
}

/// An envelope's lines in lane precision.
struct Lines<L> {
    inner: [L; 3],
    outer: [L; 3],
}

impl<L: Lane> Lines<L> {
    #[inline(always)]
    fn of(envelope: &Envelope) -> Self {
        let lanes = |line: Line| [line.floor, line.base, line.slope].map(L::nearest);
        Self { inner: lanes(envelope.inner), outer: lanes(envelope.outer) }
    }

    /// Whether each error is under the inner line, and whether it is over the outer one.
    #[inline(always)]
    fn place<S: Simd>(&self, d: L::Vector<S>, size: L::Vector<S>) -> [Test<S, L>; 2] {
        let Self { inner, outer } = self;
        [
            d.simd_le((size * inner[2] + inner[1]).max(inner[0])),
            d.simd_gt((size * outer[2] + outer[1]).max(outer[0])),
        ]
    }
}

#[inline(always)]
pub(crate) fn prefilter<S: Simd, L: Lane>(
    simd: S,
    expected: &[L],
    actual: &[L],
    envelope: &Envelope,
) -> Prefiltered {
    let (lines, reach) = (Lines::<L>::of(envelope), splat::<S, L>(simd, envelope.reach));
    let of_actual = L::nearest(f64::from(envelope.form == Form::Symmetric));
    let [beyond, unsure] = masks(
        simd,
        expected,
        actual,
        #[inline(always)]
        |e, a| {
            let d = (a - e).abs();
            let reached = d.simd_le(reach) & e.abs().simd_le(reach);
            let [inside, beyond] = lines.place::<S>(d, e.abs().max(a.abs() * of_actual));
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
    let (lines, mut largest) = (Lines::<L>::of(envelope), splat::<S, L>(simd, 0.0));
    let (mut inside, mut beyond) = (Counter::<S, L>::new(simd), Counter::<S, L>::new(simd));
    for (e, a) in vectors(simd, expected, actual) {
        let (d, size) = ((a - e).abs(), if SYMMETRIC { e.abs().max(a.abs()) } else { e.abs() });
        let [under, over] = lines.place::<S>(d, size);
        inside.add(under);
        beyond.add(over);
        largest = largest.max(d.max(size));
    }
    // A NaN is neither inside nor beyond, so it does not matter what it did to `largest`.
    let (beyond, largest) = (beyond.total(), largest.reduce_max().into());
    let may_be_blind = beyond > 0 && envelope.blind.is_some_and(|zone| zone.from <= largest);
    (inside.total() + beyond == expected.len() as u64 && largest <= envelope.reach && !may_be_blind)
        .then_some(beyond)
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
