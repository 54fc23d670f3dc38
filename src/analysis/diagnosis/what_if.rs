//! A transform is believed only once it has been applied and the errors have gone.

use super::{Case, Finding};
use crate::analysis::sample::{SampledPoint, mean};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Pair;
use crate::rule::ResolvedCriteria;
use crate::text::{figure, grouped};

/// The pair as it would be without a suspected fault.
#[derive(Clone)]
pub(crate) struct WhatIf {
    /// What was done, such as `read as NHWC`.
    pub label: String,
    pub pair: Pair<'static>,
}

impl WhatIf {
    /// `read as NHWC, 0 of 4,920 mismatch`
    pub(super) fn outcome(&self, after: &JudgedPair) -> String {
        format!("{}, {} of {} mismatch", self.label, grouped(after.mismatches()), grouped(self.pair.len()))
    }

    /// A finding without its own sentences, if the RMS error falls by `factor` or more.
    pub(super) fn verify(self, case: &Case, factor: f64) -> Result<Option<Finding>> {
        let criteria = ResolvedCriteria { types: self.pair.types(), ..case.judged.criteria.clone() };
        let after = JudgedPair::first_scan(self.pair.clone(), criteria, None, case.progress)?;
        let errors = [&case.judged, &after].map(|judged| judged.stats.rms_error());
        let is_rounding = after.mismatches() > 0 && errors[1] <= case.rounding_reach(case.scale);
        let remainder = if is_rounding { ", which rounding could leave" } else { "" };
        Ok((errors[1] * factor <= errors[0]).then(|| Finding {
            evidence: format!(
                "Verified: {}, and the RMS error falls from {} to {}{remainder}.",
                self.outcome(&after),
                figure(errors[0]),
                figure(errors[1])
            ),
            index: case.marks.first().map(|mark| case.index(mark.offset)),
            what_if: Some(self),
            ..Finding::default()
        }))
    }
}

/// The probes for a transform that moves elements, and the mean error under which it is worth
/// verifying. There are none where the errors are too small to come from moving.
pub(super) fn probes_for_moves(case: &Case) -> Option<(Vec<SampledPoint>, f64)> {
    let probes = case.probes(48);
    let error = mean(probes.iter().map(SampledPoint::error));
    let centre = mean(case.sample.spots.iter().map(|spot| spot.e));
    let spread = mean(case.sample.spots.iter().map(|spot| (spot.e - centre).abs()));
    (probes.len() >= 4 && error > 1e-3 * spread).then(|| (probes, 0.25 * error.min(spread)))
}

/// The mean error at `probes` if actual were `moved`, or `None` once it must pass `limit`.
/// `moved` may have no value for a probe.
pub(super) fn error_at(
    probes: &[SampledPoint],
    limit: f64,
    moved: impl Fn(usize) -> Result<Option<f64>>,
) -> Result<Option<f64>> {
    let (mut sum, mut count) = (0.0, 0);
    for probe in probes {
        if let Some(value) = moved(probe.offset)?.filter(|value| value.is_finite()) {
            (sum, count) = (sum + (value - probe.e).abs(), count + 1);
        }
        if sum > limit * probes.len() as f64 {
            return Ok(None);
        }
    }
    Ok(Some(sum / count as f64).filter(|&error| 3 * count >= probes.len() && error <= limit))
}
