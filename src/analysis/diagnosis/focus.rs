//! The part of the pair that candidates are fitted to and judged on.

use std::borrow::Cow;

use super::bits::MANY_VALUES;
use super::errors::{Errors, PROBES, SizedPoint, level_of, thinned};
use super::kind::FindingKind;
use super::regions::Located;
use crate::analysis::sample::{mean, quantile};

/// Neighbours differ by at least this share of the spread, even in smooth data.
const NEAREST_NEIGHBOUR: f64 = 1e-3;

pub(super) struct Focus<'a> {
    pub points: Cow<'a, [SizedPoint]>,
    /// Some of the points.
    pub probes: Vec<SizedPoint>,
    /// A few of the probes with the larger errors, for a quick trial.
    pub wrong: Vec<SizedPoint>,
    /// Some of the points outside the focus, which a correction must not spoil.
    pub others: Vec<SizedPoint>,
    /// The region, if that is what the focus is.
    pub located: Option<&'a Located>,
}

/// How many of the errors make up their summed squares: a third of normal ones, and fewer of uneven ones.
pub(super) fn weighty_count(points: &[SizedPoint]) -> f64 {
    let level = level_of(points);
    points.len() as f64 / mean(points.iter().map(|point| (point.units() / level).powi(4)))
}

impl<'a> Focus<'a> {
    fn new(points: Cow<'a, [SizedPoint]>, others: &[SizedPoint], located: Option<&'a Located>) -> Self {
        let probes = thinned(&points, PROBES);
        let differing = probes.iter().map(SizedPoint::units).filter(|&units| units > 0.0);
        let median = quantile(differing, 0.5).max(f64::MIN_POSITIVE);
        let larger: Vec<_> = probes.iter().copied().filter(|point| point.units() >= median).collect();
        Self {
            wrong: thinned(&larger, MANY_VALUES),
            others: thinned(others, PROBES),
            probes,
            points,
            located,
        }
    }

    fn part(errors: &Errors, holds: impl Fn(&SizedPoint) -> bool, located: Option<&'a Located>) -> Self {
        let (points, others): (Vec<_>, Vec<_>) = errors.points.iter().partition(|point| holds(point));
        Self::new(points.into(), &others, located)
    }

    /// The parts in which a fault may lie: everything, and the region or else the errors that stand out.
    pub fn all_of(errors: &'a Errors, located: Option<&'a Located>) -> Vec<Self> {
        let shared_reach = errors.rounding.shared_reach();
        let mut parts = Vec::new();
        // A wrong mask also changes what its rows are divided by, which is not the fault.
        let is_mask = located.is_some_and(|located| located.kind == FindingKind::Triangle);
        let is_local = located.is_some_and(|located| located.portion < 0.5 && located.is_clean(errors));
        if errors.level > shared_reach && !is_mask && !is_local {
            parts.push(Self::new(errors.points.as_slice().into(), &[], None));
        }
        if let Some(located) = located {
            parts.push(Self::part(errors, |point| located.region.holds(point.offset), Some(located)));
        } else if (errors.has_wrong_element() || errors.rounding.is_whole)
            && (errors.level > 2.0 * errors.quiet_level || errors.is_within_rounding())
        {
            parts.push(Self::part(errors, |point| point.units() > errors.stand_out, None));
        }
        parts.retain(|part| !part.wrong.is_empty());
        parts
    }

    /// Whether the errors are large enough for a value to have come from elsewhere, even from nearby.
    pub fn has_large_errors(&self, errors: &Errors) -> bool {
        let typical = quantile(self.wrong.iter().map(SizedPoint::error), 0.5);
        typical > NEAREST_NEIGHBOUR * errors.spread && level_of(&self.wrong) > errors.rounding.reach
    }

    /// The probes, or more of the points where a few large errors, as at a picture's edges, outweigh the rest.
    pub fn probes_for_squares(&self) -> Cow<'_, [SizedPoint]> {
        let mut probes = Cow::Borrowed(&self.probes[..]);
        while probes.len() < self.points.len() && weighty_count(&probes) < (PROBES / 4) as f64 {
            probes = thinned(&self.points, 4 * probes.len()).into();
        }
        probes
    }

    pub fn is_everything(&self) -> bool {
        self.others.is_empty()
    }
}
