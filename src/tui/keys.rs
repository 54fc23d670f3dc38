//! The keys that work in every view. Dispatch, the footer, help and `docs/keys.md` all read this table.

use crossterm::event::KeyCode::{self, Char};
use crossterm::event::{KeyEvent, KeyModifiers};

use super::action::Action::{self, *};
use super::action::Prompt;
use crate::rule::Threshold;
use crate::store::output::OutputKind;

pub(super) struct Binding {
    pub label: &'static str,
    pub keys: &'static [(KeyCode, Action)],
    pub help: &'static str,
}

impl Binding {
    pub fn has(&self, action: &Action) -> bool {
        self.keys.iter().any(|(_, own)| own == action)
    }
}

/// Each line is a label, its keys with their actions, and its help.
macro_rules! bindings {
    ($($label:literal, [$($key:expr => $action:expr),*], $help:literal;)*) => {
        &[$($crate::tui::keys::Binding { label: $label, keys: &[$(($key, $action)),*], help: $help },)*]
    };
}
pub(super) use bindings;

pub(super) const GROUPS: &[(&str, &[Binding])] =
    &[("Thresholds", THRESHOLDS), ("Moving", MOVING), ("Sharing", SHARING), ("General", GENERAL)];

const THRESHOLDS: &[Binding] = bindings! {
    "a A", [Char('a') => Adjust(Threshold::Atol, -1), Char('A') => Adjust(Threshold::Atol, 1)],
        "lower and raise atol, or ULPs";
    "r R", [Char('r') => Adjust(Threshold::Rtol, -1), Char('R') => Adjust(Threshold::Rtol, 1)], "rtol";
    "b B", [Char('b') => Adjust(Threshold::Ratio, -1), Char('B') => Adjust(Threshold::Ratio, 1)],
        "the ratio of mismatches allowed";
    "v V", [Char('v') => Adjust(Threshold::MaxMismatches, -1), Char('V') => Adjust(Threshold::MaxMismatches, 1)],
        "the count of mismatches allowed";
    "e E", [Char('e') => Adjust(Threshold::MaxError, -1), Char('E') => Adjust(Threshold::MaxError, 1)],
        "the cap on any error";
    "i I", [Char('i') => Adjust(Threshold::Bias, -1), Char('I') => Adjust(Threshold::Bias, 1)], "the limit on bias";
    "z Z", [Char('z') => Adjust(Threshold::Mse, -1), Char('Z') => Adjust(Threshold::Mse, 1)], "the limit on MSE";
    "d D", [Char('d') => AdjustLimit(-1), Char('D') => AdjustLimit(1)], "the other limit that was set last";
    "t T", [Char('t') => StepRule(1), Char('T') => StepRule(-1)], "next and previous rule or preset";
    "p", [Char('p') => JumpToPassing], "jump to the nearest passing point";
    "g", [Char('g') => Suggest], "use what `tune` suggests";
    "u", [Char('u') => Reset], "back to the starting thresholds";
};

const MOVING: &[Binding] = bindings! {
    "arrows, hjkl", [
        KeyCode::Left => Move([0, -1]), KeyCode::Down => Move([1, 0]), KeyCode::Up => Move([-1, 0]),
        KeyCode::Right => Move([0, 1]), Char('h') => Move([0, -1]), Char('j') => Move([1, 0]),
        Char('k') => Move([-1, 0]), Char('l') => Move([0, 1])
    ], "move the cursor, selection or point";
    "PgUp PgDn, HJKL", [
        KeyCode::PageUp => Page([-1, 0]), KeyCode::PageDown => Page([1, 0]), Char('H') => Page([0, -1]),
        Char('J') => Page([1, 0]), Char('K') => Page([-1, 0]), Char('L') => Page([0, 1])
    ], "move further";
    "Enter", [KeyCode::Enter => Open], "open the selected row";
    "n N", [Char('n') => StepMismatch(1), Char('N') => StepMismatch(-1)], "next and previous mismatch or failure";
    "> <", [Char('>') => StepMatch(1), Char('<') => StepMatch(-1)], "next and previous element that matches";
    "w", [Char('w') => GoToWorst], "the element furthest past its bound";
    "{ }", [Char('{') => StepTensor(-1), Char('}') => StepTensor(1)], "previous and next tensor";
    "/", [Char('/') => Type(Prompt::Filter)], "filter the tensors by name";
    ", .", [Char(',') => StepRun(-1), Char('.') => StepRun(1)], "previous and next run";
    "*", [Char('*') => SelectRun(None)], "the worst of all runs";
    "Tab", [KeyCode::Tab => StepView(1), KeyCode::BackTab => StepView(-1)], "the next view";
};

const SHARING: &[Binding] = bindings! {
    "c", [Char('c') => Copy], "copy the thresholds as a test line";
    "W", [Char('W') => Export(OutputKind::Tolerances, None)], "write a tolerance file";
    "C", [Char('C') => Export(OutputKind::Patch, None)], "save a suite's changed rows as a patch";
    "P", [Char('P') => Export(OutputKind::Png, None)], "save the map as a PNG";
    "M", [Char('M') => Export(OutputKind::Markdown, None)], "save a Markdown report";
    "X", [Char('X') => Export(OutputKind::Npy, None)], "save the region in view as .npy files";
};

const GENERAL: &[Binding] = bindings! {
    "f", [Char('f') => WhatIf], "try a finding's fix as a what-if";
    "#", [Char('#') => ToggleFigures], "show or hide the other figures";
    ":", [Char(':') => Type(Prompt::Command)], "type a value or a command";
    "?", [Char('?') => Help, KeyCode::F(1) => Help], "help";
    "Esc", [KeyCode::Esc => Back], "back";
    "q, Ctrl-C", [Char('q') => Quit], "quit";
};

/// The keys that work even while typing.
pub(super) fn control_action(key: KeyEvent) -> Option<Action> {
    match key.code {
        Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => Some(Quit),
        Char('z') if key.modifiers.contains(KeyModifiers::CONTROL) => Some(Suspend),
        _ => None,
    }
}

/// The keys that ask for `action` in every view.
pub(super) fn label_of(action: &Action) -> Option<&'static str> {
    let mut all = GROUPS.iter().flat_map(|(_, bindings)| *bindings);
    all.find(|binding| binding.has(action)).map(|binding| binding.label)
}
