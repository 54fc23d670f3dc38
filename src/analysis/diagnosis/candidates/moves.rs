//! What the candidates share that take actual for expected's values in other places.

use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::sample::SampledPoint;
use crate::error::Result;

/// A value has been found if that leaves no more than this share of its error. One in eight does by chance.
pub(super) const FOUND: f64 = 0.125;

/// A quick trial: whether a third of the wrong probes are found at the offsets that `source` gives.
pub(super) fn is_promising(
    evidence: &Evidence,
    focus: &Focus,
    source: impl Fn(usize) -> Option<usize>,
) -> Result<bool> {
    let expected_at = evidence.expected_at()?;
    let found = focus.wrong.iter().filter(|point| {
        source(point.offset)
            .is_some_and(|offset| (expected_at(offset) - point.a).abs() <= FOUND * point.error())
    });
    Ok(3 * found.count() > focus.wrong.len())
}

/// The correction by which actual holds at each offset what expected has at its `source`.
pub(super) fn moved(
    kind: FindingKind,
    claim: &str,
    next: &str,
    evidence: &Evidence,
    source: impl Fn(usize) -> Option<usize> + Send + Sync + 'static,
) -> Result<Correction> {
    let expected_at = evidence.expected_at()?;
    let predict = move |point: SampledPoint| source(point.offset).map_or(f64::NAN, &expected_at);
    Ok(Correction::new(kind, claim, next, predict))
}
