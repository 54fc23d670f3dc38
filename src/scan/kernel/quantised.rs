//! Errors against quantisation steps that differ from one element to the next.

use super::lanes::GROUP;
use crate::scan::BlockBits;

/// A product and a quotient each round once, which this outweighs.
const ROUNDING_MARGIN: f64 = 1.0 - 4.0 * f64::EPSILON;

/// Whether an error may be more than `count` of its own steps. Unlike [`max_in_steps`], it divides nothing.
#[inline(always)]
pub(crate) fn may_exceed_steps(expected: &[f64], actual: &[f64], steps: &[f64], count: f64) -> bool {
    let count = count * ROUNDING_MARGIN;
    let elements = expected.iter().zip(actual).zip(steps);
    elements.fold(false, |any, ((e, a), step)| any | ((a - e).abs() >= count * step))
}

/// The largest finite error, each in units of its own step.
#[inline(always)]
pub(crate) fn max_in_steps(expected: &[f64], actual: &[f64], steps: &[f64]) -> f64 {
    let errors = expected.iter().zip(actual).zip(steps).map(|((e, a), step)| (a - e).abs() / step);
    // Floats that are not negative have the order of their bits, and a maximum of integers vectorises.
    let bits = errors.map(|error| if error < f64::INFINITY { error.to_bits() } else { 0 });
    f64::from_bits(bits.fold(0, u64::max))
}

/// The pairs within `reach` whose error is at most `share` of their step.
#[inline(always)]
pub(crate) fn within_steps(
    expected: &[f64],
    actual: &[f64],
    steps: &[f64],
    share: f64,
    reach: f64,
) -> BlockBits {
    let mut within = BlockBits::EMPTY;
    let groups = expected.chunks(GROUP).zip(actual.chunks(GROUP)).zip(steps.chunks(GROUP));
    for (word, ((expected, actual), steps)) in within.0.iter_mut().zip(groups) {
        for (bit, ((e, a), step)) in expected.iter().zip(actual).zip(steps).enumerate() {
            let error = (a - e).abs();
            *word |= u64::from((error <= share * step) & (error <= reach) & (e.abs() <= reach)) << bit;
        }
    }
    within
}
