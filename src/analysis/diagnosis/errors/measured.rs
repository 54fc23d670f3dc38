//! How large the errors are: overall, in the quiet part, and where they stand out.

use super::large::{MOST_KEPT, scan_for_errors};
use super::point::{Level, SizedPoint, sort_by_offset, thinned};
use super::rounding::Rounding;
use super::sizes::{QUANTILE_POINTS, Scale, Sizes};
use crate::analysis::diagnosis::bits::{self, MANY_VALUES, SEVERAL_VALUES};
use crate::analysis::sample::{Sample, SampledPoint, mean, quantile, rms};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;

/// No rounding or ordinary quantisation leaves an error of this share of the signal.
pub(crate) const GROSS: f64 = 0.125;
/// A quarter of a normal distribution is within this many standard deviations of its mean.
const LOWER_QUARTILE: f64 = 0.32;
/// Noise almost never reaches this many times its level.
pub(crate) const STANDS_OUT: f64 = 5.0;
/// An error that is this many times another is of a different origin.
const DWARFS: f64 = 100.0;
/// Where values sit far from zero, the signal is no more than this many times their spread.
const SIGNAL_PER_SPREAD: f64 = 4.0;
/// The last rounding alone moves a value by up to this many units.
const HALF_A_STEP: f64 = 0.5;

pub(crate) struct Errors {
    pub rounding: Rounding,
    /// A typical size of expected. Where expected is all zeros, it is that of actual.
    pub typical: f64,
    /// Whether expected has values to judge the errors by.
    pub has_scale: bool,
    /// The finite, compared elements that say something about rounding, in the order of their offsets. Of a
    /// large pair they are an even sample, and the errors that stand out.
    pub points: Vec<SizedPoint>,
    /// A few thousand of the sample's points.
    pub probes: Vec<SizedPoint>,
    /// How many elements each element of the sample stands for.
    sampling: f64,
    /// An error stands out from the rest above this many units.
    pub stand_out: f64,
    /// The RMS error, in units.
    pub level: f64,
    /// The level of the errors that do not stand out.
    pub quiet_level: f64,
    /// The largest error, in units.
    pub worst: f64,
    /// The level of the quietest part.
    pub background: f64,
    /// The RMS of expected, in units.
    pub signal: f64,
    /// The standard deviation of expected.
    pub spread: f64,
    /// How many points are a subnormal on one side and zero on the other. They count as equal.
    pub flushed: usize,
    /// Errors below this many units are too small to matter here.
    floor: f64,
    sizes: Sizes,
}

fn is_subnormal(value: f64, smallest_normal: f64) -> bool {
    (value != 0.0) & (value.abs() < smallest_normal)
}

/// Makes equal the points where one side is a subnormal and the other zero, and returns their number.
fn excuse_flushed(points: &mut [SizedPoint], smallest_normal: f64) -> usize {
    let mut flushed = 0;
    for point in points {
        if (point.e == 0.0 || point.a == 0.0) && is_subnormal(point.e + point.a, smallest_normal) {
            point.a = point.e;
            flushed += 1;
        }
    }
    flushed
}

impl Errors {
    pub fn of(judged: &JudgedPair, sample: &Sample, rounding: Rounding, progress: &Progress) -> Result<Self> {
        let mut scale = Scale::of(&sample.spots, judged.stats.sums.max_expected);
        let has_scale = judged.stats.sums.max_expected > 0.0;
        if scale.typical == 0.0 {
            scale.typical = if has_scale { judged.stats.sums.max_expected } else { judged.stats.max_error() };
        }
        let mut errors = Self {
            rounding,
            typical: scale.typical,
            has_scale,
            points: Vec::new(),
            probes: Vec::new(),
            sampling: sample.weight,
            stand_out: 0.0,
            level: 0.0,
            quiet_level: 0.0,
            worst: 0.0,
            background: 0.0,
            signal: 0.0,
            spread: 0.0,
            flushed: 0,
            floor: 0.0,
            sizes: Sizes::of(&sample.spots, scale, judged.pair.shape()),
        };
        let smallest_normal = errors.rounding.smallest_normal();
        let (mut expected_keeps, mut actual_keeps) = (false, false);
        let mut points = Vec::with_capacity(sample.spots.len());
        for spot in sample.spots.iter().filter(|spot| errors.is_live(spot)) {
            expected_keeps |= is_subnormal(spot.e, smallest_normal);
            actual_keeps |= is_subnormal(spot.a, smallest_normal);
            points.push(errors.sized(*spot));
        }
        sort_by_offset(&mut points);
        // A side may flush all its subnormals, unless those are the very values that the tensor is made of.
        if expected_keeps != actual_keeps && errors.typical >= STANDS_OUT * smallest_normal {
            errors.flushed = excuse_flushed(&mut points, smallest_normal);
        }
        errors.probes = thinned(&points, QUANTILE_POINTS);
        errors.points = points;
        errors.measure_signal();
        errors.set_thresholds(judged);
        if !sample.is_whole() {
            errors.add_rare_errors(judged, progress)?;
        }
        errors.measure_levels();
        Ok(errors)
    }

    /// Integers do not round to zero by the thousand, and without a scale the zeros are all there is.
    #[inline]
    fn is_live(&self, spot: &SampledPoint) -> bool {
        !self.sizes.scale.is_inert(spot.e, spot.a) || !self.has_scale || self.rounding.is_fixed_point()
    }

