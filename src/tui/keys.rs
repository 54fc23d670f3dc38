//! The one table of keys. Dispatch, the footer, help and `docs/keys.md` all read it.

use crossterm::event::KeyCode::{self, Char};
use crossterm::event::{KeyEvent, KeyModifiers};

use super::action::Action::{self, *};
use super::action::View::{self, *};
use super::action::{Export as File, Prompt};
use crate::rule::Threshold;

pub(super) struct Binding {
    pub group: &'static str,
    pub label: &'static str,
    pub keys: &'static [(KeyCode, Action)],
    /// Where it works. Empty is everywhere.
    pub views: &'static [View],
    pub help: &'static str,
    pub hint: Hint,
}

/// A binding's word in the footer, and the views that show it there.
pub(super) struct Hint {
    pub word: &'static str,
    pub views: &'static [View],
}

const ANY: &[View] = &[];
const MAPS: &[View] = &[Map, Flips];
const LISTS: &[View] = &[Flips, Worst, Why, Tensors, Rules, Axes, Logits];
const NO_HINT: Hint = hint("", &[]);

const fn hint(word: &'static str, views: &'static [View]) -> Hint {
    Hint { word, views }
}

macro_rules! bindings {
    ($($group:literal { $($label:literal, [$($key:expr => $action:expr),*], $views:expr, $help:literal, $hint:expr;)* })*) => {
        pub(super) static BINDINGS: &[Binding] = &[$($(
            Binding { group: $group, label: $label, keys: &[$(($key, $action)),*], views: $views, help: $help, hint: $hint },
        )*)*];
    };
}

