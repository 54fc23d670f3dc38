//! The Worst view: the elements with the largest errors.

use crossterm::event::KeyCode::Char;
use ratatui::layout::Rect;

use super::definition::{DEFAULTS, Definition};
use crate::analysis::{Metric, Ranked, worst};
use crate::check::JudgedPair;
use crate::rule::ResolvedCriteria;
use crate::tensor::Tile;
use crate::text::{bracketed, figure, grouped, rounded};
use crate::tui::action::{Action, View};
use crate::tui::app::App;
use crate::tui::cycle::advance;
use crate::tui::draw::{Pen, mark, styled, table};
use crate::tui::keys::bindings;
use crate::tui::questions::{LIST_LEN, question};

/// On a narrow screen, the column that is sorted by outlasts all but the mark and the index.
const SORTED_RANK: u8 = 7;

pub(super) const VIEW: Definition = Definition {
    key: '3',
    summary: "the elements with the largest errors",
    has_tab: |app| app.has_numeric_errors(),
    keys: &[bindings! { "s", [Char('s') => Action::Sort], "sort by the next column"; }],
    hints: |_| vec![(Action::Open, "open"), (Action::Sort, "sort")],
    act,
    ask,
    draw,
    row_count: |app| app.slot::<WorstList>().latest().map_or(0, |found| found.len()),
    index_in_row: |app, row| Some(app.slot::<WorstList>().latest()?.get(row)?.index.clone()),
    ..DEFAULTS
};

question!(WorstList { judged: JudgedPair, metric: Metric } -> Vec<Ranked>, |this, progress| {
    worst(&this.judged, Tile::whole(this.judged.pair.shape()), this.metric, LIST_LEN, progress)
});

/// What the list is sorted by.
#[derive(Clone, Copy, Default, PartialEq)]
enum Order {
    #[default]
    PastBound,
    Absolute,
    Relative,
    Steps,
}

impl Order {
    fn metric(self, criteria: &ResolvedCriteria) -> Metric {
        match self {
            Self::PastBound => Metric::PastBound,
            Self::Absolute => Metric::Absolute,
            Self::Relative => Metric::relative_under(criteria),
            Self::Steps => Metric::Steps,
        }
    }
}

fn act(app: &mut App, action: &Action) -> bool {
    if *action != Action::Sort {
        return false;
    }
    advance(app.choices.get_mut(), &[Order::PastBound, Order::Absolute, Order::Relative, Order::Steps]);
    app.rows[View::Worst as usize] = 0;
    true
}

fn ask(app: &mut App) {
    let order = app.choices.get::<Order>();
    let question = app
        .counted()
        .map(|judged| WorstList { judged: judged.elementwise(), metric: order.metric(&judged.criteria) });
    app.ask(question);
}

fn draw(pen: &mut Pen, area: Rect) {
    let Pen { app, theme, .. } = *pen;
    let slot = app.slot::<WorstList>();
    let place = slot
        .latest()
        .filter(|found| !found.is_empty())
        .map(|found| format!("{} of {}", app.selected_row() + 1, grouped(found.len())));
    let inside = pen.frame(area, "Worst elements", &pen.remark(slot.is_stale(), place.unwrap_or_default()));
    let Some((found, asked)) = slot.latest().zip(slot.question()) else {
        return pen.message(inside, &pen.pending());
    };
    if found.is_empty() {
        return pen.message(inside, "The two sides are equal.");
    }
    let criteria = &asked.judged.criteria;
    let relative = Metric::relative_under(criteria);
    let counts_steps = asked.judged.pair.dequantised().is_some() || criteria.types.are_whole();
    let steps = if counts_steps { "steps" } else { "ULPs" };
    let rel = if relative == Metric::Symmetric { "sym rel" } else { "rel" };
    let index = app.index_title();
    let sorted_by = match app.choices.get() {
        Order::PastBound => "past bound",
        Order::Absolute => "abs",
        Order::Relative => rel,
        Order::Steps => steps,
    };
    let titles = [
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
    let titles = titles.map(|(title, rank)| (title, if title == sorted_by { SORTED_RANK } else { rank }));
    table::draw(pen, inside, &table::columns(&titles, Some(sorted_by)), found.len(), &|row| {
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
        let sign = styled(mark(passed), theme.unless_stale(slot.is_stale(), theme.verdict(passed)));
        [sign].into_iter().chain(cells.map(Into::into)).collect()
    });
}
