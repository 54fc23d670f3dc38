//! Noise: only values far below the tensor's scale fail.

use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::round_values::RoundValues;
use crate::analysis::sample::{SampledPoint, quantile};
use crate::error::Result;
use crate::text::{counted, figure, rounded};

/// A value is near zero below this share of a typical one.
const NEAR: f64 = 0.25;
/// Fewer subnormals may have become zero by rounding.
const MIN_FLUSHED: usize = 8;

fn flushed(evidence: &Evidence) -> Finding {
    Finding {
        text: format!(
            "One side flushes to zero the values below {}, which are subnormal.",
            rounded(evidence.rounding.smallest_normal(), 3)
        ),
        evidence: format!(
            "That is {}, and that side has no subnormal at all.",
            counted(evidence.flushed, "sampled element")
        ),
        next: "If flushing is meant, raise atol to that value. If not, check the compiler's fast-math flags."
            .into(),
        cause: "subnormals flushed to zero".into(),
        picture: Picture::ErrorAgainstExpected,
        ..Finding::of(FindingKind::NearZero)
    }
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    if evidence.flushed >= MIN_FLUSHED {
        return Ok(flushed(evidence).into());
    }
    if !evidence.judged.criteria.has_tolerances() || !evidence.has_scale {
        return Ok(Detection::Nothing);
    }
    let mismatches = evidence.sampled_mismatches()?;
    let size = quantile(mismatches.iter().map(|mismatch| mismatch.e.abs()), 0.99);
    if mismatches.is_empty() || size > NEAR * evidence.typical {
        return Ok(Detection::Nothing);
    }
    let limit = RoundValues::REAL.ceiling(size);
    let larger = evidence.probes.iter().filter(|point| point.e.abs() > limit);
    Ok(Finding {
        text: format!(
            "{} at values within {} of zero, where a typical value is {}.",
            evidence.subject(|mismatch| mismatch.e.abs() <= limit)?.with_verb("is", "are"),
            rounded(limit, 2),
            figure(evidence.typical)
        ),
        evidence: format!(
            "Their median error is {}. That of the larger values is {}, but there rtol covers it.",
            figure(quantile(mismatches.iter().map(SampledPoint::error), 0.5)),
            figure(quantile(larger.map(|point| point.error()), 0.5))
        ),
        next: "Raise atol, not rtol: sums that cancel keep the error of their terms.".into(),
        cause: "noise at values near zero".into(),
        index: Some(evidence.index(mismatches[0].offset)),
        picture: Picture::ErrorAgainstExpected,
        ..Finding::of(FindingKind::NearZero)
    }
    .into())
}
