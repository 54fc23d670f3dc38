//! Noise: every error is a step or two.

use super::{Case, Finding};
use crate::error::Result;
use crate::rule::Rule;
use crate::scan::within_budget;
use crate::spec::Criteria;

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    let (judged, types) = (&case.judged, case.judged.criteria.types);
    let quantised = judged.pair.dequantised().is_some();
    let within = |steps: u64| match quantised {
        true => Ok(judged.report().max_steps.is_some_and(|most| most <= steps as f64)),
        false => {
            let criteria =
                Criteria::resolved(&Criteria::new().rule(Rule::Ulp).ulps(steps).equal_nan(true), types, None);
            within_budget(&judged.pair, &[criteria], None, case.progress).map(|passes| passes[0])
        }
    };
    if !within(2)? {
        return Ok(None);
    }
    let unit = if quantised { "quantisation".into() } else { types.narrower().to_string() };
    let steps = if within(1)? { format!("one {unit} step") } else { format!("two {unit} steps") };
    Ok(Some(Finding {
        text: format!("Every error is within {steps}."),
        evidence: "That was counted over all the elements.".into(),
        next: match judged.mismatches() {
            0 => "Nothing: the tolerance covers that.".into(),
            _ => format!("Allow {steps}; `closeup tune` gives the line."),
        },
        ..Finding::default()
    }))
}
