//! Where the largest absolute and relative errors are.
//!
//! The lanes only say whether a block may hold a new one. Its few candidates are then compared exactly. Where
//! there are many, the place of the largest is first found in f64.

use std::cmp::Ordering;

use super::kernel::{self, Lanes, Maxima, on_lanes};
use super::{Block, BlockBits};
use crate::load::Point;
use crate::simd::dispatch;
use crate::tensor::{Value, power_of_two};

/// A relative error in f32 lanes has been rounded twice, so it may be this far below the true one.
const RELATIVE_MARGIN: f64 = 1.0 - power_of_two(-21);
/// Relative errors between these are ordinary numbers in f32.
const SMALLEST_RELATIVE: f64 = 1e-30;
const LARGEST_RELATIVE: f64 = 1e18;
/// More candidates than this take longer to compare one by one than to search in f64.
const MAX_CANDIDATES: u64 = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Peak {
    Absolute,
    Relative,
}

/// A relative error that a block must reach, in its lanes, to have a chance against `best`.
pub(super) fn relative_to_reach(best: Option<&Point>) -> f64 {
    match best.map(Point::rel) {
        Some(rel) if rel >= SMALLEST_RELATIVE => {
            (rel * RELATIVE_MARGIN * RELATIVE_MARGIN).min(LARGEST_RELATIVE)
        }
        _ => 0.0,
    }
}

impl Peak {
    fn of(self, point: &Point) -> Value {
        match self {
            Self::Absolute => point.abs(),
            Self::Relative => Value::Float(point.rel()),
        }
    }

    /// Keeps the larger error, or of two equal ones the earlier.
    pub fn keep_worse(self, best: &mut Option<Point>, other: Point) {
        let order =
            |best: &Point| self.of(&other).compare(self.of(best)).then(best.offset.cmp(&other.offset));
        if best.as_ref().is_none_or(|best| order(best) == Ordering::Greater) {
            *best = Some(other);
        }
    }

    /// Whether a block whose largest error in lane precision is `estimate` could displace `best`.
    fn may_lose(self, best: &Point, estimate: f64, block: &Block) -> bool {
        let types = block.pair.types();
        let best_error = self.of(best).to_f64();
        let is_narrow = block.is_narrow();
        let rounded = if is_narrow { f64::from(best_error as f32) } else { best_error };
        // Small integers tie in almost every block, and f32 tells any two of their errors apart.
        let are_small_integers =
            types.are_whole() && (self == Self::Absolute || types.both(|dtype| dtype.size() == 1));
        let is_exact = if is_narrow { are_small_integers } else { !types.are_complex() };
        if is_exact || best_error.is_infinite() {
            estimate > rounded || estimate == rounded && block.offset(0) < best.offset
        } else if self == Self::Absolute && is_narrow {
            // 16-bit floats tie in most blocks too, and it is quicker to confirm a tie than to search.
            let is_later_tie = || {
                estimate == best_error
                    && block.offset(0) > best.offset
                    && on_lanes!(block, |simd, e, a| kernel::is_error_exact(simd, e, a, estimate))
            };
            estimate >= rounded && !is_later_tie()
        } else {
            estimate >= rounded * RELATIVE_MARGIN
        }
    }

    /// Updates `best` from the pairs of `block` within `reach`, which have these `maxima`.
    pub fn update(self, best: &mut Option<Point>, maxima: &Maxima, block: &Block, reach: f64) {
        let may_beat = |best: &Option<Point>, estimate: f64| {
            estimate > 0.0 && best.as_ref().is_none_or(|best| self.may_lose(best, estimate, block))
        };
        let may_have_new = match self {
            Self::Absolute => may_beat(best, maxima.error),
            Self::Relative => maxima.reaches_relative && may_beat(best, f64::INFINITY),
        };
        if !may_have_new {
            return;
        }
        if let Some(candidates) = self.few_candidates(best.as_ref(), maxima, block, reach) {
            return candidates.iter().for_each(|at| self.keep_worse(best, block.point(at)));
        }
        let max_relative = || on_lanes!(block, |simd, e, a| kernel::max_relative(simd, e, a, reach));
        if self == Self::Absolute || may_beat(best, max_relative()) {
            self.keep_worse(best, block.point(self.place(block, reach)));
        }
    }

    /// The elements that may displace `best`, if the lanes are f32 and there are only a few.
    fn few_candidates(
        self,
        best: Option<&Point>,
        maxima: &Maxima,
        block: &Block,
        reach: f64,
    ) -> Option<BlockBits> {
        let Lanes::Narrow(e, a) = block.lanes() else { return None };
        // Rounding keeps the order of errors, so the largest is among those that round to the maximum.
        let (absolute, relative) = match self {
            Self::Absolute => (maxima.error, 0.0),
            Self::Relative => (0.0, relative_to_reach(best)),
        };
        let candidates =
            dispatch!(block.level, simd => kernel::errors_reaching(simd, (e, a), reach, absolute, relative));
        (candidates.count() <= MAX_CANDIDATES).then_some(candidates)
    }

    fn place(self, block: &Block, reach: f64) -> usize {
        let is_relative = self == Self::Relative;
        block.with_f64(|expected, actual| {
            if !block.pair.types().are_complex() {
                return dispatch!(block.level, simd => kernel::peak(simd, expected, actual, reach, is_relative));
            }
            let mut largest = 0.0;
            let mut place = 0;
            for (at, &distance) in block.distances().iter().enumerate() {
                let error = if is_relative { distance / expected[at] } else { distance };
                if error > largest && expected[at] <= reach && actual[at].abs() <= reach {
                    largest = error;
                    place = at;
                }
            }
            place
        })
    }
}
