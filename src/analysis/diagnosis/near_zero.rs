//! Noise: only values far below the tensor's scale fail.

use super::{Case, Finding};
use crate::analysis::sample::{quantile, share};
use crate::error::Result;
use crate::text::{figure, rounded};

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    let size = quantile(case.marks.iter().map(|mark| mark.e.abs()), 0.99);
    if case.marks.is_empty() || size > 0.25 * case.scale || !case.subject.terms.has_tolerances() {
        return Ok(None);
    }
    let limit = crate::analysis::ladder::Ladder::REAL.ceiling(size);
    Ok(Some(Finding {
        text: format!(
            "{} are at values within {} of zero, in a tensor of RMS {}.",
            case.portion(case.count(|spot| spot.e.abs() <= limit)?),
            rounded(limit, 2),
            figure(case.scale)
        ),
        evidence: format!(
            "Their errors reach {}, and {}% of the larger values have errors above their median.",
            figure(quantile(case.marks.iter().map(|mark| mark.error()), 1.0)),
            {
                let median = quantile(case.marks.iter().map(|mark| mark.error()), 0.5);
                rounded(
                    100.0
                        * share(case.sample.spots.iter().filter(|spot| spot.e.abs() > limit), |spot| {
                            spot.error() > median
                        }),
                    2,
                )
            }
        ),
        next: "Raise atol, not rtol: sums that cancel keep the error of their terms.".into(),
        index: Some(case.index(case.marks[0].offset)),
        ..Finding::default()
    }))
}
