//! Takes in messages and draws, until the user quits.

use std::io::{Write, stderr};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use super::action::Action;
use super::app::{App, Notice};
use super::events::{self, Message};
use super::graphics::{Graphics, Probe};
use super::session::Session;
use super::terminal::Screen;
use super::theme::Theme;
use crate::error::Result;
use crate::report::text::Ink;

/// Answers that come this soon are waited for, so that small tensors never flicker through "pending".
const SHORT_WAIT: Duration = Duration::from_millis(6);
/// How often to draw while a scan runs or images wait to be sent.
const TICK: Duration = Duration::from_millis(80);
/// How long a quick `A q` waits for the verdict that it led to.
const LAST_WAIT: Duration = Duration::from_millis(500);

/// Takes in messages until none is waiting and `until` holds, or until the time is up.
fn receive_until(app: &mut App, inbox: &Receiver<Message>, longest: Duration, until: fn(&App) -> bool) {
    let deadline = Instant::now() + longest;
    while app.exit.is_none() {
        let wait =
            if until(app) { Duration::ZERO } else { deadline.saturating_duration_since(Instant::now()) };
        let Ok(message) = inbox.recv_timeout(wait) else { return };
        app.receive(message);
    }
}

/// Whether a file is being written, or waits for the verdict.
fn has_unsaved_files(app: &App) -> bool {
    !app.exports.is_empty() || app.deferred.iter().any(|action| matches!(action, Action::Export(..)))
}

/// Waits for the files that were asked for, unless a signal comes. Returns a line about each.
pub(super) fn finish_exports(app: &mut App, inbox: &Receiver<Message>) -> String {
    let mut outcomes = String::new();
    app.notice = None;
    while has_unsaved_files(app) && app.scheduler.is_busy() {
        if let Ok(Message::Terminate(_)) | Err(_) = inbox.recv() {
            break;
        }
        app.refresh();
        if let Some(Notice::Remark(text) | Notice::Complaint(text)) = app.notice.take() {
            outcomes += &format!("{text}\n");
        }
    }
    if has_unsaved_files(app) {
        outcomes += "A file that you asked for was not saved.\n";
    }
    outcomes
}

fn await_last_verdict(app: &mut App, inbox: &Receiver<Message>) {
    let deadline = Instant::now() + LAST_WAIT;
    while app.answers.verdicts.is_stale() && app.scheduler.is_busy() && Instant::now() < deadline {
        _ = inbox.recv_timeout(SHORT_WAIT);
        app.refresh();
    }
}

/// The verdict, and the command that gives it.
fn closing_text(app: &App) -> String {
    let verdicts = app.answers.verdicts.current();
    // The watcher polls, so it may not have seen the last change yet.
    let verdict =
        match verdicts.filter(|verdicts| verdicts.loaded.stamps == events::stamps(&app.session.paths)) {
            Some(verdicts) => verdicts.report.summary(Ink::COLOURED),
            None => "No verdict: the scan had not finished, or an input had changed.".into(),
        };
    format!("{verdict}\n{}\n", app.reproducing_command())
}

/// Runs until the user quits. Returns what to print then, and the exit code.
pub(crate) fn run(session: Session, graphics: Graphics) -> Result<(String, u8)> {
    let (outbox, inbox) = channel();
    events::watch_files(session.paths.clone(), outbox.clone());
    let mut app = App::new(session, Theme::from_environment(), crossterm::terminal::size()?, outbox.clone());
    // A mistyped path should get its message without a flash of the screen.
    receive_until(&mut app, &inbox, 3 * SHORT_WAIT, |app| app.answers.loaded.latest().is_some());
    app.exit.clone().transpose()?;
    events::watch_signals(outbox.clone())?;
    let mut screen = Screen::enter(Probe::from_environment(graphics), outbox)?;
    let code = loop {
        receive_until(&mut app, &inbox, SHORT_WAIT, App::is_picture_complete);
        if let Some(exit) = app.exit.clone() {
            break exit?;
        }
        screen.serve(&mut app)?;
        let is_idle = !app.scheduler.is_busy() && !screen.has_images_to_send();
        let message = if is_idle { inbox.recv().ok() } else { inbox.recv_timeout(TICK).ok() };
        if let Some(message) = message {
            app.receive(message);
        }
    };
    drop(screen);
    if code == 0 && has_unsaved_files(&app) {
        _ = writeln!(stderr(), "Still saving. Ctrl-C gives up.");
        let outcomes = finish_exports(&mut app, &inbox);
        _ = write!(stderr(), "{outcomes}");
    }
    if code == 0 {
        await_last_verdict(&mut app, &inbox);
    }
    Ok((closing_text(&app), code))
}
