//! One pass over the elements in a frame: all that a map needs from the tensors.

use std::cmp::Reverse;

use super::frame::Frame;
use super::grid::Grid;
use super::heat::{Heat, Source};
use super::overlay::Overlay;
use super::palette::Shade;
use super::pooling::{Pooling, add_each, fold_by_thread};
use super::runs::across_runs;
use super::scale::Scale;
use crate::analysis::Metric;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::{Pair, Point};
use crate::parallel;
use crate::progress::Progress;
use crate::scan::{BLOCK, Block, Judge, Scan};
use crate::spec::Criteria;

/// Where fewer than one in this many elements mismatch, block bounds find them sooner than judging
/// every element would.
const RARE: usize = 1 << 14;

pub(crate) struct Pooled {
    pub frame: Frame,
    pub metrics: [Metric; 2],
    pub heat: Heat,
    pub overlay: Overlay,
    /// Where expected stands beside actual as numbers: the worst element under each pixel.
    pub elements: Option<Vec<Option<Point>>>,
    pub(super) scales: [Scale; 2],
    /// For each layer, each pixel's level on its scale.
    pub(super) levels: [Vec<u8>; 2],
    /// The shade of a pixel in which nothing is compared.
    pub(super) left_out: Shade,
    run_count: usize,
    is_dequantised: bool,
    is_complex: bool,
    pub(super) is_boolean: bool,
    /// Whether the pair holds derived decisions.
    pub(super) is_derived: bool,
}

#[derive(Clone)]
struct Candidate {
    /// Whether it fails, and the bits of how far past its bound it is, or else of its error. Bits put NaN on top.
    rank: (bool, u64),
    point: Point,
}

/// The worst element of `runs` under each pixel. It is the one that the cursor settles on.
fn worst_elements(runs: &[JudgedPair], grid: &Grid, progress: &Progress) -> Result<Vec<Option<Point>>> {
    type Worst = Vec<Option<Candidate>>;
    let order = |found: &Option<Candidate>| found.as_ref().map(|own| (own.rank, Reverse(own.point.offset)));
    let merge = |all: &mut Worst, others: Worst| {
        for (own, other) in all.iter_mut().zip(others).filter(|(own, other)| order(other) > order(own)) {
            *own = other;
        }
    };
    let mut all = vec![None; grid.len()];
    for run in runs {
        let judge = Judge::new(&run.criteria);
        let visit = |worst: &mut Worst, block: &Block| {
            let [errors, excesses] = [Metric::Absolute, Metric::PastBound].map(|metric| {
                let mut values = [0.0; BLOCK];
                metric.fill_f64(block, &run.criteria, &mut values);
                values
            });
            let inside = block.inside();
            let failures = judge.failures(block);
            grid.each_element(block, |pixel, at| {
                let fails = failures.has(at);
                let rank = (fails, if fails { excesses[at] } else { errors[at] }.abs().to_bits());
                if inside.has(at) && worst[pixel].as_ref().is_none_or(|own| rank > own.rank) {
                    worst[pixel] = Some(Candidate { rank, point: block.point(at) });
                }
            });
        };
        let scan = Scan::window(&run.pair, grid.window.clone(), progress);
        merge(&mut all, fold_by_thread(&scan, grid.len(), || vec![None; grid.len()], visit, merge)?);
    }
    Ok(all.into_iter().map(|found| found.map(|own| own.point)).collect())
}

fn pool_runs(
    runs: &[JudgedPair],
    frame: &Frame,
    metrics: [Metric; 2],
    progress: &Progress,
) -> Result<(Heat, Overlay)> {
    let pair = &runs[0].pair;
    let has_few =
        |run: &JudgedPair| run.bounds.is_some() && run.mismatches() < (run.pair.len() / RARE) as u64;
    let uses_bounds =
        frame.grid.window.extent == pair.shape() && pair.region.is_none() && runs.iter().all(has_few);
    let sources = runs.iter().map(|run| Source {
        pair: &run.pair,
        criteria: &run.criteria,
        all_finite: run.is_all_finite(),
        is_judged: !uses_bounds && run.mismatches() > 0,
    });
    let (heat, overlay) = Heat::of(&Vec::from_iter(sources), &frame.grid, metrics, frame.pooling, progress)?;
    Ok((heat, if uses_bounds { Overlay::of(runs, &frame.grid, progress)? } else { overlay }))
}

