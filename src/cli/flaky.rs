//! `closeup flaky`: reruns tests on many seeds, experiments on the failures, and says what they are.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;

use indicatif::ProgressBar;

use super::capture::{Flaky, say_warnings, target_of};
use super::console::print;
use super::progress;
use super::reproduce::quoted;
use crate::error::{Result, bail};
use crate::progress::Progress;
use crate::report::flaky::FlakyReport;
use crate::report::text::Ink;
use crate::runner::{self, Ended, Listener, Request, Stage, Status, Summary};
use crate::spec::Answer;
use crate::suite::{Audit, Pool};
use crate::text::{grouped, joined};

/// Longer lines are hard to read.
const WIDEST: usize = 100;
/// A race needs several tries on its seed.
const TRIES_FOR_RACE: usize = 20;

/// Shows a bar in place of the tests' own output.
struct Quiet {
    bar: ProgressBar,
    /// That of the first start, which says why if no test could run.
    first_output: Option<File>,
}

impl Listener for Quiet {
    fn shows_output(&self) -> bool {
        false
    }

    fn progressed(&mut self, Status { stage, done, total, failed }: Status) {
        self.bar.set_length(total.max(done) as u64);
        self.bar.set_position(done as u64);
        let (prefix, message) = match stage {
            Stage::Runs => ("trying seeds", format!("{} failed", grouped(failed))),
            Stage::Experiments => ("shaking failures", String::new()),
        };
        self.bar.set_prefix(prefix);
        self.bar.set_message(message);
    }

    fn ended(&mut self, ended: Ended) {
        self.first_output = self.first_output.take().or(ended.output);
    }
}

/// The words of a pytest command, narrowed to one test. Its `-k` takes few characters besides those of a name.
fn narrowed(command: &[OsString], test: &str) -> Option<Vec<OsString>> {
    let is_pytest = |word: &OsString| Path::new(word).file_name().is_some_and(|name| name == "pytest");
    let (_, name) = test.rsplit_once("::").filter(|_| command.iter().any(is_pytest))?;
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "_[]-.+".contains(c));
    let name = if is_plain { name } else { name.split('[').next()? };

    // Where the command names the test by its id, the other ids can go.
    let is_id = |word: &OsString| word.to_str().is_some_and(|word| word.contains(".py::"));
    let is_own = |word: &OsString| word.to_str().is_some_and(|word| test.starts_with(word));
    let has_own_id = command.iter().any(|word| is_id(word) && is_own(word));
    let drops_ids = has_own_id && command.iter().all(|word| word != "--deselect");
    let kept = command.iter().filter(|word| !(drops_ids && is_id(word)) || is_own(word));
    Some(kept.cloned().chain(["-k".into(), name.into()]).collect())
}

fn repeat_command(summary: &Summary, request: &Request, test: &str, seed: u64, answer: Answer) -> String {
    let narrowed = narrowed(&request.command, test).filter(|_| summary.invocation.tests > 1);
    let command = joined(narrowed.as_ref().unwrap_or(&request.command).iter().map(|word| quoted(word)), " ");
    let tries = if answer == Answer::Race { format!(" --repeat {TRIES_FOR_RACE}") } else { String::new() };
    format!("closeup capture --seed {seed}{tries} -- {command}")
}

fn width() -> usize {
    let columns = rustix::termios::tcgetwinsize(std::io::stdout()).map_or(0, |size| size.ws_col.into());
    if columns == 0 { WIDEST } else { WIDEST.min(columns) }
}

/// Where nothing ever worked, as after a wrong flag or a failed import, the command's own words say why.
fn show_output_if_broken(summary: &Summary, output: Option<File>) -> Result<()> {
    let invocation = &summary.invocation;
    let always_failed = invocation.failed.iter().all(|test| test.failures == test.runs);
    if invocation.exit_code == 0 || invocation.interrupted || !summary.folders.is_empty() || !always_failed {
        return Ok(());
    }
    if let Some(mut output) = output {
        _ = std::io::copy(&mut output, &mut std::io::stderr());
    }
    if !has_failure(summary) {
        bail!(
            "the command exited with {} although no test failed; its output is above",
            invocation.exit_code
        );
    }
    Ok(())
}

fn has_failure(summary: &Summary) -> bool {
    !summary.invocation.failed.is_empty() || !summary.captured.is_empty()
}

pub(super) fn run(arguments: &Flaky) -> Result<u8> {
    let request = arguments.request();
    let mut quiet =
        Quiet { bar: progress::bar(0, "{prefix} {bar:30} {pos} of {len} {msg}"), first_output: None };
    let summary = runner::run(&request, &mut quiet);
    quiet.bar.finish_and_clear();
    let summary = summary?;
    say_warnings(&summary);
    show_output_if_broken(&summary, quiet.first_output)?;

    let pool = Pool::open(&summary.folders)?;
    let report = FlakyReport {
        pool: &pool,
        audit: &Audit::of(&pool, None, &Progress::default())?,
        invocation: &summary.invocation,
        repeat: &|test, seed, answer| repeat_command(&summary, &request, test, seed, answer),
        width: width(),
    };
    print(&report.to_text(Ink::COLOURED))?;
    if !summary.folders.is_empty() {
        print(&format!("To look closer: closeup {}\n", target_of(&summary, &request)))?;
    }
    Ok(if has_failure(&summary) { 1 } else { summary.invocation.exit_code })
}
