//! Where the largest absolute and relative errors are.
//!
//! The lanes only say whether a block may hold a new one. Its place is then found in f64, and its values
//! are compared exactly.

use std::cmp::Ordering;

use super::Block;
use super::kernel::{self, Lanes, on_lanes};
use crate::load::Point;
use crate::simd::dispatch;
use crate::tensor::{Value, power_of_two};

/// A relative error in f32 lanes has been rounded twice, so it may be this far below the true one.
const RELATIVE_MARGIN: f64 = 1.0 - power_of_two(-21);
/// Relative errors between these are ordinary numbers in f32.
const SMALLEST_RELATIVE: f64 = 1e-30;
const LARGEST_RELATIVE: f64 = 1e18;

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
    pub fn may_lose(self, best: &Point, estimate: f64, block: &Block) -> bool {
        let types = block.pair.types();
        let best_error = self.of(best).to_f64();
        let is_narrow = matches!(block.lanes(), Lanes::Narrow(..));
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

    /// Updates `best` from the pairs of `block` within `reach`, whose largest error is about `estimate`.
    pub fn update(self, best: &mut Option<Point>, estimate: f64, block: &Block, reach: f64) {
        if estimate > 0.0 && best.as_ref().is_none_or(|best| self.may_lose(best, estimate, block)) {
            self.keep_worse(best, block.point(self.place(block, reach)));
        }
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
