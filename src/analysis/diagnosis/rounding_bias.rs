//! Errors within a step that go one way, as truncation leaves them.

use super::{Case, Finding};
use crate::analysis::sample::{SampledPoint, share};
use crate::error::Result;
use crate::text::{counted, rounded};

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    let within = |spot: &SampledPoint| spot.error() <= 1.001 * case.step_at(spot.e.abs().max(spot.a.abs()));
    let differing: Vec<_> = case.sample.spots.iter().filter(|spot| spot.error() > 0.0).collect();
    let close: Vec<_> = differing.iter().filter(|spot| within(spot)).collect();
    // Truncation changes half of the integers. If most are off by one, they were not rounded: they were offset.
    let all_off = case.judged.criteria.types.are_whole() && 4 * differing.len() > 3 * case.sample.spots.len();
    if case.is_boolean() || all_off || close.len() < 24 || 10 * close.len() < 9 * differing.len() {
        return Ok(None);
    }
    let (inward, down) =
        (share(&close, |spot| spot.a.abs() < spot.e.abs()), share(&close, |spot| spot.a < spot.e));
    let leanings =
        [(1.0 - down, "up"), (down, "down"), (1.0 - inward, "away from zero"), (inward, "toward zero")];
    let Some((leaning, direction)) = leanings.into_iter().max_by(|left, right| left.0.total_cmp(&right.0))
    else {
        return Ok(None);
    };
    // Repeated values round alike, so only distinct ones are evidence.
    let mut distinct: Vec<_> = close.iter().map(|spot| spot.e.to_bits()).collect();
    distinct.sort_unstable();
    distinct.dedup();
    let witnesses = if case.judged.criteria.types.are_whole() { close.len() } else { distinct.len() };
    let significant = (2.0 * leaning - 1.0) * (witnesses as f64).sqrt() > 4.5;
    Ok((leaning >= 0.85 && significant).then(|| Finding {
        text: format!(
            "The errors stay within a step, but go {direction} where rounding to nearest would go both ways."
        ),
        evidence: format!(
            "Of {} that differ by a step or less, {}% go {direction}.",
            counted(close.len(), "sampled element"),
            rounded(100.0 * leaning, 3)
        ),
        next: "Check the rounding mode of the last conversion: a plain cast or a shift truncates.".into(),
        index: Some(case.index(close[0].offset)),
        partial: share(&case.marks, |mark| !within(mark)) > 0.5,
        ..Finding::default()
    }))
}
