//! Pools elements into pixels. A pixel keeps its worst element, so no error can hide.

use std::ops::Range;

use fearless_simd::dispatch;

use crate::analysis::Metric;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::scan::{BLOCK, Block, BlockBits, Judge, Scan, Suspects};
use crate::tensor::Tile;

/// A window of a tensor, cut into pixels. The axes that are not shown are pooled.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Grid {
    pub window: Tile,
    /// The axes of the rows and of the columns.
    pub axes: [Option<usize>; 2],
    /// Along each, a pixel spans 2 to the power of this many elements.
    pub shifts: [u32; 2],
}

impl Grid {
    pub fn size(&self) -> [usize; 2] {
        [0, 1].map(|side| {
            self.axes[side].map_or(1, |axis| self.window.extent[axis].div_ceil(1 << self.shifts[side]))
        })
    }

    pub fn len(&self) -> usize {
        self.size().iter().product()
    }

    /// The elements under a pixel. Pixels are numbered row by row.
    pub fn tile_of(&self, pixel: usize) -> Tile {
        let (mut tile, across) = (self.window.clone(), self.size()[1]);
        for (side, place) in [pixel / across, pixel % across].into_iter().enumerate() {
            if let Some(axis) = self.axes[side] {
                tile.origin[axis] += place << self.shifts[side];
                tile.extent[axis] =
                    (1 << self.shifts[side]).min(self.window.range(axis).end - tile.origin[axis]);
            }
        }
        tile
    }

    /// The pixel over an element, if the window has it.
    pub fn pixel_of(&self, index: &[usize]) -> Option<usize> {
        let place = |side: usize| {
            self.axes[side].map_or(0, |axis| (index[axis] - self.window.origin[axis]) >> self.shifts[side])
        };
        self.window.overlaps(&Tile::point(index)).then(|| place(0) * self.size()[1] + place(1))
    }

    /// Calls `visit` with each run of a block's places that lie under one pixel.
    #[inline(always)]
    fn runs(&self, block: &Block, mut visit: impl FnMut(usize, Range<usize>)) {
        let inner = usize::from(self.axes[1] > self.axes[0]);
        let Some(axis) = self.axes[inner] else { return visit(0, 0..block.len()) };
        let (tile, start, strides) = (block.tile, block.positions.start, [self.size()[1], 1]);
        let (unit, shift) = (tile.extent[axis + 1..].iter().product::<usize>(), self.shifts[inner]);
        let skipped = (tile.origin[axis] - self.window.origin[axis]) * unit;
        tile.rows(
            axis,
            block.positions.clone(),
            #[inline(always)]
            |outer, within, row| {
                let across = self.axes[1 - inner]
                    .map_or(0, |other| (outer[other] - self.window.origin[other]) >> self.shifts[1 - inner]);
                let (run, first) = (unit << shift, skipped + within);
                let mut pixel = across * strides[1 - inner] + first / run * strides[inner];
                let (mut at, mut end) = (row.start, row.start + run - first % run);
                while at < row.end {
                    visit(pixel, at - start..end.min(row.end) - start);
                    (pixel, at, end) = (pixel + strides[inner], end, end + run);
                }
            },
        );
    }
}

/// What fails under each pixel.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Overlay {
    pub mismatches: Vec<u64>,
    pub strays: Vec<u64>,
}

fn add_counts(counts: &mut [u64], more: Vec<u64>) {
    counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
}

impl Overlay {
    fn new(grid: &Grid) -> Self {
        Self { mismatches: vec![0; grid.len()], strays: vec![0; grid.len()] }
    }

    fn add_block(&mut self, grid: &Grid, block: &Block, failures: BlockBits) {
        for (mask, counts) in [(failures, &mut self.mismatches), (block.strays, &mut self.strays)] {
            if !mask.is_empty() {
                dispatch!(block.level, _ => grid.runs(block, #[inline(always)] |pixel, run| counts[pixel] += mask.count_in(run)));
            }
        }
    }

    fn merge(&mut self, other: Self) {
        add_counts(&mut self.mismatches, other.mismatches);
        add_counts(&mut self.strays, other.strays);
    }

    /// Over all of `runs`. Where the window is the whole tensor, it reads only what may fail.
    pub fn of(runs: &[JudgedPair], grid: &Grid, progress: &Progress) -> Result<Self> {
        let mut all = Self::new(grid);
        for run in runs.iter().filter(|run| run.mismatches() + run.stats.strays.count > 0) {
            let judge = Judge::new(&run.criteria);
            let whole = grid.window.extent == run.pair.shape() && run.pair.region.is_none();
            let suspects = Suspects::new(run.bounds.as_ref().filter(|_| whole), &judge);
            let wanted = |span| suspects.include(span);
            let scan =
                Scan::window(&run.pair, grid.window.clone(), progress).spans(suspects.span_len).only(&wanted);
            let visit =
                |overlay: &mut Self, block: &Block| overlay.add_block(grid, block, judge.failures(block));
            all.merge(scan.fold(|| Self::new(grid), visit, Self::merge)?);
        }
        Ok(all)
    }
}

/// A pair to pool.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub pair: &'a Pair<'static>,
    pub criteria: &'a ResolvedCriteria,
    pub all_finite: bool,
    /// Whether to find its overlay in the same pass.
    pub judged: bool,
}

/// Two metrics, each as the value of the largest size under each pixel.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Heat {
    /// An f32's bits with the sign moved to the end, so that they order by size, with NaN on top.
    keys: [Vec<u32>; 2],
    pub sign_flips: u64,
}

