//! The statistics of a pair, which depend on no rule and no threshold.

use bytemuck::cast_slice;

use super::kernel::{self, Fraction, Lanes, Maxima, Moments, Residuals, Summary, on_lanes};
use super::peaks::{Peak, relative_to_reach};
use super::sums::{SMALLEST_PLAIN, Sums, Term, is_near_zero};
use super::{Block, BlockBits, Found};
use crate::load::Point;
use crate::rule::Envelope;
use crate::simd::dispatch;
use crate::tensor::Complex;

/// The squares of values below this underflow in f32.
const SMALLEST_NARROW: f64 = 1e-15;
/// In a block whose squares sum to less, the squares of the values' last digits underflow in f32.
const SMALLEST_NARROW_SPREAD: f64 = 1e-16;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Stats {
    /// The pairs of finite values that are unmasked and inside the region. The sums and maxima cover these.
    pub finite: Found,
    pub sums: Sums,
    pub max_abs: Option<Point>,
    pub max_rel: Option<Point>,
    /// The largest error in quantisation steps, where those vary.
    pub max_steps: f64,
    /// Pairs with a NaN on one side only.
    pub nan: Found,
    /// Pairs with an Inf that the other side does not have.
    pub infinite: Found,
    pub strays: Found,
    /// The elements that the mask leaves out.
    pub masked: u64,
    /// Whether the sums hold two numbers, the real and the imaginary part, for each element.
    pub is_complex: bool,
    /// Measured only when a limit needs them.
    pub residuals: Option<Residuals>,
}

/// What the kernels found among a block's pairs within reach.
struct Measured {
    /// Of the lanes, which for a complex pair are stand-ins.
    moments: Moments,
    maxima: Maxima,
    /// The other pairs: too large for the lanes, or not finite.
    unusual: BlockBits,
}

impl Measured {
    fn of(block: &Block, reach: f64, relative: f64) -> Self {
        let moments = on_lanes!(block, |simd, e, a| kernel::moments::<_, _, false>(simd, e, a, reach));
        if moments.is_within(reach) {
            let maxima =
                on_lanes!(block, |simd, e, a| kernel::maxima::<_, _, false>(simd, e, a, reach, relative));
            return Self { moments, maxima, unusual: BlockBits::EMPTY };
        }
        on_lanes!(block, |simd, e, a| Self {
            moments: kernel::moments::<_, _, true>(simd, e, a, reach),
            maxima: kernel::maxima::<_, _, true>(simd, e, a, reach, relative),
            unusual: kernel::unusual(simd, e, a, reach),
        })
    }

    /// Whether expected, actual or the error is below `limit` throughout the block, without being all zero.
    fn has_side_below(&self, limit: f64, block: &Block) -> bool {
        let is_tiny = |largest: f64| largest > 0.0 && largest < limit;
        let has_actual = || on_lanes!(block, |_, _e, a| a.iter().fold(false, |any, &a| any | (a != 0.0)));
        is_tiny(self.maxima.error)
            || is_tiny(self.maxima.expected)
            || self.moments.aa < limit * limit && has_actual()
    }
}

/// The terms of `elements`, which are finite. A complex element has one for each part.
fn terms(block: &Block, elements: BlockBits) -> Vec<Term> {
    if block.pair.types().are_long_integers() {
        let d = block.distances();
        return block
            .with_f64(|e, a| elements.iter().map(|at| Term { e: e[at], a: a[at], d: d[at] }).collect());
    }
    let is_complex = block.pair.types().are_complex();
    let mut terms = Vec::with_capacity(elements.count() as usize);
    for at in elements.iter() {
        let (expected, actual) = block.values(at);
        if is_complex {
            let (e, a) = (expected.parts(), actual.parts());
            terms.push(Term { e: e.re, a: a.re, d: a.re - e.re });
            terms.push(Term { e: e.im, a: a.im, d: a.im - e.im });
        } else {
            terms.push(Term { e: expected.to_f64(), a: actual.to_f64(), d: actual.minus(expected) });
        }
    }
    terms
}

impl Stats {
    pub fn new(with_residuals: bool) -> Self {
        Self { residuals: with_residuals.then(Residuals::default), ..Self::default() }
    }

    /// A relative error that a block must reach, in its lanes, to have a chance of being the largest.
    pub(super) fn relative_to_reach(&self) -> f64 {
        relative_to_reach(self.max_rel.as_ref())
    }

