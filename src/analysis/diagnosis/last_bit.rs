//! Noise: every error is a step or two.

use super::{Case, Finding};
use crate::compare::within_budget;
use crate::error::Result;
use crate::rule::{Criteria, Rule, Terms};

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    let (subject, types) = (&case.subject, case.subject.terms.types);
    let quantised = subject.pair.dequantised().is_some();
    let within = |steps: u64| match quantised {
        true => Ok(subject.report().max_steps.is_some_and(|most| most <= steps as f64)),
        false => {
            let terms = Terms::new(&Criteria::new().rule(Rule::Ulp).ulps(steps).equal_nan(true), types, None);
            within_budget(&subject.pair, &[terms], None, case.watch).map(|passes| passes[0])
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
        next: match subject.mismatches() {
            0 => "Nothing: the tolerance covers that.".into(),
            _ => format!("Allow {steps}; `closeup tune` gives the line."),
        },
        ..Finding::default()
    }))
}
