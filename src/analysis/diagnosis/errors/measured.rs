//! How large the errors are: overall, in the quiet part, and where they stand out.

use super::large::LargeErrors;
use super::point::{SizedPoint, thinned};
use super::rounding::Rounding;
use super::sizes::{Scale, Sizes};
use crate::analysis::sample::{Sample, mean, quantile, rms};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;

/// No rounding or ordinary quantisation leaves an error of this share of the signal.
pub(crate) const GROSS: f64 = 0.125;
/// Errors below this share of the signal may be noise that has piled up, though one rounding leaves less.
pub(crate) const SLIGHT: f64 = GROSS / 8.0;
/// Multiples of the typical size are cut off here, which keeps their squares finite.
pub(crate) const MOST_TIMES_TYPICAL: f64 = 1e100;
/// Enough points to take quantiles of, and few enough to sort.
const PROBES: usize = 1 << 12;
/// A quarter of a normal distribution is within this many standard deviations of its mean.
const LOWER_QUARTILE: f64 = 0.32;
/// Noise almost never reaches this many times its level.
const STANDS_OUT: f64 = 5.0;
/// Errors that are this many times a noisy background are a fault of their own.
const FAR_ABOVE: f64 = 25.0;
/// An error that is this many times another is of a different origin.
const DWARFS: f64 = 100.0;
/// Where values sit far from zero, the signal is no more than this many times their spread.
const SIGNAL_PER_SPREAD: f64 = 4.0;
/// Fewer values do not show their spread.
const MIN_PROBES_FOR_SPREAD: usize = 16;
/// A part of the tensor is right if this share of the errors is below `RIGHT_PART_LEVEL` times the median.
/// In a normal distribution, that ratio is 0.074.
const RIGHT_PART: f64 = 0.04;
const RIGHT_PART_LEVEL: f64 = 0.03;
/// A large error is above this many units. Two roundings differ by a unit, but whole numbers mostly agree.
const LEAST_LARGE: f64 = 2.0;
const LEAST_LARGE_WHOLE: f64 = 0.5;
/// Rounding leaves a code up to one step off, so from here on it is wrong.
const LEAST_WRONG_CODE: f64 = 1.5;

pub(crate) struct Errors {
    pub rounding: Rounding,
    /// A typical size of expected. Where expected is all zeros, it is that of actual.
    pub typical: f64,
    /// Whether expected has values to judge the errors by.
    pub has_scale: bool,
    /// The finite, compared elements: all, or an even sample. They are in the order of their offsets.
    pub points: Vec<SizedPoint>,
    /// How many elements each point stands for.
    pub weight: f64,
    /// A few thousand of the live points.
    pub probes: Vec<SizedPoint>,
    pub large: LargeErrors,
    /// How many elements are live.
    pub live: f64,
    /// The RMS error, in units.
    pub level: f64,
    /// The level of the quietest part.
    pub background: f64,
    /// The RMS of expected, in units.
    pub signal: f64,
    /// How many points are a subnormal on one side and zero on the other. They count as equal.
    pub flushed: usize,
    scale: Scale,
    sizes: Sizes,
}

/// Makes equal the points where a side flushed a subnormal to zero, if it flushed them all.
fn excuse_flushed(points: &mut [SizedPoint], smallest_normal: f64, typical: f64) -> usize {
    let is_subnormal = |value: f64| value != 0.0 && value.abs() < smallest_normal;
    let expected_keeps = points.iter().any(|point| is_subnormal(point.e));
    let actual_keeps = points.iter().any(|point| is_subnormal(point.a));
    // Flushing the very values that a tensor is made of destroys it.
    if expected_keeps == actual_keeps || typical < 4.0 * smallest_normal {
        return 0;
    }
    let mut flushed = 0;
    for point in points {
        if (point.e == 0.0 || point.a == 0.0) && is_subnormal(point.e + point.a) {
            point.a = point.e;
            flushed += 1;
        }
    }
    flushed
}

