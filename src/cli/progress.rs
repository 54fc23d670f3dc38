//! A progress bar on a terminal's stderr, for work that turns out to be long.

use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::progress::Progress;

const TICK: Duration = Duration::from_millis(250);

pub(super) fn bar(len: u64, template: &str) -> ProgressBar {
    ProgressBar::new(len).with_style(
        ProgressStyle::with_template(template).expect("the templates are fixed").progress_chars("━╸ "),
    )
}

/// Runs `work`, which makes one or more passes over `elements`.
pub(super) fn with_progress<T>(elements: usize, work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    let (done, waiting) = channel::<()>();
    std::thread::scope(|scope| {
        if std::io::stderr().is_terminal() {
            scope.spawn(move || {
                let total = elements.max(1) as u64;
                let bar = bar(total, "{msg} {bar:30} {percent:>3}%");
                while waiting.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    bar.set_message(format!("scanning, pass {}", progress.scanned() / total + 1));
                    bar.set_position(progress.scanned() % total);
                }
                bar.finish_and_clear();
            });
        }
        // Dropping this ends the bar, even if `work` panics.
        let _done = done;
        work(progress)
    })
}
