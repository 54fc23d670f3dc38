//! What covers the screen: help, made from the table of keys, and popups.

use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Clear;

use super::fit::wrapped;
use super::pen::{Pen, plain};
use crate::tui::command::EXAMPLES;
use crate::tui::keys::BINDINGS;

const KEYS_WIDTH: usize = 18;
const COLUMN_WIDTH: usize = 58;
/// The cells that columns get on top of that, where the screen has them.
const COLUMN_SLACK: usize = 6;
/// A lone column fills a screen of 80.
const LONE_COLUMN_WIDTH: usize = 76;
const WIDEST_POPUP: usize = 110;
const MOUSE: [(&str, &str); 3] =
    [("click", "select, or move a slider"), ("drag", "pan, or move a slider"), ("wheel", "zoom, or scroll")];

/// Each row's keys and text. A heading has no text.
fn rows() -> Vec<(&'static str, &'static str)> {
    let groups = BINDINGS.chunk_by(|left, right| left.group == right.group);
    let groups = groups
        .map(|group| (group[0].group, group.iter().map(|binding| (binding.label, binding.help)).collect()));
    let all = groups.chain([("Commands", EXAMPLES.to_vec()), ("Mouse", MOUSE.to_vec())]);
    all.flat_map(|(title, rows)| [("", ""), (title, "")].into_iter().chain(rows)).skip(1).collect()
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

pub(super) fn draw(pen: &mut Pen, screen: Rect, scroll: usize) {
    let (columns, height) = grid(screen.width);
    let hidden = overflow((screen.width, screen.height));
    let width = if columns == 1 { LONE_COLUMN_WIDTH } else { columns * (COLUMN_WIDTH + COLUMN_SLACK) };
    let area = cleared(pen, screen, (width, height));
    let inside = pen
        .frame(area, "Help", if hidden > 0 { "↓ ↑ scroll, Esc closes" } else { "Esc closes" })
        .inner(Margin::new(1, 0));
    let pitch = usize::from(inside.width) / columns;
    for (column, rows) in rows().chunks(height).enumerate() {
        for (row, &(keys, text)) in rows.iter().skip(scroll.min(hidden)).enumerate() {
            let style = if text.is_empty() { Style::new().bold() } else { pen.theme.accent() };
            let line = Line::from_iter([plain(&format!("{keys:<KEYS_WIDTH$}"), style), text.into()]);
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
        lines.push(plain("", style));
        lines.extend(wrapped(text, width).iter().map(|line| plain(line, style)));
    }
    let area =
        cleared(pen, screen, (lines.iter().map(|line| line.width()).max().unwrap_or(0), lines.len() + 1));
    let inside = pen.frame(area, title, "Esc closes").inner(Margin::new(1, 0));
    for (row, line) in lines.into_iter().enumerate() {
        pen.line(inside, (0, row), line);
    }
}
