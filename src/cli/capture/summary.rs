//! Saves what was staged, and says what was captured and what was missed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::args::Capture;
use super::records::{Record, assertions};
use super::save::save;
use super::staging::{Event, Staging};
use crate::cli::console::say;
use crate::cli::reproduce::quoted;
use crate::store::capture::Batch;
use crate::text::{counted, grouped, printable};

/// More would push the test runner's own summary off the screen.
const MOST_LINES: usize = 20;

/// A failure that has no folder.
struct Miss {
    place: Option<String>,
    reason: String,
}

#[derive(Default)]
pub(super) struct Summary {
    has_hook_run: bool,
    batch_number: u64,
    folders: Vec<PathBuf>,
    /// Each failed test, with what to say if it was not captured.
    failed: BTreeMap<String, Miss>,
    /// The tests that have a folder.
    captured: BTreeSet<String>,
    /// The failed assertions that could not be saved, by test.
    unsaved: BTreeMap<String, Miss>,
    warnings: Vec<String>,
    /// The assertions that were left out because they always passed.
    never_failed: usize,
}

fn say_some(lines: impl IntoIterator<Item = String>) {
    let lines: Vec<_> = lines.into_iter().collect();
    for line in lines.iter().take(MOST_LINES) {
        say(printable(line));
    }
    if lines.len() > MOST_LINES {
        say(format_args!("and {} more", grouped(lines.len() - MOST_LINES)));
    }
}

impl Summary {
    /// Makes the capture folders.
    pub fn save(staging: &Staging, out: &Path, events: Vec<Event>, exit_code: u8) -> Self {
        let batch = Batch::next_in(out);
        let mut summary =
            Self { batch_number: batch.number, has_hook_run: !events.is_empty(), ..Self::default() };
        for event in events {
            match event {
                Event::Failure(failure) => {
                    let miss = Miss { place: failure.place, reason: failure.reason };
                    summary.failed.entry(failure.test).or_insert(miss);
                }
                Event::Warning { text } => summary.warnings.push(text),
                Event::Started | Event::Runner => {}
            }
        }

        let assertions = assertions(staging, &mut summary.warnings);
        // Beside a failure, even one that was missed, a line that always passed would be a false lead.
        let has_failure = exit_code != 0 || assertions.iter().flatten().any(|run| run.failed);
        for runs in &assertions {
            if runs.iter().any(|run| run.failed) {
                summary.save_failed(&batch, runs);
            } else if runs[0].members.is_empty() {
                // It compared something other than numbers.
            } else if has_failure {
                summary.never_failed += 1;
            } else {
                summary.save_passed(&batch, runs);
            }
        }
        summary
    }

    fn save_passed(&mut self, batch: &Batch, runs: &[Record]) {
        match save(batch, runs) {
            Ok(folder) => self.folders.push(folder),
            Err(error) => self.warnings.push(format!("{} was not saved: {error}", runs[0].origin.test)),
        }
    }

    fn save_failed(&mut self, batch: &Batch, runs: &[Record]) {
        let origin = &runs[0].origin;
        let lost = runs.iter().filter(|run| !run.has_tensors()).count();
        match save(batch, runs) {
            Ok(folder) => {
                self.folders.push(folder);
                self.captured.insert(origin.test.clone());
                if lost > 0 {
                    let lost_runs = format!("{} of {}", counted(lost, "run"), origin.test);
                    self.warnings.push(format!("{lost_runs} had no room; raise --max-size to keep them"));
                }
            }
            Err(error) => {
                let place = Some(format!("{}:{}", origin.file, origin.line));
                self.unsaved.insert(origin.test.clone(), Miss { place, reason: error.to_string() });
            }
        }
    }

    fn misses(&self) -> impl Iterator<Item = String> {
        let unseen = self.failed.iter().filter(|(test, _)| !self.captured.contains(*test));
        // Where there was a record, its own problem is the better reason.
        let misses: BTreeMap<_, _> = unseen.chain(&self.unsaved).collect();
        misses.into_iter().map(|(test, Miss { place, reason })| match place {
            Some(place) => format!("missed {test} at {place}: {reason}"),
            None => format!("missed {test}: {reason}"),
        })
    }

    fn counts(&self) -> String {
        let captured = self.failed.keys().filter(|test| self.captured.contains(*test)).count();
        let tests = format!("{} failed, {} captured", counted(self.failed.len(), "test"), grouped(captured));
        let assertions = counted(self.folders.len(), "assertion");
        match self.folders.len() {
            folders if folders == captured => tests,
            _ if self.failed.is_empty() => format!("captured {assertions}"),
            _ => format!("{tests}, with {assertions} in all"),
        }
    }

    pub fn announce(&self, arguments: &Capture) {
        if !self.has_hook_run {
            return say(
                "nothing was captured: the command ran no Python 3.8 or later, or it ignored PYTHONPATH",
            );
        }
        say_some(self.warnings.iter().map(|warning| format!("warning: {warning}")).collect::<BTreeSet<_>>());
        if self.never_failed > 0 {
            say(format_args!("left out {} that never failed", counted(self.never_failed, "assertion")));
        }
        say_some(self.misses());
        let out = quoted(arguments.out.as_os_str());
        let target = match &self.folders[..] {
            [] => return say(self.counts()),
            [only] => quoted(only.as_os_str()),
            _ if self.batch_number == 1 => out,
            _ => format!("{out} --only '{:03}-*'", self.batch_number),
        };
        let subcommand = if arguments.repeat > 1 { "tune " } else { "" };
        say(format_args!("{}. Next, run:\n  closeup {subcommand}{target}", self.counts()));
    }
}