impl Pooled {
    /// Pools all of `runs`, which have one shape. `instead` is drawn in place of their own pairs.
    pub fn of(
        runs: &[JudgedPair],
        instead: Option<&Pair<'static>>,
        frame: Frame,
        metrics: [Metric; 2],
        progress: &Progress,
    ) -> Result<Self> {
        let across = (metrics[0] == Metric::FailRate).then(|| across_runs(runs));
        let derived = instead.or(across.as_ref());
        let (heat, overlay) = match derived {
            Some(pair) => {
                let criteria = &pair.resolve(&Criteria::new());
                let source = Source { pair, criteria, all_finite: false, is_judged: instead.is_some() };
                Heat::of(&[source], &frame.grid, metrics, frame.pooling, progress)?
            }
            None => pool_runs(runs, &frame, metrics, progress)?,
        };
        let is_real = !runs[0].criteria.types.are_complex();
        let shows_digits =
            metrics == Metric::SIDES && frame.is_readable && frame.pooling == Pooling::Max && is_real;
        let elements = shows_digits.then(|| worst_elements(runs, &frame.grid, progress)).transpose()?;
        let scaled = |layer: usize| {
            let scale = Scale::of(metrics[layer], &heat.layers, layer);
            (scale, scale.levels(&heat.layers[layer]))
        };
        let ((first_scale, first_levels), (second_scale, second_levels)) =
            parallel::join(|| scaled(0), || scaled(1));
        let pair = derived.unwrap_or(&runs[0].pair);
        Ok(Self {
            frame,
            metrics,
            heat,
            overlay,
            elements,
            scales: [first_scale, second_scale],
            levels: [first_levels, second_levels],
            left_out: if pair.mask.is_some() { Shade::Masked } else { Shade::Outside },
            run_count: runs.len(),
            is_dequantised: pair.dequantised().is_some(),
            is_complex: !is_real,
            is_boolean: pair.types().are_boolean(),
            is_derived: instead.is_some(),
        })
    }

    pub fn title(&self, layer: usize) -> &'static str {
        match self.metrics[layer] {
            Metric::Expected if self.is_complex => "|Expected|",
            Metric::Actual if self.is_complex => "|Actual|",
            metric => metric.title(self.is_dequantised),
        }
    }

    /// How many elements were compared under each pixel, in all the runs.
    pub(super) fn compared(&self) -> Vec<u64> {
        if !self.heat.compared.is_empty() {
            return self.heat.compared.clone();
        }
        self.frame.grid.elements_under().into_iter().map(|count| count * self.run_count as u64).collect()
    }

    /// For each row and each column of pixels, the share of its elements that fail, against the highest.
    pub fn densities(&self, overlay: &Overlay) -> [Vec<f32>; 2] {
        let grid = &self.frame.grid;
        let mut failing = self.frame.size.map(|len| vec![0; len]);
        let [by_row, by_column] = &mut failing;
        let facets = [&overlay.mismatches, &overlay.strays].map(|counts| counts.chunks(grid.facet_len()));
        for facet in facets.into_iter().flatten() {
            for (total, counts) in by_row.iter_mut().zip(facet.chunks(self.frame.size[1])) {
                *total += counts.iter().sum::<u64>();
                add_each(by_column, counts);
            }
        }
        [0, 1].map(|side| {
            let indices = match grid.axes[0] {
                Some(_) => grid.indices_under(side),
                None => vec![1; self.frame.size[side]],
            };
            let shares =
                || failing[side].iter().zip(&indices).map(|(&count, &len)| count as f32 / len as f32);
            let highest = shares().fold(f32::MIN_POSITIVE, f32::max);
            shares().map(|share| share / highest).collect()
        })
    }
}