    /// Returns the block's largest error in lane precision, if all its values are within the lanes' reach.
    pub fn add_block(&mut self, block: &Block, summary: Option<&Summary>) -> Option<f64> {
        if !block.outside.is_empty() {
            self.masked += block.masked.count();
            self.strays.add(Found::of(block, block.strays));
        }
        self.add_residuals(block);
        self.add_steps(block);
        self.add_bytes(block).or_else(|| self.add_lanes(block, summary))
    }

    /// Takes in a block of bytes that holds no new largest error, without decoding it.
    fn add_bytes(&mut self, block: &Block) -> Option<f64> {
        let (dtype, bytes) = block.plain_bytes()?;
        let relative = self.max_rel.as_ref().map_or(Fraction { error: 0, size: 1 }, |best| Fraction {
            error: best.abs().to_f64() as u16,
            size: best.expected.to_f64().abs() as u16,
        });
        let (moments, maxima) =
            dispatch!(block.level, simd => kernel::measure_bytes(simd, dtype, bytes, relative));
        let first = block.offset(0);
        let loses_ties = [&self.max_abs, &self.max_rel].into_iter().flatten().all(|best| best.offset < first);
        if !loses_ties || maxima.reaches_relative || maxima.error > self.max_error() {
            return None;
        }
        let finite = Found::inside(block);
        self.finite.add(finite);
        self.sums.add_maxima(&maxima);
        self.sums.add_near_zero(moments, finite.count);
        Some(maxima.error)
    }

    fn add_lanes(&mut self, block: &Block, summary: Option<&Summary>) -> Option<f64> {
        let reach = Envelope::lane_reach(block.pair.types());
        let measured = match summary {
            Some(&Summary { moments, maxima, .. }) => Measured { moments, maxima, unusual: BlockBits::EMPTY },
            None => Measured::of(block, reach, self.relative_to_reach()),
        };
        let is_all_ordinary = measured.unusual.is_empty();
        let ordinary = if is_all_ordinary {
            Found::inside(block)
        } else {
            self.add_unusual(block, measured.unusual, reach);
            Found::of(block, block.inside() - measured.unusual)
        };
        self.finite.add(ordinary);
        self.sums.add_maxima(&measured.maxima);
        Peak::Absolute.update(&mut self.max_abs, &measured.maxima, block, reach);
        Peak::Relative.update(&mut self.max_rel, &measured.maxima, block, reach);

        self.is_complex = block.pair.types().are_complex();
        if !block.is_narrow() && measured.has_side_below(SMALLEST_PLAIN, block) {
            self.sums.add_terms(&terms(block, block.inside() - measured.unusual));
        } else if self.is_complex {
            self.add_complex_sums(block, measured.unusual, 2 * ordinary.count);
        } else {
            self.add_real_sums(block, &measured, reach, ordinary.count);
        }
        is_all_ordinary.then_some(measured.maxima.error)
    }

    fn add_real_sums(&mut self, block: &Block, measured: &Measured, reach: f64, count: u64) {
        let mut moments = measured.moments;
        if block.is_narrow() && measured.has_side_below(SMALLEST_NARROW, block) {
            moments = block.with_f64(
                |e, a| dispatch!(block.level, simd => kernel::moments::<_, _, true>(simd, e, a, reach)),
            );
        }
        if is_near_zero(&moments, count) {
            return self.sums.add_near_zero(moments, count);
        }
        match block.lanes() {
            Lanes::Narrow(e, a) if moments.ee.min(moments.aa) >= SMALLEST_NARROW_SPREAD => {
                self.sums.add_off_centre(block.level, [e, a], reach, moments, count);
            }
            _ => block.with_f64(|e, a| self.sums.add_off_centre(block.level, [e, a], reach, moments, count)),
        }
    }

    /// Sums the real and the imaginary parts as `count` real numbers, without the `unusual` elements.
    fn add_complex_sums(&mut self, block: &Block, unusual: BlockBits, count: u64) {
        let mut add = |expected: &[Complex], actual: &[Complex]| {
            let (e, a): (&[f64], &[f64]) = (cast_slice(expected), cast_slice(actual));
            let moments =
                dispatch!(block.level, simd => kernel::moments::<_, _, false>(simd, e, a, f64::MAX));
            if is_near_zero(&moments, count) {
                self.sums.add_near_zero(moments, count);
            } else {
                self.sums.add_off_centre(block.level, [e, a], f64::MAX, moments, count);
            }
        };
        let without_unusual = |side: &[Complex]| {
            let mut side = side.to_vec();
            for at in unusual.iter() {
                side[at] = Complex::default();
            }
            side
        };
        block.with_parts(|e, a| {
            if unusual.is_empty() { add(e, a) } else { add(&without_unusual(e), &without_unusual(a)) }
        });
    }

