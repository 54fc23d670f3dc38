//! A transform is believed only once it has been applied and the errors have gone.

use super::errors::{SizedPoint, thinned};
use super::evidence::Evidence;
use super::finding::{Finding, WhatIf};
use super::kind::FindingKind;
use crate::analysis::sample::mean;
use crate::check::JudgedPair;
use crate::error::Result;

use crate::text::{figure, grouped};

/// Where the tolerance fails noise too, a true correction may add a mismatch in this many by chance.
const CHANCE_MISMATCHES: u64 = 100;
/// Transforms that move elements are tried on this many before they are verified.
const MOVE_PROBES: usize = 48;
/// Fewer probes fit some move by chance.
const MIN_MOVE_PROBES: usize = 3;
/// Moving leaves errors about as large as the spread of the values, and never below this share of it.
const LEAST_MOVE_ERROR: f64 = 1e-3;
/// The right move leaves no more than this share of the error, or of the spread.
pub(super) const LEFT_BY_MOVE: f64 = 0.25;
/// The same, as the factor by which the error falls.
pub(super) const MOVE_GAIN: f64 = 1.0 / LEFT_BY_MOVE;
/// A fault is cured if the mismatches fall by this factor.
const CURE_GAIN: u64 = 10;

/// `read as NHWC, 0 of 4,920 mismatch`
pub(super) fn outcome(what_if: &WhatIf, after: &JudgedPair) -> String {
    format!(
        "{}, {} of {} mismatch",
        what_if.label,
        grouped(after.mismatches()),
        grouped(after.pair.compared())
    )
}

/// A finding that still needs its sentences, if the RMS error falls by `gain` and mismatches do not grow.
pub(super) fn verify(
    evidence: &Evidence,
    kind: FindingKind,
    what_if: WhatIf,
    gain: f64,
) -> Result<Option<Finding>> {
    let before = evidence.judged;
    let after = evidence.scan_other(what_if.pair.clone())?;
    let error_before = before.stats.rms_error();
    let error_after = after.stats.rms_error();
    let most_mismatches = before.mismatches() + before.mismatches() / CHANCE_MISMATCHES;
    if !(error_after * gain <= error_before && after.mismatches() <= most_mismatches) {
        return Ok(None);
    }
    let rounding = &evidence.rounding;
    let is_rounding = error_after <= rounding.reach * rounding.unit(evidence.typical);
    let remainder = match is_rounding {
        _ if after.mismatches() == 0 => "",
        true => ", which rounding could leave",
        false => ", which is still more than rounding leaves",
    };
    let is_cured = CURE_GAIN * after.mismatches() <= before.mismatches();
    let has_more = after.stats.max_error() > rounding.peak_reach() * rounding.unit(evidence.typical);
    // In a cropped pair, a second finding would give other indices.
    let keeps_indices = after.pair.shape() == evidence.shape();
    Ok(Some(Finding {
        evidence: format!(
            "{}: {}, and the RMS error falls from {} to {}{remainder}.",
            if is_cured { "Verified" } else { "Recounted" },
            outcome(&what_if, &after),
            figure(error_before),
            figure(error_after)
        ),
        index: evidence.witnesses(usize::MAX).first().map(|point| evidence.index(point.offset)),
        share: 1.0 - (error_after / error_before).powi(2),
        rest: (has_more && keeps_indices && after.mismatches() > 0).then(|| what_if.pair.clone()),
        what_if: Some(what_if),
        ..Finding::of(kind)
    }))
}

/// A quick trial for transforms that move elements.
pub(super) struct MoveTrial {
    probes: Vec<SizedPoint>,
    /// The mean error that a transform must beat.
    limit: f64,
    has_winner: bool,
}

impl MoveTrial {
    pub fn new(points: &[SizedPoint], limit: f64) -> Self {
        Self { probes: thinned(points, MOVE_PROBES), limit, has_winner: false }
    }

    /// There is none where the errors are too small to come from moving.
    pub fn of(evidence: &Evidence) -> Option<Self> {
        let probes = evidence.witnesses(MOVE_PROBES);
        let error = mean(probes.iter().map(SizedPoint::error));
        let values = || evidence.probes.iter().map(|point| point.e).filter(|&e| !evidence.is_fill(e));
        let centre = mean(values());
        let spread = mean(values().map(|e| (e - centre).abs()));
        let may_be_moved = probes.len() >= MIN_MOVE_PROBES && error > LEAST_MOVE_ERROR * spread;
        may_be_moved.then(|| Self::new(&probes, LEFT_BY_MOVE * error.min(spread)))
    }

    /// Whether actual, read through `moved`, is the best fit so far. `moved` may have no value for an offset.
    pub fn is_best(&mut self, moved: impl Fn(usize) -> Result<Option<f64>>) -> Result<bool> {
        let (mut sum, mut count) = (0.0, 0);
        for probe in &self.probes {
            if let Some(value) = moved(probe.offset)?.filter(|value| value.is_finite()) {
                sum += (value - probe.e).abs();
                count += 1;
            }
            if sum > self.limit * self.probes.len() as f64 {
                return Ok(false);
            }
        }
        let error = sum / count as f64;
        let beats = if self.has_winner { error < self.limit } else { error <= self.limit };
        // A shift moves some probes off the edge, but a third of them must remain.
        let has_enough_probes =
            count >= self.probes.len().min(MIN_MOVE_PROBES) && 3 * count >= self.probes.len();
        let is_best = beats && has_enough_probes;
        if is_best {
            self.limit = error;
            self.has_winner = true;
        }
        Ok(is_best)
    }
}
