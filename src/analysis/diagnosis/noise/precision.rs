//! Noise: actual's dtype holds more bits than its values have.

use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::Finding;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::text::grouped;

pub(super) fn detect(evidence: &Evidence) -> Option<Finding> {
    let types = evidence.judged.criteria.types;
    let dtype = evidence.rounding.dtype;
    (dtype != types.narrower().part()).then(|| Finding {
        text: format!("Actual is stored as {}, but its values are those of {dtype}.", types.actual),
        evidence: format!("All {} sampled values fit {dtype} exactly.", grouped(evidence.points.len())),
        next: format!(
            "If computing in {dtype} is meant, use its tolerances. If not, look for a cast or an autocast."
        ),
        cause: format!("rounded to {dtype}"),
        picture: Picture::ErrorAgainstExpected,
        ..Finding::of(FindingKind::Precision)
    })
}
