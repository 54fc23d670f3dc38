//! A block's mismatches where the envelope settles every element. That is the usual case, and much quicker
//! than the [prefilter](super::prefilter), which also says which elements are unsettled.

use fearless_simd::prelude::*;

use super::lanes::{Counter, Lane, Test, masks, splat, vectors};
use super::prefilter::LaneLine;
use crate::rule::{Envelope, Form, Line};
use crate::scan::BlockBits;

#[inline]
fn needs_floors(envelope: &Envelope) -> bool {
    let dips_below_floor = |line: Line| line.base < line.floor || line.slope < 0.0;
    dips_below_floor(envelope.inner) || dips_below_floor(envelope.outer)
}

/// Whether both its lines are `base + slope·|e|`, and no more.
#[inline]
pub(super) fn is_two_straight_lines(envelope: &Envelope) -> bool {
    !matches!(envelope.form, Form::Steps | Form::Symmetric) && !needs_floors(envelope)
}

/// The count `beyond`, if the envelope settles all `len` elements, whose errors and sizes go up to `largest`.
#[inline(always)]
pub(super) fn settled_count(
    envelope: &Envelope,
    [inside, beyond]: [u64; 2],
    len: usize,
    largest: f64,
) -> Option<u64> {
    // A NaN is neither inside nor beyond, so it does not matter what it did to `largest`.
    let is_settled = inside + beyond == len as u64 && largest <= envelope.reach;
    let may_be_blind = beyond > 0 && envelope.blind.is_some_and(|zone| zone.from <= largest);
    (is_settled && !may_be_blind).then_some(beyond)
}

/// The elements on each side of an envelope. Without `FLOORS`, it saves the steps that apply those.
struct Sides<S: Simd, L: Lane, const FLOORS: bool> {
    inner: LaneLine<L>,
    outer: LaneLine<L>,
    inside: Counter<S, L>,
    beyond: Counter<S, L>,
}

impl<S: Simd, L: Lane, const FLOORS: bool> Sides<S, L, FLOORS> {
    #[inline(always)]
    fn new(simd: S, envelope: &Envelope) -> Self {
        Self {
            inner: LaneLine::of(envelope.inner),
            outer: LaneLine::of(envelope.outer),
            inside: Counter::new(simd),
            beyond: Counter::new(simd),
        }
    }

    /// Returns which of them are beyond.
    #[inline(always)]
    fn add(&mut self, error: L::Vector<S>, size: L::Vector<S>) -> Test<S, L> {
        let inner = if FLOORS { self.inner.at::<S>(size) } else { self.inner.without_floor::<S>(size) };
        let outer = if FLOORS { self.outer.at::<S>(size) } else { self.outer.without_floor::<S>(size) };
        self.inside.add(error.simd_le(inner));
        let is_beyond = error.simd_gt(outer);
        self.beyond.add(is_beyond);
        is_beyond
    }

    #[inline(always)]
    fn mismatches(&self, envelope: &Envelope, len: usize, largest: f64) -> Option<u64> {
        settled_count(envelope, [self.inside.total(), self.beyond.total()], len, largest)
    }
}

#[inline(always)]
fn count_pairs<S: Simd, L: Lane, const SYMMETRIC: bool, const FLOORS: bool>(
    simd: S,
    expected: &[L],
    actual: &[L],
    envelope: &Envelope,
) -> Option<u64> {
    let mut sides = Sides::<S, L, FLOORS>::new(simd, envelope);
    let mut largest = splat::<S, L>(simd, 0.0);
    for (e, a) in vectors(simd, expected, actual) {
        let error = (a - e).abs();
        let size = if SYMMETRIC { e.abs().max(a.abs()) } else { e.abs() };
        sides.add(error, size);
        largest = largest.max(error.max(size));
    }
    sides.mismatches(envelope, expected.len(), largest.reduce_max().into())
}

/// How many elements are past the bound, if the envelope settles every one.
#[inline(always)]
pub(crate) fn count_beyond<S: Simd, L: Lane>(
    simd: S,
    expected: &[L],
    actual: &[L],
    envelope: &Envelope,
) -> Option<u64> {
    match envelope.form {
        Form::Steps => None,
        Form::Symmetric => count_pairs::<S, L, true, true>(simd, expected, actual, envelope),
        _ if needs_floors(envelope) => count_pairs::<S, L, false, true>(simd, expected, actual, envelope),
        _ => count_pairs::<S, L, false, false>(simd, expected, actual, envelope),
    }
}

/// Which elements are past the bound, if the envelope settles every one and has no floors.
#[inline(always)]
pub(crate) fn find_beyond<S: Simd, L: Lane>(
    simd: S,
    expected: &[L],
    actual: &[L],
    envelope: &Envelope,
) -> Option<BlockBits> {
    if !is_two_straight_lines(envelope) {
        return None;
    }
    let mut sides = Sides::<S, L, false>::new(simd, envelope);
    let mut largest = splat::<S, L>(simd, 0.0);
    let [beyond] = masks(
        simd,
        expected,
        actual,
        #[inline(always)]
        |e, a| {
            let error = (a - e).abs();
            largest = largest.max(error.max(e.abs()));
            [sides.add(error, e.abs())]
        },
    );
    sides.mismatches(envelope, expected.len(), largest.reduce_max().into()).map(|_| beyond)
}

/// Writes each pair's error and `|e|`, and returns the largest of either.
#[inline(always)]
pub(crate) fn store_errors<S: Simd, L: Lane>(
    simd: S,
    (expected, actual): (&[L], &[L]),
    errors: &mut [L],
    sizes: &mut [L],
) -> f64 {
    let len = L::Vector::<S>::LEN;
    let mut largest = splat::<S, L>(simd, 0.0);
    let targets = errors.chunks_exact_mut(len).zip(sizes.chunks_exact_mut(len));
    for ((e, a), (error_out, size_out)) in vectors(simd, expected, actual).zip(targets) {
        let error = (a - e).abs();
        error.store_slice(error_out);
        e.abs().store_slice(size_out);
        largest = largest.max(error.max(e.abs()));
    }
    largest.reduce_max().into()
}

#[inline(always)]
fn count_errors<S: Simd, L: Lane, const FLOORS: bool>(
    simd: S,
    (errors, sizes): (&[L], &[L]),
    largest: f64,
    envelope: &Envelope,
) -> Option<u64> {
    let mut sides = Sides::<S, L, FLOORS>::new(simd, envelope);
    for (error, size) in vectors(simd, errors, sizes) {
        sides.add(error, size);
    }
    sides.mismatches(envelope, errors.len(), largest)
}

/// As [`count_beyond`], from what [`store_errors`] gave. It suits a form that needs no more than that.
#[inline(always)]
pub(crate) fn count_stored_beyond<S: Simd, L: Lane>(
    simd: S,
    stored: (&[L], &[L]),
    largest: f64,
    envelope: &Envelope,
) -> Option<u64> {
    match envelope.form {
        Form::Steps | Form::Symmetric => None,
        _ if needs_floors(envelope) => count_errors::<S, L, true>(simd, stored, largest, envelope),
        _ => count_errors::<S, L, false>(simd, stored, largest, envelope),
    }
}
