//! What NNAPI's two checks on the residuals share.

use crate::check::{Check, Measurements};
use crate::rule::{MIN_KEPT, ResolvedCriteria, Threshold};
use crate::text::counted;

/// Judges the size of `value`, unless too few elements were kept for it to mean anything.
pub(super) fn judge(
    threshold: Threshold,
    value: f64,
    limit: f64,
    measured: &Measurements,
    criteria: &ResolvedCriteria,
) -> Option<Check> {
    let kept = measured.stats.residuals?.kept;
    if kept < MIN_KEPT {
        let text = format!("not checked: {} kept", counted(kept, "element"));
        return Some(Check { text, ..Check::limited(threshold, value, limit, true) });
    }
    let passed = value.abs() <= criteria.rule.harness().stored_limit(limit);
    Some(Check::limited(threshold, value, limit, passed))
}
