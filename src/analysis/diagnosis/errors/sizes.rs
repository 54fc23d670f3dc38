//! The size of the values around each element, which its rounding follows.
//!
//! A small value is often the difference of larger ones, so no size is below the tensor's typical one.
//! Rows and channels of large values raise their own.

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::sample::{SampledPoint, odd_step, quantile};

/// Attention masks are −10,000 or lower.
const SMALLEST_FILL: f64 = 9e3;
/// A fill value is this many times any real value.
const FILL_GAP: f64 = 8.0;
/// A few massive values leak their rounding into all others, as in a transform. So the typical size is at
/// least the RMS over this.
const LEAK: f64 = 32.0;
/// The RMS of a normal distribution over its mean size.
pub(super) const RMS_PER_MEAN: f64 = 1.25;
/// Slices are pooled until each has this many sampled elements.
const MIN_POINTS_PER_SLICE: usize = 8;
/// Slices of one distribution differ in size by less than this.
const BEYOND_CHANCE: f64 = 1.5;
/// Enough values to take a quantile of.
const QUANTILE_POINTS: usize = 2048;
/// Fill is added to real values, so it reaches down to this share of the largest size.
const FILL_FROM: f64 = 0.9;
/// So that a few massive values do not sway it, the typical size is at most this many times the 90th
/// percentile.
const MOST_OVER_HIGH: f64 = 1.5;

/// What holds for the whole tensor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    /// A typical size of expected, which a few massive values do not sway. It is 0 if all are zeros.
    pub typical: f64,
    /// From this size on, a value is a mask's fill and no result.
    pub fill: f64,
}

/// The size from which values are fill: a cluster of huge ones, far from all the rest.
fn fill_size(spots: &[SampledPoint], largest: f64) -> f64 {
    if largest < SMALLEST_FILL {
        return f64::INFINITY;
    }
    let from = FILL_FROM * largest;
    let mut negative = 0;
    let mut positive = 0;
    let mut largest_other = 0.0_f64;
    for spot in spots {
        match spot.e {
            value if value <= -from => negative += 1,
            value if value >= from => positive += 1,
            value => largest_other = largest_other.max(value.abs()),
        }
    }
    // Padding for a minimum is positive, but so are the peaks of a spectrum.
    let is_mask = (negative >= 2 && positive == 0) || (negative == 0 && positive >= 2.max(spots.len() / 20));
    if is_mask && largest_other > 0.0 && largest_other * FILL_GAP < from { from } else { f64::INFINITY }
}

impl Scale {
    pub fn of(spots: &[SampledPoint]) -> Self {
        let largest_below = |limit: f64| {
            spots.iter().map(|spot| spot.e.abs()).filter(|&size| size < limit).fold(0.0, f64::max)
        };
        let mut largest = largest_below(f64::INFINITY);
        let fill = fill_size(spots, largest);
        if fill.is_finite() {
            largest = largest_below(fill);
        }
        let sizes = || spots.iter().map(|spot| spot.e.abs()).filter(|&size| size > 0.0 && size < fill);
        let (mut squares, mut count) = (0.0, 0);
        for size in sizes() {
            squares += (size / largest).powi(2);
            count += 1;
        }
        let rms = largest * (squares / count.max(1) as f64).sqrt();
        let high = quantile(sizes().step_by(odd_step(count, QUANTILE_POINTS)), 0.9);
        Self { typical: rms.min(MOST_OVER_HIGH * high).max(rms / LEAK), fill }
    }

    /// Whether the element says nothing about rounding.
    #[inline]
    pub fn is_inert(&self, e: f64, a: f64) -> bool {
        e == a && (e == 0.0 || e.abs() >= self.fill)
    }
}

/// How many times larger than usual the values are in each slice of an axis.
struct Factors {
    axis: Axis,
    /// A slice is 2 to this power of neighbouring indices.
    pooling: u32,
    factors: Vec<f64>,
}

impl Factors {
    #[inline]
    fn at(&self, offset: usize) -> f64 {
        self.factors[self.axis.place(offset) >> self.pooling]
    }
}

pub(super) struct Sizes {
    scale: Scale,
    axes: Vec<Factors>,
}

impl Sizes {
    pub fn of(spots: &[SampledPoint], scale: Scale, shape: &[usize]) -> Self {
        // Channels first, so that one massive channel does not make every row look large.
        let mut axes: Vec<_> = Axis::long(shape).into_iter().rev().collect();
        if let [_, rows, _, ..] = axes[..] {
            axes.extend(rows.number().map(|number| Axis::up_to(shape, number)));
        }
        let mut sizes = Self { scale, axes: Vec::new() };
        for axis in axes {
            let factors = sizes.factors_along(axis, spots);
            if factors.factors.iter().any(|&factor| factor > BEYOND_CHANCE) {
                sizes.axes.push(factors);
            }
        }
        sizes
    }

    /// What the axes so far leave unexplained.
    fn factors_along(&self, axis: Axis, spots: &[SampledPoint]) -> Factors {
        #[derive(Clone, Copy, Default)]
        struct Slice {
            sum: f64,
            count: f64,
        }
        let most_slices = (spots.len() / MIN_POINTS_PER_SLICE).max(1);
        let pooling = axis.len.div_ceil(most_slices).next_power_of_two().ilog2();
        let mut slices = vec![Slice::default(); (axis.len >> pooling) + 1];
        for spot in spots.iter().filter(|spot| spot.e != 0.0 && spot.e.abs() < self.scale.fill) {
            let slice = &mut slices[axis.place(spot.offset) >> pooling];
            slice.sum += spot.e.abs() / self.at(spot.offset);
            slice.count += 1.0;
        }
        let factor = |slice: &Slice| (RMS_PER_MEAN * slice.sum / slice.count).max(1.0);
        Factors { axis, pooling, factors: slices.iter().map(factor).collect() }
    }

    /// The size of the values around an offset.
    #[inline]
    pub fn at(&self, offset: usize) -> f64 {
        self.axes.iter().fold(self.scale.typical, |size, factors| size * factors.at(offset))
    }
}
