//! The thresholds, the verdict and the cursor's element, as a few lines under the view.
//!
//! Each has a place of its own, which depends on the width alone. `#` adds the other figures.
//!
//! ```text
//! a A atol 1e-5 ━━●────     r R rtol 0.016 ━━━━●──     b B ratio 0 ●──────
//! ✗ mismatches 3,058 (0 allowed)                       passes from atol 0.015
//! ✗ At [0, 1, 16, 67]       expected -0.08611313       actual -0.070312
//! ```

use ratatui::layout::{Margin, Rect, Rows};
use ratatui::text::Line;

use super::pen::{Pen, plain, styled};
use super::readout::{Cursor, Item};
use super::thresholds::{slider, widest_name};
use crate::tui::layout::DockRows;

/// The cells of a figure with its label and its gap.
const FIGURE_WIDTH: usize = 19;
const MOST_FIGURES: usize = 6;
/// The usual three sliders, the edge and the cursor line up in these.
const COLUMNS: usize = 3;
const GAP: usize = 2;

/// One of `count` equal places in a row, without its gap.
fn place(row: Rect, nth: usize, count: usize) -> Rect {
    let pitch = (usize::from(row.width) + GAP) / count.max(1);
    Rect { x: row.x + (nth * pitch) as u16, width: pitch.saturating_sub(GAP) as u16, ..row }
}

fn in_places(pen: &mut Pen, row: Rect, count: usize, items: impl IntoIterator<Item = Option<Item>>) {
    for (nth, item) in items.into_iter().take(count).enumerate() {
        let own = place(row, nth, count);
        if let Some(item) = item {
            pen.line(own, (0, 0), item.fitted(own.width.into()));
        }
    }
}

/// The checks one after another, in `areas` of one row each. Those that do not fit are counted.
fn checks(pen: &mut Pen, areas: &[Rect]) {
    let mut lines = pen.checks().into_iter().map(|item| item.fitted(usize::MAX)).peekable();
    for (nth, &area) in areas.iter().enumerate() {
        let mut line = Line::default();
        while let Some(next) =
            lines.next_if(|next| line.width() == 0 || line.width() + next.width() <= area.width.into())
        {
            line.extend(next.spans);
            line.push_span(" ".repeat(GAP));
        }
        if nth + 1 == areas.len() && lines.len() > 0 {
            line.push_span(styled(&format!("+{}", lines.len()), pen.theme.warning()));
        }
        pen.line(area, (0, 0), line);
    }
}

/// Takes as many of `rows` as the sliders need.
fn sliders(pen: &mut Pen, rows: &mut Rows, across: usize) {
    let Some(criteria) = pen.app.criteria() else { return };
    let thresholds = pen.app.shown_thresholds();
    let is_stacked = thresholds.len() > across;
    let name_width = if is_stacked { widest_name(&thresholds) } else { 0 };
    for (thresholds, row) in thresholds.chunks(across).zip(rows) {
        for (nth, &threshold) in thresholds.iter().enumerate() {
            slider(pen, place(row, nth, across), threshold, &criteria, name_width);
        }
    }
}

/// Draws the distance to the edge from the last column of `row` on, and returns what is left of the row.
fn edge(pen: &mut Pen, row: Rect) -> Rect {
    let Some(edge) = pen.edge() else { return row };
    let width = row
        .right()
        .saturating_sub(place(row, COLUMNS - 1, COLUMNS).x)
        .max(edge.value.width() as u16)
        .min(row.width / 2);
    let own = Rect { x: row.right() - width, width, ..row };
    pen.line(own, (0, 0), edge.fitted(width.into()));
    Rect { width: row.width - width, ..row }
}

fn cursor_row(pen: &mut Pen, row: Rect, cursor: &Cursor) {
    let sign = cursor.verdict.as_ref().map_or(" ".into(), |verdict| verdict.label.clone());
    let first = place(row, 0, COLUMNS);
    let is_long = cursor.title.len() + 2 > first.width.into();
    let title = if is_long { cursor.title.replace(", ", ",") } else { cursor.title.clone() };
    pen.line(first, (0, 0), vec![sign, plain(&format!(" {title}"))]);
    let sides = cursor.sides.clone().map(|side| match pen.app.shows_figures {
        true => Some(side),
        false => Some(Item { extra: Default::default(), ..side }),
    });
    in_places(pen, row, COLUMNS, [None].into_iter().chain(sides));
}

pub(super) fn draw(pen: &mut Pen, area: Rect) {
    let area = area.inner(Margin::new(1, 0));
    let DockRows { sliders_across, checks: check_rows, has_cursor, .. } = pen.app.dock_rows();
    let mut rows = area.rows();
    sliders(pen, &mut rows, sliders_across);

    let mut check_areas: Vec<_> = rows.by_ref().take(check_rows).collect();
    if let Some(first) = check_areas.first_mut() {
        *first = edge(pen, *first);
    }
    checks(pen, &check_areas);

    let figures = ((usize::from(area.width) + GAP) / FIGURE_WIDTH).clamp(1, MOST_FIGURES);
    let shows_figures = pen.app.shows_figures;
    if shows_figures && let Some(row) = rows.next() {
        in_places(pen, row, figures, pen.errors().into_iter().map(Some));
    }
    if let Some((cursor, row)) = pen.cursor().filter(|_| has_cursor).zip(rows.next()) {
        cursor_row(pen, row, &cursor);
        if shows_figures && let Some(row) = rows.next() {
            let items = [cursor.verdict].into_iter().chain(cursor.errors.into_iter().map(Some));
            in_places(pen, row, figures, items);
        }
    }
}
