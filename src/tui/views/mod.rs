//! One module for each view, with its state, its questions, its keys and its drawing.

mod audit;
mod axes;
mod definition;
mod flips;
mod logits;
mod map;
mod rules;
mod runs;
mod tensors;
mod tolerance;
mod values;
mod why;
mod worst;

pub(super) use audit::summary as audit_summary;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use definition::Definition;

use super::action::{Action, View};
use super::app::App;
use super::keys::{Binding, GROUPS};

impl View {
    pub(in crate::tui) fn definition(self) -> &'static Definition {
        match self {
            Self::Map => &map::VIEW,
            Self::Flips => &flips::VIEW,
            Self::Worst => &worst::VIEW,
            Self::Tolerance => &tolerance::VIEW,
            Self::Why => &why::VIEW,
            Self::Tensors => &tensors::VIEW,
            Self::Rules => &rules::VIEW,
            Self::Axes => &axes::VIEW,
            Self::Values => &values::VIEW,
            Self::Runs => &runs::VIEW,
            Self::Logits => &logits::VIEW,
        }
    }

    /// Its own keys, and then those that work everywhere.
    pub(in crate::tui) fn bindings(self) -> impl Iterator<Item = &'static Binding> {
        let general = GROUPS.iter().map(|(_, bindings)| *bindings);
        self.definition().keys.iter().copied().chain(general).flatten()
    }

    pub(in crate::tui) fn action_for(self, key: KeyEvent) -> Option<Action> {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return None;
        }
        let shown = Self::ALL.into_iter().find(|view| KeyCode::Char(view.definition().key) == key.code);
        let bound = self.bindings().flat_map(|binding| binding.keys).find(|(code, _)| *code == key.code);
        shown.map(Action::Show).or(bound.map(|(_, action)| action.clone()))
    }
}

/// Every key under its heading, for help and the manual. Keys that views share stand under the first.
pub(super) fn key_groups() -> Vec<(String, Vec<&'static Binding>)> {
    let general = GROUPS.iter().map(|(title, bindings)| (title.to_string(), bindings.iter().collect()));
    let mut groups: Vec<(_, Vec<&Binding>)> = general.collect();
    for view in View::ALL {
        let is_new =
            |own: &&Binding| groups.iter().flat_map(|(_, listed)| listed).all(|other| other.help != own.help);
        let own: Vec<_> = view.definition().keys.iter().copied().flatten().filter(is_new).collect();
        if !own.is_empty() {
            groups.push((format!("In the {} view", view.name()), own));
        }
    }
    groups
}

impl App {
    /// That of the view on screen. For capture folders, the audit takes the place of the list of tensors.
    pub fn definition(&self) -> &'static Definition {
        if self.shows_audit() { &audit::VIEW } else { self.view.definition() }
    }

    /// The view on screen, and those that have something to say.
    pub fn tabs(&self) -> Vec<View> {
        View::ALL.into_iter().filter(|&view| view == self.view || (view.definition().has_tab)(self)).collect()
    }
}
