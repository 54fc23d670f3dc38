//! The panel around any map: rulers, the labels of facets, density strips and the legend.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::chart::BARS;
use super::heatmap::{box_of, from_cell};
use super::pen::{Pen, styled};
use super::{digits, heatmap, legend};
use crate::heatmap::palette::STRIP;
use crate::heatmap::{Annotation, Decorations, Frame, Overlay, Pooled, ShadedMap};
use crate::tui::app::Target;
use crate::tui::layout::MapAreas;

const SIDE_BARS: [char; 9] = [' ', '▏', '▎', '▍', '▌', '▋', '▊', '▉', '█'];
/// The rows between two labels of the left ruler.
const ROW_GAP: usize = 3;
/// The cells that the words under a colour scale need.
const SHORTEST_SCALE: u16 = 30;
/// In eighths of a cell. A strip never fills its cell, so that it cannot be taken for part of the map.
const LONGEST_ROW_BAR: f32 = 7.0;
const TALLEST_COLUMN_BAR: f32 = 6.0;

pub(super) struct MapPanel<'a> {
    pub remark: &'a str,
    pub pooled: &'a Pooled,
    pub overlay: &'a Overlay,
    pub picture: &'a ShadedMap,
    /// Which of the pooled metrics the picture is of.
    pub layer: usize,
    pub facet_name: &'a str,
    pub annotations: &'a [Annotation],
    pub cursor: Option<usize>,
}

fn left_ruler(pen: &mut Pen, areas: &MapAreas, frame: &Frame) {
    let dim = pen.theme.dim();
    let width = usize::from(areas.left_ruler.width).saturating_sub(1);
    for facets in frame.facet_rows() {
        for (dot, index) in frame.ticks(0, if frame.is_readable { 1 } else { ROW_GAP }) {
            let row = frame.corner_of(facets.start)[0] + dot / frame.cell[0];
            pen.line(areas.left_ruler, (0, row), styled(&format!("{index:>width$}"), dim));
        }
    }
}

fn top_ruler(pen: &mut Pen, areas: &MapAreas, pooled: &Pooled) {
    let dim = pen.theme.dim();
    let frame = &pooled.frame;
    // Digits stand at the right of their cells, and so must their labels.
    let aligns_right = pooled.elements.is_some();
    let widest = frame.index_at(1, frame.size[1]).to_string().len();
    for facet in frame.facet_rows().next().unwrap_or_default() {
        let ruler = from_cell(areas.top_ruler, [0, frame.corner_of(facet)[1]]);
        let room = usize::from(ruler.width).min(frame.cells()[1] + usize::from(frame.grid.facets.is_none()));
        for (dot, index) in frame.ticks(1, widest + 3) {
            let label = index.to_string();
            let indent = if aligns_right {
                (frame.start(1, 1) / frame.cell[1]).saturating_sub(label.len() + 1)
            } else {
                0
            };
            let column = dot / frame.cell[1] + indent;
            if column + label.len() <= room {
                pen.line(ruler, (column, 0), styled(&label, dim));
            }
        }
    }
}

fn point_at_cursor(pen: &mut Pen, areas: &MapAreas, own: Rect) {
    let style = pen.theme.accent().bold();
    let row = usize::from(own.y - areas.picture.y + own.height.saturating_sub(1) / 2);
    let column = own.x - areas.picture.x + own.width / 2;
    pen.cell(areas.left_ruler, (usize::from(areas.left_ruler.width).saturating_sub(1), row), '▸', style);
    let above = pen.buffer.cell((areas.top_ruler.x + column, areas.top_ruler.y));
    if above.is_some_and(|cell| cell.symbol() == " ") {
        pen.cell(areas.top_ruler, (column.into(), 0), '▾', style);
    }
}

/// Bars for the share of each row and each column that mismatches.
fn strips(pen: &mut Pen, picture: Rect, pooled: &Pooled, overlay: &Overlay) {
    let frame = &pooled.frame;
    let style = Style::new().fg(pen.theme.rgb(STRIP));
    let densities = pooled.densities(overlay);
    let area = Rect { width: picture.width + 2, height: picture.height + 1, ..picture };
    let [height, width] = frame.cells();
    let eighths = |side: usize, cell: usize, most: f32| {
        let dots = cell * frame.cell[side]..(cell + 1) * frame.cell[side];
        let under = dots.filter_map(|dot| densities[side].get(frame.place_at(side, dot)));
        ((most * under.copied().fold(0.0, f32::max)).ceil() as usize).min(8)
    };
    for row in 0..height {
        pen.cell(area, (width + 1, row), SIDE_BARS[eighths(0, row, LONGEST_ROW_BAR)], style);
    }
    for column in 0..width {
        pen.cell(area, (column, height), BARS[eighths(1, column, TALLEST_COLUMN_BAR)], style);
    }
}

