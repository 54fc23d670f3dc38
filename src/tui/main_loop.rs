//! Takes in messages and draws, until the user quits.

use std::io::{Write, stderr};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use super::action::Action;
use super::app::{App, Notice};
use super::events::{self, Message};
use super::graphics::Graphics;
use super::session::Session;
use super::terminal::Screen;
use super::theme::Theme;
use crate::error::Result;
use crate::report::text::Ink;

/// Answers that come this soon are waited for, so that small tensors never flicker through "pending".
const PATIENCE: Duration = Duration::from_millis(6);
/// How often to draw while a scan runs or images wait to be sent.
const TICK: Duration = Duration::from_millis(80);
/// How long a quick `A q` waits for the verdict that it led to.
const LAST_WAIT: Duration = Duration::from_millis(500);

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

/// Whether a file is being written, or waits for the verdict.
fn has_unsaved_files(app: &App) -> bool {
    !app.exports.is_empty() || app.deferred.iter().any(|action| matches!(action, Action::Export(..)))
}

/// Waits for the files that were asked for, unless a signal comes. Returns a line about each.
fn finish_exports(app: &mut App, inbox: &Receiver<Message>) -> String {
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
    while app.known.verdicts.is_stale() && app.scheduler.is_busy() && Instant::now() < deadline {
        _ = inbox.recv_timeout(PATIENCE);
        app.refresh();
    }
}

/// The verdict, and the command that gives it.
fn farewell(app: &App) -> String {
    let verdicts = app.known.verdicts.current();
    // The watcher polls, so it may not have seen the last change yet.
    let verdict =
        match verdicts.filter(|verdicts| verdicts.loaded.stamps == events::stamps(&app.session.paths)) {
            Some(verdicts) => verdicts.report.summary(Ink(true)),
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
    absorb(&mut app, &inbox, 3 * PATIENCE, |app| app.known.loaded.latest().is_some());
    app.exit.clone().transpose()?;
    events::watch_signals(outbox.clone())?;
    let graphics = graphics.in_environment();
    let mut screen = Screen::enter(graphics)?;
    events::watch_terminal(graphics, outbox);
    let code = loop {
        absorb(&mut app, &inbox, PATIENCE, App::is_picture_complete);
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
    Ok((farewell(&app), code))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::load::{Comparison, Entry, Pair};
    use crate::scan::tests::tensor_of;
    use crate::spec::{PairBy, Policy};
    use crate::tensor::DType;
    use crate::tui::action::{Export, View};

    /// Actual is 1% too large, which a what-if can undo. It was paired by order, from another name.
    fn scaled_entry(name: &str) -> Entry<'static> {
        let mut random = fastrand::Rng::with_seed(7);
        let values: Vec<_> = (0..64 * 64).map(|_| 4.0 * random.f64() - 2.0).collect();
        let scaled: Vec<_> = values.iter().map(|value| 1.01 * value).collect();
        let [expected, actual] = [values, scaled].map(|side| tensor_of(DType::F32, &[64, 64], &side));
        let mut entry = Entry::new(name, "run", Ok(Pair::new(expected, actual)));
        entry.own.setup.actual = Some(format!("actual_{name}"));
        entry
    }

    fn settle(app: &mut App, inbox: &Receiver<Message>) {
        app.refresh();
        absorb(app, inbox, Duration::from_secs(60), |app| !app.scheduler.is_busy());
    }

    fn open() -> (App, Receiver<Message>) {
        let entries = vec![scaled_entry("first"), scaled_entry("second")];
        let session = Session {
            load: Arc::new(move || Ok(Comparison { entries: entries.clone(), ..Comparison::default() })),
            reproduce: Arc::new(|_: &Policy, _| String::new()),
            policy: Policy { pair_by: PairBy::Order, ..Policy::default() },
            derivation: None,
            paths: Vec::new(),
            labels: [None, None],
        };
        let (outbox, inbox) = channel();
        let mut app = App::new(session, Theme::Mono, (80, 24), outbox);
        settle(&mut app, &inbox);
        (app, inbox)
    }

    #[test]
    fn quitting_waits_for_a_file_that_is_being_saved() {
        let (mut app, inbox) = open();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.md");
        app.update(Action::Export(Export::Markdown, Some(path.clone())));
        app.update(Action::Quit);
        app.refresh();
        assert!(finish_exports(&mut app, &inbox).starts_with("Saved "));
        assert!(path.exists());
    }

    #[test]
    fn a_suggestion_waits_while_only_the_what_if_has_a_verdict() {
        let (mut app, inbox) = open();
        app.receive(Message::InputsChanging);
        app.update(Action::WhatIf);
        settle(&mut app, &inbox);
        assert!(app.what_if.is_some() && !app.is_focus_stale());
        app.update(Action::Show(View::Tensors));
        app.update(Action::Suggest);
        app.refresh();
        assert_eq!(app.deferred, [Action::Suggest]);
    }

    #[test]
    fn a_tolerance_file_from_a_what_if_pairs_every_tensor() {
        let (mut app, inbox) = open();
        app.update(Action::WhatIf);
        settle(&mut app, &inbox);
        assert!(app.what_if.is_some());
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("tolerances.toml");
        app.update(Action::Export(Export::Tolerances, Some(path.clone())));
        settle(&mut app, &inbox);
        let text = std::fs::read_to_string(path).unwrap();
        assert!(text.contains("actual_first") && text.contains("actual_second"), "{text}");
    }
}