    #[inline]
    fn sized(&self, SampledPoint { offset, e, a }: SampledPoint) -> SizedPoint {
        let per_unit = 1.0 / self.rounding.unit(self.sizes.at(offset).max(e.abs()));
        SizedPoint { offset, e, a, per_unit, weight: self.sampling }
    }

    fn measure_signal(&mut self) {
        let fill = self.sizes.scale.fill;
        let results = || self.probes.iter().filter(|point| point.e.abs() < fill);
        let centre = mean(results().map(|point| point.e / self.typical)) * self.typical;
        let spread = rms(results().map(|point| point.in_units(point.e - centre)));
        self.spread = spread * self.rounding.unit(self.typical);
        self.signal = rms(results().map(|point| point.in_units(point.e)));
        // A constant has no spread, and a few values do not show theirs.
        if spread > self.rounding.peak_reach() && self.probes.len() >= MANY_VALUES {
            self.signal = self.signal.min(SIGNAL_PER_SPREAD * spread);
        }
    }

    fn set_thresholds(&mut self, judged: &JudgedPair) {
        self.background = quantile(self.probes.iter().map(SizedPoint::units), 0.25) / LOWER_QUARTILE;
        let peak = judged.stats.max_abs.as_ref().map_or(0.0, |peak| {
            let spot = SampledPoint { offset: peak.offset, e: peak.expected.to_f64(), a: 0.0 };
            self.sized(spot).in_units(peak.abs().to_f64())
        });
        // Beside a fault that is far larger, the long tail of the noise would only blur its outline.
        let dwarfed = peak / DWARFS;
        // Two roundings differ by a unit, but whole numbers mostly agree.
        let least = if self.rounding.is_whole { HALF_A_STEP } else { 2.0 };
        self.stand_out =
            (STANDS_OUT * self.background).max(least).max(dwarfed.min(self.rounding.peak_reach()));
        self.floor = dwarfed.min(self.rounding.reach).max(HALF_A_STEP);
    }

    fn measure_levels(&mut self) {
        let (mut quiet, mut large) = (Level::default(), Level::default());
        for point in &self.points {
            let units = point.units();
            if units > self.stand_out {
                large.add(point)
            } else {
                quiet.add(point)
            }
            if units > self.worst {
                self.worst = units;
            }
        }
        self.quiet_level = quiet.rms();
        self.level = quiet.with(large).rms();
    }

    /// Replaces the sample's largest errors by those of the whole pair, unless it has plenty.
    fn add_rare_errors(&mut self, judged: &JudgedPair, progress: &Progress) -> Result<()> {
        let mut large: Vec<_> = self.standing_out().map(SizedPoint::units).collect();
        if large.len() >= MOST_KEPT / SEVERAL_VALUES {
            return Ok(());
        }
        // Thinning a long tail of noise must not lose the few errors that dwarf it.
        let would_be_thinned = large.len() as f64 * self.sampling > MOST_KEPT as f64;
        large.push(self.stand_out);
        let largest_seen = large.into_iter().fold(0.0, f64::max);
        let threshold = if would_be_thinned { largest_seen } else { self.stand_out };
        let mut found = scan_for_errors(judged, &self.rounding, &self.sizes, threshold, progress)?;
        if self.flushed > 0 {
            found.retain(|point| point.error() >= self.rounding.smallest_normal());
        }
        self.points.retain(|point| point.units() <= threshold);
        self.points.extend(found);
        sort_by_offset(&mut self.points);
        Ok(())
    }

    /// Whether some values are a mask's fill, such as −1e9.
    pub fn has_fill(&self) -> bool {
        self.sizes.scale.fill.is_finite()
    }

    pub fn standing_out(&self) -> impl Iterator<Item = &SizedPoint> + Clone {
        self.points.iter().filter(|point| point.units() > self.stand_out)
    }

    /// Whether more errors stand out than plain noise has. A sample could miss the outline that they make.
    pub fn has_long_tail(&self) -> bool {
        self.standing_out().count() >= SEVERAL_VALUES
    }

    /// Whether an error stands out, and is more than rounding leaves in an element.
    pub fn has_wrong_element(&self) -> bool {
        self.worst > self.stand_out.max(self.rounding.peak_reach())
    }

    /// The bits that it takes to write down an error of so many units.
    pub fn bits(&self, units: f64) -> f64 {
        bits::of_error(units / self.floor)
    }

    /// The RMS error over the signal.
    pub fn relative(&self) -> f64 {
        self.level / self.signal
    }

    /// The highest level that is noise here. The RMS of a few errors can be high by chance.
    pub fn noise_limit(&self) -> f64 {
        self.rounding.reach * (1.0 + 1.5 / (self.points.len().max(1) as f64).sqrt())
    }

    pub fn is_within_rounding(&self) -> bool {
        self.level <= self.noise_limit()
    }

    /// Tells whether two values differ by no more than rounding leaves in an element.
    pub fn closeness(&self) -> impl Fn(f64, f64) -> bool + Clone + Send + Sync + 'static {
        let (rounding, typical) = (self.rounding.clone(), self.typical);
        let units = if rounding.is_whole { HALF_A_STEP } else { rounding.peak_reach() };
        move |left, right| (left - right).abs() <= units * rounding.unit(typical.max(left.abs()))
    }
}
