//! The threads that wake the screen: the terminal, signals, and the inputs on disk.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};

use crossterm::event::{Event, MouseEvent, MouseEventKind};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};

use super::graphics::{LateReplies, Pixels, Probe, Refusal, measured_cell, read_replies};
use crate::format::{files_under, with_shards};
use crate::tensor::Stamp;

/// The shortest and the longest time between two looks at the inputs.
const POLL: Duration = Duration::from_millis(300);
const SLOWEST_POLL: Duration = Duration::from_secs(6);
/// A folder of thousands of files is polled less often, by sleeping this many times as long as a look takes.
const IDLE_FACTOR: u32 = 150;
/// How often to look whether the terminal is still there.
const HANGUP_POLL: Duration = Duration::from_millis(1200);
/// A shell's exit code for a program that a signal ended is this plus the signal.
const SIGNALLED: u8 = 128;

pub(super) enum Message {
    Terminal(Event),
    /// The terminal shows images, or the size of its cells has changed.
    Pixels(Pixels),
    NoPixels(Refusal),
    /// A question has its answer.
    Answered,
    InputsChanging,
    InputsSettled,
    Suspend,
    /// With the exit code.
    Terminate(u8),
}

fn read_terminal(probe: Probe, replied: Sender<()>, outbox: &Sender<Message>) {
    let send = |message| _ = outbox.send(message);
    let found = match probe.query() {
        "" => Ok(None),
        _ => read_replies(probe, |event| send(Message::Terminal(event))),
    };
    drop(replied);
    let pixels = found.inspect_err(|refusal| send(Message::NoPixels(refusal))).unwrap_or_default();
    if let Some(pixels) = pixels {
        send(Message::Pixels(pixels));
    }
    let mut late_replies = LateReplies::default();
    while let Ok(event) = crossterm::event::read() {
        if let (Event::Resize(..), Some(pixels)) = (&event, pixels)
            && let Some(cell) = measured_cell()
        {
            send(Message::Pixels(Pixels { cell, ..pixels }));
        }
        let is_hover = matches!(event, Event::Mouse(MouseEvent { kind: MouseEventKind::Moved, .. }));
        if !is_hover && !late_replies.is_part_of_one(&event) {
            send(Message::Terminal(event));
        }
    }
}

/// Returns a channel that closes once no reply of the terminal is awaited.
pub(super) fn watch_terminal(probe: Probe, outbox: Sender<Message>) -> Receiver<()> {
    let (replied, replies) = channel();
    let hung_up = || Message::Terminate(SIGNALLED + SIGHUP as u8);
    // A terminal can go away without a SIGHUP, and crossterm then retries its read for ever.
    let hangup = outbox.clone();
    spawn(move || {
        while std::io::stdout().is_terminal() {
            sleep(HANGUP_POLL);
        }
        _ = hangup.send(hung_up());
    });
    spawn(move || {
        read_terminal(probe, replied, &outbox);
        _ = outbox.send(hung_up());
    });
    replies
}

pub(super) fn watch_signals(outbox: Sender<Message>) -> std::io::Result<()> {
    let mut signals =
        signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH])?;
    spawn(move || {
        for signal in signals.forever() {
            match signal {
                // crossterm reports resizes too, but only once the terminal's replies are in.
                SIGWINCH => {
                    if let Ok((columns, rows)) = crossterm::terminal::size() {
                        _ = outbox.send(Message::Terminal(Event::Resize(columns, rows)));
                    }
                }
                SIGTSTP => _ = outbox.send(Message::Suspend),
                _ => _ = outbox.send(Message::Terminate(SIGNALLED + signal as u8)),
            }
        }
    });
    Ok(())
}

/// The state on disk of each file.
pub(super) type Stamps = Vec<(PathBuf, Option<Stamp>)>;

pub(super) fn stamps(paths: &[PathBuf]) -> Stamps {
    let files = paths.iter().flat_map(|path| match path.is_dir() {
        true => files_under(path).unwrap_or_default(),
        false => with_shards(path),
    });
    let stamped = |path: PathBuf| {
        // A pipe changes as it is read, and cannot be read again.
        let stamp = path.metadata().ok().filter(|file| file.is_file()).map(|file| Stamp::of(&file));
        (path, stamp)
    };
    files.map(stamped).collect()
}

/// It polls, because notifications do not cross the network file systems that tests often write to.
pub(super) fn watch_files(paths: Vec<PathBuf>, outbox: Sender<Message>) {
    let started = Instant::now();
    let mut known = stamps(&paths);
    let mut cost = started.elapsed();
    let mut is_changing = false;
    spawn(move || {
        loop {
            sleep(if is_changing { POLL } else { (IDLE_FACTOR * cost).clamp(POLL, SLOWEST_POLL) });
            let started = Instant::now();
            let now = stamps(&paths);
            cost = started.elapsed();
            let message = match (now != known, is_changing) {
                (true, _) => Message::InputsChanging,
                (false, true) => Message::InputsSettled,
                (false, false) => continue,
            };
            is_changing = now != known;
            known = now;
            _ = outbox.send(message);
        }
    });
}
