//! The two predictions at one position.

use fearless_simd::prelude::*;
use fearless_simd::{Level, f64x8};

use super::exp::exp_of_negative;
use crate::simd::dispatch;

/// Sums run in this many lanes on every instruction set.
const LANES: usize = 8;
/// The likeliest entries that top-5 agreement compares.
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
        let mut leaders = Self([(NEVER, 0); TOP]);
        let (groups, rest) = row.as_chunks::<LANES>();
        let mut least = f64x8::splat(simd, NEVER);
        for (nth, group) in groups.iter().enumerate() {
            if f64x8::from_slice(simd, group).simd_gt(least).any_true() {
                leaders.admit(nth * LANES, group);
                least = f64x8::splat(simd, leaders.least());
            }
        }
        leaders.admit(groups.len() * LANES, rest);
        leaders
    }

    fn least(&self) -> f64 {
        self.0[TOP - 1].0
    }

    /// Takes in `values`, whose places count from `first`.
    #[inline(always)]
    fn admit(&mut self, first: usize, values: &[f64]) {
        for (place, &value) in (first..).zip(values) {
            if value > self.least() {
                let rank = self.0.iter().filter(|leader| leader.0 >= value).count();
                self.0.copy_within(rank..TOP - 1, rank + 1);
                self.0[rank] = (value, place);
            }
        }
    }

    fn places(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter(|leader| leader.0 > NEVER).map(|leader| leader.1)
    }
}

/// Calls `visit` with each vector of two rows. The last is padded with logits that add nothing.
#[inline(always)]
fn each_vector<S: Simd>(
    simd: S,
    expected: &[f64],
    actual: &[f64],
    mut visit: impl FnMut(f64x8<S>, f64x8<S>),
) {
    let (expected_groups, expected_rest) = expected.as_chunks::<LANES>();
    let (actual_groups, actual_rest) = actual.as_chunks::<LANES>();
    for (expected, actual) in expected_groups.iter().zip(actual_groups) {
        visit(f64x8::from_slice(simd, expected), f64x8::from_slice(simd, actual));
    }
    if !expected_rest.is_empty() {
        visit(f64x8::from_slice(simd, &padded(expected_rest)), f64x8::from_slice(simd, &padded(actual_rest)));
    }
}

/// Sums over the pairs of finite logits.
struct Errors {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Errors {
    #[inline(always)]
    fn of<S: Simd>(simd: S, expected: &[f64], actual: &[f64]) -> Self {
        let zero = f64x8::splat(simd, 0.0);
        let [mut count, mut sum, mut squares] = [zero; 3];
        each_vector(
            simd,
            expected,
            actual,
            #[inline(always)]
            |e, a| {
                let is_finite = (a - e).is_finite();
                let error = is_finite.select(a - e, zero);
                count += is_finite.select(f64x8::splat(simd, 1.0), zero);
                sum += error;
                squares += error * error;
            },
        );
        Self { count: total(count), sum: total(sum), squares: total(squares) }
    }
}

/// The KL divergence, which is NaN where actual gives everything a probability of 0. `largest` holds the
/// largest logit of each side.
#[inline(always)]
fn divergence<S: Simd>(simd: S, expected: &[f64], actual: &[f64], largest: [f64; 2]) -> f64 {
    let zero = f64x8::splat(simd, 0.0);
    let [mut expected_weights, mut actual_weights, mut weighted_gaps] = [zero; 3];
    // Two loops, because AVX2 has too few registers for two exponentials.
    each_vector(
        simd,
        expected,
        actual,
        #[inline(always)]
        |e, a| {
            let weight = exp_of_negative(simd, e - largest[0]);
            let gap = (e - largest[0]) - (a - largest[1]);
            expected_weights += weight;
            weighted_gaps += weight.simd_gt(zero).select(weight * gap, zero);
        },
    );
    each_vector(
        simd,
        expected,
        actual,
        #[inline(always)]
        |_, a| actual_weights += exp_of_negative(simd, a - largest[1]),
    );
    total(weighted_gaps) / total(expected_weights) + (total(actual_weights) / total(expected_weights)).ln()
}

#[inline(always)]
fn total<S: Simd>(lanes: f64x8<S>) -> f64 {
    lanes.as_slice().iter().sum()
}

fn padded(rest: &[f64]) -> [f64; LANES] {
    std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(NEVER))
}

/// A NaN or a +Inf has no probability. The pair is left out here, and any disagreement fails the checks.
#[inline(always)]
fn drop_unusable(expected: &mut [f64], actual: &mut [f64]) {
    for (e, a) in expected.iter_mut().zip(actual) {
        let is_usable = (*e < f64::INFINITY) & (*a < f64::INFINITY);
        *e = if is_usable { *e } else { NEVER };
        *a = if is_usable { *a } else { NEVER };
    }
}

#[inline(always)]
fn measure<S: Simd>(simd: S, offset: usize, expected: &mut [f64], actual: &mut [f64]) -> Option<Position> {
    let errors = Errors::of(simd, expected, actual);
    if errors.count < expected.len() as f64 {
        drop_unusable(expected, actual);
    }
    let expected_leaders = Leaders::of(simd, expected);
    let actual_leaders = Leaders::of(simd, actual);
    let expected_top = expected_leaders.places().next()?;
    let largest = [expected_leaders.0[0].0, actual_leaders.0[0].0];

    let kl = divergence(simd, expected, actual, largest);
    let shared =
        expected_leaders.places().filter(|&place| actual_leaders.places().any(|other| other == place));
    Some(Position {
        offset,
        kl: if kl.is_nan() { f64::INFINITY } else { kl.max(0.0) },
        expected_top,
        actual_top: actual_leaders.0[0].1,
        top5: shared.count() as f64 / expected_leaders.places().count() as f64,
        squared_error: errors.squares,
        squared_shift: errors.sum.powi(2) / errors.count.max(1.0),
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