    /// Takes in the pairs that the kernels leave out.
    fn add_unusual(&mut self, block: &Block, unusual: BlockBits, reach: f64) {
        if block.pair.types().are_whole() {
            return self.add_huge(block, unusual);
        }
        let specials = on_lanes!(block, |simd, e, a| kernel::specials(simd, e, a, reach));
        let agreeing = specials.both_nan | specials.same_infinity;
        let mut nan = specials.actual_nan;
        let mut infinite = BlockBits::EMPTY;
        let mut huge = BlockBits::EMPTY;
        for at in (unusual - nan - agreeing).iter() {
            let (expected, actual) = block.values(at);
            if expected.is_finite() && actual.is_finite() {
                huge.insert(at);
            } else if expected.is_nan() != actual.is_nan() {
                nan.insert(at);
            } else {
                infinite.insert(at);
            }
        }
        self.nan.add(Found::of(block, nan));
        self.infinite.add(Found::of(block, infinite));
        if !huge.is_empty() {
            self.add_huge(block, huge);
        }
    }

    /// Takes in finite pairs that are too large for the lanes.
    fn add_huge(&mut self, block: &Block, huge: BlockBits) {
        self.finite.add(Found::of(block, huge));
        let terms = terms(block, huge);
        self.sums.add_terms(&terms);
        let is_complex = block.pair.types().are_complex();
        let best_error = self.max_error();
        let best_relative = self.max_rel.as_ref().map_or(0.0, Point::rel);
        for (at, parts) in huge.iter().zip(terms.chunks(if is_complex { 2 } else { 1 })) {
            let (size, error) = match parts {
                [re, im] => {
                    (Complex { re: re.e, im: im.e }.modulus(), Complex { re: re.d, im: im.d }.modulus())
                }
                real => (real[0].e.abs(), real[0].d.abs()),
            };
            self.sums.max_expected = self.sums.max_expected.max(size);
            if error == 0.0 {
                continue;
            }
            self.sums.differing += 1;
            if error >= best_error {
                Peak::Absolute.keep_worse(&mut self.max_abs, block.point(at));
            }
            if error / size >= best_relative {
                Peak::Relative.keep_worse(&mut self.max_rel, block.point(at));
            }
        }
    }

    fn add_residuals(&mut self, block: &Block) {
        let Some(residuals) = &mut self.residuals else { return };
        let types = block.pair.types();
        let mut more = if types.are_complex() {
            block.with_parts(kernel::complex_residuals)
        } else {
            block.with_f64(
                |e, a| dispatch!(block.level, simd => kernel::residuals(simd, e, a, !types.are_whole())),
            )
        };
        // The padding and the blanked elements are pairs of zeros, which the kernel keeps.
        let padding = block.len().next_multiple_of(kernel::GROUP) - block.len();
        more.kept -= padding as u64 + block.outside.count();
        residuals.add(&more);
    }

    fn add_steps(&mut self, block: &Block) {
        let Some(steps) = block.steps else { return };
        let steps = &steps[..block.len()];
        block.with_f64(|e, a| {
            dispatch!(block.level, _ => if kernel::may_exceed_steps(e, a, steps, self.max_steps) {
                self.max_steps = self.max_steps.max(kernel::max_in_steps(e, a, steps));
            })
        });
    }

    pub fn merge(&mut self, other: Self) {
        self.finite.add(other.finite);
        self.sums.merge(&other.sums);
        if let Some(point) = other.max_abs {
            Peak::Absolute.keep_worse(&mut self.max_abs, point);
        }
        if let Some(point) = other.max_rel {
            Peak::Relative.keep_worse(&mut self.max_rel, point);
        }
        self.max_steps = self.max_steps.max(other.max_steps);
        self.nan.add(other.nan);
        self.infinite.add(other.infinite);
        self.strays.add(other.strays);
        self.masked += other.masked;
        self.is_complex |= other.is_complex;
        if let (Some(own), Some(other)) = (&mut self.residuals, other.residuals) {
            own.add(&other);
        }
    }

    pub fn max_error(&self) -> f64 {
        self.max_abs.as_ref().map_or(0.0, |point| point.abs().to_f64())
    }

    /// The pairs that disagree on a NaN or an Inf.
    pub fn non_finite(&self) -> u64 {
        self.nan.count + self.infinite.count
    }
}
