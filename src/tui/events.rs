//! The threads that wake the screen: the terminal, signals, and the inputs on disk.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};

use crossterm::event::{Event, MouseEvent, MouseEventKind};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};

use crate::format::{files_under, with_shards};
use crate::tensor::Stamp;

const POLL: Duration = Duration::from_millis(300);

pub(super) enum Message {
    Terminal(Event),
    /// A question has its answer.
    Answered,
    InputsChanging,
    InputsSettled,
    Suspend,
    /// With the exit code.
    Terminate(u8),
}

pub(super) fn watch_terminal(outbox: Sender<Message>) {
    // A terminal can go away without a SIGHUP, and crossterm then retries its read for ever.
    let hangup = outbox.clone();
    spawn(move || {
        while std::io::stdout().is_terminal() {
            sleep(4 * POLL);
        }
        _ = hangup.send(Message::Terminate(128 + SIGHUP as u8));
    });
    spawn(move || {
        while let Ok(event) = crossterm::event::read() {
            if !matches!(event, Event::Mouse(MouseEvent { kind: MouseEventKind::Moved, .. })) {
                _ = outbox.send(Message::Terminal(event));
            }
        }
        _ = outbox.send(Message::Terminate(128 + SIGHUP as u8));
    });
}

pub(super) fn watch_signals(outbox: Sender<Message>) -> std::io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
    spawn(move || {
        for signal in signals.forever() {
            _ = outbox.send(if signal == SIGTSTP {
                Message::Suspend
            } else {
                Message::Terminate(128 + signal as u8)
            });
        }
    });
    Ok(())
}

fn stamps(paths: &[PathBuf]) -> Vec<(PathBuf, Option<Stamp>)> {
    let files = paths.iter().flat_map(|path| match path.is_dir() {
        true => files_under(path).unwrap_or_default(),
        false => with_shards(path),
    });
    files
        .map(|path| (path.metadata().ok().map(|file| Stamp::of(&file)), path))
        .map(|(stamp, path)| (path, stamp))
        .collect()
}

/// It polls, because notifications do not cross the network file systems that tests often write to.
pub(super) fn watch_files(paths: Vec<PathBuf>, outbox: Sender<Message>) {
    let started = Instant::now();
    let (mut known, mut changing) = (stamps(&paths), false);
    let mut cost = started.elapsed();
    spawn(move || {
        loop {
            // A folder of thousands of files is polled less often, to stay under 1% of a core.
            sleep(if changing { POLL } else { POLL.max(150 * cost).min(20 * POLL) });
            let started = Instant::now();
            let now = stamps(&paths);
            cost = started.elapsed();
            let message = match (now != known, changing) {
                (true, _) => Message::InputsChanging,
                (false, true) => Message::InputsSettled,
                (false, false) => continue,
            };
            (changing, known) = (now != known, now);
            _ = outbox.send(message);
        }
    });
}
