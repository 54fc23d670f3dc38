//! A last look at a loaded comparison: settings that did nothing are refused or noted.

use std::collections::HashSet;

use super::align::Aligner;
use super::input::Input;
use super::skipped::waiver;
use super::{Comparison, Entry, Selection, Status};
use crate::error::{Result, bail};
use crate::format::some_of;
use crate::spec::{Pattern, Policy};
use crate::text::{counted, grouped};

const WHOLE_NAME: &str = "a glob such as `layer1*` must match a whole name";

fn first_unused<'p>(patterns: &'p [Pattern], entries: &[Entry]) -> Option<&'p str> {
    let is_used = |pattern: &Pattern| entries.iter().flat_map(Entry::names).any(|name| pattern.matches(name));
    Some(&patterns.iter().find(|pattern| !is_used(pattern))?.text)
}

/// Refuses a flag that no tensor's rule has a use for.
fn validate_flags(entries: &[Entry], policy: &Policy) -> Result<()> {
    let rules = entries.iter().map(|entry| policy.criteria(&entry.name, &entry.own).rule.unwrap_or_default());
    let mut outcome = Ok(());
    for rule in rules {
        outcome = policy.flags.validate(rule);
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

fn note_on_unused_overrides(entries: &[Entry], policy: &Policy) -> Option<String> {
    if policy.overrides.is_empty() {
        return None;
    }
    let matching = entries.iter().flat_map(|entry| policy.overrides.matching_any(&entry.names()));
    let used: HashSet<_> = matching.map(|each| &each.pattern.text).collect();
    let all = policy.overrides.iter().map(|each| &each.pattern.text);
    let unused: Vec<_> = all.filter(|text| !used.contains(text)).collect();
    (!unused.is_empty()).then(|| format!("these overrides match no tensor: {}", some_of(&unused)))
}

/// Suggests another way of pairing where under half of the smaller side's names have a counterpart.
pub(super) fn note_unmatched_names(
    [expected, actual]: [&Input; 2],
    selection: &Selection,
    comparison: &mut Comparison,
) {
    let count = |input: &Input, is_counted: &dyn Fn(&str) -> bool| {
        input
            .members()
            .iter()
            .filter(|member| selection.includes(&member.name) && is_counted(&member.name))
            .count()
    };
    let names = count(expected, &|_| true);
    let matching = count(expected, &|name| actual.member(name).is_some());
    if 2 * matching < names.min(count(actual, &|_| true)) {
        comparison.few_names_match = true;
        comparison.notes.push(format!(
            "{} has {} of expected's {}; --pair values pairs tensors by their values, and --pair order by position",
            actual.label,
            if matching == 0 { "none".into() } else { format!("only {}", grouped(matching)) },
            counted(names, "name"),
        ));
    }
}

/// Says how to go on without a tensor that one side lacks, where others could be compared.
fn note_on_waiver(entries: &[Entry]) -> Option<String> {
    let is_missing =
        |entry: &&Entry| entry.pair.as_ref().is_err_and(|uncompared| uncompared.status == Status::Missing);
    let first = entries.iter().find(is_missing)?;
    let has_others = entries.iter().any(|entry| entry.pair.is_ok() && entry.name != first.name);
    has_others.then(|| {
        format!("a tensor that one side lacks fails, unless it is left out, as by {}", waiver(&first.name))
    })
}

/// For `--strict`.
fn refuse_omissions(comparison: &Comparison, policy: &Policy) -> Result<()> {
    if policy.asks_only_for_figures() {
        bail!("--strict: --rule none compares only NaN and Inf; give a limit too, such as --min-sqnr");
    }
    if !comparison.left_out.is_empty() {
        bail!(
            "--strict: this would be left out: {}; make it the same on both sides, or choose tensors with --only or --ignore",
            some_of(&comparison.left_out)
        );
    }
    Ok(())
}

fn drop_repeats(phrases: &mut Vec<String>) {
    let mut seen = HashSet::new();
    phrases.retain(|phrase| seen.insert(phrase.clone()));
}

pub(super) fn finish<'a>(
    mut comparison: Comparison<'a>,
    aligner: &Aligner,
    selection: &Selection,
    policy: &Policy,
) -> Result<Comparison<'a>> {
    let entries = &comparison.entries;
    if entries.is_empty() && selection.is_everything() {
        bail!("the inputs have no tensor in common; left out: {}", some_of(&comparison.left_out));
    }
    if entries.is_empty() {
        bail!("--only and --ignore leave no tensor to compare; {WHOLE_NAME}");
    }
    if let Some(unused) = first_unused(&selection.only, entries) {
        bail!("--only `{unused}` selects no tensor; {WHOLE_NAME}");
    }
    validate_flags(entries, policy)?;
    if let Some(unused) = first_unused(&policy.exact, entries) {
        bail!("--exact `{unused}` matches no tensor's name");
    }
    comparison.notes.extend(aligner.misfits()?);
    if let [Entry { pair: Err(uncompared), .. }] = &entries[..]
        && uncompared.status == Status::Unreadable
    {
        bail!("{}", uncompared.reason);
    }
    if entries.iter().all(|entry| entry.pair.is_ok()) {
        aligner.require_flags_used()?;
    }
    if selection.is_everything() {
        comparison.notes.extend(note_on_unused_overrides(entries, policy));
    }
    comparison.notes.extend(note_on_waiver(entries));
    drop_repeats(&mut comparison.notes);
    drop_repeats(&mut comparison.left_out);
    if selection.is_strict {
        refuse_omissions(&comparison, policy)?;
    }
    Ok(comparison)
}
