//! The statistics of a pair, which depend on no rule and no threshold.

use std::cmp::Ordering;

use fearless_simd::dispatch;

use super::kernel::{self, Lanes, Residuals, Sums, on_lanes};
use super::{Block, BlockBits, Found};
use crate::load::Point;
use crate::rule::Envelope;
use crate::tensor::{Value, power_of_two};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Stats {
    /// The pairs of finite values inside the region. The sums and maxima cover these.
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
    /// Measured only when a limit needs them.
    pub residuals: Option<Residuals>,
}

#[derive(Clone, Copy, PartialEq)]
enum Peak {
    Absolute,
    Relative,
}

impl Peak {
    fn of(self, point: &Point) -> Value {
        if self == Self::Absolute { point.abs() } else { Value::Float(point.rel()) }
    }

    /// Keeps the larger error, or of two equal ones the earlier.
    fn keep_worse(self, best: &mut Option<Point>, other: Point) {
        let order =
            |best: &Point| self.of(&other).compare(self.of(best)).then(best.offset.cmp(&other.offset));
        if best.as_ref().is_none_or(|best| order(best) == Ordering::Greater) {
            *best = Some(other);
        }
    }

    /// Whether a block whose largest error in lane precision is `estimate` could displace `best`.
    fn may_lose(self, best: &Point, estimate: f64, block: &Block) -> bool {
        let (best_error, types) = (self.of(best).to_f64(), block.pair.types());
        let narrow = matches!(block.lanes(), Lanes::Narrow(..));
        // Small integers tie in almost every block, and f32 tells any two of their errors apart.
        let ties_are_real =
            !narrow || types.are_whole() && (self == Self::Absolute || types.both(|t| t.size() == 1));
        let rounded = if narrow { f64::from(best_error as f32) } else { best_error };
        if ties_are_real || best_error.is_infinite() {
            estimate > rounded || estimate == rounded && block.offset(0) < best.offset
        } else {
            estimate >= rounded * if self == Self::Absolute { 1.0 } else { 1.0 - power_of_two(-21) }
        }
    }
}

impl Stats {
    pub fn new(with_residuals: bool) -> Self {
        Self { residuals: with_residuals.then(Residuals::default), ..Self::default() }
    }

    /// Takes in a block of bytes that holds no new largest error, without decoding it.
    fn add_bytes(&mut self, block: &Block) -> Option<f64> {
        let ((dtype, bytes), first) = (
            block.plain_bytes().filter(|_| self.residuals.is_none() && block.pair.region.is_none())?,
            block.offset(0),
        );
        let rel = self
            .max_rel
            .as_ref()
            .map_or((0, 1), |best| (best.abs().to_f64() as u16, best.expected.to_f64().abs() as u16));
        let (sums, is_above) = dispatch!(block.level, _ => kernel::measure_bytes(dtype, bytes, rel));
        let is_later = [&self.max_abs, &self.max_rel].into_iter().flatten().all(|best| best.offset < first);
        (is_later && !is_above && sums.max_abs <= self.max_error()).then(|| {
            self.sums.add(&sums);
            self.finite.add(Found { count: block.len() as u64, first: Some(first) });
            sums.max_abs
        })
    }

    /// Returns the block's largest error in lane precision, if all its values are ordinary.
    pub fn add_block(&mut self, block: &Block) -> Option<f64> {
        self.add_bytes(block).or_else(|| self.add_lanes(block))
    }

    fn add_lanes(&mut self, block: &Block) -> Option<f64> {
        let reach = Envelope::lane_reach(block.pair.types());
        let mut sums = on_lanes!(block, |simd, e, a| kernel::measure::<_, _, false>(simd, e, a, reach));
        let mut not_finite = None;
        // A NaN or an Inf anywhere makes this test fail too.
        let all_ordinary = sums.ee + sums.aa < reach * reach / 2.0;
        if !all_ordinary {
            sums = on_lanes!(block, |simd, e, a| kernel::measure::<_, _, true>(simd, e, a, reach));
            not_finite = Some(self.add_unusual(block, reach));
        }
        for (peak, estimate) in [(Peak::Absolute, sums.max_abs), (Peak::Relative, sums.max_rel)] {
            let best = if peak == Peak::Absolute { &mut self.max_abs } else { &mut self.max_rel };
            if estimate > 0.0 && best.as_ref().is_none_or(|best| peak.may_lose(best, estimate, block)) {
                let relative = peak == Peak::Relative;
                let at = block.with_f64(
                    |e, a| dispatch!(block.level, simd => kernel::peak(simd, e, a, reach, relative)),
                );
                peak.keep_worse(best, block.point(at));
            }
        }
        let largest = all_ordinary.then_some(sums.max_abs);
        let squares_underflow = [sums.max_abs, sums.max_expected].iter().any(|&max| max > 0.0 && max < 1e-15);
        if squares_underflow {
            sums = block.with_f64(
                |e, a| dispatch!(block.level, simd => kernel::measure::<_, _, true>(simd, e, a, reach)),
            );
        }
        self.sums.add(&sums);
        if not_finite.is_none() && block.pair.region.is_none() {
            self.finite.add(Found { count: block.len() as u64, first: Some(block.offset(0)) });
        } else {
            self.finite.add(Found::of(block, block.inside() - not_finite.unwrap_or(BlockBits::EMPTY)));
            self.strays.add(Found::of(block, block.strays));
        }

        if let Some(residuals) = &mut self.residuals {
            let scaled = !block.pair.types().are_whole();
            block.with_f64(|e, a| {
                let mut more = dispatch!(block.level, simd => kernel::residuals(simd, e, a, scaled));
                more.kept -= (e.len() - block.len()) as u64 + block.outside.count();
                residuals.add(&more);
            });
        }
        if let Some(steps) = block.steps {
            let most = block.with_f64(|e, a| {
                let errors =
                    e.iter().zip(a).zip(&steps[..block.len()]).map(|((e, a), step)| (a - e).abs() / step);
                errors.filter(|error| error.is_finite()).fold(0.0, f64::max)
            });
            self.max_steps = self.max_steps.max(most);
        }
        largest
    }