impl MapPanel<'_> {
    /// Returns the area of the picture.
    pub fn draw(&self, pen: &mut Pen, area: Rect) -> Rect {
        let frame = &self.pooled.frame;
        pen.frame(area, self.picture.title, self.remark);
        let [height, width] = frame.all_cells().map(|cells| cells as u16);
        let areas = pen.app.map_areas(area).centred_on(width);
        let shows_digits = self.pooled.elements.is_some();
        if shows_digits {
            digits::draw(pen, areas.picture, self.pooled, self.overlay, self.layer, self.cursor);
            pen.bottom_line(area, digits::legend(pen.theme));
        } else {
            let decorations =
                Decorations { cursor: self.cursor, tile: pen.app.tile, annotations: self.annotations };
            heatmap::draw(pen, areas.picture, frame, self.picture, decorations);
            let below = from_cell(areas.picture.union(areas.legend), [usize::from(height) + 1, 0]);
            let below = Rect { width: below.width.min(width.max(SHORTEST_SCALE)), ..below };
            legend::draw(pen, area, from_cell(below, [usize::from(below.height > 2), 0]), self.picture);
        }
        left_ruler(pen, &areas, frame);
        top_ruler(pen, &areas, self.pooled);
        if let Some(pixel) = self.cursor.filter(|_| !frame.is_readable) {
            point_at_cursor(pen, &areas, box_of(areas.picture, frame, pixel));
        }
        let fits = height <= areas.picture.height && width <= areas.picture.width;
        if frame.grid.facets.is_some() {
            self.label_facets(pen, areas.picture);
        } else if fits && !shows_digits {
            strips(pen, areas.picture, self.pooled, self.overlay);
        }
        areas.picture
    }

    fn label_facets(&self, pen: &mut Pen, picture: Rect) {
        let frame = &self.pooled.frame;
        let len = frame.grid.facet_len();
        for (facet, counts) in self.overlay.mismatches.chunks(len).enumerate() {
            let passes = counts.iter().all(|&count| count == 0);
            let [row, column] = frame.corner_of(facet);
            let label = styled(&frame.label_facet(facet, self.facet_name), pen.theme.verdict(passes));
            pen.line(picture, (column, row - 1), label);
        }
    }
}

/// Draws the map that the cursor moves on. `picture` makes it from what has been pooled.
pub(in crate::tui) fn draw_live(
    pen: &mut Pen,
    area: Rect,
    title: &str,
    remark: String,
    layer: usize,
    picture: &dyn Fn(&Pooled, &Overlay) -> ShadedMap,
) {
    let app = pen.app;
    let details = &app.details;
    let is_same_kind = details.pooled.question().is_some_and(|asked| asked.metrics == app.metrics());
    let Some((pooled, (overlay, is_current))) =
        details.pooled.latest().zip(details.overlay()).filter(|_| is_same_kind)
    else {
        return pen.pending_panel(area, title);
    };
    let cursor = app.shown_viewport().and_then(|viewport| pooled.frame.grid.pixel_of(&viewport.cursor));
    let picture = &picture(pooled, overlay);
    let panel = MapPanel {
        remark: &pen.remark(!is_current || details.pooled.is_stale(), remark),
        pooled,
        overlay,
        picture,
        layer,
        facet_name: &app.judged().map(|judged| app.viewport.facet_name(&judged.pair)).unwrap_or_default(),
        annotations: &[],
        cursor,
    };
    let picture = panel.draw(pen, area);
    pen.hotspot(picture, Target::Map);
}

/// Draws one of the metrics of the map that the cursor moves on.
pub(in crate::tui) fn draw_layer(pen: &mut Pen, area: Rect, layer: usize, remark: String) {
    let app = pen.app;
    let is_dequantised = app.judged().is_some_and(|judged| judged.pair.dequantised().is_some());
    let title = app.metrics()[layer].title(is_dequantised);
    draw_live(pen, area, title, remark, layer, &|pooled, overlay| {
        ShadedMap::of_metric(pooled, overlay, layer, app.marking)
    });
}
