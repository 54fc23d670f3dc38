//! The Map view, and the panel around any heatmap: rulers and density strips.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;

use super::plots::BARS;
use super::{Pen, heatmap, legend, plain};
use crate::heatmap::palette::STRIP;
use crate::heatmap::picture::{Picture, Pooled};
use crate::heatmap::{Frame, Overlay};
use crate::tui::app::Target;
use crate::tui::layout::MapAreas;

const SIDE_BARS: [char; 9] = [' ', '▏', '▎', '▍', '▌', '▋', '▊', '▉', '█'];

fn rulers(pen: &mut Pen, areas: &MapAreas, frame: &Frame, cursor: Option<usize>) {
    let (dim, width) = (pen.theme.dim(), usize::from(areas.left_ruler.width).saturating_sub(1));
    for (dot, index) in frame.ticks(0, if frame.is_readable() { 1 } else { 8 }) {
        pen.line(areas.left_ruler, (0, dot / 2), plain(&format!("{index:>width$}"), dim));
    }
    for (dot, index) in frame.ticks(1, frame.index_at(1, frame.size[1]).to_string().len() + 4) {
        if dot + index.to_string().len() <= areas.top_ruler.width.into() {
            pen.line(areas.top_ruler, (dot, 0), plain(&index.to_string(), dim));
        }
    }
    if let Some(pixel) = cursor.filter(|_| !frame.is_readable()) {
        let [row, column] = [(0, pixel / frame.size[1]), (1, pixel % frame.size[1])]
            .map(|(side, place)| (frame.start(side, place) + frame.start(side, place + 1) - 1) / 2);
        pen.cell(areas.left_ruler, (width, row / 2), '▸', pen.theme.accent().bold());
        let is_free = pen
            .buffer
            .cell((areas.top_ruler.x + column as u16, areas.top_ruler.y))
            .is_some_and(|cell| cell.symbol() == " ");
        if is_free {
            pen.cell(areas.top_ruler, (column, 0), '▾', pen.theme.accent().bold());
        }
    }
}

/// Bars for the share of each row and each column that mismatches.
fn strips(pen: &mut Pen, picture: Rect, pooled: &Pooled, overlay: &Overlay) {
    let (frame, style, [rows, columns]) =
        (&pooled.frame, Style::new().fg(pen.theme.rgb(STRIP)), pooled.densities(overlay));
    let (area, [height, width]) =
        (Rect { width: picture.width + 2, height: picture.height + 1, ..picture }, frame.dots());
    let density = |of: &[f32], side, dot| of.get(frame.place_at(side, dot)).copied().unwrap_or(0.0);
    for row in 0..height.div_ceil(2) {
        let eighths = (7.0 * density(&rows, 0, 2 * row).max(density(&rows, 0, 2 * row + 1))).ceil() as usize;
        pen.cell(area, (width + 1, row), SIDE_BARS[eighths.min(8)], style);
    }
    for column in 0..width {
        pen.cell(
            area,
            (column, height.div_ceil(2)),
            BARS[((6.0 * density(&columns, 1, column)).ceil() as usize).min(8)],
            style,
        );
    }
}

/// Draws one map in `area`. `picture` makes it from what has been pooled.
pub(super) fn panel(
    pen: &mut Pen,
    area: Rect,
    title: &str,
    remark: String,
    picture: impl FnOnce(&Pooled, &Overlay) -> Picture,
) {
    let (app, details) = (pen.app, &pen.app.known.details);
    let same_kind = details.pooled.question().is_some_and(|asked| asked.metrics == app.metrics());
    let Some((pooled, (overlay, is_current))) =
        details.pooled.latest().zip(details.overlay()).filter(|_| same_kind)
    else {
        let inside = pen.frame(area, title, "");
        return pen.excuse(inside, &pen.pending());
    };
    let (picture, frame, mut areas) = (picture(pooled, overlay), &pooled.frame, app.map_areas(area));
    pen.frame(area, title, &pen.remark(!is_current || details.pooled.is_stale(), remark));
    // What is left over goes to both sides.
    let [height, width] = frame.dots().map(|dots| dots as u16);
    let spare = areas.picture.width.saturating_sub(width) / 2;
    for part in [&mut areas.top_ruler, &mut areas.picture] {
        (part.x, part.width) = (part.x + spare, part.width.saturating_sub(spare));
    }
    areas.left_ruler.x += spare;
    let cursor = app.mapped_view().filter(|(shape, _)| shape.len() == frame.grid.window.origin.len());
    let cursor = cursor.and_then(|(_, viewport)| frame.grid.pixel_of(&viewport.cursor));
    heatmap::draw(pen, areas.picture, frame, &picture, cursor);
    rulers(pen, &areas, frame, cursor);
    if height.div_ceil(2) <= areas.picture.height && width <= areas.picture.width {
        strips(pen, areas.picture, pooled, overlay);
    }
    let top = areas.picture.y + height.div_ceil(2) + 1;
    let below =
        Rect { y: top, height: area.bottom().saturating_sub(top + 1), width: width.max(30), ..areas.picture };
    legend::draw(pen, area, below.intersection(area.inner(Margin::new(1, 1))), &picture);
    pen.hotspot(areas.picture, Target::Map);
}

pub(super) fn draw(pen: &mut Pen) {
    let (app, dequantised) =
        (pen.app, pen.app.judged().is_some_and(|judged| judged.pair.dequantised().is_some()));
    let remarks = [
        app.mapped_view().map(|(shape, viewport)| viewport.describe(&shape)),
        app.frame().map(|frame| frame.describe()),
    ];
    for (layer, (area, remark)) in app.halves().into_iter().zip(remarks).enumerate() {
        let picture =
            |pooled: &Pooled, overlay: &Overlay| Picture::of_metric(pooled, overlay, layer, app.marking);
        panel(pen, area, app.metrics()[layer].title(dequantised), remark.unwrap_or_default(), picture);
    }
}
