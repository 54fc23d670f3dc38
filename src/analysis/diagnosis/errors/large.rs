//! The errors that stand above the rest, or above rounding. They are sought in the whole pair, since a
//! sample can miss them.

use super::point::{SizedPoint, thinned};
use super::rounding::Rounding;
use super::sizes::{RMS_PER_MEAN, Scale, Sizes};
use crate::analysis::sample::chance;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;
use crate::scan::{Block, Scan};

/// More of them are thinned.
const MOST_KEPT: usize = 1 << 15;
/// A sample that holds this many has missed nothing that matters.
const PLENTY: usize = 1 << 12;

#[derive(Default)]
pub(crate) struct LargeErrors {
    /// All of them, or an even sample, in the order of their offsets.
    pub points: Vec<SizedPoint>,
    /// How many each point stands for.
    pub weight: f64,
    /// They are larger than this many units.
    pub threshold: f64,
}

/// Keeps the points that a fixed lottery favours, so that any order of visiting gives the same ones.
struct Reservoir {
    points: Vec<SizedPoint>,
    /// The share that is kept.
    odds: f64,
}

impl Reservoir {
    fn add(&mut self, point: SizedPoint) {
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

impl LargeErrors {
    /// Those among `points`, each of which stands for `weight` elements.
    pub fn among(points: &[SizedPoint], weight: f64, threshold: f64) -> Self {
        let found: Vec<_> = points.iter().copied().filter(|point| point.units().abs() > threshold).collect();
        let points = thinned(&found, MOST_KEPT);
        Self { weight: weight * found.len() as f64 / points.len().max(1) as f64, points, threshold }
    }

    pub fn would_be_thinned(&self) -> bool {
        self.points.len() as f64 * self.weight > MOST_KEPT as f64 / 2.0
    }

    pub fn are_plenty(&self) -> bool {
        self.points.len() >= PLENTY
    }

    /// Those of the whole pair.
    pub(super) fn scanned(
        judged: &JudgedPair,
        rounding: &Rounding,
        scale: Scale,
        sizes: &Sizes,
        threshold: f64,
        progress: &Progress,
    ) -> Result<Self> {
        let smallest = threshold * rounding.unit(scale.typical);
        if judged.stats.max_error() <= smallest {
            return Ok(Self { threshold, ..Self::default() });
        }
        let relative = threshold * rounding.epsilon;
        let is_candidate = |e: f64, a: f64| ((a - e).abs() > smallest) & ((a - e).abs() > relative * e.abs());
        let visit = |found: &mut Reservoir, block: &Block| {
            if !block.may_have_error_above(smallest, relative) {
                return;
            }
            block.with_f64(|expected, actual| {
                // The sample may have missed that this row's values are large.
                let own = expected.iter().map(|e| e.abs()).filter(|&size| size < scale.fill);
                let around = RMS_PER_MEAN * own.sum::<f64>() / block.len() as f64;
                block.each_offset(block.inside(), |at, offset| {
                    let (e, a) = (expected[at], actual[at]);
                    if is_candidate(e, a) && a.is_finite() {
                        let per_unit = 1.0 / rounding.unit(sizes.at(offset).max(around).max(e.abs()));
                        let point = SizedPoint { offset, e, a, per_unit };
                        if point.units().abs() > threshold {
                            found.add(point);
                        }
                    }
                });
            });
        };
        let start = || Reservoir { points: Vec::new(), odds: 1.0 };
        let mut found = Scan::new(&judged.pair, progress).fold(start, visit, Reservoir::merge)?;
        found.points.sort_unstable_by_key(|point| point.offset);
        Ok(Self { points: found.points, weight: 1.0 / found.odds, threshold })
    }
}