bindings! {
    "Thresholds" {
        "a A", [Char('a') => Adjust(Threshold::Atol, -1), Char('A') => Adjust(Threshold::Atol, 1)],
            ANY, "lower and raise atol, or ULPs", NO_HINT;
        "r R", [Char('r') => Adjust(Threshold::Rtol, -1), Char('R') => Adjust(Threshold::Rtol, 1)], ANY, "rtol", NO_HINT;
        "b B", [Char('b') => Adjust(Threshold::Ratio, -1), Char('B') => Adjust(Threshold::Ratio, 1)],
            ANY, "the ratio of mismatches allowed", NO_HINT;
        "v V", [Char('v') => Adjust(Threshold::MaxMismatches, -1), Char('V') => Adjust(Threshold::MaxMismatches, 1)],
            ANY, "the count of mismatches allowed", NO_HINT;
        "e E", [Char('e') => Adjust(Threshold::MaxError, -1), Char('E') => Adjust(Threshold::MaxError, 1)],
            ANY, "the cap on any error", NO_HINT;
        "i I", [Char('i') => Adjust(Threshold::Bias, -1), Char('I') => Adjust(Threshold::Bias, 1)], ANY, "the limit on bias", NO_HINT;
        "z Z", [Char('z') => Adjust(Threshold::Mse, -1), Char('Z') => Adjust(Threshold::Mse, 1)], ANY, "the limit on MSE", NO_HINT;
        "d D", [Char('d') => AdjustLimit(-1), Char('D') => AdjustLimit(1)], ANY, "the other limit that was set last", NO_HINT;
        "t T", [Char('t') => StepRule(1), Char('T') => StepRule(-1)],
            ANY, "next and previous rule or preset", hint("next rule", &[Rules]);
        "p", [Char('p') => JumpToPassing], ANY, "jump to the nearest passing point", hint("nearest pass", &[Tolerance]);
        "g", [Char('g') => Suggest], ANY, "use what `tune` suggests", hint("suggest", &[Tolerance, Tensors]);
        "u", [Char('u') => Reset], ANY, "back to the starting thresholds", hint("undo", &[Tolerance, Rules]);
    }
    "Moving" {
        "arrows, hjkl", [
            KeyCode::Left => Move([0, -1]), KeyCode::Down => Move([1, 0]), KeyCode::Up => Move([-1, 0]),
            KeyCode::Right => Move([0, 1]), Char('h') => Move([0, -1]), Char('j') => Move([1, 0]),
            Char('k') => Move([-1, 0]), Char('l') => Move([0, 1])
        ], ANY, "move the cursor, selection or point", hint("move", &[Map, Tolerance, Axes]);
        "PgUp PgDn, HJKL", [
            KeyCode::PageUp => Page([-1, 0]), KeyCode::PageDown => Page([1, 0]), Char('H') => Page([0, -1]),
            Char('J') => Page([1, 0]), Char('K') => Page([-1, 0]), Char('L') => Page([0, 1])
        ], ANY, "move further", NO_HINT;
        "Enter", [KeyCode::Enter => Open], LISTS, "open the selected row", hint("open", LISTS);
        "+ -", [Char('+') => Zoom(1), Char('=') => Zoom(1), Char('-') => Zoom(-1)],
            MAPS, "zoom in and out", hint("zoom", MAPS);
        "0", [Char('0') => Fit], MAPS, "fit the whole tensor", NO_HINT;
        "n N", [Char('n') => StepMismatch(1), Char('N') => StepMismatch(-1)],
            ANY, "next and previous mismatch or failure", hint("next", &[Map, Flips, Tensors]);
        "> <", [Char('>') => StepMatch(1), Char('<') => StepMatch(-1)], ANY, "next and previous element that matches", NO_HINT;
        "w", [Char('w') => GoToWorst], ANY, "the element furthest past its bound", hint("worst", &[Map]);
        "{ }", [Char('{') => StepTensor(-1), Char('}') => StepTensor(1)], ANY, "previous and next tensor", NO_HINT;
        ", .", [Char(',') => StepRun(-1), Char('.') => StepRun(1)], ANY, "previous and next run", hint("run", &[Runs]);
        "*", [Char('*') => SelectRun(None)], ANY, "the worst of all runs", hint("worst run", &[Runs]);
    }
    "Views" {
        "1 to 9", [
            Char('1') => Show(Map), Char('2') => Show(Flips), Char('3') => Show(Worst), Char('4') => Show(Tolerance),
            Char('5') => Show(Why), Char('6') => Show(Tensors), Char('7') => Show(Rules), Char('8') => Show(Axes),
            Char('9') => Show(Values)
        ], ANY, "show a view", NO_HINT;
        "U O", [Char('U') => Show(Runs), Char('O') => Show(Logits)], ANY, "the Runs and Logits views", NO_HINT;
        "Tab", [KeyCode::Tab => StepView(1), KeyCode::BackTab => StepView(-1)], ANY, "the next view", NO_HINT;
        "m", [Char('m') => StepMetric], &[Map], "change the metrics", hint("metric", &[Map]);
        "F", [Char('F') => ToggleFold], &[Map], "fold all tiles onto one", hint("fold", &[Map]);
        "S", [Char('S') => StepFacets], &[Map], "a small map for each index of an axis", hint("facets", &[Map]);
        "~", [Char('~') => TogglePooling], &[Map], "pool by the mean, or by the worst", NO_HINT;
        "o", [Char('o') => StepOverlay], &[Map], "mismatch overlay on, alone or off", hint("overlay", &[Map]);
        "x y", [Char('x') => StepAxis(1), Char('y') => StepAxis(0)],
            MAPS, "choose the column and row axes", hint("axes", MAPS);
        "[ ]", [Char('[') => StepSlice(-1), Char(']') => StepSlice(1)],
            MAPS, "step through the slices", hint("slice", MAPS);
        "s", [Char('s') => ToggleSlicing], MAPS, "the cursor's slice, or all pooled", NO_HINT;
        "s", [Char('s') => Sort], &[Worst, Tensors], "in a list, sort by the next column", hint("sort", &[Worst, Tensors]);
        "/", [Char('/') => Type(Prompt::Filter)], ANY, "filter the tensors by name", hint("filter", &[Tensors]);
        "f", [Char('f') => WhatIf], ANY, "try a finding's fix as a what-if", hint("what-if", &[Why]);
    }
    "Sharing" {
        "c", [Char('c') => Copy], ANY, "copy the thresholds as a test line", hint("copy", &[Tolerance, Rules]);
        "W", [Char('W') => Export(File::Tolerances, None)], ANY, "write a tolerance file", hint("write file", &[Tolerance, Tensors]);
        "P", [Char('P') => Export(File::Png, None)], ANY, "save the map as a PNG", NO_HINT;
        "M", [Char('M') => Export(File::Markdown, None)], ANY, "save a Markdown report", hint("report", &[Why]);
        "X", [Char('X') => Export(File::Region, None)], ANY, "save the region in view as .npy files", NO_HINT;
    }
    "General" {
        ":", [Char(':') => Type(Prompt::Command)], ANY, "type a value or a command", hint("type", &View::ALL);
        "?", [Char('?') => Help, KeyCode::F(1) => Help], ANY, "help", hint("help", &View::ALL);
        "Esc", [KeyCode::Esc => Back], ANY, "back", NO_HINT;
        "q, Ctrl-C", [Char('q') => Quit], ANY, "quit", hint("quit", &View::ALL);
    }
}

/// The keys that work even while typing.
pub(super) fn control_action(key: KeyEvent) -> Option<Action> {
    match key.code {
        Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => Some(Quit),
        Char('z') if key.modifiers.contains(KeyModifiers::CONTROL) => Some(Suspend),
        _ => None,
    }
}

pub(super) fn action_for(key: KeyEvent, view: View) -> Option<Action> {
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        return None;
    }
    let here = BINDINGS.iter().filter(|binding| binding.views.is_empty() || binding.views.contains(&view));
    let found = here.flat_map(|binding| binding.keys).find(|(code, _)| *code == key.code);
    found.map(|(_, action)| action.clone())
}

fn binding_of(action: &Action) -> Option<(&'static Binding, KeyCode)> {
    BINDINGS.iter().find_map(|binding| Some((binding, binding.keys.iter().find(|(_, own)| own == action)?.0)))
}

/// The first key that asks for `action`.
pub(super) fn key_of(action: &Action) -> String {
    binding_of(action).map(|(_, key)| key.to_string()).unwrap_or_default()
}

/// The keys of the binding that has `action`.
pub(super) fn label_of(action: &Action) -> Option<&'static str> {
    binding_of(action).map(|(binding, _)| binding.label)
}
