//! Describes errors that are known to be noise.

use super::bits::SEVERAL_VALUES;
use super::errors::SizedPoint;
use super::evidence::Evidence;
use super::finding::Finding;
use super::kind::FindingKind;
use super::picture::Picture;
use crate::analysis::round_values::RoundValues;
use crate::analysis::sample::mean;
use crate::error::Result;
use crate::rule::Rule;
use crate::scan::within_budget;
use crate::spec::Criteria;
use crate::text::{counted, figure, grouped, rounded};

/// A value is near zero below this share of a typical one.
const NEAR: f64 = 0.25;
/// It is the small values that fail if they are this share of the mismatches.
const NEARLY_ALL: f64 = 0.99;

/// Counts, over the whole pair, whether every error is within so many steps of the narrower dtype.
pub(super) fn all_within_steps(evidence: &Evidence, steps: u64) -> Result<bool> {
    let judged = &evidence.judged;
    if judged.pair.dequantised().is_some() {
        return Ok(judged.report().max_steps.is_some_and(|most| most <= steps as f64));
    }
    // A step is at most a unit, or two across a power of two, so one larger error settles it.
    if evidence.probes.iter().any(|point| point.units() > 2.0 * steps as f64) {
        return Ok(false);
    }
    let criteria =
        Criteria::new().rule(Rule::Ulp).ulps(steps).equal_nan(true).resolved(judged.criteria.types, None);
    Ok(within_budget(&judged.pair, &[criteria], None, evidence.progress)?[0])
}

fn last_bit(evidence: &Evidence) -> Result<Option<Finding>> {
    if !all_within_steps(evidence, 2)? {
        return Ok(None);
    }
    let unit = match evidence.pair().dequantised() {
        Some(_) => "quantisation".into(),
        None => evidence.judged.criteria.types.narrower().to_string(),
    };
    let steps =
        if all_within_steps(evidence, 1)? { format!("one {unit} step") } else { format!("two {unit} steps") };
    Ok(Some(Finding {
        text: format!("Every error is within {steps}."),
        evidence: "That was counted over all the elements.".into(),
        next: match evidence.judged.mismatches() {
            0 => "Nothing: the tolerance covers that.".into(),
            _ => format!("Allow {steps}; `closeup tune` gives the line."),
        },
        cause: "within two steps".into(),
        ..Finding::of(FindingKind::LastBit)
    }))
}

/// Actual's dtype holds more bits than its values have.
fn precision(evidence: &Evidence) -> Option<Finding> {
    let types = evidence.judged.criteria.types;
    let dtype = evidence.rounding.dtype;
    (dtype != types.narrower().part()).then(|| Finding {
        text: format!("Actual is stored as {}, but its values are those of {dtype}.", types.actual),
        evidence: format!("All {} sampled values fit {dtype} exactly.", grouped(evidence.points.len())),
        next: format!(
            "If computing in {dtype} is meant, use its tolerances. If not, look for a cast or an autocast."
        ),
        cause: format!("rounded to {dtype}"),
        ..Finding::of(FindingKind::Precision)
    })
}

fn flushed(evidence: &Evidence) -> Finding {
    Finding {
        text: format!(
            "One side flushes to zero the values below {}, which are subnormal.",
            rounded(evidence.rounding.smallest_normal(), 3)
        ),
        evidence: format!(
            "That is {}, and that side has no subnormal at all.",
            counted(evidence.flushed, "sampled element")
        ),
        next: "If flushing is meant, raise atol to that value. If not, check the compiler's fast-math flags."
            .into(),
        cause: "subnormals flushed to zero".into(),
        ..Finding::of(FindingKind::NearZero)
    }
}

/// Only values far below the tensor's scale fail.
fn near_zero(evidence: &Evidence) -> Result<Option<Finding>> {
    if evidence.flushed >= SEVERAL_VALUES {
        return Ok(Some(flushed(evidence)));
    }
    let judged = &evidence.judged;
    let mismatches = judged.mismatches();
    if mismatches == 0 || !judged.criteria.has_tolerances() || !evidence.has_scale {
        return Ok(None);
    }
    let limit = RoundValues::REAL.ceiling(NEAR * evidence.typical);
    let (small, large): (Vec<&SizedPoint>, Vec<_>) =
        evidence.probes.iter().partition(|point| point.e.abs() <= limit);
    let fails = |point: &&&SizedPoint| point.error() > judged.criteria.allowed_error(point.e, point.a, None);
    // The probes mostly settle it without a scan.
    if large.iter().filter(fails).count() > small.iter().filter(fails).count() {
        return Ok(None);
    }
    let count = evidence.count_mismatches(|mismatch| mismatch.e.abs() <= limit)?;
    let mean_error = |points: &[&SizedPoint]| rounded(mean(points.iter().map(|point| point.error())), 2);
    let subject = match mismatches {
        1 => "The one mismatch is".into(),
        _ if count == mismatches => format!("All {} mismatches are", grouped(count)),
        _ => format!("{} of {} mismatches are", grouped(count), grouped(mismatches)),
    };
    Ok((count as f64 >= NEARLY_ALL * mismatches as f64).then(|| Finding {
        text: format!(
            "{subject} at values within {} of zero, where a typical value is {}.",
            rounded(limit, 2),
            figure(evidence.typical)
        ),
        evidence: format!(
            "The mean error of such values is about {}. That of the larger ones is about {}, but there rtol \
             covers it.",
            mean_error(&small),
            mean_error(&large)
        ),
        next: "Raise atol, not rtol: sums that cancel keep the error of their terms.".into(),
        cause: "noise at values near zero".into(),
        index: judged.tally.mismatches.first.map(|offset| evidence.index(offset)),
        ..Finding::of(FindingKind::NearZero)
    }))
}

pub(super) fn findings(evidence: &Evidence) -> Result<Vec<Finding>> {
    let found = [last_bit(evidence)?, precision(evidence), near_zero(evidence)?].into_iter().flatten();
    Ok(found.map(|finding| Finding { picture: Picture::ErrorAgainstExpected, ..finding }).collect())
}
