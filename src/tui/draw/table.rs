//! A list with columns, scrolled to its selected row. Only the rows in sight are made.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Pen, plain, shortened};
use crate::tui::action::Action;
use crate::tui::app::Target;

pub(super) struct Column<'a> {
    pub title: &'a str,
    /// As the screen narrows, the columns with the lowest rank go first.
    pub rank: u8,
    pub is_sorted_by: bool,
}

pub(super) fn columns<'a>(titles: &[(&'a str, u8)], sorted_by: Option<usize>) -> Vec<Column<'a>> {
    titles
        .iter()
        .enumerate()
        .map(|(nth, &(title, rank))| Column { title, rank, is_sorted_by: sorted_by == Some(nth) })
        .collect()
}

/// No column takes more than this share of the width.
const WIDEST: f32 = 0.45;

pub(super) fn draw(
    pen: &mut Pen,
    area: Rect,
    columns: &[Column],
    len: usize,
    row: impl Fn(usize) -> Vec<Span<'static>>,
) {
    let (selected, page) = (pen.app.selected_row(), usize::from(area.height).saturating_sub(1).max(1));
    let first = selected / page * page;
    let rows: Vec<_> = (first..len.min(first + page)).map(row).collect();
    let heading = |column: &Column| match column.is_sorted_by {
        true => plain(&format!("{}▾", column.title), pen.theme.accent()),
        false => plain(column.title, pen.theme.dim()),
    };
    let headings: Vec<_> = columns.iter().map(heading).collect();
    let width_of = |nth: usize| {
        rows.iter()
            .chain([&headings])
            .map(|row| row[nth].width())
            .max()
            .unwrap_or(0)
            .min((f32::from(area.width) * WIDEST) as usize)
    };
    let mut kept: Vec<_> =
        (0..columns.len()).map(|nth| (nth, width_of(nth))).filter(|&(_, width)| width > 0).collect();
    while kept.len() > 1 && kept.iter().map(|(_, width)| width + 2).sum::<usize>() > area.width.into() {
        kept.remove((0..kept.len()).min_by_key(|&at| (columns[kept[at].0].rank, !at)).unwrap_or(0));
    }
    let spare = usize::from(area.width).saturating_sub(kept.iter().map(|(_, width)| width + 2).sum());
    let gap = 2 + (spare / kept.len().max(1)).min(2);
    let line = |cells: &[Span<'static>], is_selected: bool| {
        let cells = kept.iter().flat_map(|&(nth, width)| {
            let cell = Span::styled(
                shortened(&cells[nth].content, width),
                if is_selected { Style::new() } else { cells[nth].style },
            );
            let padding = " ".repeat((width + gap).saturating_sub(cell.width()));
            [cell, padding.into()]
        });
        Line::from_iter([" ".into()].into_iter().chain(cells)).style(if is_selected {
            Style::new().reversed().bold()
        } else {
            Style::new()
        })
    };
    pen.line(area, (0, 0), line(&headings, false));
    for ((nth, cells), place) in (first..).zip(&rows).zip(area.rows().skip(1)) {
        pen.render(line(cells, nth == selected), place);
        pen.hotspot(place, Target::Action(Action::SelectRow(nth)));
    }
}
