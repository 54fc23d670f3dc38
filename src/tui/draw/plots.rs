//! What the plots share: bars, and logarithmic axes.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{Pen, plain};
use crate::text::exact;
use crate::tui::theme::Theme;

pub(super) const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// The width of the labels left of a plot.
pub(super) const GUTTER: u16 = 6;

/// An axis between two powers of ten.
#[derive(Clone, Copy)]
pub(super) struct Decades(pub f64, pub f64);

impl Decades {
    /// Covers the positive, finite `values`, over at most `most` decades down from the highest.
    pub fn covering(values: impl IntoIterator<Item = f64>, most: f64) -> Self {
        let usable = values.into_iter().filter(|value| *value > 0.0 && value.is_finite());
        let (low, high) =
            usable.fold((f64::INFINITY, 0.0_f64), |(low, high), value| (low.min(value), high.max(value)));
        let high = if high > 0.0 { (high.log10() + 0.01).ceil().min(308.0) } else { 0.0 };
        Self(low.log10().floor().clamp(high - most, high - 1.0), high)
    }

    /// From 0 to 1.
    pub fn place(self, value: f64) -> f64 {
        ((value.log10() - self.0) / (self.1 - self.0)).clamp(0.0, 1.0)
    }

    pub fn value(self, place: f64) -> f64 {
        10_f64.powf(self.0 + place * (self.1 - self.0))
    }

    /// Labels for up to `most` of the powers, each with its place.
    fn labels(self, most: usize) -> impl Iterator<Item = (f64, String)> {
        let (low, high) = (self.0.ceil() as i32, self.1 as i32);
        let powers = (low..=high).rev().step_by(((high - low) as usize + 1).div_ceil(most.max(1)));
        powers.map(move |power| {
            (
                (f64::from(power) - self.0) / (self.1 - self.0),
                if (-2..4).contains(&power) { exact(10_f64.powi(power)) } else { format!("1e{power}") },
            )
        })
    }
}

/// The plot itself, without the room for labels on its left and under it.
pub(super) fn inside(area: Rect) -> Rect {
    Rect {
        x: area.x + GUTTER.min(area.width),
        width: area.width.saturating_sub(GUTTER + 1),
        height: area.height.saturating_sub(1),
        ..area
    }
}

impl Pen<'_> {
    /// A bar from the bottom of `plot`, of a share of its height. Anything above 0 shows.
    pub(super) fn bar(&mut self, plot: Rect, column: usize, share: f64, style: Style) {
        let eighths = (share.min(1.0) * f64::from(plot.height) * 8.0).ceil() as usize;
        for (level, row) in (0..usize::from(plot.height)).rev().enumerate().take(eighths.div_ceil(8)) {
            self.cell(plot, (column, row), BARS[(eighths - 8 * level).min(8)], style);
        }
    }

    pub(super) fn label_left(&mut self, area: Rect, place: f64, text: &str) {
        let row = ((1.0 - place) * f64::from(inside(area).height.saturating_sub(1))).round() as usize;
        self.line(area, (0, row), plain(&format!("{text:>0$}", usize::from(GUTTER) - 1), self.theme.dim()));
    }

    pub(super) fn label_below(&mut self, area: Rect, place: f64, text: &str) {
        let middle =
            usize::from(GUTTER) + (place * f64::from(inside(area).width.saturating_sub(1))).round() as usize;
        let column =
            middle.saturating_sub(text.len() / 2).min(usize::from(area.width).saturating_sub(text.len()));
        self.line(area, (column, inside(area).height.into()), plain(text, self.theme.dim()));
    }

    pub(super) fn axis_left(&mut self, area: Rect, axis: Decades) {
        axis.labels(usize::from(inside(area).height).div_ceil(2))
            .for_each(|(place, text)| self.label_left(area, place, &text));
    }

    pub(super) fn axis_below(&mut self, area: Rect, axis: Decades) {
        axis.labels(usize::from(inside(area).width) / 7)
            .for_each(|(place, text)| self.label_below(area, place, &text));
    }

    /// A histogram of `values`, each with a count and whether it fails. Heights are logarithmic, so
    /// that one outlier shows beside a million. A bar that holds any failure is coloured as one.
    pub(super) fn histogram(
        &mut self,
        area: Rect,
        axis: Decades,
        [passing, failing]: [Style; 2],
        values: impl IntoIterator<Item = (f64, f64, bool)>,
    ) {
        let plot = inside(area);
        let mut bins = vec![[0.0; 2]; plot.width.into()];
        let Some(last) = bins.len().checked_sub(1) else { return };
        for (value, count, fails) in values {
            bins[(axis.place(value) * last as f64).round() as usize][usize::from(fails)] += count;
        }
        let top = bins.iter().map(|bin| bin[0] + bin[1]).fold(1.0, f64::max);

        for (column, [matches, failures]) in bins.into_iter().enumerate() {
            let [all, failed] = [matches + failures, failures].map(|count| count.ln_1p() / top.ln_1p());
            self.bar(plot, column, all, if matches > 0.0 { passing } else { failing });
            let whole_rows =
                (failed * f64::from(plot.height)).ceil().min((all * f64::from(plot.height)).ceil()) as usize;
            for row in (0..usize::from(plot.height)).rev().take(whole_rows) {
                if let Some(cell) = self.buffer.cell_mut((plot.x + column as u16, plot.y + row as u16)) {
                    cell.set_style(failing);
                    if self.theme == Theme::Mono {
                        cell.set_char('▒');
                    }
                }
            }
        }
        self.label_left(area, 1.0, &if top < 1e5 { format!("{top:.0}") } else { format!("{top:.0e}") });
        self.axis_below(area, axis);
    }
}
