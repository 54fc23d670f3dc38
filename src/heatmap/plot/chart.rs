//! A chart: marks between two axes, which can be painted at any size.

use std::ops::Range;

use super::axis::Axis;
use crate::heatmap::palette::{Ink, Shade};
use crate::heatmap::raster::Raster;

/// Up to this many points of one ink are drawn large.
const FEW_POINTS: usize = 1500;
/// A bar of this many dots can spare some for a gap.
const WIDE_BAR: usize = 3;

/// Pairs of numbers are x, then y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    /// From the bottom up. Anything above 0 shows.
    Bar {
        left: f64,
        right: f64,
        top: f64,
    },
    Point([f64; 2]),
    Line([f64; 2], [f64; 2]),
}

/// How often a value occurs, for a histogram.
pub(crate) struct Occurrences {
    pub value: f64,
    pub count: f64,
    pub fails: bool,
}

#[derive(Clone)]
pub(crate) struct Chart {
    pub title: String,
    pub remark: String,
    pub x: Axis,
    pub y: Axis,
    /// Later marks cover earlier ones.
    pub marks: Vec<(Mark, Ink)>,
    /// A value of y to draw a line across at.
    pub threshold: Option<f64>,
    /// What the inks mean.
    pub keys: Vec<(Ink, &'static str)>,
}

impl Chart {
    pub const VERDICT_KEYS: [(Ink, &'static str); 2] = [(Ink::Failing, "mismatch"), (Ink::Passing, "match")];

    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self {
            title: title.into(),
            remark: String::new(),
            x,
            y,
            marks: Vec::new(),
            threshold: None,
            keys: Vec::new(),
        }
    }

    /// Heights are logarithmic, so that one outlier shows beside a million.
    pub fn histogram(title: &str, x: Axis, bins: usize, values: impl Iterator<Item = Occurrences>) -> Self {
        let bins = bins.max(1);
        let mut all = vec![0.0; bins];
        let mut failing = vec![0.0; bins];
        for Occurrences { value, count, fails } in values {
            let bin = ((x.place(value) * bins as f64) as usize).min(bins - 1);
            all[bin] += count;
            failing[bin] += if fails { count } else { 0.0 };
        }
        let highest = all.iter().copied().fold(2.0, f64::max);
        // The axis starts below 1, so that a count of 1 has a height.
        let mut chart = Self::new(title, x, Axis::Decades { low: -0.3, high: highest.log10() });
        for bin in 0..bins {
            let [left, right] = [bin, bin + 1].map(|edge| x.value(edge as f64 / bins as f64));
            chart.add_bar(left..right, all[bin], Ink::Passing);
            chart.add_bar(left..right, failing[bin], Ink::Failing);
        }
        chart
    }

    pub fn add_bar(&mut self, x: Range<f64>, top: f64, ink: Ink) {
        self.marks.push((Mark::Bar { left: x.start, right: x.end, top }, ink));
    }

    pub fn has_bars(&self) -> bool {
        self.marks.iter().any(|(mark, _)| matches!(mark, Mark::Bar { .. }))
    }

    fn dot_of(&self, [x, y]: [f64; 2], raster: &Raster) -> [usize; 2] {
        let row = (1.0 - self.y.place(y)) * (raster.height - 1) as f64;
        let column = self.x.place(x) * (raster.width - 1) as f64;
        [row.round() as usize, column.round() as usize]
    }

    fn bar_dots(&self, [left, right]: [f64; 2], top: f64, raster: &Raster) -> [Range<usize>; 2] {
        let [start, end] = [left, right].map(|x| (self.x.place(x) * raster.width as f64).round() as usize);
        let start = start.min(raster.width - 1);
        let pitch = (self.x.place(right) - self.x.place(left)) * raster.width as f64;
        let gap = if pitch >= WIDE_BAR as f64 { (pitch as usize / 8).max(1) } else { 0 };
        let height = ((self.y.place(top) * raster.height as f64).ceil() as usize).max(usize::from(top > 0.0));
        [raster.height - height..raster.height, start..end.saturating_sub(gap).max(start + 1)]
    }

    /// The marks alone, with lines `thickness` dots thick.
    pub fn paint_marks(&self, dots: [usize; 2], thickness: usize) -> Raster {
        let mut raster = Raster::filled(dots, Shade::Zero);
        if raster.dots.is_empty() {
            return raster;
        }
        let count = |wanted: Ink| self.marks.iter().filter(|(_, ink)| *ink == wanted).count();
        // In braille a point cannot grow without hiding its neighbours.
        let large = if thickness > 1 { 2 * thickness } else { 1 };
        let [passing_size, failing_size] =
            [Ink::Passing, Ink::Failing].map(|ink| if count(ink) <= FEW_POINTS { large } else { thickness });
        // Where bars share a dot, one that fails must not be covered.
        let is_on_top =
            |&&(mark, ink): &&(Mark, Ink)| matches!(mark, Mark::Bar { .. }) && ink != Ink::Passing;
        let below = self.marks.iter().filter(|mark| !is_on_top(mark));
        for &(mark, ink) in below.chain(self.marks.iter().filter(is_on_top)) {
            let shade = Shade::Ink(ink);
            match mark {
                Mark::Bar { left, right, top } => {
                    raster.fill(self.bar_dots([left, right], top, &raster), shade)
                }
                Mark::Point(at) => {
                    let size = if ink == Ink::Failing { failing_size } else { passing_size };
                    raster.spot(self.dot_of(at, &raster), size, shade);
                }
                Mark::Line(from, to) => {
                    let thickness = if ink == Ink::Guide { 1 } else { thickness };
                    raster.line(self.dot_of(from, &raster), self.dot_of(to, &raster), thickness, shade);
                }
            }
        }
        raster
    }

    /// In real pixels.
    pub fn paint(&self, dots: [usize; 2]) -> Raster {
        let mut raster = self.paint_marks(dots, 2);
        if let Some(threshold) = self.threshold.filter(|_| !raster.dots.is_empty()) {
            let [row, _] = self.dot_of([0.0, threshold], &raster);
            raster.line([row, 0], [row, raster.width - 1], 2, Shade::Ink(Ink::Bright));
        }
        raster
    }
}
