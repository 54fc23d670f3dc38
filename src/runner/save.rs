//! Chooses which assertions get a capture folder, and saves them.

use std::collections::HashMap;

use super::assertions::Assertion;
use super::folder::Folder;
use super::outcomes::Outcomes;
use super::provenance::Sources;
use super::recorded_run::RecordedRun;
use super::request::Request;
use super::summary::Summary;
use crate::sort::Sort;
use crate::store::capture::{Batch, FailedTest, Invocation};
use crate::text::counted;

/// Ordinary runs first, and each kind in the order in which it was planned. A run that raised is no evidence.
fn runs_of<'a>(assertion: &'a Assertion, outcomes: &Outcomes) -> Vec<(&'a str, &'a RecordedRun)> {
    let test = assertion.example.test.as_str();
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
        group.order_by_key(|assertion| !assertion.runs.iter().any(RecordedRun::has_tensors));
    }
    groups
}

pub(super) struct Saver<'a> {
    pub request: &'a Request,
    pub outcomes: &'a Outcomes,
    pub sources: Sources,
}

impl Saver<'_> {
    fn folder_of<'a>(&mut self, group: &[&'a Assertion]) -> Folder<'a> {
        let example = &group[0].example;
        let runs = group.iter().flat_map(|assertion| runs_of(assertion, self.outcomes)).collect();
        Folder { example, source_hash: self.sources.hash_of(&example.file), runs }
    }

    fn save_failed(&mut self, assertions: &[&Assertion], batch: &Batch, summary: &mut Summary) {
        let mut unsaved = Vec::new();
        for &assertion in assertions {
            let test = &assertion.example.test;
            let folder = self.folder_of(&[assertion]);
            match folder.save(batch) {
                Ok(path) => {
                    summary.folders.push(path);
                    summary.captured.insert(test.clone());
                    if folder.lost_runs() > 0 {
                        let lost = format!("{} of {}", counted(folder.lost_runs(), "run"), test);
                        summary.warnings.push(format!("{lost} had no room; raise --max-size to keep them"));
                    }
                }
                Err(error) => unsaved.push((assertion, error.to_string())),
            }
        }

        let failed = &mut summary.invocation.failed;
        for test in failed.iter_mut().filter(|test| summary.captured.contains(&test.test)) {
            test.missed = None;
        }
        // Where there was a record, its own problem is the better reason.
        for (assertion, reason) in unsaved {
            let test = &assertion.example.test;
            let place = Some(format!("{}:{}", assertion.example.file, assertion.example.line));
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
            match self.folder_of(&group).save(batch) {
                Ok(path) => summary.folders.push(path),
                Err(error) => {
                    summary.warnings.push(format!("{} was not saved: {error}", group[0].example.test))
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
        passed.retain(|assertion| !assertion.example.members.is_empty());

        self.save_failed(&failed, &batch, &mut summary);
        // Beside a failure, even one that was missed, a line that always passed would only mislead.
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
