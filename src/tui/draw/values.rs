//! The Values view: actual, and the signed error, against expected.

use ratatui::layout::Rect;

use super::pen::Pen;

pub(super) fn draw(pen: &mut Pen, area: Rect) {
    let slot = &pen.app.known.details.values;
    let Some(charts) = slot.latest() else { return pen.pending_panel(area, "Values") };
    for (chart, panel) in charts.iter().zip(pen.app.halves()) {
        pen.chart(panel, chart, slot.is_stale(), None);
    }
}
