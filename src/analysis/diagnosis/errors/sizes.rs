//! The size of the values around each element, which its rounding follows.
//!
//! A small value is often the difference of larger ones, so no size is below the tensor's typical one.
//! Rows and channels of large values raise their own. One giant element raises nothing.

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::bits::SEVERAL_VALUES;
use crate::analysis::sample::{SampledPoint, quantile};

/// Attention masks are −10,000 or lower, with a score added.
const SMALLEST_FILL: f64 = 9e3;
/// Massive values leak their rounding into all others, as in a transform, but that is one rounding where
/// the reach allows for many. So they count at their RMS over this, and raise the size by no more than this.
const LEAK: f64 = 32.0;
/// The RMS of a normal distribution over its mean size.
pub(super) const RMS_PER_MEAN: f64 = 1.25;
/// Sizes drawn from one distribution differ by less than this factor.
const ALIKE: f64 = 1.5;
/// Enough values to take a quantile of, and few enough to sort.
pub(super) const QUANTILE_POINTS: usize = 2048;
/// The share of the values that are not massive.
const ORDINARY: f64 = 0.9;

/// What holds for the whole tensor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    /// A typical size of expected, which a few massive values do not sway. It is 0 if all are zeros.
    pub typical: f64,
    /// From this size on, a value is a mask's fill and no result.
    pub fill: f64,
}

/// A sum that leaves out its largest term, unless that is the only one.
#[derive(Clone, Copy, Default)]
struct TrimmedSum {
    others: f64,
    largest: f64,
    count: f64,
}

impl TrimmedSum {
    #[inline]
    fn add(&mut self, term: f64) {
        if term > self.largest {
            self.others += std::mem::replace(&mut self.largest, term);
        } else {
            self.others += term;
        }
        self.count += 1.0;
    }

    fn mean(&self) -> f64 {
        if self.count > 1.0 { self.others / (self.count - 1.0) } else { self.largest }
    }
}

/// The size from which values are fill: several huge ones of one sign, far from all the rest.
fn fill_size(spots: &[SampledPoint]) -> f64 {
    let largest = spots.iter().map(|spot| spot.e.abs()).fold(0.0, f64::max);
    let from = ORDINARY * largest;
    let negative = spots.iter().filter(|spot| spot.e <= -from).count();
    let positive = spots.iter().filter(|spot| spot.e >= from).count();
    let next = spots.iter().map(|spot| spot.e.abs()).filter(|&size| size < from).fold(0.0, f64::max);
    // Padding for a minimum is positive, but so are the few peaks of a spectrum.
    let is_mask = (negative >= 2 && positive == 0) || (negative == 0 && positive >= SEVERAL_VALUES);
    if largest >= SMALLEST_FILL && is_mask && next > 0.0 && next * LEAK < from { from } else { f64::INFINITY }
}

impl Scale {
    /// `largest` is the largest size in the whole of expected.
    pub fn of(spots: &[SampledPoint], largest: f64) -> Self {
        let fill = if largest < SMALLEST_FILL { f64::INFINITY } else { fill_size(spots) };
        let sizes = |step: usize| {
            let sizes = spots.iter().step_by(step).map(|spot| spot.e.abs());
            sizes.filter(|&size| size > 0.0 && size < fill)
        };
        // An odd step is out of step with a kernel's tiles.
        let mut some: Vec<_> = sizes((spots.len() / QUANTILE_POINTS) | 1).collect();
        if some.len() < QUANTILE_POINTS / SEVERAL_VALUES {
            some = sizes(1).collect();
        }
        let count = some.len() as f64;
        // Of few values, the quantile must not be the largest.
        let high = quantile(some, ORDINARY.min((count - 2.0) / (count - 1.0)).max(0.0));
        let mut squares = TrimmedSum::default();
        sizes(1).for_each(|size| squares.add((size / high).powi(2)));
        let rms = squares.mean().sqrt();
        Self { typical: high * rms.min(ALIKE).max((rms / LEAK).min(LEAK)), fill }
    }

    /// Whether the element says nothing about rounding, as a zero that stayed zero after a ReLU.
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
    pub scale: Scale,
    axes: Vec<Factors>,
}

impl Sizes {
    pub fn of(spots: &[SampledPoint], scale: Scale, shape: &[usize]) -> Self {
        let mut sizes = Self { scale, axes: Vec::new() };
        // Channels first, so that one massive channel does not make every row look large.
        for axis in Axis::long(shape).into_iter().rev().chain(Axis::merged(shape).pop()) {
            let factors = sizes.factors_along(axis, spots);
            if factors.factors.iter().any(|&factor| factor > ALIKE) {
                sizes.axes.push(factors);
            }
        }
        sizes
    }

    /// What the axes so far leave unexplained. Slices are pooled until each has several elements.
    fn factors_along(&self, axis: Axis, spots: &[SampledPoint]) -> Factors {
        let most_slices = (spots.len() / SEVERAL_VALUES).max(1);
        let pooling = axis.len.div_ceil(most_slices).next_power_of_two().ilog2();
        let mut slices = vec![TrimmedSum::default(); (axis.len >> pooling) + 1];
        for spot in spots.iter().filter(|spot| spot.e != 0.0 && spot.e.abs() < self.scale.fill) {
            slices[axis.place(spot.offset) >> pooling].add(spot.e.abs() / self.at(spot.offset));
        }
        let factor = |slice: &TrimmedSum| match slice.count > 1.0 {
            true => (RMS_PER_MEAN * slice.mean()).max(1.0),
            false => 1.0,
        };
        Factors { axis, pooling, factors: slices.iter().map(factor).collect() }
    }

    /// The size of the values around an offset.
    #[inline]
    pub fn at(&self, offset: usize) -> f64 {
        self.axes.iter().fold(self.scale.typical, |size, factors| size * factors.at(offset))
    }
}
