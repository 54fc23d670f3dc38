//! The Values view: actual, and the signed error, against expected.

use ratatui::layout::Rect;

use super::definition::{Definition, PLAIN};
use crate::check::JudgedPair;
use crate::heatmap::plot::{Chart, Cloud};
use crate::tui::app::App;
use crate::tui::draw::pen::Pen;
use crate::tui::questions::question;
use crate::tui::scheduler::Slot;

pub(super) const VIEW: Definition = Definition {
    key: '9',
    summary: "actual, and the signed error, against expected",
    has_tab: |app| app.has_numeric_errors(),
    ask,
    draw,
    ..PLAIN
};

question!(ValueCharts { judged: JudgedPair } -> [Chart; 2], |this, progress| {
    let cloud = Cloud::of(&this.judged, progress)?;
    Ok([cloud.actual_chart(), cloud.error_chart()])
});

#[derive(Default)]
struct State {
    charts: Slot<ValueCharts>,
}

fn state(app: &App) -> &State {
    app.known.details.states.get()
}

fn ask(app: &mut App) {
    let question = app.counted().map(|judged| ValueCharts { judged: judged.elementwise() });
    app.known.details.states.get_mut::<State>().charts.ask(&mut app.scheduler, question);
}

fn draw(pen: &mut Pen, area: Rect) {
    let slot = &state(pen.app).charts;
    let Some(charts) = slot.latest() else { return pen.pending_panel(area, "Values") };
    for (chart, panel) in charts.iter().zip(pen.app.halves()) {
        pen.chart(panel, chart, slot.is_stale(), None);
    }
}
