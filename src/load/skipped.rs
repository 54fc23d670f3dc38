//! The one place that decides what the parts that readers skipped mean for the verdict.
//!
//! | A skipped part | Equal on both sides | On one side only | Different |
//! | --- | --- | --- | --- |
//! | Data | a note | no PASS | no PASS |
//! | Possible data | nothing | left out | no PASS |
//! | Accompanying | nothing | left out | left out |
//! | Prose | a note | a note | a note |

use std::collections::{BTreeMap, HashMap, HashSet};

use super::input::Input;
use super::side::{ACTUAL, EXPECTED, opposite};
use super::{Comparison, Entry, Selection};
use crate::error::error;
use crate::format::{Skipped, SkippedKind, some_of};

#[derive(Clone, Copy)]
enum Match {
    Equal,
    OneSided,
    Different,
}

/// Each part that either side skipped, and how it compares with the other side's parts of that name and kind.
fn matched<'a>(sides: [&'a Input; 2], selection: &Selection) -> Vec<(&'a Skipped, Match)> {
    let selected = sides.map(|input| {
        input.skipped().iter().filter(|part| selection.includes_any(&part.names())).collect::<Vec<_>>()
    });
    let key = |part: &'a Skipped| (part.name.as_str(), part.kind);
    let keys = selected.each_ref().map(|parts| parts.iter().copied().map(key).collect::<HashSet<_>>());
    let digests = [EXPECTED, ACTUAL].map(|side| {
        let shared = |part: &'a Skipped| keys[opposite(side)].contains(&key(part));
        let digest = |&part: &&'a Skipped| shared(part).then(|| Some((key(part), part.digest()?))).flatten();
        selected[side].iter().map(digest).collect::<Vec<_>>()
    });

    let mut matched = Vec::new();
    // Actual comes first, since a fault there is the one to report.
    for side in [ACTUAL, EXPECTED] {
        let other_digests: HashSet<_> = digests[opposite(side)].iter().flatten().collect();
        for (&part, digest) in selected[side].iter().zip(&digests[side]) {
            let outcome = match digest {
                Some(digest) if other_digests.contains(digest) => Match::Equal,
                _ if keys[opposite(side)].contains(&key(part)) => Match::Different,
                _ => Match::OneSided,
            };
            matched.push((part, outcome));
        }
    }
    matched
}

/// The flag that leaves out the tensor `name`, as it is typed in a shell.
pub(crate) fn waiver(name: &str) -> String {
    format!("--ignore '{}'", name.replace('\'', r"'\''"))
}

fn add_note(comparison: &mut Comparison, what: &str, mut names: Vec<&str>) {
    let mut seen = HashSet::from([""]);
    names.retain(|name| seen.insert(name));
    if !names.is_empty() {
        comparison.notes.push(format!("skipped, {what}: {}", some_of(&names)));
    }
}

/// Adds a failing entry for all skipped data, and records the rest. `runs` hold expected and actual.
pub(super) fn settle(runs: &[[&Input; 2]], selection: &Selection, comparison: &mut Comparison) {
    // A tensor whose counterpart was skipped has already failed, for that reason.
    let failed = comparison.entries.iter().filter(|entry| entry.pair.is_err());
    let failed: HashSet<_> = failed.map(|entry| entry.name.clone()).collect();
    let mut entries: BTreeMap<&str, Vec<Entry>> = BTreeMap::new();
    let mut equal = Vec::new();
    let mut prose = Vec::new();
    for &sides in runs.iter().filter(|sides| sides[ACTUAL].contents.is_ok()) {
        let mut unread: HashMap<&str, &Skipped> = HashMap::new();
        for (part, outcome) in matched(sides, selection) {
            match (part.kind, outcome) {
                (SkippedKind::Prose, _) => prose.push(part.name.as_str()),
                (SkippedKind::Data, Match::Equal) => equal.push(part.name.as_str()),
                (_, Match::Equal) => {}
                (SkippedKind::Data, _) | (SkippedKind::PossibleData, Match::Different) => {
                    unread.entry(&part.name).or_insert(part);
                }
                (SkippedKind::PossibleData | SkippedKind::Accompanying, _) => {
                    comparison.left_out.push(part.phrase());
                }
            }
        }
        unread.retain(|_, part| !part.names().iter().any(|&name| failed.contains(name)));
        for (name, Skipped { place, why, .. }) in unread {
            let error = error!("{place}: {why}; to go on without it, add {}", waiver(name));
            entries.entry(name).or_default().push(Entry::new(name, &sides[ACTUAL].label, Err(error.into())));
        }
    }
    comparison.entries.extend(entries.into_values().flatten());
    add_note(comparison, "as both sides have the same bytes", equal);
    add_note(comparison, "as they hold no numbers", prose);
}
