//! A tensor with one long axis, as two lines over their error.

use super::axis::Axis;
use super::chart::{Chart, Mark};
use crate::analysis::Metric;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::heatmap::grid::Grid;
use crate::heatmap::palette::Ink;
use crate::heatmap::pooling::{add_each, fold_by_thread, is_wide, merge_with};
use crate::progress::Progress;
use crate::scan::{BLOCK, Block, BlockBits, Judge, Scan};
use crate::sort::Sort;
use crate::tensor::Tile;

/// No chart is wider than this many dots.
const MOST_BINS: usize = 2048;
const SIGN: u32 = 1 << 31;
const TRACED: [Metric; 3] = [Metric::Expected, Metric::Actual, Metric::Signed];

/// Orders floats as whole numbers. NaN is 0, below them all.
fn key_of(value: f32) -> u32 {
    match value.to_bits() {
        _ if value.is_nan() => 0,
        bits @ SIGN.. => !bits,
        bits => bits | SIGN,
    }
}

/// The highest of `values`, or NaN if they are all NaN.
#[inline(always)]
fn highest_of(values: &[f32]) -> f64 {
    let key = values.iter().fold(0, |most, &value| most.max(key_of(value)));
    f32::from_bits(if key >= SIGN { key - SIGN } else { !key }).into()
}

/// The highest value in each bin, and the highest negated value. Both start as NaN.
#[derive(Clone)]
struct Extremes([Vec<f64>; 2]);

impl Extremes {
    fn add_block(&mut self, grid: &Grid, block: &Block, metric: Metric, judged: &JudgedPair) {
        let left_out = BlockBits::of(0..block.len()) - block.inside();
        let [highest, negated] = &mut self.0;
        if is_wide(&judged.criteria) {
            let mut values = [0.0; BLOCK];
            metric.fill_f64(block, &judged.criteria, &mut values);
            left_out.iter().for_each(|at| values[at] = f64::NAN);
            for (values, totals) in [(values, highest), (values.map(|value| -value), negated)] {
                grid.pool(block, &values[..block.len()], totals, |most, run| {
                    run.iter().copied().fold(most, f64::max)
                });
            }
        } else {
            let mut values = [0.0; BLOCK];
            metric.fill(block, &judged.criteria, judged.is_all_finite(), &mut values);
            left_out.iter().for_each(|at| values[at] = f32::NAN);
            for (values, totals) in [(values, highest), (values.map(|value| -value), negated)] {
                grid.pool(
                    block,
                    &values[..block.len()],
                    totals,
                    #[inline(always)]
                    |most, run| most.max(highest_of(run)),
                );
            }
        }
    }

    /// The lowest and the highest value, unless the bin has only NaN.
    fn range(&self, bin: usize) -> Option<[f64; 2]> {
        (!self.0[0][bin].is_nan()).then(|| [-self.0[1][bin], self.0[0][bin]])
    }

    fn values(&self) -> impl Iterator<Item = f64> {
        (0..self.0[0].len()).filter_map(|bin| self.range(bin)).flatten()
    }
}

struct Totals {
    /// One for each traced metric.
    extremes: [Extremes; 3],
    mismatches: Vec<u64>,
}

fn totals_of(judged: &JudgedPair, grid: &Grid, progress: &Progress) -> Result<Totals> {
    let start = || Totals {
        extremes: TRACED.map(|_| Extremes([vec![f64::NAN; grid.len()], vec![f64::NAN; grid.len()]])),
        mismatches: vec![0; grid.len()],
    };
    let judge = Judge::new(&judged.criteria);
    let visit = |totals: &mut Totals, block: &Block| {
        for (metric, extremes) in TRACED.into_iter().zip(&mut totals.extremes) {
            extremes.add_block(grid, block, metric, judged);
        }
        grid.count(block, judge.failures(block), &mut totals.mismatches);
    };
    let merge = |all: &mut Totals, other: Totals| {
        let planes = all.extremes.iter_mut().flat_map(|extremes| &mut extremes.0);
        for (own, other) in planes.zip(other.extremes.iter().flat_map(|extremes| &extremes.0)) {
            merge_with(own, other, f64::max);
        }
        add_each(&mut all.mismatches, &other.mismatches);
    };
    fold_by_thread(
        &Scan::window(&judged.pair, grid.window.clone(), progress),
        grid.len(),
        start,
        visit,
        merge,
    )
}

/// The values in `window` along `axis`, and their error. A bin of several elements is a stroke from its
/// lowest value to its highest.
pub(crate) fn trace(
    judged: &JudgedPair,
    window: Tile,
    axis: usize,
    progress: &Progress,
) -> Result<[Chart; 2]> {
    let indices = window.range(axis);
    let grid = Grid::along(window, axis, MOST_BINS);
    let Totals { extremes: [expected, actual, error], mismatches } = totals_of(judged, &grid, progress)?;
    let x = Axis::Indices { start: indices.start, end: indices.end };
    let middle = |bin: usize| indices.start as f64 + (bin as f64 + 0.5) * (1_usize << grid.shifts[1]) as f64;

    let mut values =
        Chart::new("Expected and actual", x, Axis::covering(expected.values().chain(actual.values())));
    if judged.criteria.types.are_complex() {
        values.remark = "moduli".into();
    }
    values.keys = vec![(Ink::Passing, "expected"), (Ink::Failing, "actual, if wrong")];
    // Actual lies under expected, and comes to the top only where it mismatches.
    for (extremes, ink) in [(&actual, Ink::Guide), (&expected, Ink::Passing), (&actual, Ink::Failing)] {
        let is_drawn = |bin: usize| ink != Ink::Failing || mismatches[bin] > 0;
        let mut previous = None;
        for bin in 0..grid.len() {
            let stroke =
                extremes.range(bin).filter(|_| is_drawn(bin)).map(|ends| ends.map(|y| [middle(bin), y]));
            if let Some([low, high]) = stroke {
                values.marks.push((Mark::Line(previous.unwrap_or(low), low), ink));
                values.marks.push((Mark::Line(low, high), ink));
            }
            previous = stroke.map(|[_, high]| high);
        }
    }

    let mut errors = Chart::new("Signed error", x, Axis::covering(error.values().chain([0.0])));
    errors.keys = Chart::VERDICT_KEYS.into();
    for (bin, [low, high]) in (0..grid.len()).filter_map(|bin| Some((bin, error.range(bin)?))) {
        let stroke = Mark::Line([middle(bin), low.min(0.0)], [middle(bin), high.max(0.0)]);
        errors.marks.push((stroke, Ink::of_verdict(mismatches[bin] > 0)));
    }
    errors.marks.order_by_key(|(_, ink)| *ink);
    Ok([values, errors])
}