impl Errors {
    pub fn of(judged: &JudgedPair, sample: &Sample, rounding: Rounding, progress: &Progress) -> Result<Self> {
        let mut scale = Scale::of(&sample.spots);
        let has_scale = judged.stats.sums.max_expected > 0.0;
        if scale.typical == 0.0 {
            scale.typical = if has_scale { judged.stats.sums.max_expected } else { judged.stats.max_error() };
        }
        let sizes = Sizes::of(&sample.spots, scale, judged.pair.shape());
        let mut errors = Self {
            rounding,
            typical: scale.typical,
            has_scale,
            points: Vec::new(),
            weight: sample.weight,
            probes: Vec::new(),
            large: LargeErrors::default(),
            live: 0.0,
            level: 0.0,
            background: 0.0,
            signal: 0.0,
            flushed: 0,
            scale,
            sizes,
        };
        errors.points = sample.spots.iter().map(|spot| errors.sized(spot.offset, spot.e, spot.a)).collect();
        errors.points.sort_unstable_by_key(|point| point.offset);
        errors.flushed =
            excuse_flushed(&mut errors.points, errors.rounding.smallest_normal(), errors.typical);
        errors.take_probes();
        errors.find_large(judged, sample, progress)?;
        errors.measure_level();
        Ok(errors)
    }

    #[inline]
    pub fn sized(&self, offset: usize, e: f64, a: f64) -> SizedPoint {
        // Integers do not round to zero by the thousand, and without a scale the zeros are all there is.
        let is_inert = self.scale.is_inert(e, a) && self.has_scale && !self.rounding.is_fixed_point();
        let per_unit =
            if is_inert { 0.0 } else { 1.0 / self.rounding.unit(self.sizes.at(offset).max(e.abs())) };
        SizedPoint { offset, e, a, per_unit }
    }

    fn take_probes(&mut self) {
        let live = self.points.iter().filter(|point| point.is_live()).count();
        self.probes = thinned(&self.points, PROBES * self.points.len() / live.max(1));
        self.probes.retain(SizedPoint::is_live);
        self.background = self.quantile(0.25) / LOWER_QUARTILE;

        let results = || self.probes.iter().filter(|point| !self.is_fill(point.e));
        let centre = mean(results().map(|point| point.e / self.typical)) * self.typical;
        let spread = rms(results().map(|point| (point.e - centre) * point.per_unit));
        self.signal = rms(results().map(|point| point.e * point.per_unit));
        // A constant has no spread.
        if spread > self.rounding.peak_reach() && self.probes.len() >= MIN_PROBES_FOR_SPREAD {
            self.signal = self.signal.min(SIGNAL_PER_SPREAD * spread);
        }
    }

    fn quantile(&self, share: f64) -> f64 {
        quantile(self.probes.iter().map(|point| point.units().abs()), share)
    }

    /// Whether the errors are beyond rounding, and a part of the tensor may still be right.
    fn is_mostly_wrong(&self) -> bool {
        let median = self.quantile(0.5);
        let has_right_part = self.quantile(RIGHT_PART) < RIGHT_PART_LEVEL * median;
        self.background > self.rounding.reach && (has_right_part || median > SLIGHT * self.signal)
    }

    fn find_large(&mut self, judged: &JudgedPair, sample: &Sample, progress: &Progress) -> Result<()> {
        let is_whole = judged.criteria.types.are_whole();
        let least = if is_whole { LEAST_LARGE_WHOLE } else { LEAST_LARGE };
        // Beside a fault that is far larger, the long tail of the noise would only blur its outline.
        let peak = judged.stats.max_abs.as_ref().map_or(0.0, |peak| {
            peak.abs().to_f64() * self.sized(peak.offset, peak.expected.to_f64(), f64::NAN).per_unit
        });
        let dwarfed = peak / DWARFS;
        let threshold =
            (STANDS_OUT * self.background).max(least).max(dwarfed.min(self.rounding.peak_reach()));
        let mut large = LargeErrors::among(&self.points, self.weight, threshold);
        if self.is_mostly_wrong()
            && rms(large.points.iter().map(SizedPoint::units)) < FAR_ABOVE * self.background
        {
            let threshold = if is_whole { least } else { self.rounding.peak_reach() };
            large = LargeErrors::among(&self.points, self.weight, threshold);
        }
        if !sample.is_whole() && !large.are_plenty() {
            // Thinning a long tail of noise must not lose the few errors that dwarf it.
            if large.would_be_thinned() && large.points.iter().all(|point| point.units().abs() < dwarfed) {
                large.threshold = dwarfed;
            }
            large = LargeErrors::scanned(
                judged,
                &self.rounding,
                self.scale,
                &self.sizes,
                large.threshold,
                progress,
            )?;
            if self.flushed > 0 {
                large.points.retain(|point| point.error() >= self.rounding.smallest_normal());
            }
        }
        self.large = large;
        Ok(())
    }

