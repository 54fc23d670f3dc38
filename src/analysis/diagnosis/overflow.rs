//! Overflow that left no Inf behind: actual saturated, or wrapped around.

use super::{Case, Finding};
use crate::analysis::SampledPoint;
use crate::error::Result;
use crate::tensor::{DType, power_of_two};
use crate::text::{bracketed, exact, figure};

fn range_of(dtype: DType) -> (f64, f64) {
    let (bits, top) = (8 * dtype.size() as u32, power_of_two(dtype.significand_bits() as i32));
    dtype.float().map_or((if dtype.significand_bits() < bits { -top } else { 0.0 }, top - 1.0), |format| {
        (-format.max, format.max)
    })
}

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    let dtype = case.judged.criteria.types.actual;
    let (low, high) = range_of(dtype);
    let is_beyond =
        |spot: &SampledPoint| spot.e < low - dtype.step_at(low) || spot.e > high + dtype.step_at(high);
    let Some(first) = case.marks.iter().find(|mark| is_beyond(mark)).filter(|_| dtype != DType::Bool) else {
        return Ok(None);
    };
    let count = case.count(is_beyond)?;
    let outcome = if first.a == first.e.clamp(low, high) { "saturates at" } else { "has" };
    Ok(Some(Finding {
        text: format!(
            "{} overflow: expected is outside {dtype}'s range of {} to {}.",
            case.portion(count),
            exact(low),
            exact(high)
        ),
        evidence: format!(
            "At {}, expected is {} and actual {outcome} {}.",
            bracketed(&case.index(first.offset)),
            figure(first.e),
            exact(first.a)
        ),
        next: "Scale the values down, keep them in a wider type, or clamp the reference too.".into(),
        index: Some(case.index(first.offset)),
        partial: 2 * count < case.judged.mismatches(),
        ..Finding::default()
    }))
}
