//! The policy that holds the suggestions, with the doubts about them as comments.

use std::collections::{HashMap, HashSet};

use super::suggestion::Suggestion;
use super::tuned::{Force, Tuned, Withheld};
use crate::spec::{Criteria, Override, Pattern, Policy};

/// How the lines start that this file adds to a comment, so that a later tuning can replace them.
const KEPT: &str = "not tuned: ";
const WARNING: &str = "warning: ";

/// Where the thresholds go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// For a lone tensor, whose name is only that of a file.
    Defaults,
    Overrides,
}

impl Tuned {
    /// What a reader of the file should know.
    fn remarks(&self, force: Force) -> Vec<String> {
        if let Err(reason) = &self.tuning.suggestion {
            return vec![format!("{KEPT}no tolerance can pass: {reason}")];
        }
        match self.withheld(force) {
            Some(Withheld::Bug) => vec![format!("{KEPT}{}. {}", Withheld::Bug, self.describe_bug())],
            Some(why) => vec![format!("{KEPT}{why}")],
            None => self.doubts().map(|warning| format!("{WARNING}{}", warning.text)).collect(),
        }
    }
}

/// Whether a line of a comment is one that a tuning wrote.
pub(crate) fn is_remark(line: &str) -> bool {
    line.starts_with(KEPT) || line.starts_with(WARNING)
}

fn comment_on(criteria: &mut Criteria, remarks: Vec<String>) {
    let old = criteria.comment.iter().flat_map(|comment| comment.lines());
    let others = old.filter(|line| !is_remark(line));
    let lines: Vec<_> = others.map(String::from).chain(remarks).collect();
    criteria.comment = (!lines.is_empty()).then(|| lines.join("\n"));
}

/// What the policy's overrides for this very name hold, under the suggested thresholds.
fn own_criteria(policy: &Policy, name: &str, suggestion: &Suggestion, placement: Placement) -> Criteria {
    let replaced = policy.overrides.matching(name).filter(|old| !old.pattern.is_glob());
    let mut own = replaced.fold(Criteria::new(), |own, old| old.criteria.over(&own));
    // A capture brings its own rule, which the file must state for the thresholds to mean the same.
    let tuned = &suggestion.criteria;
    let inherited = policy.flags.over(&policy.defaults);
    if placement == Placement::Defaults
        || own.rule.is_some()
        || tuned.rule != inherited.rule.unwrap_or_default()
        || tuned.rule != policy.criteria(name, &Criteria::new()).rule.unwrap_or_default()
    {
        own.rule = Some(tuned.rule);
    }
    if inherited.equal_nan.is_none() {
        own.equal_nan = own.equal_nan.or(tuned.equal_nan);
    }
    own.thresholds = suggestion.thresholds.or(own.thresholds);
    own
}

/// `policy`, with each name's suggestion. A name that has none to offer keeps its thresholds.
pub(crate) fn advised_policy(
    policy: &Policy,
    names: &[(&str, &Tuned)],
    placement: Placement,
    force: Force,
) -> Policy {
    let mut advised = policy.clone();
    if let [(name, tuned)] = names
        && placement == Placement::Defaults
        && policy.overrides.is_empty()
    {
        if let Some(suggestion) = tuned.offered(force) {
            advised.flags = own_criteria(policy, name, suggestion, placement).over(&policy.flags);
        }
        comment_on(&mut advised.flags, tuned.remarks(force));
        return advised;
    }

    // New thresholds go last, where they beat every glob. Kept ones must stay where they are.
    let offered = names.iter().filter(|(_, tuned)| tuned.offered(force).is_some());
    let moved: HashSet<_> = offered.map(|&(name, _)| name).collect();
    advised.overrides.retain(|old| old.pattern.is_glob() || !moved.contains(old.pattern.text.as_str()));
    let plain = advised.overrides.iter().enumerate().filter(|(_, old)| !old.pattern.is_glob());
    let places: HashMap<_, _> = plain.map(|(place, old)| (old.pattern.text.clone(), place)).collect();
    for &(name, tuned) in names {
        if let Some(&place) = places.get(name) {
            comment_on(&mut advised.overrides[place].criteria, tuned.remarks(force));
            continue;
        }
        let mut criteria = match tuned.offered(force) {
            Some(suggestion) => own_criteria(policy, name, suggestion, placement),
            None => Criteria::new(),
        };
        comment_on(&mut criteria, tuned.remarks(force));
        advised.overrides.push(Override { pattern: Pattern::literal(name), criteria });
    }
    advised
}
