//! Saving files, and other work that has to wait for a verdict.

use std::sync::Arc;

use crossterm::event::KeyCode;

use super::driver::{Driver, Load, faulty, opened};
use crate::load::{Comparison, Entry};
use crate::spec::{PairBy, Policy};
use crate::store::output::OutputKind;
use crate::tui::action::Action;
use crate::tui::events::Message;
use crate::tui::main_loop::finish_exports;
use crate::tui::theme::Theme;

/// Two tensors that were paired by order. Actual is 1% too large, which a what-if can undo.
fn open() -> Driver {
    let entries = ["first", "second"].map(|name| {
        let mut entry = Entry::new(name, "run", Ok(faulty(&[64, 64], |_, value| 1.01 * value)));
        std::sync::Arc::make_mut(&mut entry.own).setup.actual = Some(format!("actual_{name}"));
        entry
    });
    let load: Load =
        Arc::new(move |_, _| Ok(opened(Comparison { entries: entries.to_vec(), ..Comparison::default() })));
    let mut driver = Driver::new(load, Theme::Mono, (80, 24));
    driver.app.update(Action::Adopt(Arc::new(Policy { pair_by: PairBy::Order, ..Policy::default() })));
    driver.app.refresh();
    driver.settle();
    driver
}

#[test]
fn quitting_waits_for_a_file_that_is_being_saved() {
    let Driver { mut app, inbox, .. } = open();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.md");
    app.update(Action::Export(OutputKind::Markdown, Some(path.clone())));
    app.update(Action::Quit);
    app.refresh();
    assert!(finish_exports(&mut app, &inbox).starts_with("Saved "));
    assert!(path.exists());
}

#[test]
fn a_suggestion_does_not_hang_while_only_the_what_if_has_a_verdict() {
    let mut driver = open();
    driver.app.receive(Message::InputsChanging);
    driver.keys("f");
    assert!(driver.app.what_if.is_some() && !driver.app.is_focus_stale());
    driver.keys("6g").shows(&["Suggested", "2 tensors"]);
}

#[test]
fn a_tolerance_file_from_a_what_if_pairs_every_tensor() {
    let mut driver = open();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tolerances.toml");
    assert!(driver.keys("f").app.what_if.is_some());
    driver.keys(&format!(":write {}\n", path.display()));
    let text = std::fs::read_to_string(path).unwrap();
    assert!(text.contains("actual_first") && text.contains("actual_second"), "{text}");
}

#[test]
fn a_suggestion_that_comes_while_typing_waits_for_the_prompt() {
    let mut driver = open();
    driver.press(KeyCode::Char('g'));
    driver.keys(":min-sqnr 70").lacks("Suggested");
    assert!(driver.app.exit.is_none());
    driver.keys("\n").shows(&["Suggested"]);
}

#[test]
fn nothing_that_is_saved_replaces_a_file_of_another_kind() {
    let mut driver = open();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run-actual.npy");
    std::fs::write(&path, "precious").unwrap();
    for kind in [OutputKind::Png, OutputKind::Markdown, OutputKind::Tolerances, OutputKind::Npy] {
        let named = if matches!(kind, OutputKind::Npy) { folder.path().join("run") } else { path.clone() };
        driver.app.update(Action::Export(kind, Some(named)));
        driver.app.refresh();
        assert!(finish_exports(&mut driver.app, &driver.inbox).contains("would be overwritten"));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "precious");
    }
}
