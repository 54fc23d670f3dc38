//! What covers the screen: help, made from the table of keys, and popups.

use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Clear;

use super::pen::{Pen, paragraph, styled};
use crate::tui::action::View;
use crate::tui::command::EXAMPLES;
use crate::tui::views::key_groups;

const KEYS_WIDTH: usize = 18;
const COLUMN_WIDTH: usize = 58;
/// The cells that columns get on top of that, where the screen has them.
const COLUMN_SLACK: usize = 6;
/// A lone column fills a screen of 80.
const LONE_COLUMN_WIDTH: usize = 76;
const WIDEST_POPUP: usize = 110;
const FIRST_KEYS_WIDTH: usize = 8;
const VIEW_NAME_WIDTH: usize = 11;
const FIRST_KEYS: [(&str, &str); 10] = [
    ("arrows", "move"),
    ("Enter", "open a row; Esc goes back"),
    ("+ -", "zoom, down to the digits"),
    ("n", "the next mismatch"),
    ("m", "other maps"),
    ("a A", "lower and raise atol"),
    ("r R", "lower and raise rtol"),
    ("g", "suggest a tolerance"),
    ("c", "copy it as a test's line"),
    ("q", "quit"),
];
const MOUSE: [(&str, &str); 3] =
    [("click", "select, or move a slider"), ("drag", "pan, or move a slider"), ("wheel", "zoom, or scroll")];

/// Each row's keys and text. A heading has no text.
fn rows() -> Vec<(String, String)> {
    let mut rows = Vec::new();
    let mut add_group = |title: &str, group: Vec<(String, String)>| {
        if !rows.is_empty() {
            rows.push(Default::default());
        }
        rows.push((title.into(), String::new()));
        rows.extend(group);
    };
    let owned = |(keys, text): (&str, &str)| (keys.to_string(), text.to_string());
    for (title, bindings) in key_groups() {
        add_group(&title, bindings.iter().map(|binding| owned((binding.label, binding.help))).collect());
    }
    add_group("Views", View::ALL.map(|view| (view.definition().key.to_string(), view.name())).into());
    add_group("Commands", EXAMPLES.iter().copied().map(owned).collect());
    add_group("Mouse", MOUSE.map(owned).into());
    rows
}

/// The columns that fit, and the rows in each.
fn grid(width: u16) -> (usize, usize) {
    let columns = (usize::from(width).saturating_sub(4) / COLUMN_WIDTH).clamp(1, 2);
    (columns, rows().len().div_ceil(columns))
}

/// How far help can scroll.
pub(in crate::tui) fn overflow((width, height): (u16, u16)) -> usize {
    grid(width).1.saturating_sub(usize::from(height).saturating_sub(3))
}

/// Clears a box for that much text and its border, in the middle of the screen below the header.
fn cleared(pen: &mut Pen, screen: Rect, (width, height): (usize, usize)) -> Rect {
    let below = Rect { y: screen.y + 1, height: screen.height.saturating_sub(1), ..screen };
    let area = below.centered(Constraint::Length(width as u16 + 4), Constraint::Length(height as u16 + 2));
    pen.render(Clear, area);
    pen.hotspots.clear();
    pen.images.retain(|image| !image.area.intersects(area));
    area
}

/// The page that help opens on: the views of this input, and the first keys to learn.
pub(super) fn draw_first_page(pen: &mut Pen, screen: Rect) {
    let theme = pen.theme;
    let heading = |text| Line::from(styled(text, Style::new().bold()));
    let mut lines = vec![heading("Views")];
    for view in pen.app.tabs() {
        let definition = view.definition();
        lines.push(Line::from_iter([
            styled(&format!("{:<FIRST_KEYS_WIDTH$}", definition.key), theme.accent()),
            format!("{:<VIEW_NAME_WIDTH$}", view.name()).into(),
            styled(definition.summary, theme.dim()),
        ]));
    }
    lines.extend([Line::default(), heading("Keys")]);
    let (left, right) = FIRST_KEYS.split_at(FIRST_KEYS.len() / 2);
    let text_width = LONE_COLUMN_WIDTH / 2 - FIRST_KEYS_WIDTH;
    let spans_of = |(keys, text): &(&str, &str)| {
        [styled(&format!("{keys:<FIRST_KEYS_WIDTH$}"), theme.accent()), format!("{text:<text_width$}").into()]
    };
    lines.extend(
        left.iter().zip(right).map(|(left, right)| [left, right].into_iter().flat_map(spans_of).collect()),
    );
    let area = cleared(pen, screen, (LONE_COLUMN_WIDTH, lines.len()));
    let inside = pen.text_frame(area, "Help", "Esc closes");
    pen.lines(inside, lines);
    pen.bottom_line(area, vec![styled(" ↓ ", theme.accent()), styled("every key and command ", theme.dim())]);
}

pub(super) fn draw_all_keys(pen: &mut Pen, screen: Rect, scroll: usize) {
    let (columns, height) = grid(screen.width);
    let hidden = overflow((screen.width, screen.height));
    let width = if columns == 1 { LONE_COLUMN_WIDTH } else { columns * (COLUMN_WIDTH + COLUMN_SLACK) };
    let area = cleared(pen, screen, (width, height));
    let inside =
        pen.text_frame(area, "Help", if hidden > 0 { "↓ ↑ scroll, Esc closes" } else { "Esc closes" });
    let pitch = usize::from(inside.width) / columns;
    for (column, rows) in rows().chunks(height).enumerate() {
        for (row, (keys, text)) in rows.iter().skip(scroll.min(hidden)).enumerate() {
            let style = if text.is_empty() { Style::new().bold() } else { pen.theme.accent() };
            let line = Line::from_iter([styled(&format!("{keys:<KEYS_WIDTH$}"), style), text.clone().into()]);
            pen.line(Rect { width: ((column + 1) * pitch) as u16, ..inside }, (column * pitch, row), line);
        }
    }
}

/// The first paragraph stands out.
pub(super) fn popup(pen: &mut Pen, screen: Rect, title: &str, paragraphs: &[String]) {
    let width = usize::from(screen.width).saturating_sub(4).min(WIDEST_POPUP);
    let mut lines = Vec::new();
    for (nth, text) in paragraphs.iter().enumerate() {
        let style = if nth == 0 { Style::new().bold() } else { Style::new() };
        lines.push(Line::default());
        lines.extend(paragraph(text, style, width));
    }
    let widest = lines.iter().map(Line::width).max().unwrap_or(0);
    let area = cleared(pen, screen, (widest, lines.len() + 1));
    let inside = pen.text_frame(area, title, "Esc closes");
    pen.lines(inside, lines);
}
