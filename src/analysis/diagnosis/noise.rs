//! What errors must look like before they may be called noise.

use super::{Case, outliers};
use crate::analysis::flips::Changes;
use crate::analysis::sample::share;
use crate::error::Result;
use crate::text::{bracketed, counted, figure, rounded};

/// Why the errors may not be noise, although no detector named a pattern.
pub(super) fn doubt(case: &Case, suspicious: bool, changes: Option<&Changes>) -> Result<Option<String>> {
    let (stats, spots) = (&case.subject.stats, &case.sample.spots);
    let error = stats.rms_error();
    // Outputs that share an input share its rounding, so the smallest errors may lean and mean nothing.
    let is_slight = share(spots, |spot| spot.error() <= case.step_at(spot.e)) > 0.99
        || error < 32.0 * case.step_at(case.scale).min(1e-6 * case.scale);
    // The share of the errors' energy that one constant, or one factor, would remove.
    let in_sample =
        |part: &dyn Fn(f64, f64) -> f64| spots.iter().map(|spot| part(spot.a - spot.e, spot.e)).sum::<f64>();
    let proportional =
        in_sample(&|d, e| d * e).powi(2) / (in_sample(&|d, _| d * d) * in_sample(&|_, e| e * e));
    let leaning = (stats.mean_error() / error).powi(2).max(proportional);
    let reason = if stats.strays.count > 0 {
        format!("{} outside the region should be zero", counted(stats.strays.count, "element"))
    } else if case.is_boolean() {
        match changes.filter(|changes| changes.has_margins) {
            Some(_) => {
                "some flips are not near ties; set --atol to the error that the operands may have".into()
            }
            None => "flips alone cannot show whether they were near ties; give --operands".into(),
        }
    } else if error > case.rounding_reach(case.scale) {
        format!(
            "an RMS error of {} on values of RMS {} is more than {} rounding leaves",
            figure(error),
            figure(case.scale),
            case.dtype
        )
    } else if let Some(spot) = outliers::far_out(case, 3.0)?.first() {
        format!(
            "the error of {} at {} stands out from the rest",
            figure(spot.error()),
            bracketed(&case.index(spot.offset))
        )
    } else if suspicious {
        "the errors are larger in one part of the tensor than its values explain".into()
    } else if leaning > 0.5 && spots.len() >= 32 && !is_slight {
        "the errors lean one way, which rounding to nearest does not".into()
    } else {
        return Ok(None);
    };
    Ok(Some(format!("No known pattern fits, but {reason}.")))
}

pub(super) fn summary(case: &Case) -> String {
    let stats = &case.subject.stats;
    format!(
        "The errors are as small as rounding leaves them (SQNR {} dB), follow the size of the data, and show no pattern.",
        rounded(stats.sqnr_db(), 3)
    )
}