    fn measure_level(&mut self) {
        let (mut squares, mut live) = (0.0, 0.0);
        self.each_weighted(|point, weight| {
            squares += weight * point.units().powi(2);
            live += weight;
        });
        self.live = live;
        self.level = (squares / live.max(1.0)).sqrt();
    }

    /// Visits the live points and the large errors, with how many elements each stands for.
    #[inline]
    pub fn each_weighted(&self, mut visit: impl FnMut(&SizedPoint, f64)) {
        let live = self.points.iter().filter(|point| point.is_live());
        if self.large.weight >= self.weight || self.large.points.is_empty() {
            return live.for_each(|point| visit(point, self.weight));
        }
        live.filter(|point| !self.is_large(point)).for_each(|point| visit(point, self.weight));
        self.large.points.iter().for_each(|point| visit(point, self.large.weight));
    }

    #[inline]
    pub fn is_large(&self, point: &SizedPoint) -> bool {
        point.units().abs() > self.large.threshold
    }

    /// Whether a value is a mask's fill, such as −1e9.
    pub fn is_fill(&self, value: f64) -> bool {
        value.abs() >= self.scale.fill
    }

    /// The share of the summed squared error that lies at the points that pass `test`.
    pub fn share_of_error(&self, test: impl Fn(&SizedPoint) -> bool) -> f64 {
        let (mut part, mut all) = (0.0, 0.0);
        self.each_weighted(|point, weight| {
            let square = weight * (point.error() / self.typical).min(MOST_TIMES_TYPICAL).powi(2);
            all += square;
            if square > 0.0 && test(point) {
                part += square;
            }
        });
        if all > 0.0 { part / all } else { 0.0 }
    }

    /// The RMS error over the signal.
    pub fn relative(&self) -> f64 {
        self.level / self.signal
    }

    /// The highest level that is noise here. The RMS of a few errors can be high by chance.
    pub fn noise_limit(&self) -> f64 {
        self.rounding.reach * (1.0 + 1.5 / self.live.max(1.0).sqrt())
    }

    pub fn is_within_rounding(&self) -> bool {
        self.level <= self.noise_limit()
    }

    /// The large errors that rounding cannot have left.
    pub fn wrong(&self) -> impl Iterator<Item = &SizedPoint> + Clone {
        let least =
            if self.rounding.is_fixed_point() { LEAST_WRONG_CODE } else { self.rounding.peak_reach() };
        self.large.points.iter().filter(move |point| point.units().abs() > least)
    }

    /// Up to `count` points that show the fault: the large errors if they are the most of it, and otherwise
    /// any. There are none if rounding could have left everything.
    pub fn witnesses(&self, count: usize) -> Vec<SizedPoint> {
        let large: f64 = self.large.points.iter().map(|point| point.units().powi(2)).sum();
        let are_most = large * self.large.weight > 0.5 * self.live * self.level.powi(2);
        let points: Vec<_> = match are_most {
            true if self.is_within_rounding() => self.wrong().copied().collect(),
            true => self.large.points.clone(),
            false if self.is_within_rounding() => Vec::new(),
            false => self.probes.iter().copied().filter(|point| point.error() > 0.0).collect(),
        };
        thinned(&points, count)
    }

    /// How far a value that is right, but in another place or of another sign, may be from `value`.
    pub fn tolerance_at(&self, value: f64) -> f64 {
        self.large.threshold * self.rounding.unit(self.typical.max(value.abs()))
    }
}
