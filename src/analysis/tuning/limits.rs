//! Limits for the checks on a whole-tensor figure, whichever check it is.
//!
//! Every figure is turned into a shortfall, which is 0 for equal sides and grows with the error. Headroom
//! multiplies that, so a cosine of 0.999 with a headroom of 2 gives 0.998.

use crate::analysis::round_values::RoundValues;
use crate::check::{JudgedPair, limited_check};
use crate::rule::{Domain, Limit, Threshold};

/// Another program's sums may round a cosine by this much.
const LEAST_GAP_TO_ONE: f64 = 1e-12;
/// A harness may round a limit down to an f32.
const ROUNDING_SLACK: f64 = 1.0001;

/// Whether it is one of NNAPI's two limits on the residuals.
pub(super) fn is_on_residuals(threshold: Threshold) -> bool {
    matches!(threshold, Threshold::Bias | Threshold::Mse)
}

/// How far `figure` is from perfect.
pub(crate) fn shortfall_of(threshold: Threshold, figure: f64) -> f64 {
    match (threshold.limit(), threshold.domain()) {
        (Limit::AtMost, _) => figure.abs(),
        (Limit::AtLeast, Domain::Decibels) => 10_f64.powf(-figure / 10.0),
        (Limit::AtLeast, _) => 1.0 - figure,
    }
}

/// That of a run's figure, or `None` where it has no such figure or no limit admits it.
pub(super) fn shortfall(threshold: Threshold, run: &JudgedPair) -> Option<f64> {
    let shortfall = shortfall_of(threshold, limited_check(threshold)?.figure(run)?);
    shortfall.is_finite().then_some(shortfall)
}

/// The shortfall to allow for in another run like this one.
pub(super) fn likely_shortfall(threshold: Threshold, run: &JudgedPair) -> Option<f64> {
    let seen = shortfall(threshold, run)?;
    match run.stats.residuals {
        // A mean near 0 is luck. Another input moves it by about its standard error.
        Some(residuals) if threshold == Threshold::Bias => {
            Some(seen.max((residuals.mse() / residuals.kept.max(1) as f64).sqrt()))
        }
        _ => Some(seen),
    }
}

/// `1 − gap` as a user would type it, for a gap of two significant digits.
fn one_less(gap: f64) -> f64 {
    let decimals = (2.0 - gap.log10().floor()).max(0.0) as usize;
    format!("{:.decimals$}", 1.0 - gap).parse().unwrap_or(0.0)
}

/// The tightest round limit that admits `shortfall`.
pub(super) fn limit_for(threshold: Threshold, shortfall: f64) -> f64 {
    let needs_slack = is_on_residuals(threshold) || threshold.limit() == Limit::AtLeast;
    let shortfall = if needs_slack { shortfall * ROUNDING_SLACK } else { shortfall };
    let round = |value: f64| RoundValues::REAL.value(RoundValues::REAL.index(value));
    match (threshold.limit(), threshold.domain()) {
        (Limit::AtMost, Domain::Share) => round(shortfall).min(1.0),
        (Limit::AtMost, _) => round(shortfall),
        // To a tenth of a decibel. Adding 0 turns −0 into 0.
        (Limit::AtLeast, Domain::Decibels) => (-100.0 * shortfall.log10()).floor() / 10.0 + 0.0,
        (Limit::AtLeast, Domain::Correlation) => one_less(round(shortfall.max(LEAST_GAP_TO_ONE))).max(-1.0),
        (Limit::AtLeast, _) if shortfall <= 0.0 => 1.0,
        (Limit::AtLeast, _) => one_less(round(shortfall)).max(0.0),
    }
}

/// Of two values of `threshold`, the one that passes more.
pub(super) fn looser(threshold: Threshold, left: f64, right: f64) -> f64 {
    match threshold.limit() {
        Limit::AtMost => left.max(right),
        Limit::AtLeast => left.min(right),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_are_round_and_on_the_passing_side() {
        assert_eq!(limit_for(Threshold::MinCosine, 1.0 - 0.998_52), 0.9985);
        assert_eq!(limit_for(Threshold::MinCosine, 3.21e-9), 0.999_999_996_7);
        assert_eq!(limit_for(Threshold::MinCosine, 7.0), -1.0);
        assert_eq!(limit_for(Threshold::MinSqnr, 2e-4), 36.9);
        assert_eq!(limit_for(Threshold::MaxNmse, 1.234e-7), 1.3e-7);
        assert_eq!(limit_for(Threshold::MaxError, 3.0), 3.0);
    }
}
