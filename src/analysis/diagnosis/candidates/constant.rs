//! One value wherever actual is wrong, as in memory that was never written.

use crate::analysis::diagnosis::bits::SEVERAL_VALUES;
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::sample::{SampledPoint, quantile, share};
use crate::error::Result;

/// After a ReLU, half of any wrong values are zero. So the value must fill far more of the focus than that.
const FILLS: f64 = 0.9;

pub(super) fn propose(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let value = quantile(focus.wrong.iter().map(|point| point.a), 0.5);
    let has_place = focus.located.is_some() || focus.is_everything();
    let has_enough = focus.points.len() >= if has_place { 2 } else { SEVERAL_VALUES };
    // One constant in place of another is a factor or an offset.
    let replaces_constant = value != 0.0 && focus.probes.iter().all(|point| point.e == focus.probes[0].e);
    // Scattered flips all hold one of only two values.
    let is_chance = evidence.is_boolean() && !has_place;
    if !has_enough || replaces_constant || is_chance || share(&focus.probes, |point| point.a == value) < FILLS
    {
        return Ok(Vec::new());
    }
    let holder = focus.wrong.iter().find(|point| point.a == value).unwrap_or(&focus.wrong[0]);
    let stored = evidence.pair().point(&evidence.index(holder.offset))?.actual;
    let claim = format!("the one value {}", stored.show(evidence.judged.criteria.types.actual));
    let next = "Check that those elements are written at all: the loop bounds, the size of the work, and a \
                missing copy or wait. Then look for a factor that became zero, or a fill value.";
    let predict = move |point: SampledPoint| if point.a == value { value } else { f64::NAN };
    Ok(vec![Correction::new(FindingKind::Unwritten, claim, next, predict).fitting(1).selective()])
}
