//! Noise: a side's dtype holds more bits than its values have.

use super::{Case, Finding};
use crate::analysis::{Sample, SampledPoint};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::tensor::DType;
use crate::text::{grouped, rounded};

/// Narrowest first.
const NARROW_FLOATS: [DType; 5] = [DType::F8E5M2, DType::F8E4M3, DType::Bf16, DType::F16, DType::F32];

/// The narrowest float that holds every sampled value of a side.
fn holder(sample: &Sample, side: fn(&SampledPoint) -> f64) -> Option<DType> {
    let holds = |dtype: &DType| {
        dtype
            .float()
            .is_some_and(|format| sample.spots.iter().map(side).all(|value| format.round(value) == value))
    };
    NARROW_FLOATS.into_iter().find(holds)
}

/// The type that actual was rounded to: the narrower dtype, unless its values fit a narrower one still.
pub(crate) fn effective_dtype(judged: &JudgedPair, sample: &Sample) -> DType {
    let declared = judged.criteria.types.narrower();
    let bits = |dtype: Option<DType>| dtype.map_or(64, DType::significand_bits);
    let (expected, actual) = (holder(sample, |spot| spot.e), holder(sample, |spot| spot.a));
    // Small whole numbers fit any type, and so does a constant. Rounding shows in many values that lost bits.
    let mut changed: Vec<_> =
        sample.spots.iter().filter(|spot| spot.a != spot.e).take(4096).map(|spot| spot.a.to_bits()).collect();
    changed.sort_unstable();
    changed.dedup();
    let lost_bits = changed.len() >= 8 && bits(actual) < bits(expected).min(declared.significand_bits());
    actual
        .filter(|_| declared.is_float() && lost_bits && judged.pair.dequantised().is_none())
        .unwrap_or(declared)
}

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    let (types, dtype) = (case.judged.criteria.types, case.dtype);
    let agreeing = case.judged.stats.sqnr_db() / (20.0 * 2_f64.log10());
    Ok((dtype != types.narrower()).then(|| Finding {
        text: format!("Actual is stored as {}, but its values are those of {dtype}.", types.actual),
        evidence: format!(
            "All {} sampled values fit {dtype} exactly, and about {} bits agree with expected, of the {} that {} holds.",
            grouped(case.sample.spots.len()),
            rounded(agreeing.max(0.0), 2),
            types.actual.significand_bits(),
            types.actual
        ),
        next: format!("If computing in {dtype} is meant, use its tolerances. If not, look for a cast or an autocast."),
        ..Finding::default()
    }))
}
