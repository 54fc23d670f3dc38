//! A tensor with one long axis, as two lines over their error.

use super::axis::Axis;
use super::chart::{Chart, Mark};
use crate::analysis::Metric;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::heatmap::grid::Grid;
use crate::heatmap::palette::Ink;
use crate::heatmap::pool::{fold_by_thread, merge_with, pool_max};
use crate::progress::Progress;
use crate::scan::{BLOCK, Block, BlockBits, Judge, Scan};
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

fn value_of(key: u32) -> f64 {
    f32::from_bits(if key >= SIGN { key - SIGN } else { !key }).into()
}

/// The keys of the highest value in each bin, and of the highest negated value.
#[derive(Clone)]
struct Envelope([Vec<u32>; 2]);

impl Envelope {
    /// The lowest and the highest value, unless the bin has only NaN.
    fn range(&self, bin: usize) -> Option<[f64; 2]> {
        (self.0[0][bin] != 0).then(|| [-value_of(self.0[1][bin]), value_of(self.0[0][bin])])
    }

    fn values(&self) -> impl Iterator<Item = f64> {
        (0..self.0[0].len()).filter_map(|bin| self.range(bin)).flatten()
    }
}

struct Totals {
    /// One for each traced metric.
    envelopes: [Envelope; 3],
    mismatches: Vec<u64>,
}

fn totals_of(judged: &JudgedPair, grid: &Grid, progress: &Progress) -> Result<Totals> {
    let start = || Totals {
        envelopes: TRACED.map(|_| Envelope([vec![0; grid.len()], vec![0; grid.len()]])),
        mismatches: vec![0; grid.len()],
    };
    let judge = Judge::new(&judged.criteria);
    let visit = |totals: &mut Totals, block: &Block| {
        let mut values = [0.0; BLOCK];
        for (metric, envelope) in TRACED.into_iter().zip(&mut totals.envelopes) {
            metric.fill(block, &judged.criteria, judged.is_all_finite(), &mut values);
            for at in (BlockBits::of(0..block.len()) - block.inside()).iter() {
                values[at] = f32::NAN;
            }
            for (sign, highest) in [1.0, -1.0].into_iter().zip(&mut envelope.0) {
                let keys: [u32; BLOCK] = std::array::from_fn(|at| key_of(sign * values[at]));
                pool_max(grid, block, &keys[..block.len()], highest);
            }
        }
        grid.count(block, judge.failures(block), &mut totals.mismatches);
    };
    let merge = |all: &mut Totals, other: Totals| {
        let planes = all.envelopes.iter_mut().flat_map(|envelope| &mut envelope.0);
        for (own, other) in planes.zip(other.envelopes.iter().flat_map(|envelope| &envelope.0)) {
            merge_with(own, other, u32::max);
        }
        merge_with(&mut all.mismatches, &other.mismatches, |own, other| own + other);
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
    let Totals { envelopes: [expected, actual, error], mismatches } = totals_of(judged, &grid, progress)?;
    let x = Axis::Indices { start: indices.start, end: indices.end };
    let middle = |bin: usize| indices.start as f64 + (bin as f64 + 0.5) * (1_usize << grid.shifts[1]) as f64;

    let mut values =
        Chart::new("Expected and actual", x, Axis::covering(expected.values().chain(actual.values())));
    if judged.criteria.types.are_complex() {
        values.remark = "moduli".into();
    }
    values.keys = vec![(Ink::Passing, "expected"), (Ink::Failing, "actual, if wrong")];
    // Actual lies under expected, and comes to the top only where it mismatches.
    for (envelope, ink) in [(&actual, Ink::Guide), (&expected, Ink::Passing), (&actual, Ink::Failing)] {
        let is_drawn = |bin: usize| ink != Ink::Failing || mismatches[bin] > 0;
        let mut previous = None;
        for bin in 0..grid.len() {
            let stroke =
                envelope.range(bin).filter(|_| is_drawn(bin)).map(|ends| ends.map(|y| [middle(bin), y]));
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
    errors.marks.sort_by_key(|(_, ink)| *ink);
    Ok([values, errors])
}
