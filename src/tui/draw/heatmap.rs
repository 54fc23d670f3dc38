//! A map's pixels: as an image, as half blocks, or where they are large enough as numbers.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::{Color, Style};

use super::pen::{Pen, styled};
use crate::heatmap::palette::{Shade, WHITE, mix};
use crate::heatmap::{Decorations, Frame, Raster, ShadedMap, paint_map};
use crate::text::rounded;
use crate::tui::theme::Theme;

/// A tile's edge lightens the pixels that it runs through by this much.
const EDGE_LIGHT: f32 = 0.25;
const EDGE_ON_NOTHING: [u8; 3] = [95; 3];
/// Which neighbour lies inside the region, across and down, and the line that this calls for.
const OUTLINE: [(isize, isize, char); 8] = [
    (0, 1, '─'),
    (0, -1, '─'),
    (1, 0, '│'),
    (-1, 0, '│'),
    (1, 1, '┌'),
    (-1, 1, '┐'),
    (1, -1, '└'),
    (-1, -1, '┘'),
];

/// A cell's upper and lower dots.
fn halves(raster: &Raster, (column, row): (usize, usize)) -> [Shade; 2] {
    [0, 1].map(|half| raster.at([2 * row + half, column]))
}

fn most_urgent([upper, lower]: [Shade; 2]) -> Shade {
    if upper.urgency() > lower.urgency() { upper } else { lower }
}

/// The part of `area` from a cell on: rows, then columns.
pub(super) fn from_cell(area: Rect, [row, column]: [usize; 2]) -> Rect {
    let down = area.height.min(row.try_into().unwrap_or(u16::MAX));
    let across = area.width.min(column.try_into().unwrap_or(u16::MAX));
    Rect::new(area.x + across, area.y + down, area.width - across, area.height - down)
}

/// The cells of a pixel, within the map's `area`.
pub(super) fn box_of(area: Rect, frame: &Frame, pixel: usize) -> Rect {
    let (facet, dots) = frame.dots_of(pixel);
    let [rows, columns] = frame.cells_of(&dots);
    let rest = from_cell(from_cell(area, frame.corner_of(facet)), [rows.start, columns.start]);
    Rect { height: rest.height.min(rows.len() as u16), width: rest.width.min(columns.len() as u16), ..rest }
}

impl Pen<'_> {
    /// Draws a cell of two dots. A dot that is `on_edge` of a tile is lightened, unless it fails.
    fn dots(&mut self, area: Rect, at: (usize, usize), shades: [Shade; 2], on_edge: [bool; 2]) {
        let theme = self.theme;
        let worst = most_urgent(shades);
        let colour = |half: usize| match shades[half] {
            Shade::Blank => None,
            shade if on_edge[half] && !shade.marks_failure() => {
                Some(theme.rgb(shade.colour().map_or(EDGE_ON_NOTHING, |own| mix(own, WHITE, EDGE_LIGHT))))
            }
            shade => theme.colour(shade),
        };
        let (glyph, style) = match (worst, colour(0), colour(1)) {
            (Shade::Blank, ..) => return,
            _ if theme == Theme::Mono && on_edge.contains(&true) && !worst.marks_failure() => {
                ('+', Style::new())
            }
            _ if theme == Theme::Mono => (Theme::glyph(worst), Style::new()),
            (Shade::NonFinite | Shade::Stray, ..) => (Theme::glyph(worst), theme.over(worst).bold()),
            (Shade::Masked, ..) | (_, None, None) => (Theme::glyph(worst), theme.border()),
            (_, Some(top), bottom) => ('▀', Style::new().fg(top).bg(bottom.unwrap_or(Color::Reset))),
            (_, None, Some(bottom)) => ('▄', Style::new().fg(bottom)),
        };
        self.cell(area, at, glyph, style);
    }

    /// Draws a raster of two dots to a cell. `edges` are the rows and the columns where tiles start.
    pub fn half_blocks(&mut self, area: Rect, raster: &Raster, edges: &[Vec<usize>; 2]) {
        for row in 0..raster.height.div_ceil(2) {
            for column in 0..raster.width {
                let shades = halves(raster, (column, row));
                if most_urgent(shades) == Shade::Outside {
                    self.cell(area, (column, row), region_outline(raster, (column, row)), Style::new());
                } else {
                    let on_edge =
                        [0, 1].map(|half| edges[0].contains(&(2 * row + half)) || edges[1].contains(&column));
                    self.dots(area, (column, row), shades, on_edge);
                }
            }
        }
    }

    /// Marks the corners of a pixel's box, but covers no digit.
    pub fn cursor_corners(&mut self, own: Rect, style: Style) {
        let [right, bottom] = [own.width, own.height].map(|len| usize::from(len).saturating_sub(1));
        let corners: &[_] = match bottom {
            0 => &[((0, 0), '▸'), ((right, 0), '◂')],
            _ => &[((0, 0), '┏'), ((right, 0), '┓'), ((0, bottom), '┗'), ((right, bottom), '┛')],
        };
        for &((column, row), glyph) in corners {
            let cell = self.buffer.cell((own.x + column as u16, own.y + row as u16));
            if cell
                .is_some_and(|cell| !cell.symbol().contains(|c: char| c.is_ascii_alphanumeric() || c == '-'))
            {
                self.cell(own, (column, row), glyph, style);
            }
        }
    }
}

