//! Pools two metrics into pixels. By default a pixel keeps its worst element, so that no error can hide.

use super::grid::Grid;
use super::overlay::Overlay;
use super::pooling::{Pooling, add_each, fold_by_thread, is_wide, merge_with, pool_sum};
use crate::analysis::Metric;

use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::scan::{BLOCK, Block, BlockBits, Judge, Scan};

/// A pair to pool.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub pair: &'a Pair<'static>,
    pub criteria: &'a ResolvedCriteria,
    pub all_finite: bool,
    /// Whether to find its overlay in the same pass.
    pub is_judged: bool,
}

/// One metric under each pixel, so far.
enum Layer {
    /// An f32's bits with the sign moved to the end, so that they order by size, with NaN on top.
    Max(Vec<u32>),
    /// The same for an f64.
    WideMax(Vec<u64>),
    Sum(Vec<f64>),
}

impl Layer {
    fn new(pooling: Pooling, is_wide: bool, pixels: usize) -> Self {
        match pooling {
            Pooling::Max if is_wide => Self::WideMax(vec![0; pixels]),
            Pooling::Max => Self::Max(vec![0; pixels]),
            Pooling::Mean => Self::Sum(vec![0.0; pixels]),
        }
    }

    fn add_block(&mut self, grid: &Grid, block: &Block, metric: Metric, source: &Source) {
        #[inline(always)]
        fn larger(most: u32, run: &[f32]) -> u32 {
            run.iter().fold(most, |most, value| most.max(value.to_bits().rotate_left(1)))
        }
        let narrow = || {
            let mut values = [0.0; BLOCK];
            metric.fill(block, source.criteria, source.all_finite, &mut values);
            values
        };
        let wide = || {
            let mut values = [0.0; BLOCK];
            metric.fill_f64(block, source.criteria, &mut values);
            values
        };
        let len = block.len();
        match self {
            Self::Max(keys) => grid.pool(block, &narrow()[..len], keys, larger),
            Self::WideMax(keys) => grid.pool(block, &wide()[..len], keys, |most, run| {
                run.iter().fold(most, |most, value| most.max(value.to_bits().rotate_left(1)))
            }),
            Self::Sum(sums) if is_wide(source.criteria) => {
                grid.pool(block, &wide()[..len], sums, |sum, run| sum + run.iter().sum::<f64>())
            }
            Self::Sum(sums) => pool_sum(grid, block, &narrow()[..len], sums),
        }
    }

    fn merge(&mut self, other: &Self) {
        match (self, other) {
            (Self::Max(own), Self::Max(other)) => merge_with(own, other, u32::max),
            (Self::WideMax(own), Self::WideMax(other)) => merge_with(own, other, u64::max),
            (Self::Sum(own), Self::Sum(other)) => add_each(own, other),
            _ => unreachable!("one scan pools in one way"),
        }
    }

    fn values(&self, counts: &[u64]) -> Vec<f64> {
        match self {
            Self::Max(keys) => keys.iter().map(|key| f32::from_bits(key.rotate_right(1)).into()).collect(),
            Self::WideMax(keys) => keys.iter().map(|key| f64::from_bits(key.rotate_right(1))).collect(),
            Self::Sum(sums) => {
                sums.iter().zip(counts).map(|(sum, &count)| sum / count.max(1) as f64).collect()
            }
        }
    }
}

struct Totals {
    layers: [Layer; 2],
    overlay: Overlay,
    compared: Vec<u64>,
    sign_flips: u64,
}

impl Totals {
    fn merge(&mut self, other: Self) {
        for (own, other) in self.layers.iter_mut().zip(&other.layers) {
            own.merge(other);
        }
        self.overlay.merge(other.overlay);
        add_each(&mut self.compared, &other.compared);
        self.sign_flips += other.sign_flips;
    }
}

/// Two metrics under each pixel.
pub(crate) struct Heat {
    pub layers: [Vec<f64>; 2],
    /// The elements that are neither masked nor outside the region. Empty where nothing needs it.
    pub(super) compared: Vec<u64>,
    pub sign_flips: u64,
}

