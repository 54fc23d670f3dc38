//! What some captures lack, which a report on them has to say.

use std::collections::HashMap;
use std::sync::Arc;

use crate::format::some_of;
use crate::sort::Sort;
use crate::spec::Missed;
use crate::store::capture::{Capture, Invocation};
use crate::text::{counted, joined};

/// The failures of a command that none of `captures` shows.
pub(super) fn missed_by(invocation: &Arc<Invocation>, captures: &[Capture]) -> Vec<Missed> {
    let is_its_own =
        |capture: &&Capture| capture.invocation.as_ref().is_some_and(|own| Arc::ptr_eq(own, invocation));
    let mut failures = captures.iter().filter(is_its_own).flat_map(Capture::failures);
    if invocation.exit_code != 0 && invocation.failed.is_empty() && failures.next().is_none() {
        let reason = format!("it exited with {}, and named no failed test", invocation.exit_code);
        return vec![Missed { test: invocation.command.join(" "), place: None, reason }];
    }
    let missed = invocation.missed().map(|test| Missed {
        test: test.test.clone(),
        place: test.place.clone(),
        reason: test.missed.clone().unwrap_or_default(),
    });
    missed.collect()
}

/// The failures of a capture, if none of them has its tensors.
pub(super) fn failure_without_tensors(capture: &Capture) -> Option<Missed> {
    let first = capture.failures().next()?;
    capture.failures().all(|run| run.number.is_none()).then(|| Missed {
        test: capture.test_of(first).into(),
        place: Some(format!("{}:{}", capture.manifest.file, capture.manifest.line)),
        reason: "its tensors were not kept".into(),
    })
}

/// Says which runs the size cap has cost.
pub(super) fn lost_runs<'a>(captures: impl Iterator<Item = &'a Capture>) -> Option<String> {
    let manifests = captures.map(|capture| &capture.manifest);
    let mut incomplete = manifests.filter(|manifest| manifest.lost_failing > 0 || manifest.lost_passing > 0);
    let first = incomplete.next()?;
    let counts = [(first.lost_failing, "failing run"), (first.lost_passing, "passing run")];
    let lost = counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun));
    let others = match incomplete.count() {
        0 => String::new(),
        count => format!("; runs are missing from {} too", counted(count, "other capture")),
    };
    Some(format!("{}: {} could not be saved{others}", first.test, joined(lost, " and ")))
}

/// Says which sources changed between captures. Rows pool by line number, which a change may have moved.
pub(super) fn changed_sources(captures: &[Capture]) -> Option<String> {
    let mut first_hashes = HashMap::new();
    let mut changed = Vec::new();
    for Capture { manifest, .. } in captures {
        if let Some(hash) = &manifest.source_hash
            && *first_hashes.entry(&manifest.file).or_insert(hash) != hash
        {
            changed.push(&manifest.file);
        }
    }
    changed.order_by(Ord::cmp);
    changed.dedup();
    let advice = "so some rows are out of date; delete the older captures";
    (!changed.is_empty()).then(|| format!("{} changed between captures, {advice}", some_of(&changed)))
}
