//! A list with columns, scrolled to its selected row. Only the rows in sight are made.

use std::cmp::Reverse;
use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::fit::shortened;
use super::names::abbreviated;
use super::pen::{Pen, styled};
use crate::tui::action::Action;

/// No column pushes others out by taking more than this share of the width.
const FAIR_SHARE: f32 = 0.45;
/// The least and the most cells between columns.
const GAP: usize = 2;
const WIDEST_GAP: usize = 4;

pub(in crate::tui) struct Column<'a> {
    pub title: &'a str,
    /// As the screen narrows, the columns with the lowest rank go first.
    pub rank: u8,
    pub is_sorted_by: bool,
    /// For a column of tensors' names: all of them.
    pub names: Option<&'a [&'a str]>,
}

/// Each title comes with its [rank](Column::rank). `sorted_by` is one of them.
pub(in crate::tui) fn columns<'a>(titles: &[(&'a str, u8)], sorted_by: Option<&str>) -> Vec<Column<'a>> {
    let column = |&(title, rank)| Column { title, rank, is_sorted_by: sorted_by == Some(title), names: None };
    titles.iter().map(column).collect()
}

/// A column that is shown.
struct Kept {
    nth: usize,
    width: usize,
}

fn total(kept: &[Kept]) -> usize {
    kept.iter().map(|own| own.width + GAP).sum()
}

/// The columns that fit `room`, given the width that each would like.
fn fit(columns: &[Column], wanted: &[usize], room: usize) -> Vec<Kept> {
    let fair = (room as f32 * FAIR_SHARE) as usize;
    let all = wanted.iter().enumerate().map(|(nth, &width)| Kept { nth, width: width.min(fair) });
    let mut kept: Vec<_> = all.filter(|own| own.width > 0).collect();
    while kept.len() > 1 && total(&kept) > room {
        let weakest = (0..kept.len()).min_by_key(|&at| (columns[kept[at].nth].rank, Reverse(at)));
        kept.remove(weakest.unwrap_or(0));
    }
    for at in 0..kept.len() {
        kept[at].width = wanted[kept[at].nth].min(kept[at].width + room.saturating_sub(total(&kept)));
    }
    kept
}

/// The rows in sight, of a list of `len`.
pub(in crate::tui) fn page(area: Rect, selected: usize, len: usize) -> Range<usize> {
    let height = usize::from(area.height).saturating_sub(1).max(1);
    let first = selected / height * height;
    first..len.min(first + height)
}

pub(in crate::tui) fn draw(
    pen: &mut Pen,
    area: Rect,
    columns: &[Column],
    len: usize,
    row: &dyn Fn(usize) -> Vec<Span<'static>>,
) {
    let selected = pen.app.selected_row();
    let page = page(area, selected, len);
    let first = page.start;
    let rows: Vec<_> = page.map(row).collect();
    let heading = |column: &Column| match column.is_sorted_by {
        true => styled(&format!("{}▾", column.title), pen.theme.accent()),
        false => styled(column.title, pen.theme.dim()),
    };
    let headings: Vec<_> = columns.iter().map(heading).collect();
    let widest = |nth: usize| rows.iter().chain([&headings]).map(|row| row[nth].width()).max().unwrap_or(0);
    let kept = fit(columns, &Vec::from_iter((0..columns.len()).map(widest)), area.width.into());
    let spare = usize::from(area.width).saturating_sub(total(&kept));
    let gap = (GAP + spare / kept.len().max(1)).min(WIDEST_GAP);
    let line = |cells: &[Span<'static>], is_selected: bool| {
        let mut line = Line::from(" ");
        for &Kept { nth, width } in &kept {
            let text = match columns[nth].names {
                Some(all) => abbreviated(&cells[nth].content, all, width),
                None => shortened(&cells[nth].content, width),
            };
            let cell = Span::styled(text, if is_selected { Style::new() } else { cells[nth].style });
            let padding = " ".repeat((width + gap).saturating_sub(cell.width()));
            line.extend([cell, padding.into()]);
        }
        if is_selected { line.style(Style::new().reversed().bold()) } else { line }
    };
    pen.line(area, (0, 0), line(&headings, false));
    for ((nth, cells), place) in (first..).zip(&rows).zip(area.rows().skip(1)) {
        pen.render(line(cells, nth == selected), place);
        pen.button(place, Action::SelectRow(nth));
    }
}
