//! What follows from taking a suggestion: the policy that holds it, and the reasons not to.

use super::advice::Assessment;
use super::suggestion::Suggestion;
use crate::analysis::diagnosis::diagnose;
use crate::analysis::{Sample, audit};
use crate::check::JudgedPair;
use crate::check::Warning;
use crate::error::Result;
use crate::progress::Progress;
use crate::spec::Criteria;
use crate::spec::{Override, Pattern, Policy};

impl Suggestion {
    /// `run` is under the thresholds that the user gave.
    pub fn warnings(&self, run: &JudgedPair, progress: &Progress) -> Result<Vec<Warning>> {
        let (sample, tuned) =
            (Sample::of(&run.pair, progress)?, run.under(run.criteria.with_all(self.thresholds), progress)?);
        let diagnosis = diagnose(run, &sample, None, progress)?;
        let doubt = Assessment::of(&diagnosis).warning;
        Ok(doubt
            .into_iter()
            .chain(tuned.report().warnings)
            .chain(audit(&tuned, &sample, progress)?)
            .collect())
    }
}

/// `policy`, with each named tensor's suggestion as an override. A `lone` tensor's becomes the default,
/// since its name is only that of a file.
pub(crate) fn tuned_policy(policy: &Policy, suggestions: &[(&str, &Suggestion)], lone: bool) -> Policy {
    let mut tuned = policy.clone();
    let names: std::collections::HashSet<_> = suggestions.iter().map(|&(name, _)| name).collect();
    tuned.overrides.retain(|old| old.pattern.is_glob() || !names.contains(old.pattern.text.as_str()));
    for &(name, suggestion) in suggestions {
        let (criteria, mut own) = (&suggestion.judged.criteria, Criteria::new());
        let replaced = policy.overrides.matching(name).filter(|old| !old.pattern.is_glob());
        own = replaced.fold(own, |own, old| old.criteria.over(&own));
        // A capture brings its own rule, which the file must state for the thresholds to mean the same.
        let inherited = tuned.flags.over(&tuned.defaults);
        own.rule = Some(criteria.rule)
            .filter(|&rule| lone || own.rule.is_some() || rule != inherited.rule.unwrap_or_default());
        own.equal_nan = own.equal_nan.or(criteria.equal_nan.filter(|_| inherited.equal_nan.is_none()));
        own.thresholds = suggestion.thresholds.or(own.thresholds);
        match lone && policy.overrides.is_empty() {
            true => tuned.flags = own.over(&tuned.flags),
            false => tuned.overrides.push(Override { pattern: Pattern::literal(name), criteria: own }),
        }
    }
    tuned
}
