//! The error and the mismatches along each axis.

use std::ops::Range;

use super::axis::Axis;
use super::chart::Chart;
use super::thinning::is_picked;
use crate::analysis::Metric;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::heatmap::grid::Grid;
use crate::heatmap::labels::axis_label;
use crate::heatmap::palette::Ink;
use crate::heatmap::pooling::{add_each, fold_by_thread, is_wide, pool_sum};
use crate::progress::Progress;
use crate::scan::{BLOCK, Block, Judge, Scan};
use crate::simd::dispatch;
use crate::sort::Sort;
use crate::tensor::Tile;

/// A longer axis is cut into runs of indices.
const MOST_BINS: usize = 4096;
/// The elements that the opening axes are chosen from. A large tensor cannot wait for a whole scan.
const SAMPLE_LEN: f64 = 2e6;
/// An axis tells where the error is if some index has this many times the share of mismatches of another.
const SHARE_CONTRAST: f64 = 20.0;
/// The shares must also vary this many times more than chance would make them.
const OVER_CHANCE: f64 = 4.0;
/// Noise is uneven too, between channels of different scales. So the worst index must also be mostly
/// wrong, or have errors this many times larger than the best.
const MOSTLY: f64 = 0.5;
const ERROR_CONTRAST: f64 = 10.0;

pub(crate) struct Profile {
    pub axis: usize,
    pub name: String,
    grid: Grid,
    /// For each bin, the sum of the squared errors, in units of `unit`.
    squares: Vec<f64>,
    unit: f64,
    mismatches: Vec<u64>,
    compared: Vec<u64>,
}

impl Profile {
    fn new(judged: &JudgedPair, axis: usize, unit: f64) -> Self {
        let grid = Grid::along(Tile::whole(judged.pair.shape()), axis, MOST_BINS);
        let name = axis_label(&judged.pair, axis);
        let bins = grid.len();
        Self {
            axis,
            name,
            grid,
            squares: vec![0.0; bins],
            unit,
            mismatches: vec![0; bins],
            compared: vec![0; bins],
        }
    }

    /// One for each axis of any length.
    pub fn of_each_axis(judged: &JudgedPair, progress: &Progress) -> Result<Vec<Self>> {
        Self::of_share(judged, 1.0, progress)
    }

    fn of_share(judged: &JudgedPair, share: f64, progress: &Progress) -> Result<Vec<Self>> {
        let shape = judged.pair.shape();
        // Errors are squared in f32, so they are scaled first, or the squares could overflow or vanish.
        let is_wide = is_wide(&judged.criteria);
        let [least, most] = if is_wide { [f64::MIN_POSITIVE, f64::MAX] } else { [1e-30, f32::MAX.into()] };
        let unit = judged.stats.max_error().clamp(least, most);
        let unit = if unit.is_nan() { 1.0 } else { unit };
        let start = || -> Vec<Self> {
            let long = (0..shape.len()).filter(|&axis| shape[axis] > 1);
            long.map(|axis| Self::new(judged, axis, unit)).collect()
        };
        let judge = Judge::new(&judged.criteria);
        let is_counted = share < 1.0 || judged.pair.leaves_some_out();
        let visit = |profiles: &mut Vec<Self>, block: &Block| {
            let mut squares = [0.0; BLOCK];
            let inverse = if is_wide {
                let mut errors = [0.0; BLOCK];
                Metric::Absolute.fill_f64(block, &judged.criteria, &mut errors);
                squares = errors.map(|error| (error / unit) as f32);
                1.0
            } else {
                Metric::Absolute.fill(block, &judged.criteria, judged.is_all_finite(), &mut squares);
                unit.recip() as f32
            };
            dispatch!(block.level, _ => {
                for value in &mut squares {
                    let scaled = *value * inverse;
                    *value = if scaled.is_finite() { scaled * scaled } else { 0.0 };
                }
            });
            let failures = judge.failures(block);
            for profile in profiles {
                pool_sum(&profile.grid, block, &squares[..block.len()], &mut profile.squares);
                profile.grid.count(block, failures, &mut profile.mismatches);
                if is_counted {
                    profile.grid.count(block, block.inside(), &mut profile.compared);
                }
            }
        };
        let merge = |all: &mut Vec<Self>, others: Vec<Self>| {
            for (own, other) in all.iter_mut().zip(others) {
                add_each(&mut own.squares, &other.squares);
                add_each(&mut own.mismatches, &other.mismatches);
                add_each(&mut own.compared, &other.compared);
            }
        };
        let wanted = |span| is_picked(span, share);
        let scan = Scan::new(&judged.pair, progress).only(&wanted);
        let mut profiles = fold_by_thread(&scan, shape.len() * MOST_BINS, start, visit, merge)?;
        for profile in profiles.iter_mut().filter(|_| !is_counted) {
            profile.compared = profile.grid.elements_under();
        }
        Ok(profiles)
    }

