//! What errors must look like before they may be called noise.

use super::{Case, outliers};
use crate::analysis::SampledPoint;
use crate::analysis::flips::Changes;
use crate::analysis::sample::share;
use crate::error::Result;
use crate::text::{bracketed, counted, figure, rounded};

/// The share of the errors' energy that expected's value predicts. Rounding leaves almost none, and a
/// wrong constant, factor or formula most.
fn predictable_share(spots: &[SampledPoint]) -> f64 {
    let mut sorted: Vec<_> =
        spots.iter().step_by((spots.len() >> 14) | 1).map(|spot| (spot.e, spot.a - spot.e)).collect();
    sorted.sort_by(|left, right| left.0.total_cmp(&right.0));
    let groups = sorted.chunks((sorted.len() / 32).max(32));
    let predicted: f64 =
        groups.map(|group| group.iter().map(|(_, d)| d).sum::<f64>().powi(2) / group.len() as f64).sum();
    predicted / sorted.iter().map(|(_, d)| d * d).sum::<f64>()
}

/// Why the errors may not be noise, although no detector named a pattern.
pub(super) fn doubt(case: &Case, suspicious: bool, changes: Option<&Changes>) -> Result<Option<String>> {
    let (stats, spots) = (&case.judged.stats, &case.sample.spots);
    let error = stats.rms_error();
    let predictable = predictable_share(spots);
    // Outputs that share an input share its rounding, so the smallest errors may lean and mean nothing.
    let is_slight = !case.judged.criteria.types.are_whole()
        && share(spots, |spot| spot.error() <= case.step_at(spot.e)) > 0.99
        || error < 32.0 * case.step_at(case.scale).min(1e-6 * case.scale) && predictable < 0.85;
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
    } else if case.epsilon() == 0.0 && stats.max_error() > 3.0 * case.step_at(0.0) {
        format!("an error of {} is more than a few steps", figure(stats.max_error()))
    } else if suspicious {
        "the errors are larger in one part of the tensor than its values explain".into()
    } else if predictable > 0.4 && spots.len() >= 32 && !is_slight {
        "the errors follow the values, as from another formula or approximation".into()
    } else {
        return Ok(None);
    };
    Ok(Some(format!("No known pattern fits, but {reason}.")))
}

pub(super) fn summary(case: &Case) -> String {
    let stats = &case.judged.stats;
    format!(
        "The errors are as small as rounding leaves them (SQNR {} dB), follow the size of the data, and show no pattern.",
        rounded(stats.sqnr_db(), 3)
    )
}
