//! What the rounding of a pair's dtype can explain.
//!
//! The **unit** of an element is one step of the dtype at the size of the values around it. A **level** is
//! an RMS error in units. Rounding once to nearest leaves a level of about 0.2.

use std::collections::HashSet;

use crate::analysis::diagnosis::bits::SEVERAL_VALUES;
use crate::analysis::sample::{Sample, SampledPoint};
use crate::check::JudgedPair;
use crate::tensor::{DType, FloatFormat, power_of_two};

/// Narrowest first.
const NARROW_FLOATS: [DType; 5] = [DType::F8E5M2, DType::F8E4M3, DType::Bf16, DType::F16, DType::F32];

/// A 16-bit kernel sums in f32 and rounds a few times. Correct ones stay under 0.65, and sums that are
/// kept in 16 bits start near 1.
const NARROW_REACH: f64 = 0.75;
/// Rounding one number that a slice shares leaves 0.2, and rounding two leaves just under 0.3.
const NARROW_SHARED_REACH: f64 = 0.3;
/// An f32 kernel rounds at every term of its sums. Whole models reach 20.
const F32_REACH: f64 = 128.0;
/// f64 is chosen for problems that lose many digits.
const F64_REACH: f64 = 4096.0;
/// Arithmetic that is narrow on purpose may be so in its sums too.
const DECLARED_REACH: f64 = 2.0;
/// However narrow the type, noise is no more than this share of the signal, or than one rounding.
const MOST_NOISE: f64 = 0.07;
/// The level that two sides leave by rounding once each.
const ONE_ROUNDING: f64 = 0.4;
/// A single error rarely passes this many times the level of its kind.
const PEAK_PER_LEVEL: f64 = 4.0;
/// Text with fewer digits than this was more likely typed than rounded.
const FEWEST_ROUNDED_DIGITS: u32 = 4;
/// No more digits than this are printed of an f32.
const F32_DIGITS: u32 = 9;

#[derive(Clone, Debug)]
pub(crate) struct Rounding {
    /// The narrowest type that holds a side's values.
    pub dtype: DType,
    /// `f32`, `tf32`, `6-digit` or `integer`, as it stands before "rounding".
    pub name: String,
    /// The relative size of a step, or 0 where steps are all of one size.
    pub epsilon: f64,
    smallest_step: f64,
    /// The highest level that rounding can plausibly leave.
    pub reach: f64,
    /// Whether both sides hold whole numbers.
    pub is_whole: bool,
}

fn reach_of(dtype: DType) -> f64 {
    match dtype {
        DType::F64 => F64_REACH,
        DType::F32 => F32_REACH,
        _ => NARROW_REACH,
    }
}

impl Rounding {
    pub fn of(judged: &JudgedPair, sample: &Sample) -> Self {
        let dtype = effective_dtype(judged, sample).part();
        let is_quantised = judged.pair.dequantised().is_some();
        let Some(format) = dtype.float().filter(|_| !is_quantised) else {
            return Self {
                dtype,
                name: if is_quantised { "quantised".into() } else { "integer".into() },
                epsilon: 0.0,
                smallest_step: judged.step_at(0.0),
                reach: NARROW_REACH,
                is_whole: judged.criteria.types.are_whole(),
            };
        };
        let mut rounding = Self {
            dtype,
            name: dtype.to_string(),
            epsilon: format.epsilon(),
            // Its inverse must be finite.
            smallest_step: format.step_at(0.0).max(f64::MIN_POSITIVE),
            reach: reach_of(dtype),
            is_whole: false,
        };
        let declared =
            judged.pair.precision.filter(|meant| meant.significand_bits() <= dtype.significand_bits());
        if let Some(meant) = declared {
            rounding.name = meant.to_string();
            rounding.epsilon = power_of_two(1 - meant.significand_bits() as i32);
            rounding.reach = DECLARED_REACH;
        }
        if let Some(digits) = judged.pair.digits.filter(|&digits| digits >= FEWEST_ROUNDED_DIGITS) {
            rounding = rounding.for_text(digits, sample);
        }
        rounding.with_reach(rounding.reach)
    }

