//! The Worst view: the elements with the largest errors.

use ratatui::layout::Rect;

use super::pen::{Pen, mark, plain};
use super::table;
use crate::analysis::Metric;
use crate::text::{bracketed, figure, grouped, rounded};
use crate::tui::listing::worst_orders;

const FIRST_SORTABLE_COLUMN: usize = 4;
/// On a narrow screen, the column that is sorted by outlasts all but the mark and the index.
const SORTED_RANK: u8 = 7;

pub(super) fn draw(pen: &mut Pen, area: Rect) {
    let Pen { app, theme, .. } = *pen;
    let slot = &app.known.details.worst;
    let place = slot
        .latest()
        .filter(|found| !found.is_empty())
        .map(|found| format!("{} of {}", app.selected_row() + 1, grouped(found.len())));
    let inside = pen.frame(area, "Worst elements", &pen.remark(slot.is_stale(), place.unwrap_or_default()));
    let Some((found, asked)) = slot.latest().zip(slot.question()) else {
        return pen.excuse(inside, &pen.pending());
    };
    if found.is_empty() {
        return pen.excuse(inside, "The two sides are equal.");
    }
    let criteria = &asked.judged.criteria;
    let relative = Metric::relative_under(criteria);
    let steps = if asked.judged.pair.dequantised().is_some() || criteria.types.are_whole() {
        "steps"
    } else {
        "ULPs"
    };
    let order = worst_orders(relative).iter().position(|&metric| metric == asked.metric).unwrap_or(0);
    let sorted_by = FIRST_SORTABLE_COLUMN + order;
    let rel = if relative == Metric::Symmetric { "sym rel" } else { "rel" };
    let index = app.index_title();
    let mut titles = [
        ("", 9),
        (index.as_str(), 8),
        ("expected", 6),
        ("actual", 6),
        ("past bound", 3),
        ("abs", 5),
        (rel, 4),
        (steps, 2),
        ("allowed", 1),
    ];
    titles[sorted_by].1 = SORTED_RANK;
    table::draw(pen, inside, &table::columns(&titles, Some(sorted_by)), found.len(), |row| {
        let point = &found[row].point;
        let passed = !found[row].fails;
        let cells = [
            bracketed(&found[row].index),
            point.expected.show(criteria.types.expected),
            point.actual.show(criteria.types.actual),
            rounded(Metric::PastBound.at(point, criteria), 3),
            point.abs().rounded(4),
            rounded(relative.at(point, criteria), 3),
            rounded(Metric::Steps.at(point, criteria), 3),
            figure(point.allowed(criteria)),
        ];
        let sign = plain(mark(passed), theme.unless_stale(slot.is_stale(), theme.verdict(passed)));
        [sign].into_iter().chain(cells.map(Into::into)).collect()
    });
}
