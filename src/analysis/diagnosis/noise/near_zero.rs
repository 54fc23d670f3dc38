//! Noise: only values far below the tensor's scale fail.

use crate::analysis::diagnosis::bits::SEVERAL_VALUES;
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::Finding;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::round_values::RoundValues;
use crate::analysis::sample::mean;
use crate::error::Result;
use crate::text::{counted, figure, grouped, rounded};

/// A value is near zero below this share of a typical one.
const NEAR: f64 = 0.25;
/// It is the small values that fail if they are this share of the mismatches.
const NEARLY_ALL: f64 = 0.99;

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

pub(super) fn detect(evidence: &Evidence) -> Result<Option<Finding>> {
    if evidence.flushed >= SEVERAL_VALUES {
        return Ok(Some(flushed(evidence)));
    }
    let judged = &evidence.judged;
    let mismatches = judged.mismatches();
    if mismatches == 0 || !judged.criteria.has_tolerances() || !evidence.has_scale {
        return Ok(None);
    }
    let limit = RoundValues::REAL.ceiling(NEAR * evidence.typical);
    let (small, large): (Vec<&SizedPoint>, Vec<_>) =
        evidence.probes.iter().partition(|point| point.e.abs() <= limit);
    let fails = |point: &&&SizedPoint| point.error() > judged.criteria.allowed_error(point.e, point.a, None);
    // The probes mostly settle it without a scan.
    if large.iter().filter(fails).count() > small.iter().filter(fails).count() {
        return Ok(None);
    }
    let count = evidence.count_mismatches(|mismatch| mismatch.e.abs() <= limit)?;
    let mean_error = |points: &[&SizedPoint]| rounded(mean(points.iter().map(|point| point.error())), 2);
    let subject = match mismatches {
        1 => "The one mismatch is".into(),
        _ if count == mismatches => format!("All {} mismatches are", grouped(count)),
        _ => format!("{} of {} mismatches are", grouped(count), grouped(mismatches)),
    };
    Ok((count as f64 >= NEARLY_ALL * mismatches as f64).then(|| Finding {
        text: format!(
            "{subject} at values within {} of zero, where a typical value is {}.",
            rounded(limit, 2),
            figure(evidence.typical)
        ),
        evidence: format!(
            "The mean error of such values is about {}. That of the larger ones is about {}, but there rtol \
             covers it.",
            mean_error(&small),
            mean_error(&large)
        ),
        next: "Raise atol, not rtol: sums that cancel keep the error of their terms.".into(),
        cause: "noise at values near zero".into(),
        index: judged.tally.mismatches.first.map(|offset| evidence.index(offset)),
        picture: Picture::ErrorAgainstExpected,
        ..Finding::of(FindingKind::NearZero)
    }))
}