impl Heat {
    fn new(grid: &Grid) -> Self {
        Self { keys: [vec![0; grid.len()], vec![0; grid.len()]], sign_flips: 0 }
    }

    pub fn value(&self, layer: usize, pixel: usize) -> f32 {
        f32::from_bits(self.keys[layer][pixel].rotate_right(1))
    }

    pub fn values(&self, layer: usize) -> impl Iterator<Item = f32> {
        (0..self.keys[layer].len()).map(move |pixel| self.value(layer, pixel))
    }

    fn add_block(&mut self, grid: &Grid, block: &Block, metrics: [Metric; 2], values: &[[f32; BLOCK]]) {
        if metrics[0] == Metric::SignFlip {
            self.sign_flips += values[0][..block.len()].iter().filter(|&&flag| flag > 0.0).count() as u64;
        }
        let [first, second] = &mut self.keys;
        dispatch!(block.level, _ => grid.runs(block, #[inline(always)] |pixel, run| {
            let mut most = (first[pixel], second[pixel]);
            for (left, right) in values[0][run.clone()].iter().zip(&values[1][run]) {
                most = (most.0.max(left.to_bits().rotate_left(1)), most.1.max(right.to_bits().rotate_left(1)));
            }
            (first[pixel], second[pixel]) = most;
        }));
    }

    fn merge(&mut self, other: Self) {
        self.sign_flips += other.sign_flips;
        let pixels = self.keys.iter_mut().flatten().zip(other.keys.into_iter().flatten());
        pixels.for_each(|(key, other)| *key = other.max(*key));
    }

    pub fn of<'a>(
        sources: impl IntoIterator<Item = Source<'a>>,
        grid: &Grid,
        metrics: [Metric; 2],
        progress: &Progress,
    ) -> Result<(Self, Overlay)> {
        type Part = (Heat, Overlay, Vec<[f32; BLOCK]>);
        let start = || (Self::new(grid), Overlay::new(grid), vec![[0.0; BLOCK]; 2]);
        let merge = |all: &mut Part, later: Part| {
            all.0.merge(later.0);
            all.1.merge(later.1);
        };
        let mut all = start();
        for Source { pair, criteria, all_finite, judged } in sources {
            let judge = judged.then(|| Judge::new(criteria));
            let visit = |(heat, overlay, values): &mut Part, block: &Block| {
                metrics
                    .iter()
                    .zip(&mut *values)
                    .for_each(|(metric, out)| metric.fill(block, criteria, all_finite, out));
                heat.add_block(grid, block, metrics, values);
                overlay.add_block(
                    grid,
                    block,
                    judge.as_ref().map_or(BlockBits::EMPTY, |judge| judge.failures(block)),
                );
            };
            merge(&mut all, Scan::window(pair, grid.window.clone(), progress).fold(start, visit, merge)?);
        }
        Ok((all.0, all.1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::BoundsPlan;
    use crate::scan::tests::{points, tensor_of};
    use crate::spec::Criteria;
    use crate::tensor::{DType, unravel};

    #[test]
    fn each_pixel_holds_the_worst_and_the_count_of_its_elements() {
        for seed in 0..150 {
            let mut random = fastrand::Rng::with_seed(seed);
            let rank = random.usize(1..5);
            let shape: Vec<_> = (0..rank).map(|_| random.usize(1..[0, 90_000, 400, 50, 18][rank])).collect();
            let len = shape.iter().product();
            let [expected, actual] = [(); 2].map(|()| (0..len).map(|_| random.f64()).collect::<Vec<_>>());
            let reversed: Vec<_> = shape.iter().copied().rev().collect();
            let actual = match random.bool() {
                true => tensor_of(DType::F32, &shape, &actual),
                false => tensor_of(DType::F64, &reversed, &actual)
                    .permuted(&(0..rank).rev().collect::<Vec<_>>())
                    .unwrap(),
            };
            let pair = Pair::new(tensor_of(DType::F32, &shape, &expected), actual);
            let (criteria, progress) = (pair.resolve(&Criteria::new().atol(0.97)), Progress::default());
            let mut window = Tile::whole(&shape);
            for axis in (0..rank).filter(|_| seed % 2 == 0) {
                window.origin[axis] = random.usize(..shape[axis]);
                window.extent[axis] = random.usize(1..=shape[axis] - window.origin[axis]);
            }
            let mut axes: Vec<_> = (0..rank).map(Some).chain([None]).collect();
            random.shuffle(&mut axes);
            let grid = Grid { window, axes: [axes[0], axes[1]], shifts: [random.u32(..6), random.u32(..6)] };

            let (mut worst, mut counts) = (vec![0.0_f32; grid.len()], vec![0; grid.len()]);
            for point in points(&pair) {
                if let Some(pixel) = grid.pixel_of(&unravel(point.offset, &shape)) {
                    worst[pixel] = worst[pixel].max(point.abs().to_f64() as f32);
                    counts[pixel] += u64::from(criteria.judge(point.expected, point.actual, None).fails());
                }
            }
            let (heat, overlay) = Heat::of(
                [Source { pair: &pair, criteria: &criteria, all_finite: seed % 3 == 0, judged: true }],
                &grid,
                [Metric::Absolute; 2],
                &progress,
            )
            .unwrap();
            assert!(heat.values(0).eq(worst) && overlay.mismatches == counts, "seed {seed}");
            let plan = BoundsPlan::live(&criteria, len);
            let judged = JudgedPair::first_scan(pair, criteria, Some(plan), &progress).unwrap();
            assert_eq!(Overlay::of(&[judged], &grid, &progress).unwrap(), overlay, "seed {seed}");
        }
    }
}
