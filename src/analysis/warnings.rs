//! Warnings about the thresholds themselves: too loose to catch a bug, or too tight for correct code.

use super::round_values::RoundValues;
use super::sample::{Sample, SampledPoint, quantile, share};
use super::{Metric, worst};
use crate::check::{JudgedPair, Warning, WarningKind};
use crate::error::Result;
use crate::progress::Progress;
use crate::rule::{Form, Rule};
use crate::scan::within_budget;
use crate::tensor::Tile;
use crate::text::{bracketed, exact, figure, rounded};

/// An excused error this many times the noise is no part of it.
const FAR_BEYOND: f64 = 8.0;
/// The cap to advise, as a multiple of the largest error that is noise.
const CAP_HEADROOM: f64 = 2.0;
/// A bound that is too tight for a smaller share of the values seldom fails a test.
const TOO_TIGHT_FROM: f64 = 0.01;
/// The noise reaches as far as this share of the errors that match.
const NEARLY_ALL: f64 = 0.999;
/// The bulk of the errors leaves out this many times the mismatches, and its share stays between these two.
const BULK_GAP: f64 = 1.5;
const LEAST_BULK: f64 = 0.5;
const MOST_BULK: f64 = 0.9;

/// An all-zero output would pass too.
fn vacuous(judged: &JudgedPair, progress: &Progress) -> Result<Option<String>> {
    let criteria = &judged.criteria;
    let largest = judged.stats.sums.max_expected;
    let zeros = judged.pair.with_actual(judged.pair.actual.zeros_like());
    // Zeros usually exceed the budget within a few blocks, which spares the full scan.
    let passes = largest > 0.0
        && within_budget(&zeros, std::slice::from_ref(criteria), None, progress)?[0]
        && JudgedPair::measure(zeros, criteria.clone(), None, progress)?.report().passed;
    if !passes {
        return Ok(None);
    }
    Ok(Some(if criteria.types.are_boolean() {
        "an all-false output would pass as well, since the budget covers every true value; lower --ratio"
            .into()
    } else if criteria.rule == Rule::None {
        "an all-zero output would pass as well, since no check rules it out; add or tighten one, such as --min-sqnr".into()
    } else {
        format!(
            "an all-zero output would pass as well, since the largest |expected| is only {}; \
             tighten the thresholds or scale the inputs up",
            figure(largest)
        )
    }))
}

/// How large ordinary errors get: nearly all of those that match, or the bulk of all if that is more.
fn noise_level(judged: &JudgedPair, sample: &Sample) -> f64 {
    let matches =
        |point: &&SampledPoint| point.error() <= judged.criteria.allowed_error(point.e, point.a, None);
    let of_matching = quantile(sample.spots.iter().filter(matches).map(SampledPoint::error), NEARLY_ALL);
    let failing_share = judged.mismatches() as f64 / judged.pair.compared() as f64;
    let bulk_share = (1.0 - BULK_GAP * failing_share).clamp(LEAST_BULK, MOST_BULK);
    of_matching.max(quantile(sample.spots.iter().map(SampledPoint::error), bulk_share))
}

/// The budget lets through an error that is far beyond the noise.
fn excused_outlier(judged: &JudgedPair, progress: &Progress) -> Result<Option<String>> {
    if judged.mismatches() == 0 || judged.criteria.types.are_boolean() || !judged.report().passed {
        return Ok(None);
    }
    let sample = Sample::of(&judged.pair, progress)?;
    let noise = noise_level(judged, &sample);
    // The excused error is at most the largest, which spares the search for it.
    if judged.stats.max_error() <= FAR_BEYOND * noise && judged.is_all_finite() {
        return Ok(None);
    }
    let found = worst(judged, Tile::whole(judged.pair.shape()), Metric::PastBound, 1, progress)?;
    let Some(excused) = found.first() else { return Ok(None) };
    let error = excused.point.abs();
    let step = judged.step_at(excused.point.expected.to_f64()).min(f64::MAX);
    if error.is_finite() && error.to_f64() <= FAR_BEYOND * noise.max(step) {
        return Ok(None);
    }
    let ordinary = sample.spots.iter().map(SampledPoint::error).filter(|&error| error <= FAR_BEYOND * noise);
    Ok(Some(format!(
        "the budget excuses an error of {} at {}, while the noise stays near {}; cap it with --max-error {}",
        figure(error.to_f64()),
        bracketed(&excused.index),
        rounded(noise, 2),
        exact(RoundValues::REAL.ceiling(CAP_HEADROOM * ordinary.fold(0.0, f64::max)))
    )))
}

/// The bound is below the distance between neighbouring values.
fn under_one_step(judged: &JudgedPair, sample: &Sample) -> Option<String> {
    let criteria = &judged.criteria;
    let narrower = criteria.types.narrower();
    let format = narrower.float()?;
    if criteria.form() == Form::Steps || criteria.smallest_step.is_some() {
        return None;
    }
    // A step is at most epsilon times the value, or else the smallest one.
    let covers_any_step = criteria.rtol() >= format.epsilon() && criteria.atol() >= judged.step_at(0.0);
    if covers_any_step {
        return None;
    }
    let nonzero = sample.spots.iter().filter(|point| point.e != 0.0);
    let too_tight =
        share(nonzero, |point| criteria.allowed_error(point.e, point.e, None) < judged.step_at(point.e));
    if too_tight < TOO_TIGHT_FROM {
        return None;
    }
    let (unit, threshold, enough) = match judged.pair.dequantised() {
        Some(_) => ("quantisation".into(), "atol", judged.step_at(0.0)),
        None => (narrower.to_string(), "rtol", format.epsilon()),
    };
    let about = if sample.is_whole() { "" } else { "about " };
    Some(format!(
        "the bound is below one {unit} step for {about}{}% of the values, so correct code can fail; \
         one step needs {threshold} {}",
        rounded(100.0 * too_tight, 3),
        exact(RoundValues::REAL.ceiling(enough))
    ))
}

pub(crate) fn warnings(judged: &JudgedPair, sample: &Sample, progress: &Progress) -> Result<Vec<Warning>> {
    let found = [
        (WarningKind::Vacuous, vacuous(judged, progress)?),
        (WarningKind::ExcusedOutlier, excused_outlier(judged, progress)?),
        (WarningKind::UnderOneStep, under_one_step(judged, sample)),
    ];
    Ok(found.into_iter().filter_map(|(kind, text)| Some(Warning::new(kind, text?))).collect())
}
