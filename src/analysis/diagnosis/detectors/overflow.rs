//! Overflow that left no Inf behind: expected is beyond what actual's dtype holds.

use crate::analysis::diagnosis::altered::range_of;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::error::Result;
use crate::text::{bracketed, exact, figure};

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let dtype = evidence.judged.criteria.types.actual;
    let range = range_of(dtype);
    let (low, high) = (range.start, range.end);
    let is_beyond = move |e: f64| e < low - dtype.step_at(low) || e > high + dtype.step_at(high);
    let largest = evidence.judged.stats.sums.max_expected;
    if !is_beyond(largest) && !is_beyond(-largest) {
        return Ok(Detection::Nothing);
    }
    let Some(first) = evidence.sampled_mismatches()?.iter().find(|mismatch| is_beyond(mismatch.e)) else {
        return Ok(Detection::Nothing);
    };
    let index = evidence.index(first.offset);
    let outcome = if first.a == first.e.clamp(low, high) { "saturates at" } else { "has" };
    Ok(Finding {
        text: format!(
            "{}: expected is outside {dtype}'s range of {} to {}.",
            evidence.subject(|mismatch| is_beyond(mismatch.e))?.with_verb("overflows", "overflow"),
            exact(low),
            exact(high)
        ),
        evidence: format!(
            "At {}, expected is {} and actual {outcome} {}.",
            bracketed(&index),
            figure(first.e),
            exact(first.a)
        ),
        next: "Scale the values down, keep them in a wider type, or clamp the reference too.".into(),
        cause: format!("beyond {dtype}'s range"),
        index: Some(index),
        share: evidence.share_of_error(|point| is_beyond(point.e)),
        picture: Picture::ActualAgainstExpected,
        ..Finding::of(FindingKind::NonFinite)
    }
    .into())
}
