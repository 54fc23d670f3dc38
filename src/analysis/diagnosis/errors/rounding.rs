//! What the rounding of a pair's dtype can explain.
//!
//! The **unit** of an element is one step of the dtype at the size of the values around it. A **level** is
//! an RMS error in units. Rounding once to nearest leaves a level of about 0.2.

use crate::analysis::sample::{Sample, SampledPoint, count_distinct};
use crate::check::JudgedPair;
use crate::tensor::{DType, power_of_two};

/// Narrowest first.
const NARROW_FLOATS: [DType; 5] = [DType::F8E5M2, DType::F8E4M3, DType::Bf16, DType::F16, DType::F32];

/// A 16-bit kernel sums in f32 and rounds a few times. Correct ones stay under 0.65, and sums that are
/// kept in 16 bits start near 1.
const NARROW_REACH: f64 = 0.75;
/// An f32 kernel rounds at every term of its sums. Whole models reach 20.
const F32_REACH: f64 = 128.0;
/// f64 is chosen for problems that lose many digits.
const F64_REACH: f64 = 4096.0;
/// Arithmetic that is narrow on purpose may be so in its sums too.
const DECLARED_REACH: f64 = 2.0;
/// Rounding errors add up along a model as the root of its depth, until its norms hold them.
const MOST_GROWTH: f64 = 4.0;
/// However narrow the type, noise is no more than this share of the signal, or than one rounding.
const MOST_NOISE: f64 = 0.07;
const ONE_ROUNDING: f64 = 0.4;
/// A shared rounding moves a slice by up to these levels: in a narrow type, and in declared arithmetic.
const NARROW_SHARED_REACH: f64 = 0.6;
const DECLARED_SHARED_REACH: f64 = 0.8;
/// In a wide type it is this many times below the reach, which is mostly that of long sums.
const WIDE_REACH_PER_SHARED: f64 = 6.0;

#[derive(Clone, Debug)]
pub(crate) struct Rounding {
    /// The narrowest type that holds a side's values.
    pub dtype: DType,
    /// `f32`, `tf32` or `integer`, as it stands before "rounding".
    pub name: String,
    /// The relative size of a step, or 0 where steps are all of one size.
    pub epsilon: f64,
    smallest_step: f64,
    /// The highest level that rounding can plausibly leave.
    pub reach: f64,
    /// The highest level by which a whole slice moves when something that it shares is rounded, such as a
    /// bias or a row's sum.
    pub shared_reach: f64,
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
                shared_reach: NARROW_REACH,
            };
        };
        let declared =
            judged.pair.precision.filter(|meant| meant.significand_bits() <= dtype.significand_bits());
        let epsilon =
            declared.map_or(format.epsilon(), |meant| power_of_two(1 - meant.significand_bits() as i32));
        let growth = (judged.pair.layers as f64).sqrt().clamp(1.0, MOST_GROWTH);
        let (reach, shared_reach) = match dtype {
            _ if declared.is_some() => (DECLARED_REACH * growth, DECLARED_SHARED_REACH * growth),
            DType::F64 => (F64_REACH, F64_REACH / WIDE_REACH_PER_SHARED),
            DType::F32 => (F32_REACH, F32_REACH / WIDE_REACH_PER_SHARED),
            _ => (NARROW_REACH * growth, NARROW_SHARED_REACH * growth),
        };
        let most = (MOST_NOISE / epsilon).max(ONE_ROUNDING);
        Self {
            dtype,
            name: declared.map_or(dtype.to_string(), |meant| meant.to_string()),
            epsilon,
            // Its inverse must be finite.
            smallest_step: format.step_at(0.0).max(f64::MIN_POSITIVE),
            reach: reach.min(most),
            shared_reach: shared_reach.min(most),
        }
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

    /// The error, in units, that a single element rarely passes at the level of [`Self::reach`].
    pub fn peak_reach(&self) -> f64 {
        4.0 * self.reach
    }

    /// The values that hardware may flush to zero lie below this.
    pub fn smallest_normal(&self) -> f64 {
        let format = self.dtype.float().filter(|_| !self.is_fixed_point() && self.dtype.size() > 1);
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
    /// Small whole numbers fit any type, and so does a constant. Rounding shows in many values that
    /// lost bits.
    const MIN_DISTINCT: usize = 8;
    /// They are sought among this many changed values.
    const MOST_CHANGED: usize = 4096;
    let types = judged.criteria.types;
    let declared = types.narrower();
    if !declared.is_float() || types.are_complex() || judged.pair.dequantised().is_some() {
        return declared;
    }
    let Some(narrow) = holder(sample, |spot| spot.a, declared) else { return declared };
    let expected_fits = holder(sample, |spot| spot.e, declared)
        .is_some_and(|dtype| dtype.significand_bits() <= narrow.significand_bits());
    let changed = sample.spots.iter().filter(|spot| spot.a != spot.e);
    let distinct = count_distinct(changed.take(MOST_CHANGED).map(|spot| spot.a));
    if distinct >= MIN_DISTINCT && !expected_fits { narrow } else { declared }
}
