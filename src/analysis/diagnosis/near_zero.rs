//! Noise: only values far below the tensor's scale fail.

use super::{Case, Finding};
use crate::analysis::round_values::RoundValues;
use crate::analysis::{SampledPoint, quantile};
use crate::error::Result;
use crate::text::{figure, rounded};

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    let size = quantile(case.marks.iter().map(|mark| mark.e.abs()), 0.99);
    if case.marks.is_empty() || size > 0.25 * case.scale || !case.judged.criteria.has_tolerances() {
        return Ok(None);
    }
    let limit = RoundValues::REAL.ceiling(size);
    Ok(Some(Finding {
        text: format!(
            "{} are at values within {} of zero, in a tensor of RMS {}.",
            case.portion(case.count(|spot| spot.e.abs() <= limit)?),
            rounded(limit, 2),
            figure(case.scale)
        ),
        evidence: format!(
            "Their median error is {}. That of the larger values is {}, but there rtol covers it.",
            figure(quantile(case.marks.iter().map(SampledPoint::error), 0.5)),
            figure(quantile(
                case.sample.spots.iter().filter(|spot| spot.e.abs() > limit).map(SampledPoint::error),
                0.5
            ))
        ),
        next: "Raise atol, not rtol: sums that cancel keep the error of their terms.".into(),
        index: Some(case.index(case.marks[0].offset)),
        ..Finding::default()
    }))
}
