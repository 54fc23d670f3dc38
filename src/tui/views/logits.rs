//! The Logits view: the KL divergence at each position, and a list of the worst positions.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;

use super::definition::{DEFAULTS, Definition};
use crate::check::JudgedPair;
use crate::check::logits::{LogitStats, positions_shape};
use crate::heatmap::{Illustration, Room};
use crate::tensor::unravel;
use crate::text::{as_percent, bracketed, figure, percent, rounded};
use crate::tui::action::Action;
use crate::tui::app::App;

use crate::tui::draw::{Pen, styled, table};
use crate::tui::questions::{question, without_tolerances};

const TITLES: [(&str, u8); 3] = [("position", 3), ("KL", 2), ("likeliest", 1)];

pub(super) const VIEW: Definition = Definition {
    key: 'O',
    summary: "the KL divergence at each position",
    has_tab: |app| app.judged().is_some_and(|judged| judged.pair.logits.is_some()),
    hints: |_| vec![(Action::Open, "open")],
    ask,
    draw,
    row_count: |app| {
        app.judged().and_then(|judged| judged.logits.as_ref()).map_or(0, |logits| logits.worst.len())
    },
    index_in_row,
    ..DEFAULTS
};

question!(KlMap { judged: JudgedPair, axis: usize, room: Room } -> Illustration, |this, progress| {
    Illustration::of_kl(&this.judged, this.axis, this.room, progress)
});

fn ask(app: &mut App) {
    let question = app.counted().and_then(|judged| {
        let room = app.room_in(app.halves()[0]);
        Some(KlMap { judged: without_tolerances(judged).elementwise(), axis: judged.pair.logits?, room })
    });
    app.ask(question);
}

/// Expected's likeliest entry at the row's position.
fn index_in_row(app: &App, row: usize) -> Option<Vec<usize>> {
    let judged = app.judged()?;
    let axis = judged.pair.logits?;
    let position = judged.logits.as_ref()?.worst.get(row)?;
    let mut index = unravel(position.offset, &positions_shape(&judged.pair, axis));
    index.insert(axis, position.expected_top);
    Some(index)
}

fn list(pen: &mut Pen, area: Rect, logits: &LogitStats, shape: &[usize]) {
    let theme = pen.theme;
    let inside = pen.frame(area, "Worst positions", "");
    let [head, rest] = Layout::vertical([Length(3), Fill(1)]).areas(inside);
    let figures = [
        format!("KL mean {}, max {}", rounded(logits.kl_mean(), 3), rounded(logits.kl_max(), 3)),
        format!(
            "top-1 agrees in {}, top-5 {}",
            percent(logits.same_top1, logits.positions),
            as_percent(logits.top5())
        ),
    ];
    for (row, text) in figures.iter().enumerate() {
        pen.line(head, (1, row), styled(text, Style::new().bold()));
    }
    table::draw(pen, rest, &table::columns(&TITLES, Some("KL")), logits.worst.len(), &|row| {
        let position = &logits.worst[row];
        let likeliest = match position.expected_top == position.actual_top {
            true => styled(&position.expected_top.to_string(), theme.dim()),
            false => {
                styled(&format!("{}→{}", position.expected_top, position.actual_top), theme.verdict(false))
            }
        };
        vec![bracketed(&unravel(position.offset, shape)).into(), figure(position.kl).into(), likeliest]
    });
}

fn draw(pen: &mut Pen, area: Rect) {
    let app = pen.app;
    let found = app.judged().and_then(|judged| Some((judged, judged.pair.logits?, judged.logits.as_ref()?)));
    let Some((judged, axis, logits)) = found else {
        return pen.message_panel(
            area,
            "Logits",
            "Give --logits AXIS to compare this tensor as predictions.",
        );
    };
    let [left, right] = app.halves();
    let shape = positions_shape(&judged.pair, axis);
    list(pen, right, logits, &shape);
    let slot = app.slot::<KlMap>();
    let selected = logits.worst.get(app.selected_row()).map(|position| position.offset);
    match slot.latest().map(|illustration| &**illustration) {
        None => pen.pending_panel(left, "KL by position"),
        Some(Illustration::Charts(charts)) => {
            pen.chart(left, &charts[0], slot.is_stale(), selected.map(|offset| offset as f64 + 0.5));
        }
        Some(illustration @ Illustration::Map(map)) => {
            let cursor = selected.and_then(|offset| map.pooled.frame.grid.pixel_of(&unravel(offset, &shape)));
            pen.illustration(left, illustration, slot.is_stale(), cursor);
        }
    }
}
