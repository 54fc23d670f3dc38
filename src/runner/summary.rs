//! Saves what a session has gathered, and tells what was captured and what was missed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use super::assertions::{Assertion, Seen};
use super::origin::Sources;
use super::outcomes::Outcomes;
use super::request::Request;
use super::save::Draft;
use crate::sort::Sort;
use crate::store::capture::{Batch, FailedTest, Invocation};
use crate::text::counted;

#[derive(Default)]
pub(crate) struct Summary {
    /// Whether anything in the command was able to record.
    pub has_hook_run: bool,
    /// The number that the folders' names begin with.
    pub number: u64,
    pub folders: Vec<PathBuf>,
    pub invocation: Invocation,
    /// The failed tests that have a folder.
    pub captured: BTreeSet<String>,
    pub warnings: Vec<String>,
    /// The assertions that were left out because they always passed.
    pub never_failed: usize,
}

/// Ordinary runs first, and each kind in the order in which it was planned. A run that raised is no evidence.
fn runs_of<'a>(assertion: &'a Assertion, outcomes: &Outcomes) -> Vec<(&'a str, &'a Seen)> {
    let test = assertion.lead.origin.test.as_str();
    let mut runs: Vec<_> =
        assertion.runs.iter().filter(|run| !outcomes.has_crashed(test, run.trial.run)).collect();
    runs.order_by_key(|run| (!run.is_ordinary(), run.trial.run));
    runs.into_iter().map(|run| (test, run)).collect()
}

/// The assertions that share a folder, with the one that has its tensors first.
fn by_line<'a>(assertions: &[&'a Assertion]) -> Vec<Vec<&'a Assertion>> {
    let mut places = HashMap::new();
    let mut groups: Vec<Vec<_>> = Vec::new();
    for &assertion in assertions {
        let place = *places.entry(&assertion.line).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(assertion);
    }
    for group in &mut groups {
        group.order_by_key(|assertion| !assertion.runs.iter().any(Seen::is_held));
    }
    groups
}

pub(super) struct Saver<'a> {
    pub request: &'a Request,
    pub outcomes: &'a Outcomes,
    pub sources: Sources,
}

impl Saver<'_> {
    fn draft<'a>(&mut self, group: &[&'a Assertion]) -> Draft<'a> {
        let lead = &group[0].lead;
        let runs = group.iter().flat_map(|assertion| runs_of(assertion, self.outcomes)).collect();
        Draft { lead, source_hash: self.sources.hash_of(&lead.origin.file), runs }
    }

    fn save_failed(&mut self, assertions: &[&Assertion], batch: &Batch, summary: &mut Summary) {
        let mut unsaved = BTreeMap::new();
        for &assertion in assertions {
            let origin = &assertion.lead.origin;
            let draft = self.draft(&[assertion]);
            match draft.save(batch) {
                Ok(folder) => {
                    summary.folders.push(folder);
                    summary.captured.insert(origin.test.clone());
                    if draft.count_of_lost() > 0 {
                        let lost = format!("{} of {}", counted(draft.count_of_lost(), "run"), origin.test);
                        summary.warnings.push(format!("{lost} had no room; raise --max-size to keep them"));
                    }
                }
                Err(error) => _ = unsaved.insert(&origin.test, (assertion, error.to_string())),
            }
        }

        let failed = &mut summary.invocation.failed;
        for test in failed.iter_mut().filter(|test| summary.captured.contains(&test.test)) {
            test.missed = None;
        }
        // Where there was a record, its own problem is the better reason.
        for (test, (assertion, reason)) in unsaved {
            let place = Some(format!("{}:{}", assertion.lead.origin.file, assertion.lead.origin.line));
            if let Some(known) = failed.iter_mut().find(|known| known.test == *test) {
                known.place = place;
                known.missed = Some(reason);
                continue;
            }
            let runs = || assertion.runs.iter().filter(|run| run.is_ordinary());
            failed.push(FailedTest {
                test: test.clone(),
                place,
                missed: Some(reason),
                runs: runs().count(),
                failures: runs().filter(|run| run.failed).count(),
                failing_seeds: runs().filter(|run| run.failed).filter_map(|run| run.trial.seed).collect(),
            });
        }
    }

    fn save_passed(&mut self, assertions: &[&Assertion], batch: &Batch, summary: &mut Summary) {
        let groups = match self.request.keeps_only_worst() {
            true => by_line(assertions),
            false => assertions.iter().map(|&assertion| vec![assertion]).collect(),
        };
        for group in groups {
            match self.draft(&group).save(batch) {
                Ok(folder) => summary.folders.push(folder),
                Err(error) => {
                    summary.warnings.push(format!("{} was not saved: {error}", group[0].lead.origin.test))
                }
            }
        }
    }

    /// Makes the capture folders, and the file that says where they came from.
    pub fn save(mut self, assertions: &[Assertion], invocation: Invocation) -> Summary {
        let batch = Batch::next_in(&self.request.out);
        let mut summary = Summary {
            has_hook_run: self.outcomes.has_hook_run || !assertions.is_empty(),
            number: batch.number,
            invocation,
            warnings: self.outcomes.warnings.clone(),
            ..Summary::default()
        };
        let mut in_order: Vec<_> = assertions.iter().collect();
        in_order.order_by_key(|assertion| &assertion.site);
        let (failed, mut passed): (Vec<_>, Vec<_>) = in_order.into_iter().partition(|each| each.has_failed());
        // These compared something other than numbers.
        passed.retain(|assertion| !assertion.lead.members.is_empty());

        self.save_failed(&failed, &batch, &mut summary);
        // Beside a failure, even one that was missed, a line that always passed would be a false lead.
        if self.request.saves_all || (summary.invocation.exit_code == 0 && failed.is_empty()) {
            self.save_passed(&passed, &batch, &mut summary);
        } else {
            summary.never_failed = passed.len();
        }
        if let Err(error) = summary.invocation.write(&batch) {
            summary.warnings.push(error.to_string());
        }
        summary
    }
}
