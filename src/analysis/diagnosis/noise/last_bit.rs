//! Noise: every error is a step or two.

use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::Finding;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::error::Result;
use crate::rule::Rule;
use crate::scan::within_budget;
use crate::spec::Criteria;

/// Counts, over the whole pair, whether every error is within so many steps of the narrower dtype.
pub(crate) fn all_within_steps(evidence: &Evidence, steps: u64) -> Result<bool> {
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

pub(super) fn detect(evidence: &Evidence) -> Result<Option<Finding>> {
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
        picture: Picture::ErrorAgainstExpected,
        ..Finding::of(FindingKind::LastBit)
    }))
}
