//! Says what was captured, what was missed, and what to run next.

use std::collections::BTreeSet;

use crate::cli::console::say;
use crate::cli::reproduce::quoted;
use crate::runner::{Request, Summary};
use crate::spec::describe_failing_seeds;
use crate::store::capture::FailedTest;
use crate::text::{counted, grouped, printable};

/// More would push the test runner's own summary off the screen.
const MOST_LINES: usize = 20;
const NOTHING_RECORDED: &str = "nothing was captured: the command ran no Python 3.8 or later, or it ignored PYTHONPATH. \
     A test in C or C++ needs the file that `closeup header` prints, and one in Rust closeup's assert_close!";

fn say_some(lines: impl IntoIterator<Item = String>) {
    let lines: Vec<_> = lines.into_iter().collect();
    for line in lines.iter().take(MOST_LINES) {
        say(printable(line));
    }
    if lines.len() > MOST_LINES {
        say(format_args!("and {} more", grouped(lines.len() - MOST_LINES)));
    }
}

pub(in crate::cli) fn say_warnings(summary: &Summary) {
    say_some(summary.warnings.iter().map(|warning| format!("warning: {warning}")).collect::<BTreeSet<_>>());
}

/// The words that open this command's captures, and no earlier ones.
pub(in crate::cli) fn target_of(summary: &Summary, request: &Request) -> String {
    let out = quoted(request.out.as_os_str());
    match &summary.folders[..] {
        [only] => quoted(only.as_os_str()),
        _ if summary.number == 1 => out,
        _ => format!("{out} --only '{:03}-*'", summary.number),
    }
}

fn miss(FailedTest { test, place, missed, .. }: &FailedTest) -> String {
    let place = place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
    format!("missed {test}{place}: {}", missed.as_deref().unwrap_or_default())
}

fn failing_seeds(test: &FailedTest) -> String {
    format!(
        "{} failed on {}",
        test.test,
        describe_failing_seeds(test.failures, test.runs, &test.failing_seeds)
    )
}

fn counts(summary: &Summary) -> String {
    let failed = &summary.invocation.failed;
    let captured = failed.iter().filter(|test| summary.captured.contains(&test.test)).count();
    let tests = format!("{} failed, {} captured", counted(failed.len(), "test"), grouped(captured));
    let assertions = counted(summary.folders.len(), "assertion");
    match summary.folders.len() {
        folders if folders == captured => tests,
        _ if failed.is_empty() => format!("captured {assertions}"),
        _ => format!("{tests}, with {assertions} in all"),
    }
}

pub(super) fn announce(summary: &Summary, request: &Request) {
    let has_many_seeds = request.seeds.is_some_and(|seeds| seeds.count > 1);
    if has_many_seeds {
        say_some(summary.invocation.failed.iter().map(failing_seeds));
    }
    if !summary.has_hook_run {
        return say(NOTHING_RECORDED);
    }
    say_warnings(summary);
    if summary.never_failed > 0 {
        say(format_args!("left out {} that never failed", counted(summary.never_failed, "assertion")));
    }
    say_some(summary.invocation.missed().map(miss));
    if summary.folders.is_empty() {
        return say(counts(summary));
    }
    let next = if request.saves_all {
        format!("audit {}", quoted(request.out.as_os_str()))
    } else if request.repeat > 1 || has_many_seeds {
        format!("tune {}", target_of(summary, request))
    } else {
        target_of(summary, request)
    };
    say(format_args!("{}. Next, run:\n  closeup {next}", counts(summary)));
}