/// The region's outline runs through the cells just outside it.
fn region_outline(raster: &Raster, (column, row): (usize, usize)) -> char {
    let is_inside = |&(across, down, _): &(isize, isize, char)| {
        let neighbour = column.checked_add_signed(across).zip(row.checked_add_signed(down));
        let mut shades = neighbour.into_iter().flat_map(|at| halves(raster, at));
        shades.any(|shade| !matches!(shade, Shade::Blank | Shade::Outside | Shade::Stray))
    };
    OUTLINE.into_iter().find(is_inside).map_or(' ', |(.., glyph)| glyph)
}

/// The fullest text of a value that leaves a margin in `width`, or else one that just fits.
fn number(value: f64, width: usize) -> String {
    let fitting = |digits: usize, width| Some(rounded(value, digits)).filter(|text| text.len() <= width);
    let with_margin = (2..=5).rev().find_map(|digits| fitting(digits, width.saturating_sub(2)));
    with_margin.or_else(|| fitting(2, width)).or_else(|| fitting(1, width)).unwrap_or_default()
}

fn numbers(pen: &mut Pen, area: Rect, frame: &Frame, picture: &ShadedMap) {
    for (pixel, &shade) in picture.shades.iter().enumerate() {
        let own = box_of(area, frame, pixel);
        let width = usize::from(own.width);
        let text = match (&picture.values, shade) {
            (_, Shade::Masked) => "masked".into(),
            (Some(values), _) if shade != Shade::Outside => number(values[pixel], width),
            _ => Theme::glyph(shade).into(),
        };
        let is_reversed = pen.theme == Theme::Mono && shade.marks_failure();
        let style = if is_reversed { Style::new().reversed() } else { pen.theme.over(shade) };
        for row in 0..usize::from(own.height) {
            let text = if row == usize::from(own.height - 1) / 2 { text.as_str() } else { "" };
            pen.line(own, (0, row), styled(&format!("{text:^width$}"), style));
        }
    }
}

/// A glyph gives its whole cell one colour. So the cursor is drawn only on cells whose dots are alike, and
/// around a failing pixel that it would hide.
fn text_cursor(pen: &mut Pen, area: Rect, frame: &Frame, picture: &ShadedMap, pixel: usize) {
    let own = box_of(area, frame, pixel);
    let theme = pen.theme;
    let style_on = |shade| match theme {
        Theme::Mono => Style::new().reversed().bold(),
        _ => theme.over(shade).bold(),
    };
    if frame.is_readable {
        return pen.cursor_corners(own, style_on(picture.shades[pixel]));
    }
    if own.is_empty() {
        return;
    }
    let column = usize::from(own.x - area.x + own.width / 2);
    let row = usize::from(own.y - area.y + (own.height - 1) / 2);
    let shade_at = |across: isize, down: isize| {
        let cell = [row.checked_add_signed(down)?, column.checked_add_signed(across)?];
        let shades: Vec<_> =
            frame.pixels_under(cell).into_iter().map(|pixel| picture.shades[pixel]).collect();
        let are_alike = shades.iter().all(|shade| shade.urgency().kind == shades[0].urgency().kind);
        shades.first().copied().filter(|_| are_alike)
    };
    let fails_at = |across| shade_at(across, 0).is_some_and(Shade::marks_failure);
    let is_lone = fails_at(0) && !fails_at(-1) && !fails_at(1);
    let mut strokes = vec![(-2, 0, '─'), (2, 0, '─')];
    match shade_at(0, 0) {
        Some(_) if !is_lone => strokes.push((0, 0, '┼')),
        _ => strokes.extend([(0, -1, '│'), (0, 1, '│')]),
    }
    for (across, down, glyph) in strokes {
        let is_middle = (across, down) == (0, 0);
        let can_cover = |shade: &Shade| is_middle || matches!(shade, Shade::Zero | Shade::Level(..));
        if let Some(shade) = shade_at(across, down).filter(can_cover) {
            let at = (column.saturating_add_signed(across), row.saturating_add_signed(down));
            pen.cell(area, at, glyph, if is_middle { style_on(shade) } else { theme.over(shade).bold() });
        }
    }
}

/// The rows and the columns of dots where tiles start, in a row of `facets`.
fn tile_edges(frame: &Frame, facets: Range<usize>, tile: Option<[usize; 2]>) -> [Vec<usize>; 2] {
    let Some([height, width]) = tile else { return Default::default() };
    let in_facet =
        |facet| frame.tile_edges(1, width).into_iter().map(move |dot| frame.corner_of(facet)[1] + dot);
    [frame.tile_edges(0, height), facets.flat_map(in_facet).collect()]
}

/// In half blocks, or as one image for each row of facets.
fn colours(pen: &mut Pen, area: Rect, frame: &Frame, picture: &ShadedMap, decorations: Decorations) {
    for facets in frame.facet_rows() {
        let row = from_cell(area, frame.corner_of(facets.start));
        let raster = paint_map(frame, picture, facets.clone(), decorations);
        if frame.is_text() {
            pen.half_blocks(row, &raster, &tile_edges(frame, facets, decorations.tile));
        } else if pen.app.pixels.is_some_and(|pixels| pixels.cell == frame.cell) {
            let height = raster.height / frame.cell[0];
            let width = raster.width / frame.cell[1];
            pen.image(Rect::new(row.x, row.y, width as u16, height as u16).intersection(row), raster);
        }
    }
}

pub(super) fn draw(pen: &mut Pen, area: Rect, frame: &Frame, picture: &ShadedMap, decorations: Decorations) {
    if frame.is_readable {
        numbers(pen, area, frame, picture);
    } else {
        colours(pen, area, frame, picture, decorations);
    }
    if let Some(pixel) = decorations.cursor.filter(|_| frame.is_text() || frame.is_readable) {
        text_cursor(pen, area, frame, picture, pixel);
    }
}
