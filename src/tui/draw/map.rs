//! The Map view: two metrics side by side, facets of one, or one beside the lines of a 1-D tensor.

use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Rect};

use super::map_panel::draw_live;
use super::pen::Pen;
use crate::heatmap::picture::Picture;

pub(super) fn draw_layer(pen: &mut Pen, area: Rect, layer: usize, remark: String) {
    let app = pen.app;
    let is_dequantised = app.judged().is_some_and(|judged| judged.pair.dequantised().is_some());
    let title = app.metrics()[layer].title(is_dequantised);
    draw_live(pen, area, title, remark, layer, |pooled, overlay| {
        Picture::of_metric(pooled, overlay, layer, app.marking)
    });
}

fn draw_lines(pen: &mut Pen, area: Rect) {
    let app = pen.app;
    let slot = &app.known.details.trace;
    let Some(charts) = slot.latest() else { return pen.pending_panel(area, "Expected and actual") };
    let cursor = app.viewport.axes[1].map(|axis| app.viewport.cursor[axis] as f64 + 0.5);
    for (chart, panel) in charts.iter().zip(Layout::vertical([Fill(3), Fill(2)]).areas::<2>(area)) {
        pen.chart(panel, chart, slot.is_stale(), cursor);
    }
}

pub(super) fn draw(pen: &mut Pen, _: Rect) {
    let app = pen.app;
    let [axes, pixel] = app.describe_map();
    match app.map_panels()[..] {
        [left, right] if app.shows_lines() => {
            draw_lines(pen, left);
            draw_layer(pen, right, 0, pixel);
        }
        [first, second] => {
            draw_layer(pen, first, 0, axes);
            draw_layer(pen, second, 1, pixel);
        }
        _ => draw_layer(pen, app.areas().view, 0, format!("{axes} {pixel}")),
    }
}
