//! Warnings about the thresholds themselves: too loose to catch a bug, or too tight for correct code.

use super::round_values::RoundValues;
use super::sample::{Sample, quantile, share};
use super::{Metric, worst};
use crate::check::JudgedPair;
use crate::check::{Warning, WarningKind};
use crate::error::Result;
use crate::load::Point;
use crate::progress::Progress;
use crate::rule::Form;
use crate::scan::within_budget;
use crate::tensor::Tile;
use crate::text::{bracketed, exact, figure, rounded};

/// An excused error this many times the noise is no part of it.
const FAR_BEYOND: f64 = 8.0;

fn vacuous(judged: &JudgedPair, progress: &Progress) -> Result<Option<String>> {
    let (largest, zeros) =
        (judged.stats.sums.max_expected, judged.pair.with_actual(judged.pair.actual.zeros_like()));
    let passes = largest > 0.0
        && within_budget(&zeros, std::slice::from_ref(&judged.criteria), None, progress)?[0]
        && JudgedPair::first_scan(zeros, judged.criteria.clone(), None, progress)?.report().passed;
    Ok(passes.then(|| match judged.criteria.types.are_boolean() {
        true => "an all-false output would pass as well, since the budget covers every true value; lower --ratio".into(),
        false => format!(
            "an all-zero output would pass as well, since the largest |expected| is only {}; tighten the thresholds or scale the inputs up",
            figure(largest)
        ),
    }))
}

fn excused_outlier(judged: &JudgedPair, sample: &Sample, progress: &Progress) -> Result<Option<String>> {
    let criteria = &judged.criteria;
    if judged.mismatches() == 0 || criteria.types.are_boolean() || !judged.report().passed {
        return Ok(None);
    }
    let found = worst(judged, Tile::whole(judged.pair.shape()), Metric::PastBound, 1, progress)?;
    let Some(excused) = found.first() else { return Ok(None) };
    let matching =
        sample.spots.iter().filter(|spot| spot.error() <= criteria.allowed_error(spot.e, spot.a, None));
    let failing_share = judged.mismatches() as f64 / judged.pair.len() as f64;
    let bulk = quantile(
        sample.spots.iter().map(|spot| spot.error()),
        0.9_f64.min(1.0 - 1.5 * failing_share).max(0.5),
    );
    let noise = quantile(matching.map(|spot| spot.error()), 0.999).max(bulk);
    let Point { expected, .. } = excused.point;
    let (error, step) = (excused.point.abs(), judged.step_at(expected.to_f64()).min(f64::MAX));
    let is_outlier = !error.is_finite() || error.to_f64() > FAR_BEYOND * noise.max(step);
    let honest = sample.spots.iter().map(|spot| spot.error()).filter(|&error| error <= FAR_BEYOND * noise);
    Ok(is_outlier.then(|| {
        format!(
            "the budget excuses an error of {} at {}, while the noise stays near {}; cap it with --max-error {}",
            figure(error.to_f64()),
            bracketed(&excused.index),
            rounded(noise, 2),
            exact(RoundValues::REAL.ceiling(2.0 * honest.fold(0.0, f64::max)))
        )
    }))
}

fn under_one_step(judged: &JudgedPair, sample: &Sample) -> Option<String> {
    let (criteria, narrower) = (&judged.criteria, judged.criteria.types.narrower());
    let format =
        narrower.float().filter(|_| criteria.form() != Form::Steps && criteria.smallest_step.is_none())?;
    let nonzero = || sample.spots.iter().filter(|spot| spot.e != 0.0);
    let too_tight =
        share(nonzero(), |spot| criteria.allowed_error(spot.e, spot.e, None) < judged.step_at(spot.e));
    let (unit, advice) = match judged.pair.dequantised() {
        Some(_) => {
            ("quantisation".into(), format!("atol {}", exact(RoundValues::REAL.ceiling(judged.step_at(0.0)))))
        }
        None => {
            (narrower.to_string(), format!("rtol {}", exact(RoundValues::REAL.ceiling(format.epsilon()))))
        }
    };
    (too_tight >= 0.01).then(|| {
        format!(
            "the bound is below one {unit} step for {}% of the values, so correct code can fail; one step needs {advice}",
            rounded(100.0 * too_tight, 3)
        )
    })
}

pub(crate) fn audit(judged: &JudgedPair, sample: &Sample, progress: &Progress) -> Result<Vec<Warning>> {
    let found = [
        (WarningKind::Vacuous, vacuous(judged, progress)?),
        (WarningKind::ExcusedOutlier, excused_outlier(judged, sample, progress)?),
        (WarningKind::UnderOneStep, under_one_step(judged, sample)),
    ];
    Ok(found.into_iter().filter_map(|(kind, text)| Some(Warning::new(kind, text?))).collect())
}
