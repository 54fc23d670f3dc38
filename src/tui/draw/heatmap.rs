//! A picture's pixels as cells: two dots to a cell, with the cursor, the tile grid and the region on top.

use ratatui::layout::Rect;
use ratatui::style::{Color, Style};

use super::{Pen, plain};
use crate::heatmap::Frame;
use crate::heatmap::palette::{Ramp, mix};
use crate::heatmap::picture::{Picture, Shade};
use crate::text::rounded;
use crate::tui::theme::Theme;

/// Which of a cell's two shades to show where only one can be.
fn urgency(shade: &Option<Shade>) -> (u8, i32) {
    match *shade {
        None | Some(Shade::Outside) => (0, 0),
        Some(Shade::Zero) => (1, 0),
        Some(Shade::Level(Ramp::Diverging, level)) => (2, (1e3 * (level - 0.5).abs()) as i32),
        Some(Shade::Level(ramp, level)) => (2 + u8::from(ramp.marks_failure()), (1e3 * level) as i32),
        Some(Shade::Flip(kinds)) => (4, 2 * i32::from(kinds[0]) + i32::from(kinds[1])),
        Some(Shade::NonFinite) => (5, 0),
        Some(Shade::Stray) => (6, 0),
    }
}

fn most_urgent(shades: [Option<Shade>; 2]) -> Option<Shade> {
    shades.into_iter().max_by_key(urgency).flatten()
}

/// The style of text that stands on a shade.
pub(super) fn over(theme: Theme, shade: Option<Shade>) -> Style {
    let Some((colour, [red, green, blue])) =
        shade.and_then(|shade| theme.colour(shade).zip(shade.colour())).filter(|_| theme != Theme::Mono)
    else {
        return Style::reset();
    };
    let is_light = 3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue) > 1250;
    Style::reset().bg(colour).fg(Color::Indexed(if is_light { 16 } else { 231 }))
}

impl Pen<'_> {
    /// Draws a cell of two dots. A `lined` dot is lightened, since a tile's edge runs through it.
    pub(super) fn dots(
        &mut self,
        area: Rect,
        at: (usize, usize),
        shades: [Option<Shade>; 2],
        lined: [bool; 2],
    ) {
        let (theme, worst) = (self.theme, most_urgent(shades));
        let colour = |half: usize| match shades[half] {
            Some(shade) if lined[half] && urgency(&Some(shade)).0 < 3 => {
                Some(theme.rgb(shade.colour().map_or([95, 95, 95], |own| mix(own, [255; 3], 0.25))))
            }
            shade => shade.and_then(|shade| theme.colour(shade)),
        };
        let (glyph, style) = match (worst, colour(0), colour(1)) {
            (None, ..) => return,
            (Some(shade), ..) if theme == Theme::Mono => (
                if lined.contains(&true) && urgency(&worst).0 < 3 { '+' } else { Theme::glyph(shade) },
                Style::new(),
            ),
            (Some(shade @ (Shade::NonFinite | Shade::Stray)), ..) => {
                (Theme::glyph(shade), over(theme, worst).bold())
            }
            (Some(shade), None, None) => (Theme::glyph(shade), theme.border()),
            (_, Some(top), bottom) => ('▀', Style::new().fg(top).bg(bottom.unwrap_or(Color::Reset))),
            (_, None, Some(bottom)) => ('▄', Style::new().fg(bottom)),
        };
        self.cell(area, at, glyph, style);
    }
}

/// The fullest text of a value that leaves a margin in `width`, or else one that just fits.
fn number(value: f32, width: usize) -> String {
    let fitting =
        |digits: usize, width| Some(rounded(value.into(), digits)).filter(|text| text.len() <= width);
    (2..=5)
        .rev()
        .find_map(|digits| fitting(digits, width - 2))
        .or_else(|| fitting(2, width).or(fitting(1, width)))
        .unwrap_or_default()
}

struct Heatmap<'a> {
    frame: &'a Frame,
    picture: &'a Picture,
    area: Rect,
}

