//! Shows the runs of `closeup capture` as they end.

use indicatif::ProgressBar;

use super::args::Capture;
use super::summary::announce;
use crate::cli::console::say;
use crate::cli::progress;
use crate::error::Result;
use crate::runner::{self, Ended, Listener, Status};
use crate::text::counted;

/// Of a command that is started many times, only the first run that fails is shown.
struct Runs {
    /// Whether the first start prints as usual. Under `--seeds`, it is the only one for pytest and unittest.
    shows_first: bool,
    /// It appears with the first start that is held back.
    bar: Option<ProgressBar>,
    ended: usize,
    failed: usize,
}

impl Listener for Runs {
    fn shows_output(&self) -> bool {
        self.shows_first && self.ended == 0
    }

    fn progressed(&mut self, status: Status) {
        if !self.shows_output() {
            let bar = self.bar.get_or_insert_with(|| progress::bar(0, "run {pos} of {len} {bar:30} {msg}"));
            bar.set_length(status.total as u64);
            bar.set_position(self.ended as u64);
            bar.set_message(format!("{} failed", self.failed));
        }
    }

    fn ended(&mut self, Ended { status, passed, output }: Ended) {
        self.ended += 1;
        self.failed += usize::from(!passed);
        let (Some(bar), Some(mut output)) = (&self.bar, output) else { return };
        if !passed && self.failed == 1 {
            bar.suspend(|| _ = std::io::copy(&mut output, &mut std::io::stdout()));
        }
        if bar.is_hidden() {
            let outcome = if passed { "passed" } else { "failed" };
            say(format_args!("run {} of {}: {outcome}", self.ended, status.total));
        }
    }
}

pub(in crate::cli) fn run(arguments: &Capture) -> Result<u8> {
    let request = arguments.request();
    let mut runs = Runs { shows_first: request.repeat == 1, bar: None, ended: 0, failed: 0 };
    let summary = runner::run(&request, &mut runs)?;
    if let Some(bar) = runs.bar {
        bar.finish_and_clear();
        say(format_args!("{} of {} failed", runs.failed, counted(runs.ended, "run")));
    }
    announce(&summary, &request);
    Ok(summary.invocation.exit_code)
}
