//! A chart with its labels: in real pixels, or else in bars of eighths or in braille.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::pen::{Pen, styled};
use crate::heatmap::{Axis, Chart, Ink, Shade};
use crate::tui::theme::Theme;

pub(super) const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// The width of the labels left of a plot. It is the same for all, so that stacked plots line up.
const GUTTER: u16 = 8;
/// The cells that a label under a plot may take, with its gap.
const LABEL_WIDTH: usize = 9;
/// Among so few heads or runs, it is worth labelling each.
const FEW_INDICES: usize = 32;
const SHORT_LABEL_WIDTH: usize = 3;
/// A histogram's bar is about this many pixels wide.
const BAR_PIXELS: usize = 4;
const EMPTY_BRAILLE: u32 = 0x2800;
/// The bit of each dot of a braille cell, row by row.
const BRAILLE_BITS: [[u32; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];

/// The plot itself, without the room for labels on its left and under it.
pub(in crate::tui) fn plot_in(inside: Rect) -> Rect {
    Rect {
        x: inside.x + GUTTER.min(inside.width),
        width: inside.width.saturating_sub(GUTTER + 1),
        height: inside.height.saturating_sub(1),
        ..inside
    }
}

/// The same, for a panel with its border.
pub(in crate::tui) fn plot_of_panel(panel: Rect) -> Rect {
    plot_in(panel.inner(Margin::new(1, 1)))
}

/// The cell at a place from 0 to 1, among `len`.
fn cell_at(place: f64, len: u16) -> usize {
    ((place * f64::from(len)) as usize).min(usize::from(len).saturating_sub(1))
}

fn strongest(shades: impl Iterator<Item = Shade>) -> Option<Ink> {
    shades.filter_map(|shade| if let Shade::Ink(ink) = shade { Some(ink) } else { None }).max()
}

impl Pen<'_> {
    pub fn label_left(&mut self, inside: Rect, place: f64, text: &str) {
        let width = usize::from(GUTTER) - 1;
        let row = cell_at(1.0 - place, plot_in(inside).height);
        self.line(inside, (0, row), styled(&format!("{text:>width$}"), self.theme.dim()));
    }

    /// Draws under the plot, centred on a place, unless another label is in the way.
    pub fn label_below(&mut self, inside: Rect, place: f64, text: &str, style: Style) {
        let plot = plot_in(inside);
        let label = styled(text, style);
        let middle = usize::from(GUTTER) + cell_at(place, plot.width);
        let last_start = usize::from(inside.width).saturating_sub(label.width());
        let start = middle.saturating_sub(label.width() / 2).min(last_start);
        let is_taken = |column: usize| {
            let cell = self.buffer.cell((inside.x + column as u16, plot.bottom()));
            column < inside.width.into() && cell.is_some_and(|cell| cell.symbol() != " ")
        };
        if !(start.saturating_sub(1)..=start + label.width()).any(is_taken) {
            self.line(inside, (start, plot.height.into()), label);
        }
    }

    pub fn axis_left(&mut self, inside: Rect, axis: Axis) {
        for (place, text) in axis.ticks(usize::from(plot_in(inside).height).div_ceil(2).min(8)) {
            self.label_left(inside, place, &text);
        }
    }

    fn axis_below(&mut self, inside: Rect, axis: Axis) {
        let label_width = match axis {
            Axis::Indices { end, .. } if end <= FEW_INDICES => SHORT_LABEL_WIDTH,
            _ => LABEL_WIDTH,
        };
        for (place, text) in axis.ticks(usize::from(plot_in(inside).width) / label_width) {
            self.label_below(inside, place, &text, self.theme.dim());
        }
    }

    fn bars(&mut self, plot: Rect, chart: &Chart) {
        let [rows, columns] = [plot.height, plot.width].map(usize::from);
        let raster = chart.paint_marks([8 * rows, columns], 1);
        let threshold = chart.threshold.map(|value| cell_at(1.0 - chart.y.place(value), plot.height));
        for row in 0..rows {
            for column in 0..columns {
                let eighths = || (8 * row..8 * row + 8).map(|dot| raster.at([dot, column]));
                let filled = eighths().filter(|&shade| shade != Shade::Zero).count();
                let ink = strongest(eighths()).unwrap_or(Ink::Guide);
                let style = self.theme.ink(ink);
                let (glyph, style) = match filled {
                    0 if threshold == Some(row) => ('─', Style::new()),
                    8 if threshold == Some(row) => ('─', style.reversed()),
                    8 if self.theme == Theme::Mono && ink == Ink::Failing => ('▒', style),
                    _ => (BARS[filled], style),
                };
                if glyph != ' ' {
                    self.cell(plot, (column, row), glyph, style);
                }
            }
        }
    }

    fn braille(&mut self, plot: Rect, chart: &Chart) {
        let [rows, columns] = [plot.height, plot.width].map(usize::from);
        let raster = chart.paint_marks([4 * rows, 2 * columns], 1);
        for row in 0..rows {
            for column in 0..columns {
                let dots = (0..8).map(|dot| (dot / 2, dot % 2)).map(|(down, across)| {
                    (BRAILLE_BITS[down][across], raster.at([4 * row + down, 2 * column + across]))
                });
                let Some(ink) = strongest(dots.clone().map(|(_, shade)| shade)) else { continue };
                // A cell has one colour, which a guide line must not borrow from the data.
                let is_shown =
                    |shade| shade != Shade::Zero && (ink == Ink::Guide || shade != Shade::Ink(Ink::Guide));
                let bits: u32 = dots.filter(|&(_, shade)| is_shown(shade)).map(|(bit, _)| bit).sum();
                let glyph = char::from_u32(EMPTY_BRAILLE + bits).unwrap_or(' ');
                self.cell(plot, (column, row), glyph, self.theme.ink(ink));
            }
        }
    }

    /// The marks and the labels on the left. Those below are the caller's.
    pub fn plot(&mut self, inside: Rect, chart: &Chart) {
        let plot = plot_in(inside);
        match self.pixels_in(plot) {
            Some(dots) => self.image(plot, chart.paint(dots)),
            None if chart.has_bars() => self.bars(plot, chart),
            None => self.braille(plot, chart),
        }
        if !plot.is_empty() {
            self.axis_left(inside, chart.y);
        }
    }

    /// The keys of the inks that appear, on the bottom border.
    pub fn chart_keys(&mut self, panel: Rect, chart: &Chart) {
        let mut line = Line::from(" ");
        for &(ink, meaning) in chart.keys.iter().filter(|_| self.theme != Theme::Mono) {
            let fits = line.width() + meaning.len() + 5 <= panel.width.into();
            if fits && chart.marks.iter().any(|(_, own)| *own == ink) {
                line.extend([
                    styled("■", self.theme.ink(ink)),
                    styled(&format!(" {meaning} "), self.theme.dim()),
                ]);
            }
        }
        if line.width() > 1 {
            self.bottom_line(panel, line);
        }
    }

    /// How many bars a histogram in `panel` has room for.
    pub fn bins_in(&self, panel: Rect) -> usize {
        let plot = plot_of_panel(panel);
        self.pixels_in(plot).map_or(plot.width.into(), |[_, width]| width / BAR_PIXELS)
    }

    /// A whole panel. `cursor` is a value of x to point at.
    pub fn chart(&mut self, panel: Rect, chart: &Chart, is_stale: bool, cursor: Option<f64>) {
        let inside = self.frame(panel, &chart.title, &self.remark(is_stale, chart.remark.clone()));
        self.plot(inside, chart);
        if let Some(value) = cursor {
            self.label_below(inside, chart.x.place(value), "▲", self.theme.accent().bold());
        }
        self.axis_below(inside, chart.x);
        self.chart_keys(panel, chart);
    }
}
