//! One line for each group of elements.

use std::ops::Range;

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::detectors::line::{Line, Model, Solution, Sums};
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::zone::Zone;

/// A group has a line of its own if that removes this many times what a term removes by chance.
const BEYOND_CHANCE: f64 = 6.0;
/// A factor near 0 fits any actual that is small, so a fit must leave less than this share of actual's
/// squares.
const MOST_LEFT_OF_ACTUAL: f64 = 0.5;

#[derive(Clone)]
pub(super) enum Grouping {
    Whole,
    /// One line, for a zone alone.
    Zone(Zone),
    Slices(Axis),
    /// Each row of `row_len` elements in memory is cut into runs of `len`.
    Runs {
        row_len: usize,
        len: usize,
    },
}

/// A group's sums. A saturated integer says only on which side the line passes.
#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    pub first_offset: usize,
    pub sums: Sums,
    /// The summed errors of saturated elements.
    pub saturated: f64,
}

/// What all groups of a pair have in common.
#[derive(Clone)]
pub(super) struct Frame {
    pub typical: f64,
    /// The values at which actual saturates.
    pub limits: Option<Range<f64>>,
}

impl Group {
    #[inline]
    pub fn add(&mut self, point: &SizedPoint, weight: f64, pivot: f64, frame: &Frame) {
        let is_at_limit = |value: f64| {
            frame.limits.as_ref().is_some_and(|limits| value == limits.start || value == limits.end)
        };
        if is_at_limit(point.a) {
            self.saturated += point.a - point.e;
        } else if point.is_live() && !is_at_limit(point.e) {
            self.sums.add(point, weight, pivot, frame.typical);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.sums += &other.sums;
        self.saturated += other.saturated;
    }

    /// The line, if the group needs one.
    pub fn solve(&self, model: Model, frame: &Frame) -> Option<Solution> {
        let sums = &self.sums;
        if let Some(limits) = frame.limits.as_ref().filter(|_| sums.points < 2.0 && self.saturated != 0.0) {
            let intercept = (limits.end - limits.start).copysign(self.saturated);
            return Some(Solution { line: Line { slope: 0.0, intercept }, left: 0.0 });
        }
        let solution = sums.solve(model, frame.typical)?;
        let is_real = (sums.yy - solution.left) * sums.points > BEYOND_CHANCE * solution.left;
        let is_related =
            model == Model::Offset || solution.left < MOST_LEFT_OF_ACTUAL * sums.actual_squares();
        (is_real && is_related).then_some(solution)
    }
}

/// A group that needs a line.
#[derive(Clone, Copy)]
pub(super) struct Changed {
    /// Which group it is.
    pub number: usize,
    pub first_offset: usize,
    pub line: Line,
    removed: f64,
}

pub(super) struct Fit {
    pub grouping: Grouping,
    pub model: Model,
    /// For each column, the value that a factor leaves in place.
    pub pivots: Option<Vec<f64>>,
    pub changed: Vec<Changed>,
    pub groups: usize,
    /// The share of the squared error that is left.
    pub left: f64,
    /// The level of the error before the fit.
    pub level: f64,
    /// The level of what the lines predict, in the groups that carry the most of it.
    pub local_level: f64,
    /// How many points there are beyond those that the lines use up.
    pub spare_points: f64,
}

impl Fit {
    /// `outside` holds what belongs to no group.
    pub fn of(grouping: Grouping, model: Model, groups: &[Group], outside: &Sums, frame: &Frame) -> Self {
        let mut all = *outside;
        let mut changed = Vec::new();
        let mut removed = 0.0;
        let mut weighted_levels = 0.0;
        let mut spare_points = 0.0;
        for (number, group) in groups.iter().enumerate() {
            all += &group.sums;
            let Some(Solution { line, left }) = group.solve(model, frame) else { continue };
            let own = group.sums.yy - left;
            removed += own;
            weighted_levels += own * (own / group.sums.weight.max(1.0)).sqrt();
            spare_points += group.sums.points - if model == Model::Both { 2.0 } else { 1.0 };
            changed.push(Changed { number, first_offset: group.first_offset, line, removed: own });
        }
        Self {
            grouping,
            model,
            pivots: None,
            changed,
            groups: groups.len(),
            left: if all.yy > 0.0 { (1.0 - removed / all.yy).max(0.0) } else { 1.0 },
            level: (all.yy / all.weight).sqrt(),
            local_level: weighted_levels / removed,
            spare_points,
        }
    }

    pub fn level_after(&self) -> f64 {
        self.level * self.left.sqrt()
    }

    /// The level of what the lines predict.
    pub fn level_removed(&self) -> f64 {
        self.level * (1.0 - self.left).sqrt()
    }

    /// The group that accounts for the most.
    pub fn worst(&self) -> Option<&Changed> {
        self.changed.iter().max_by(|left, right| left.removed.total_cmp(&right.removed))
    }
}
