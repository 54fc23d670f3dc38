//! Thresholds, checks, error figures and the cursor: as boxes beside the view, or as dense lines under it.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::readout::{Item, Panel};
use super::thresholds::{in_use, slider};
use super::{Pen, plain};
use crate::rule::Threshold;
use crate::tui::action::View;

fn width_of(item: &Item) -> usize {
    item[0].width() + item[1].width() + usize::from(item.iter().all(|span| span.width() > 0))
}

/// Items side by side, on as many lines as they need.
fn flowed(items: impl IntoIterator<Item = Item>, width: usize) -> Vec<Line<'static>> {
    let mut lines: Vec<Line> = Vec::new();
    for item in items {
        match lines.last_mut().filter(|line| line.width() + 2 + width_of(&item) <= width) {
            Some(line) => line.push_span("  "),
            None => lines.push(Line::default()),
        }
        let gap = Span::from(if item.iter().all(|span| span.width() > 0) { " " } else { "" });
        let [label, value] = item;
        lines
            .last_mut()
            .into_iter()
            .for_each(|line| line.extend([label.clone(), gap.clone(), value.clone()]));
    }
    lines
}

/// Items one under another, with their values lined up. A value that does not fit gets its own line.
fn stacked(items: Vec<Item>, width: usize) -> Vec<Line<'static>> {
    let column = items.iter().map(|[label, _]| label.width()).filter(|&len| len <= 12).max().unwrap_or(0) + 1;
    let lines = items.into_iter().flat_map(|[label, value]| match column.max(label.width() + 1) {
        _ if label.width() == 0 => vec![value.into()],
        start if start + value.width() > width => vec![label.into(), Line::from_iter(["  ".into(), value])],
        start => vec![Line::from_iter([label.clone(), " ".repeat(start - label.width()).into(), value])],
    });
    lines.collect()
}

fn thresholds(pen: &Pen) -> Vec<Threshold> {
    let has_margins = pen.app.steering_entry().is_some_and(|entry| entry.decision.is_some());
    pen.app.criteria().map_or_else(Vec::new, |criteria| match pen.app.view {
        View::Rules => Threshold::ALL.into_iter().filter(|&threshold| criteria.rule.has(threshold)).collect(),
        _ => in_use(&criteria, has_margins),
    })
}

fn formula(pen: &Pen) -> Option<Item> {
    pen.app
        .criteria()
        .filter(|criteria| !criteria.types.are_boolean())
        .map(|criteria| [Span::default(), plain(criteria.formula(), pen.theme.dim())])
}

fn sidebar(pen: &mut Pen, mut area: Rect) {
    let (thresholds, width) = (thresholds(pen), usize::from(area.width).saturating_sub(4));
    let mut text = vec![Line::default(); thresholds.len()];
    text.extend(flowed(formula(pen), width).into_iter().chain(flowed(pen.edge(), width)));
    // The edge takes one line or two, and the boxes below must not jump as it changes.
    text.resize(thresholds.len() + 3, Line::default());
    let panels = [Some(pen.checks()), pen.errors(), pen.cursor()].into_iter().flatten();
    let mut boxes = vec![("Thresholds".to_string(), text)];
    boxes.extend(panels.map(|Panel { title, items }| (title, stacked(items, width))));
    while boxes.len() > 3
        && boxes.iter().map(|(_, lines)| lines.len() + 2).sum::<usize>() > area.height.into()
    {
        if boxes[2].1.pop().is_none() {
            boxes.remove(2);
        }
    }
    let (top, last) = (area, boxes.len() - 1);
    for (nth, (title, lines)) in boxes.into_iter().enumerate() {
        let height = if nth == last { area.height } else { area.height.min(lines.len() as u16 + 2) };
        let inside = pen.frame(Rect { height, ..area }, &title, "").inner(Margin::new(1, 0));
        lines.into_iter().enumerate().for_each(|(row, line)| pen.line(inside, (0, row), line));
        (area.y, area.height) = (area.y + height, area.height - height);
    }
    let Some(criteria) = pen.app.criteria() else { return };
    thresholds
        .into_iter()
        .zip(top.inner(Margin::new(2, 1)).rows())
        .for_each(|(threshold, row)| slider(pen, row, threshold, &criteria, 5));
}

fn dock(pen: &mut Pen, area: Rect) {
    let area = area.inner(Margin::new(1, 0));
    let (thresholds, width) = (thresholds(pen), usize::from(area.width));
    let across = thresholds.len().min(width / 25).max(1);
    let (each, top) = (
        ((width + 2) / across).min(40),
        if pen.app.view == View::Rules { thresholds.len().div_ceil(across) } else { 1 },
    );
    if let Some(criteria) = pen.app.criteria() {
        for (thresholds, row) in thresholds.chunks(across).zip(area.rows()).take(top) {
            for (nth, &threshold) in thresholds.iter().enumerate() {
                let place =
                    Rect { x: row.x + (nth * each) as u16, width: each.saturating_sub(2) as u16, ..row };
                slider(pen, place, threshold, &criteria, if top > 1 { 5 } else { 0 });
            }
        }
    }
    let rows = usize::from(area.height).saturating_sub(top);
    let Panel { items: mut checks, .. } = pen.checks();
    checks.extend(pen.edge());
    let with_title = |panel: Panel| {
        [[plain(&panel.title, Style::new().bold()), Span::default()]].into_iter().chain(panel.items)
    };
    let cursor = pen.cursor().filter(|_| matches!(pen.app.view, View::Map | View::Flips));
    let cursor = flowed(cursor.into_iter().flat_map(with_title), width);
    let mut errors = flowed(pen.errors().into_iter().flat_map(|panel| panel.items), width);
    let mut lines = flowed(checks.iter().cloned().chain(formula(pen)), width);
    if lines.len() + errors.len().min(1) + cursor.len() > rows {
        lines = flowed(checks, width);
    }
    errors.truncate(rows.saturating_sub(lines.len() + cursor.len()));
    lines
        .into_iter()
        .chain(errors)
        .chain(cursor)
        .enumerate()
        .for_each(|(row, line)| pen.line(area, (0, row + top), line));
}

pub(super) fn draw(pen: &mut Pen, area: Rect, has_sidebar: bool) {
    if has_sidebar { sidebar(pen, area) } else { dock(pen, area) }
}