impl Heatmap<'_> {
    fn shades(&self, column: usize, row: usize) -> [Option<Shade>; 2] {
        [0, 1]
            .map(|half| self.frame.pixel_at([2 * row + half, column]).map(|pixel| self.picture.shades[pixel]))
    }

    /// The cells of a pixel: columns, then rows.
    fn cells_of(&self, pixel: usize) -> [std::ops::Range<usize>; 2] {
        let (frame, [row, column]) = (self.frame, [pixel / self.frame.size[1], pixel % self.frame.size[1]]);
        [
            frame.start(1, column)..frame.start(1, column + 1),
            frame.start(0, row) / 2..frame.start(0, row + 1).div_ceil(2),
        ]
    }

    /// Whether a tile starts at a dot, where tiles are far enough apart to see.
    fn starts_tile(&self, side: usize, dot: usize, tile: Option<[usize; 2]>) -> bool {
        let (frame, place) = (self.frame, self.frame.place_at(side, dot));
        let (index, span) = (frame.index_at(side, place), frame.index_at(side, 1) - frame.index_at(side, 0));
        tile.is_some_and(|tile| {
            frame.start(side, tile[side] / span.max(1)) >= 3
                && frame.start(side, place) == dot
                && index > 0
                && index.next_multiple_of(tile[side]) < index + span
        })
    }

    /// The region's outline runs through the cells just outside it.
    fn outline(&self, column: usize, row: usize) -> Option<char> {
        let inside = |across: isize, down: isize| {
            let shades = column
                .checked_add_signed(across)
                .zip(row.checked_add_signed(down))
                .map(|(column, row)| self.shades(column, row));
            shades
                .into_iter()
                .flatten()
                .flatten()
                .any(|shade| !matches!(shade, Shade::Outside | Shade::Stray))
        };
        let lines = [
            (0, 1, '─'),
            (0, -1, '─'),
            (1, 0, '│'),
            (-1, 0, '│'),
            (1, 1, '┌'),
            (-1, 1, '┐'),
            (1, -1, '└'),
            (-1, -1, '┘'),
        ];
        lines.into_iter().find(|&(across, down, _)| inside(across, down)).map(|(.., glyph)| glyph)
    }

    fn numbers(&self, pen: &mut Pen, values: &[f32]) {
        for (pixel, (&value, &shade)) in values
            .iter()
            .zip(&self.picture.shades)
            .enumerate()
            .filter(|(_, (_, shade))| **shade != Shade::Outside)
        {
            let ([columns, rows], fails) = (self.cells_of(pixel), urgency(&Some(shade)).0 > 2);
            let style = if pen.theme == Theme::Mono && fails {
                Style::new().reversed()
            } else {
                over(pen.theme, Some(shade))
            };
            let text = format!("{:^1$}", number(value, columns.len()), columns.len());
            for row in rows.clone() {
                let is_middle = row == rows.start + (rows.len() - 1) / 2;
                pen.line(
                    self.area,
                    (columns.start, row),
                    plain(&if is_middle { text.clone() } else { " ".repeat(columns.len()) }, style),
                );
            }
        }
    }

    fn cursor(&self, pen: &mut Pen, pixel: usize) {
        let ([columns, rows], shade) = (self.cells_of(pixel), Some(self.picture.shades[pixel]));
        let style =
            if pen.theme == Theme::Mono { Style::new().reversed() } else { over(pen.theme, shade) }.bold();
        if columns.len() < 3 || rows.len() < 2 {
            let middle = (columns.start + columns.len() / 2, rows.start + (rows.len() - 1) / 2);
            pen.cell(self.area, middle, '┼', style);
            // Arms make it findable in a busy picture, without hiding the pixels next to it.
            for (column, glyph) in [(middle.0.wrapping_sub(2), '─'), (middle.0 + 2, '─')] {
                let under = most_urgent(self.shades(column.min(1 << 20), middle.1));
                if urgency(&under).0 < 4 && under.is_some() {
                    pen.cell(self.area, (column, middle.1), glyph, over(pen.theme, under).bold());
                }
            }
            return;
        }
        let (right, bottom) = (columns.end - 1, rows.end - 1);
        let corners = [
            ((columns.start, rows.start), '┏'),
            ((right, rows.start), '┓'),
            ((columns.start, bottom), '┗'),
            ((right, bottom), '┛'),
        ];
        // A number that fills its cell keeps its first digit.
        let is_free = |pen: &Pen, (column, row): (usize, usize)| {
            let cell = pen.buffer.cell((self.area.x + column as u16, self.area.y + row as u16));
            cell.is_some_and(|cell| {
                !cell.symbol().contains(|c: char| c.is_ascii_graphic()) || !self.frame.is_readable()
            })
        };
        for (at, glyph) in corners {
            if is_free(pen, at) {
                pen.cell(self.area, at, glyph, style);
            }
        }
    }
}

pub(super) fn draw(pen: &mut Pen, area: Rect, frame: &Frame, picture: &Picture, cursor: Option<usize>) {
    let (map, [height, width], tile) = (Heatmap { frame, picture, area }, frame.dots(), pen.app.tile);
    for (row, column) in (0..height.div_ceil(2)).flat_map(|row| (0..width).map(move |column| (row, column))) {
        let shades = map.shades(column, row);
        match most_urgent(shades) {
            Some(Shade::Outside) => {
                pen.cell(area, (column, row), map.outline(column, row).unwrap_or(' '), Style::new())
            }
            _ => pen.dots(
                area,
                (column, row),
                shades,
                [0, 1]
                    .map(|half| map.starts_tile(0, 2 * row + half, tile) || map.starts_tile(1, column, tile)),
            ),
        }
    }
    picture.values.iter().filter(|_| frame.is_readable()).for_each(|values| map.numbers(pen, values));
    cursor.into_iter().for_each(|pixel| map.cursor(pen, pixel));
}
