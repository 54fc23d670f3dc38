//! The Values view: actual, and the signed error, against expected.

use ratatui::layout::Rect;

use super::definition::{DEFAULTS, Definition};
use crate::check::JudgedPair;
use crate::heatmap::{Chart, Points};
use crate::tui::app::App;
use crate::tui::draw::Pen;
use crate::tui::questions::question;

pub(super) const VIEW: Definition = Definition {
    key: '9',
    summary: "actual, and the signed error, against expected",
    has_tab: |app| app.has_numeric_errors(),
    ask,
    draw,
    ..DEFAULTS
};

question!(ValueCharts { judged: JudgedPair } -> [Chart; 2], |this, progress| {
    let points = Points::of(&this.judged, progress)?;
    Ok([points.actual_chart(), points.error_chart()])
});

fn ask(app: &mut App) {
    let question = app.counted().map(|judged| ValueCharts { judged: judged.elementwise() });
    app.ask(question);
}

fn draw(pen: &mut Pen, area: Rect) {
    let slot = pen.app.slot::<ValueCharts>();
    let Some(charts) = slot.latest() else { return pen.pending_panel(area, "Values") };
    for (chart, panel) in charts.iter().zip(pen.app.halves()) {
        pen.chart(panel, chart, slot.is_stale(), None);
    }
}