impl Heat {
    /// There must be a source.
    pub(super) fn of(
        sources: &[Source],
        grid: &Grid,
        metrics: [Metric; 2],
        pooling: Pooling,
        progress: &Progress,
    ) -> Result<(Self, Overlay)> {
        if let Some(turned) = grid.turned() {
            let (heat, overlay) = Self::of(sources, &turned, metrics, pooling, progress)?;
            let layers = heat.layers.map(|layer| grid.turn_back(&layer));
            return Ok((
                Self { layers, compared: grid.turn_back(&heat.compared), ..heat },
                overlay.turned_back(grid),
            ));
        }
        let is_counted = sources[0].pair.leaves_some_out();
        let layer_count = if metrics[0] == metrics[1] { 1 } else { 2 };
        let has_wide = sources.iter().any(|source| is_wide(source.criteria));
        let totals_of = |source: &Source| {
            let start = || Totals {
                layers: [0, 1].map(|layer| {
                    Layer::new(pooling, has_wide, if layer < layer_count { grid.len() } else { 0 })
                }),
                overlay: Overlay::new(grid, source.pair),
                compared: vec![0; if is_counted { grid.len() } else { 0 }],
                sign_flips: 0,
            };
            let judge = source.is_judged.then(|| Judge::new(source.criteria));
            let visit = |totals: &mut Totals, block: &Block| {
                for (&metric, layer) in metrics.iter().zip(&mut totals.layers).take(layer_count) {
                    layer.add_block(grid, block, metric, source);
                }
                if metrics[0] == Metric::SignFlip {
                    let mut values = [0.0; BLOCK];
                    Metric::SignFlip.fill(block, source.criteria, source.all_finite, &mut values);
                    totals.sign_flips +=
                        values[..block.len()].iter().filter(|&&flag| flag > 0.0).count() as u64;
                }
                if is_counted {
                    grid.count(block, block.inside(), &mut totals.compared);
                }
                let failures = judge.as_ref().map_or(BlockBits::EMPTY, |judge| judge.failures(block));
                totals.overlay.add_block(grid, block, failures);
            };
            let scan = Scan::window(source.pair, grid.window.clone(), progress);
            fold_by_thread(&scan, grid.len(), start, visit, Totals::merge)
        };
        let mut all = totals_of(&sources[0])?;
        for source in &sources[1..] {
            all.merge(totals_of(source)?);
        }
        let Totals { layers, overlay, mut compared, sign_flips } = all;
        if pooling == Pooling::Mean && !is_counted {
            compared = grid.elements_under().into_iter().map(|count| count * sources.len() as u64).collect();
        }
        let layers = [0, layer_count - 1].map(|layer| layers[layer].values(&compared));
        Ok((Self { layers, compared, sign_flips }, overlay))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::JudgedPair;
    use crate::heatmap::grid::Facets;
    use crate::scan::BoundsPlan;
    use crate::scan::tests::{points, tensor_of};
    use crate::spec::Criteria;
    use crate::tensor::{DType, Tile, unravel};

    fn random_grid(random: &mut fastrand::Rng, shape: &[usize]) -> Grid {
        let mut window = Tile::whole(shape);
        if random.bool() {
            for (axis, &len) in shape.iter().enumerate() {
                window.origin[axis] = random.usize(..len);
                window.extent[axis] = random.usize(1..=len - window.origin[axis]);
            }
        }
        let mut axes: Vec<_> = (0..shape.len()).map(Some).chain([None, None]).collect();
        random.shuffle(&mut axes);
        Grid {
            window,
            axes: [axes[0], axes[1]],
            shifts: [random.u32(..6), random.u32(..6)],
            fold: random.bool().then(|| [random.usize(1..40), random.usize(1..40)]),
            facets: axes[2].map(|axis| Facets { axis, shift: random.u32(..3) }),
        }
    }

    #[test]
    fn each_pixel_holds_the_worst_the_mean_and_the_count_of_its_elements() {
        for seed in 0..100 {
            let mut random = fastrand::Rng::with_seed(seed);
            let rank = random.usize(1..5);
            let shape: Vec<_> = (0..rank).map(|_| random.usize(1..[0, 90_000, 330, 45, 18][rank])).collect();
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
            let criteria = pair.resolve(&Criteria::new().atol(0.97));
            let progress = Progress::default();
            let grid = random_grid(&mut random, &shape);

            let mut errors = vec![Vec::new(); grid.len()];
            let mut counts = vec![0; grid.len()];
            for point in points(&pair) {
                if let Some(pixel) = grid.pixel_of(&unravel(point.offset, &shape)) {
                    errors[pixel].push(point.abs().to_f64() as f32);
                    counts[pixel] += u64::from(criteria.judge(point.expected, point.actual, None).fails());
                }
            }
            let source =
                Source { pair: &pair, criteria: &criteria, all_finite: seed % 3 == 0, is_judged: true };
            let pooled =
                |pooling| Heat::of(&[source], &grid, [Metric::Absolute; 2], pooling, &progress).unwrap();
            let (worst, overlay) = pooled(Pooling::Max);
            let (mean, _) = pooled(Pooling::Mean);
            assert_eq!(overlay.mismatches, counts, "seed {seed}");
            for (pixel, errors) in errors.iter().enumerate() {
                let sum: f64 = errors.iter().copied().map(f64::from).sum();
                assert_eq!(
                    worst.layers[1][pixel] as f32,
                    errors.iter().copied().fold(0.0, f32::max),
                    "seed {seed}"
                );
                assert!((mean.layers[0][pixel] - sum / errors.len() as f64).abs() < 1e-6, "seed {seed}");
            }
            let plan = BoundsPlan::live(&criteria, len);
            let judged = JudgedPair::first_scan(pair, criteria, Some(plan), &progress).unwrap();
            assert_eq!(Overlay::of(&[judged], &grid, &progress).unwrap(), overlay, "seed {seed}");
        }
    }
}