    /// For text: a step is the last digit, where that is coarser than the arithmetic's own.
    fn for_text(mut self, digits: u32, sample: &Sample) -> Self {
        if self.dtype == DType::F64 && self.is_wide() && digits <= F32_DIGITS {
            self.name = DType::F32.to_string();
            self.epsilon = FloatFormat::F32.epsilon();
            self.reach = F32_REACH;
        }
        let last_digit = 10_f64.powi(1 - digits as i32);
        if last_digit > self.epsilon {
            self.name = format!("{digits}-digit");
            self.reach = (self.reach * self.epsilon / last_digit).max(NARROW_REACH);
            self.epsilon = last_digit;
        }
        // With a fixed number of decimals, small values have the last digit of the largest.
        let largest = sample.spots.iter().map(|spot| spot.e.abs()).fold(0.0, f64::max);
        let decimal = last_digit * 10_f64.powf(largest.log10().floor());
        let ends_there = |value: f64| ((value / decimal).round() * decimal - value).abs() <= 1e-6 * decimal;
        let ends_all = |side: fn(&SampledPoint) -> f64| sample.spots.iter().map(side).all(ends_there);
        if ends_all(|spot| spot.e) && ends_all(|spot| spot.a) {
            self.smallest_step = self.smallest_step.max(decimal / self.reach.max(1.0));
        }
        self
    }

    pub fn with_reach(&self, reach: f64) -> Self {
        Self { reach: reach.min((MOST_NOISE / self.epsilon).max(ONE_ROUNDING)), ..self.clone() }
    }

    #[inline]
    pub fn unit(&self, size: f64) -> f64 {
        (self.epsilon * size).max(self.smallest_step)
    }

    /// Whether sums are taken in this type itself, so that their order matters by many units.
    pub fn is_wide(&self) -> bool {
        self.reach >= F32_REACH
    }

    pub fn is_fixed_point(&self) -> bool {
        self.epsilon == 0.0
    }

    /// The error, in units, that rounding rarely leaves in a single element. A code is off by one at most.
    pub fn peak_reach(&self) -> f64 {
        if self.is_fixed_point() { 2.0 * self.reach } else { PEAK_PER_LEVEL * self.reach }
    }

    /// The highest level by which a whole slice moves when something that it shares is rounded, such as a
    /// bias or a row's sum. In a wide type, most of the reach is that of long sums, which share nothing.
    pub fn shared_reach(&self) -> f64 {
        match self.reach {
            reach if self.is_fixed_point() => reach,
            reach if self.is_wide() => 2.0 * reach.sqrt(),
            reach => (NARROW_SHARED_REACH / NARROW_REACH * reach).max(NARROW_SHARED_REACH),
        }
    }

    /// The level at which half of the digits are lost. Below it, correct code may have amplified its
    /// rounding, as where the arguments of some channels are far larger than their results.
    pub fn amplified_reach(&self) -> f64 {
        let half_lost = if self.is_fixed_point() { 0.0 } else { self.epsilon.sqrt().recip() };
        half_lost.max(self.peak_reach())
    }

    /// The values that hardware may flush to zero lie below this.
    pub fn smallest_normal(&self) -> f64 {
        // Anything coarser than bf16 rounds small values to zero without any flushing.
        let is_fine = !self.is_fixed_point() && self.epsilon <= DType::Bf16.step_at(1.0);
        let format = self.dtype.float().filter(|_| is_fine && self.dtype.size() > 1);
        format.map_or(0.0, |format| power_of_two(format.min_exponent))
    }
}

/// The narrowest float that holds every sampled value of a side.
fn holder(sample: &Sample, side: fn(&SampledPoint) -> f64, below: DType) -> Option<DType> {
    let holds = |dtype: &DType| {
        let fits = |value: f64| dtype.float().is_some_and(|format| format.round(value) == value);
        sample.spots.iter().map(side).all(fits)
    };
    NARROW_FLOATS.into_iter().filter(|dtype| dtype.significand_bits() < below.significand_bits()).find(holds)
}

/// The type that actual was rounded to: the narrower dtype, unless its values fit a narrower one still.
pub(crate) fn effective_dtype(judged: &JudgedPair, sample: &Sample) -> DType {
    let types = judged.criteria.types;
    let declared = types.narrower();
    if !declared.is_float() || types.are_complex() || judged.pair.dequantised().is_some() {
        return declared;
    }
    let Some(narrow) = holder(sample, |spot| spot.a, declared) else { return declared };
    let expected_fits = holder(sample, |spot| spot.e, declared)
        .is_some_and(|dtype| dtype.significand_bits() <= narrow.significand_bits());
    let mut changed = sample.spots.iter().filter(|spot| spot.a != spot.e);
    // Small whole numbers fit any type, and so does a constant. Rounding shows in several values that
    // lost bits.
    let mut distinct = HashSet::new();
    let has_several = changed.any(|spot| {
        distinct.insert(spot.a.to_bits());
        distinct.len() >= SEVERAL_VALUES
    });
    if has_several && !expected_fits { narrow } else { declared }
}