    pub fn bins(&self) -> usize {
        self.grid.len()
    }

    pub fn bin_of(&self, index: usize) -> usize {
        (index >> self.grid.shifts[1]).min(self.bins() - 1)
    }

    pub fn indices(&self, bin: usize) -> Range<usize> {
        self.grid.tile_of(bin).range(self.axis)
    }

    pub fn rms(&self, bin: usize) -> f64 {
        self.unit * (self.squares[bin] / self.compared[bin].max(1) as f64).sqrt()
    }

    /// The mismatches in a bin, and the elements compared there.
    pub fn counts(&self, bin: usize) -> (u64, u64) {
        (self.mismatches[bin], self.compared[bin])
    }

    fn share(&self, bin: usize) -> f64 {
        self.mismatches[bin] as f64 / self.compared[bin].max(1) as f64
    }

    fn chart(&self, title: &str, value: impl Fn(usize) -> f64) -> Chart {
        let len = self.grid.window.extent[self.axis];
        let x = Axis::Indices { start: 0, end: len };
        let mut chart =
            Chart::new(format!("{title} along {}", self.name), x, Axis::up_to((0..self.bins()).map(&value)));
        chart.keys = Chart::VERDICT_KEYS.into();
        for bin in 0..self.bins() {
            let Range { start, end } = self.indices(bin);
            chart.add_bar(start as f64..end as f64, value(bin), Ink::of_verdict(self.mismatches[bin] > 0));
        }
        chart
    }

    pub fn rms_chart(&self) -> Chart {
        self.chart("RMS error", |bin| self.rms(bin))
    }

    /// The RMS error, with the bins that touch `marked` in an ink of their own.
    pub fn marked_chart(&self, marked: &[Range<usize>]) -> Chart {
        let mut chart = self.rms_chart();
        for indices in marked.iter().filter(|indices| !indices.is_empty()) {
            for (_, ink) in &mut chart.marks[self.bin_of(indices.start)..=self.bin_of(indices.end - 1)] {
                *ink = Ink::Outline;
            }
            chart.keys = [[(Ink::Outline, "the finding")].as_slice(), &Chart::VERDICT_KEYS].concat();
        }
        chart
    }

    pub fn share_chart(&self) -> Chart {
        self.chart("Mismatches in %", |bin| 100.0 * self.share(bin))
    }

    /// How unevenly the mismatches lie, if some indices are wrong and others right.
    fn unevenness(&self) -> Option<f64> {
        let seen = || (0..self.bins()).filter(|&bin| self.compared[bin] > 0);
        let by_share = |left: &usize, right: &usize| self.share(*left).total_cmp(&self.share(*right));
        let worst = seen().max_by(by_share)?;
        let best = seen().min_by(by_share)?;
        let count = seen().count() as f64;
        let mean = seen().map(|bin| self.share(bin)).sum::<f64>() / count;
        let variation = seen().map(|bin| (self.share(bin) / mean - 1.0).powi(2)).sum::<f64>() / count;
        let by_chance = count / self.mismatches.iter().sum::<u64>() as f64;
        let is_uneven =
            self.share(worst) > SHARE_CONTRAST * self.share(best) && variation > OVER_CHANCE * by_chance;
        let is_telling =
            is_uneven && (self.share(worst) >= MOSTLY || self.rms(worst) > ERROR_CONTRAST * self.rms(best));
        is_telling.then_some(variation)
    }
}

/// The axes along which some indices are wrong and others right, the most telling first.
pub(crate) fn uneven_axes(judged: &JudgedPair, progress: &Progress) -> Result<Vec<usize>> {
    let profiles = Profile::of_share(judged, SAMPLE_LEN / judged.pair.len() as f64, progress)?;
    let mut telling: Vec<_> =
        profiles.iter().filter_map(|profile| Some((profile.axis, profile.unevenness()?))).collect();
    telling.order_by(|left, right| right.1.total_cmp(&left.1));
    Ok(telling.into_iter().map(|(axis, _)| axis).collect())
}
