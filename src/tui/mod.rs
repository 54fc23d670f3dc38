//! The screen: key → [`Action`](action::Action) → [`update`] → [`refresh`] → [`draw`].
//!
//! Nothing here scans a tensor on the thread that reads keys. Each figure is the answer to a
//! [`Question`](scheduler::Question), and is shown as pending until that answer is in.

mod action;
mod app;
mod command;
mod draw;
mod events;
mod keys;
mod layout;
mod questions;
mod refresh;
mod scheduler;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod update;
mod verdicts;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use app::App;
#[cfg(any(test, fuzzing))]
pub(crate) use command::parse as parse_command;
use events::Message;
use terminal::Screen;

use crate::error::Result;
use crate::load::{Comparison, Derivation};
use crate::report::text::Ink;
use crate::spec::Policy;

/// Answers that come this soon are waited for, so that small tensors never flicker through "pending".
const PATIENCE: Duration = Duration::from_millis(6);
const PROGRESS_TICK: Duration = Duration::from_millis(80);

pub(crate) type Load = Arc<dyn Fn() -> Result<Comparison<'static>> + Send + Sync>;
pub(crate) type Reproduce = Arc<dyn Fn(&Policy, Option<Derivation>) -> String + Send + Sync>;

/// What the command line hands to the screen.
pub(crate) struct Session {
    /// Opens the inputs as they are now.
    pub load: Load,
    /// The `check` command for the thresholds on screen.
    pub reproduce: Reproduce,
    pub policy: Policy,
    pub derivation: Option<Derivation>,
    /// The files and folders to watch.
    pub paths: Vec<PathBuf>,
    /// The names of expected and of the first actual.
    pub labels: [Option<String>; 2],
}

/// Takes in messages until none is waiting and `until` holds, or until the time is up.
fn absorb(app: &mut App, inbox: &Receiver<Message>, patience: Duration, until: fn(&App) -> bool) {
    let deadline = Instant::now() + patience;
    while app.exit.is_none() {
        let wait =
            if until(app) { Duration::ZERO } else { deadline.saturating_duration_since(Instant::now()) };
        let Ok(message) = inbox.recv_timeout(wait) else { return };
        app.receive(message);
    }
}

fn farewell(app: &App) -> String {
    let verdict = match app.known.verdicts.current() {
        Some(verdicts) => verdicts.report.summary(Ink(true)),
        None => "No verdict: the scan had not finished, or an input had changed.".into(),
    };
    format!("{verdict}\n{}\n", (app.session.reproduce)(&app.policy, app.derivation))
}

/// Runs until the user quits. Returns what to print then, and the exit code.
pub(crate) fn run(session: Session) -> Result<(String, u8)> {
    let (outbox, inbox) = channel();
    events::watch_files(session.paths.clone(), outbox.clone());
    let mut app =
        App::new(session, theme::Theme::from_environment(), crossterm::terminal::size()?, outbox.clone());
    // A mistyped path should get its message without a flash of the screen.
    absorb(&mut app, &inbox, 3 * PATIENCE, |app| app.known.loaded.latest().is_some());
    app.exit.clone().transpose()?;
    events::watch_signals(outbox.clone())?;
    let mut screen = Screen::enter()?;
    events::watch_terminal(outbox);
    let code = loop {
        absorb(&mut app, &inbox, PATIENCE, |app| app.is_picture_complete());
        if let Some(exit) = app.exit.clone() {
            break exit?;
        }
        screen.serve(&mut app)?;
        let message =
            if app.scheduler.is_busy() { inbox.recv_timeout(PROGRESS_TICK).ok() } else { inbox.recv().ok() };
        message.into_iter().for_each(|message| app.receive(message));
    };
    drop(screen);
    // A quick `A q` should still print the verdict that it led to.
    let deadline = Instant::now() + Duration::from_millis(500);
    while code == 0
        && app.known.verdicts.current().is_none()
        && app.scheduler.is_busy()
        && Instant::now() < deadline
    {
        _ = inbox.recv_timeout(PATIENCE);
        app.refresh();
    }
    Ok((farewell(&app), code))
}
