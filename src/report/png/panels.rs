//! A map or a chart on the canvas, with its rulers and its legend.

use super::canvas::{BRIGHT, CHAR, Canvas, DIM, LINE, SWATCH};
use crate::heatmap::palette::{BACKGROUND, ORANGE, Ramp};
use crate::heatmap::{Annotation, Chart, Decorations, Frame, Pooled, Room, ShadedMap, paint_map};

/// At least 512 pixels each way, so that a matrix of that size is drawn element by element.
pub(super) const MAP_ROOM: Room = Room { cells: [24, 58], cell: [LINE, CHAR] };
/// The room left of a map, for the labels of its rows.
const RULER: usize = 11 * CHAR;
/// The room right of a map and under it, for bars that show the mismatches of each row and column.
const STRIP: usize = 20;
const STRIP_GAP: usize = 4;
/// The length of a ruler's marks.
const TICK: usize = 4;
const MAP_WIDTH: usize = MAP_ROOM.cells[1] * CHAR;
pub(super) const PANEL_WIDTH: usize = RULER + MAP_WIDTH + 2 * STRIP;
const CHART_HEIGHT: usize = 12 * LINE;
const SCALE_WIDTH: usize = 360;

fn legend(canvas: &mut Canvas, [mut x, mut y]: [usize; 2], picture: &ShadedMap) {
    if let Some((ramps, labels)) = &picture.scale {
        for &ramp in ramps {
            for at in 0..SCALE_WIDTH {
                let colour = ramp.at(at as f32 / SCALE_WIDTH as f32).colour();
                canvas.fill([x + at, y + 2], [1, SWATCH], colour.unwrap_or(BACKGROUND));
            }
            if ramps.len() > 1 {
                let meaning = if ramp == Ramp::Failing { "mismatch" } else { "match" };
                canvas.text([x + SCALE_WIDTH + CHAR, y], meaning, DIM);
            }
            y += LINE;
        }
        // At the left, in the middle and at the right.
        for (halves, label) in [&labels.low, labels.kind, &labels.high].into_iter().enumerate() {
            canvas.text([x + (SCALE_WIDTH - CHAR * label.chars().count()) * halves / 2, y], label, DIM);
        }
        y += LINE;
    }
    for &(shade, meaning) in &picture.keys {
        x = canvas.key([x, y], shade.colour().unwrap_or(BACKGROUND), meaning);
    }
}

fn label_left(canvas: &mut Canvas, [x, y]: [usize; 2], label: &str) {
    canvas.text([x.saturating_sub(CHAR * (label.chars().count() + 1)), y - LINE / 3], label, DIM);
    canvas.fill([x - TICK - 1, y], [TICK, 1], DIM);
}

fn rulers(canvas: &mut Canvas, [x, y]: [usize; 2], frame: &Frame) {
    for facets in frame.facet_rows() {
        for (dot, index) in frame.ticks(0, 2) {
            label_left(canvas, [x, y + frame.corner_of(facets.start)[0] * LINE + dot], &index.to_string());
        }
    }
    let widest = frame.index_at(1, frame.size[1]).to_string().len();
    for (dot, index) in frame.ticks(1, widest + 3) {
        canvas.text([x + dot + 2, y - LINE], &index.to_string(), DIM);
        canvas.fill([x + dot, y - TICK - 1], [1, TICK], DIM);
    }
}

fn strips(canvas: &mut Canvas, [x, y]: [usize; 2], pooled: &Pooled) {
    let frame = &pooled.frame;
    let [height, width] = frame.dots();
    for (side, densities) in pooled.densities(&pooled.overlay).into_iter().enumerate() {
        for (place, density) in densities.into_iter().enumerate() {
            let start = frame.start(side, place);
            let span = frame.start(side, place + 1) - start;
            let bar = (density * (STRIP - STRIP_GAP) as f32).ceil() as usize;
            match side {
                0 => canvas.fill([x + width + STRIP_GAP, y + start], [bar, span], ORANGE),
                _ => canvas.fill([x + start, y + height + STRIP - bar], [span, bar], ORANGE),
            }
        }
    }
}

pub(super) struct MapPanel<'a> {
    pub title: &'a str,
    pub pooled: &'a Pooled,
    pub picture: &'a ShadedMap,
    pub annotations: &'a [Annotation],
    pub facet_name: &'a str,
}

impl MapPanel<'_> {
    pub fn draw(&self, canvas: &mut Canvas, [left, top]: [usize; 2]) {
        let frame = &self.pooled.frame;
        let [x, y] = [left + RULER, top + 2 * LINE];
        canvas.text([x, top], self.title, BRIGHT);
        let [height, width] = frame.dots();
        let corner_of = |facet| [x + frame.corner_of(facet)[1] * CHAR, y + frame.corner_of(facet)[0] * LINE];
        for facets in frame.facet_rows() {
            for facet in facets.clone() {
                let [x, y] = corner_of(facet);
                canvas.border([x, y], [width, height]);
                canvas.text([x, y - LINE + 2], &frame.label_facet(facet, self.facet_name), DIM);
            }
            let decorations = Decorations { annotations: self.annotations, ..Decorations::default() };
            canvas.raster(corner_of(facets.start), &paint_map(frame, self.picture, facets, decorations));
        }
        rulers(canvas, [x, y], frame);
        if frame.grid.facets.is_none() {
            strips(canvas, [x, y], self.pooled);
        }
        legend(canvas, [x, y + frame.all_cells()[0] * LINE + STRIP + LINE / 2], self.picture);
    }
}

pub(super) fn draw_chart(canvas: &mut Canvas, [left, top]: [usize; 2], chart: &Chart) {
    let [x, y] = [left + RULER, top + LINE + LINE / 2];
    let end = canvas.text([x, top], &chart.title, BRIGHT);
    canvas.text([end + 2 * CHAR, top], &chart.remark, DIM);
    canvas.border([x, y], [MAP_WIDTH, CHART_HEIGHT]);
    canvas.raster([x, y], &chart.paint([CHART_HEIGHT, MAP_WIDTH]));
    for (place, label) in chart.y.ticks(CHART_HEIGHT / (2 * LINE)) {
        label_left(canvas, [x, y + ((1.0 - place) * CHART_HEIGHT as f64) as usize], &label);
    }
    for (place, label) in chart.x.ticks(MAP_WIDTH / (9 * CHAR)) {
        let at = x + (place * MAP_WIDTH as f64) as usize;
        canvas.fill([at, y + CHART_HEIGHT + 1], [1, TICK], DIM);
        canvas.text([at.saturating_sub(CHAR * label.len() / 2), y + CHART_HEIGHT + TICK + 2], &label, DIM);
    }
    let mut next = x;
    for &(ink, meaning) in &chart.keys {
        next = canvas.key([next, y + CHART_HEIGHT + LINE + LINE / 2], ink.colour(), meaning);
    }
}