    /// Takes in the pairs that the kernels leave out, and returns those that are not finite.
    fn add_unusual(&mut self, block: &Block, reach: f64) -> BlockBits {
        let specials = on_lanes!(block, |simd, e, a| kernel::specials(simd, e, a, reach));
        let unusual = on_lanes!(block, |simd, e, a| kernel::unusual(simd, e, a, reach));
        let (mut nan, mut infinite) = (specials.actual_nan, BlockBits::EMPTY);
        let mut agreeing = specials.both_nan | specials.same_infinity;
        let (mut max_abs, mut max_rel) = (None, None);
        for at in (unusual - nan - agreeing).iter() {
            let (expected, actual) = block.values(at);
            if expected.is_finite() && actual.is_finite() {
                let (e, a, d) = (expected.to_f64(), actual.to_f64(), actual.minus(expected));
                let (dd, ee, aa, ea, differing) = (d * d, e * e, a * a, e * a, u64::from(d != 0.0));
                let (abs, rel) = (d.abs(), expected.relative_error(actual));
                self.sums.add(&Sums {
                    d,
                    dd,
                    ee,
                    aa,
                    ea,
                    differing,
                    max_abs: abs,
                    max_rel: rel,
                    max_expected: e.abs(),
                });
                if d != 0.0 {
                    Peak::Absolute.keep_worse(&mut max_abs, block.point(at));
                    Peak::Relative.keep_worse(&mut max_rel, block.point(at));
                }
            } else if expected.is_nan() != actual.is_nan() {
                nan.insert(at);
            } else if expected.is_nan() || expected == actual {
                agreeing.insert(at);
            } else {
                infinite.insert(at);
            }
        }
        let (nan_found, infinite_found) = (Found::of(block, nan), Found::of(block, infinite));
        self.merge(Self { max_abs, max_rel, nan: nan_found, infinite: infinite_found, ..Self::default() });
        nan | infinite | agreeing
    }

    pub fn merge(&mut self, other: Self) {
        self.finite.add(other.finite);
        self.sums.add(&other.sums);
        other.max_abs.into_iter().for_each(|point| Peak::Absolute.keep_worse(&mut self.max_abs, point));
        other.max_rel.into_iter().for_each(|point| Peak::Relative.keep_worse(&mut self.max_rel, point));
        self.max_steps = self.max_steps.max(other.max_steps);
        self.nan.add(other.nan);
        self.infinite.add(other.infinite);
        self.strays.add(other.strays);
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

    fn average(&self, sum: f64) -> f64 {
        sum / self.finite.count.max(1) as f64
    }

    pub fn mean_error(&self) -> f64 {
        self.average(self.sums.d)
    }

    pub fn rms_error(&self) -> f64 {
        self.average(self.sums.dd).sqrt()
    }

    pub fn rms_expected(&self) -> f64 {
        self.average(self.sums.ee).sqrt()
    }

    pub fn sqnr_db(&self) -> f64 {
        if self.sums.dd == 0.0 { f64::INFINITY } else { 10.0 * (self.sums.ee / self.sums.dd).log10() }
    }

    pub fn nmse(&self) -> f64 {
        self.sums.dd / self.sums.ee
    }

    pub fn cosine(&self) -> f64 {
        let (e, a) = (self.sums.ee.sqrt(), self.sums.aa.sqrt());
        match self.sums.dd {
            0.0 => 1.0,
            // Near 1, the sum of products has rounded away the digits that matter. The errors have not.
            dd if dd < self.sums.ee / 4.0 => (1.0 - (dd - (a - e).powi(2)) / (2.0 * e * a)).min(1.0),
            _ => (self.sums.ea / (e * a)).clamp(-1.0, 1.0),
        }
    }

    /// For booleans: the flips from true to false, and from false to true.
    pub fn flips(&self) -> (u64, u64) {
        let to_true = (self.sums.differing as i64 + self.sums.d as i64) as u64 / 2;
        (self.sums.differing - to_true, to_true)
    }
}
