//! A bar for each run against a line, over a panel of text.

use std::ops::Range;

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;

use crate::heatmap::{Axis, Chart, Ink};
use crate::tui::action::Action;
use crate::tui::draw::{Pen, paragraph, plot_of_panel};

pub(super) const TITLE: &str = "What each run needs";
pub(super) const MOST_DECADES: f64 = 9.0;
/// The room left above the highest bar or the line.
pub(super) const HEADROOM: f64 = 1.1;

pub(super) struct Bar {
    /// From the left.
    pub place: usize,
    pub height: f64,
    pub fails: bool,
    /// Its place among the runs that have tensors.
    pub run: Option<usize>,
}

pub(super) struct Bars {
    pub title: &'static str,
    pub remark: String,
    /// The numbers under the places.
    pub numbers: Range<usize>,
    pub y: Axis,
    pub line: f64,
    pub bars: Vec<Bar>,
}

impl Bars {
    pub fn draw(self, pen: &mut Pen, area: Rect) {
        let Self { title, remark, numbers, y, line, bars } = self;
        let mut chart = Chart::new(title, Axis::Indices { start: numbers.start, end: numbers.end }, y);
        chart.remark = remark;
        chart.threshold = Some(line);
        chart.keys = vec![(Ink::Failing, "fails"), (Ink::Passing, "passes")];
        let plot = plot_of_panel(area);
        let column_of = |place: usize| (place * usize::from(plot.width) / numbers.len()) as u16;
        let mut cursor = None;
        for Bar { place, height, fails, run } in bars {
            let left = (numbers.start + place) as f64;
            chart.add_bar(left..left + 1.0, height, Ink::of_verdict(fails));
            let Some(run) = run else { continue };
            let width = (column_of(place + 1) - column_of(place)).max(1);
            pen.button(Rect { x: plot.x + column_of(place), width, ..plot }, Action::SelectRun(Some(run)));
            if pen.app.focus().is_some_and(|focus| focus.run() == run) {
                cursor = Some(left + 0.5);
            }
        }
        pen.chart(area, &chart, pen.app.is_focus_stale(), cursor);
    }
}

/// Draws a panel of text at the bottom of `area`, and returns what is left above it.
pub(super) fn draw_caption(pen: &mut Pen, area: Rect, title: &str, paragraphs: &[(String, Style)]) -> Rect {
    let width = usize::from(area.width).saturating_sub(4);
    let lines: Vec<_> = paragraphs.iter().flat_map(|(text, style)| paragraph(text, *style, width)).collect();
    let height = (lines.len() as u16 + 2).min(area.height / 2);
    let [upper, lower] = Layout::vertical([Fill(1), Length(height)]).areas(area);
    let inside = pen.text_frame(lower, title, "");
    pen.lines(inside, lines);
    upper
}
