//! Seeks rare elements in the whole pair, since a sample can miss them.

use super::point::{SizedPoint, sort_by_offset};
use super::rounding::Rounding;
use super::sizes::{RMS_PER_MEAN, Sizes};
use crate::analysis::sample::chance;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::scan::{Block, Scan};

/// This many show any pattern, so more are thinned.
pub(super) const MOST_KEPT: usize = 1 << 15;

/// Keeps the points that a fixed lottery favours, so that any order of visiting gives the same ones.
pub(crate) struct Reservoir {
    points: Vec<SizedPoint>,
    /// The share that is kept.
    odds: f64,
}

impl Reservoir {
    pub fn add(&mut self, point: SizedPoint) {
        if chance(point.offset) < self.odds {
            self.points.push(point);
            self.trim();
        }
    }

    fn trim(&mut self) {
        while self.points.len() > MOST_KEPT {
            self.odds /= 2.0;
            self.points.retain(|point| chance(point.offset) < self.odds);
        }
    }

    fn merge(&mut self, other: Self) {
        self.odds = self.odds.min(other.odds);
        self.points.extend(other.points);
        self.points.retain(|point| chance(point.offset) < self.odds);
        self.trim();
    }
}

/// The points that `visit` offers, or an even sample of them, in the order of their offsets.
pub(crate) fn scan_for_points(
    pair: &Pair,
    progress: &Progress,
    visit: impl Fn(&mut Reservoir, &Block) + Sync,
) -> Result<Vec<SizedPoint>> {
    let start = || Reservoir { points: Vec::new(), odds: 1.0 };
    let Reservoir { mut points, odds } = Scan::new(pair, progress).fold(start, visit, Reservoir::merge)?;
    sort_by_offset(&mut points);
    points.iter_mut().for_each(|point| point.weight = 1.0 / odds);
    Ok(points)
}

/// The finite errors of more than `threshold` units.
pub(super) fn scan_for_errors(
    judged: &JudgedPair,
    rounding: &Rounding,
    sizes: &Sizes,
    threshold: f64,
    progress: &Progress,
) -> Result<Vec<SizedPoint>> {
    let smallest = threshold * rounding.unit(sizes.scale.typical);
    if judged.stats.max_error() <= smallest {
        return Ok(Vec::new());
    }
    let relative = threshold * rounding.epsilon;
    let is_candidate = |e: f64, a: f64| ((a - e).abs() > smallest) & ((a - e).abs() > relative * e.abs());
    scan_for_points(&judged.pair, progress, |found, block| {
        if !block.may_have_error_above(smallest, relative) {
            return;
        }
        block.with_f64(|expected, actual| {
            // The sample may have missed that this row's values are large.
            let own = expected.iter().map(|e| e.abs()).filter(|&size| size < sizes.scale.fill);
            let (sum, largest) = own.fold((0.0, 0.0), |(sum, most), size| (sum + size, size.max(most)));
            let around = RMS_PER_MEAN * (sum - largest) / block.len() as f64;
            block.each_offset(block.inside(), |at, offset| {
                let (e, a) = (expected[at], actual[at]);
                if is_candidate(e, a) && a.is_finite() {
                    let per_unit = 1.0 / rounding.unit(sizes.at(offset).max(around).max(e.abs()));
                    let point = SizedPoint { offset, e, a, per_unit, weight: 1.0 };
                    if point.units() > threshold {
                        found.add(point);
                    }
                }
            });
        });
    })
}
