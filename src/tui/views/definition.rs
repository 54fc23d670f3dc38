//! What the screen needs to know about a view.

use ratatui::layout::Rect;

use crate::analysis::Metric;
use crate::tui::action::Action;
use crate::tui::app::App;
use crate::tui::draw::Pen;
use crate::tui::keys::Binding;

/// An action whose keys the footer shows, and its word there.
pub(in crate::tui) type Hint = (Action, &'static str);

pub(in crate::tui) struct Definition {
    /// The key that shows it.
    pub key: char,
    /// What it shows, for help.
    pub summary: &'static str,
    /// Whether it has something to say about the tensor in focus. Its key works either way.
    pub has_tab: fn(&App) -> bool,
    /// Whether it can be drawn only for a pair that was compared and has elements.
    pub needs_elements: bool,
    /// The keys that work only here.
    pub keys: &'static [&'static [Binding]],
    /// The most useful first.
    pub hints: fn(&App) -> Vec<Hint>,
    /// Carries out an action in this view's own way, and returns whether it did.
    pub act: fn(&mut App, &Action) -> bool,
    /// Asks its questions. It is called after every message, while the view is shown.
    pub ask: fn(&mut App),
    pub draw: fn(&mut Pen, Rect),
    /// For a view with the map that the cursor moves on: what that map shows.
    pub metrics: Option<fn(&App) -> [Metric; 2]>,
    /// For a view with a list: its length.
    pub row_count: fn(&App) -> usize,
    pub selected_row: fn(&App) -> usize,
    /// The element that a row of the list is about.
    pub index_in_row: fn(&App, usize) -> Option<Vec<usize>>,
}

/// A view with no keys, questions, map or list.
pub(super) const DEFAULTS: Definition = Definition {
    key: ' ',
    summary: "",
    has_tab: |app| app.has_elements(),
    needs_elements: true,
    keys: &[],
    hints: |_| Vec::new(),
    act: |_, _| false,
    ask: |_| (),
    draw: |_, _| (),
    metrics: None,
    row_count: |_| 0,
    selected_row: |app| app.rows[app.view as usize].min(app.row_count().saturating_sub(1)),
    index_in_row: |_, _| None,
};
