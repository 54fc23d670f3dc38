//! The two predictions at one position.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use super::exp::exp_of_negative;

/// Sums run in this many lanes on every instruction set.
const LANES: usize = 8;
const TOP: usize = 5;
/// The logit of a probability of 0.
const NEVER: f64 = f64::NEG_INFINITY;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Position {
    /// Its place among the positions, in C order.
    pub offset: usize,
    /// `KL(softmax expected ‖ softmax actual)`, in nats.
    pub kl: f64,
    /// The likeliest entry of each side. The first wins a tie.
    pub expected_top: usize,
    pub actual_top: usize,
    /// The share of expected's five likeliest entries that are among actual's.
    pub(super) top5: f64,
    pub(super) squared_error: f64,
    /// The part of that which the row's mean error makes up.
    pub(super) squared_shift: f64,
}

/// The largest logits with their places, largest first. Those of probability 0 are never among them.
struct Leaders([(f64, usize); TOP]);

impl Leaders {
    #[inline(always)]
    fn of<S: Simd>(simd: S, row: &[f64]) -> Self {
        let mut leaders = [(NEVER, 0); TOP];
        for (nth, group) in row.chunks(LANES).enumerate() {
            let least = leaders[TOP - 1].0;
            if group.len() == LANES && !f64x8::from_slice(simd, group).simd_gt(least).any_true() {
                continue;
            }
            for (place, &value) in (nth * LANES..).zip(group) {
                if value > leaders[TOP - 1].0 {
                    let rank = leaders.iter().filter(|leader| leader.0 >= value).count();
                    leaders.copy_within(rank..TOP - 1, rank + 1);
                    leaders[rank] = (value, place);
                }
            }
        }
        Self(leaders)
    }

    fn places(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter(|leader| leader.0 > NEVER).map(|leader| leader.1)
    }
}

struct Sums<S: Simd> {
    /// The unnormalised probabilities of each side.
    expected: f64x8<S>,
    actual: f64x8<S>,
    /// Expected's, each times the gap between the two logits.
    weighted_gap: f64x8<S>,
    /// Over the pairs of finite logits.
    count: f64x8<S>,
    error: f64x8<S>,
    squared_error: f64x8<S>,
}

impl<S: Simd> Sums<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = f64x8::splat(simd, 0.0);
        Self {
            expected: zero,
            actual: zero,
            weighted_gap: zero,
            count: zero,
            error: zero,
            squared_error: zero,
        }
    }

    /// `largest` holds the largest logit of each side.
    #[inline(always)]
    fn add(&mut self, simd: S, expected: &[f64; LANES], actual: &[f64; LANES], largest: [f64; 2]) {
        let zero = f64x8::splat(simd, 0.0);
        let expected = f64x8::from_slice(simd, expected);
        let actual = f64x8::from_slice(simd, actual);
        let e = expected - largest[0];
        let a = actual - largest[1];
        let weight = exp_of_negative(simd, e);
        self.expected += weight;
        self.actual += exp_of_negative(simd, a);
        self.weighted_gap += weight.simd_gt(zero).select(weight * (e - a), zero);
        let is_finite = (actual - expected).is_finite();
        let error = is_finite.select(actual - expected, zero);
        self.count += is_finite.select(f64x8::splat(simd, 1.0), zero);
        self.error += error;
        self.squared_error += error * error;
    }
}

#[inline(always)]
fn total<S: Simd>(lanes: f64x8<S>) -> f64 {
    lanes.as_slice().iter().sum()
}

fn padded(rest: &[f64]) -> [f64; LANES] {
    std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(NEVER))
}

#[inline(always)]
fn measure<S: Simd>(simd: S, offset: usize, expected: &mut [f64], actual: &mut [f64]) -> Option<Position> {
    // A NaN or a +Inf has no probability. The pair is left out here, and any disagreement fails the checks.
    for (e, a) in expected.iter_mut().zip(actual.iter_mut()) {
        let is_usable = (*e < f64::INFINITY) & (*a < f64::INFINITY);
        *e = if is_usable { *e } else { NEVER };
        *a = if is_usable { *a } else { NEVER };
    }
    let expected_leaders = Leaders::of(simd, expected);
    let actual_leaders = Leaders::of(simd, actual);
    let expected_top = expected_leaders.places().next()?;
    let largest = [expected_leaders.0[0].0, actual_leaders.0[0].0];

    let mut sums = Sums::new(simd);
    let (expected_groups, expected_rest) = expected.as_chunks();
    let (actual_groups, actual_rest) = actual.as_chunks();
    for (expected, actual) in expected_groups.iter().zip(actual_groups) {
        sums.add(simd, expected, actual, largest);
    }
    sums.add(simd, &padded(expected_rest), &padded(actual_rest), largest);

    let kl =
        total(sums.weighted_gap) / total(sums.expected) + (total(sums.actual) / total(sums.expected)).ln();
    let shared =
        expected_leaders.places().filter(|&place| actual_leaders.places().any(|other| other == place));
    Some(Position {
        offset,
        // It is NaN only where actual gives every entry a probability of 0.
        kl: if kl.is_nan() { f64::INFINITY } else { kl.max(0.0) },
        expected_top,
        actual_top: actual_leaders.0[0].1,
        top5: shared.count() as f64 / expected_leaders.places().count() as f64,
        squared_error: total(sums.squared_error),
        squared_shift: total(sums.error).powi(2) / total(sums.count).max(1.0),
    })
}

/// `None` where expected gives every entry a probability of 0, as under a mask.
pub(super) fn compare(
    level: Level,
    offset: usize,
    expected: &mut [f64],
    actual: &mut [f64],
) -> Option<Position> {
    dispatch!(level, simd => measure(simd, offset, expected, actual))
}
