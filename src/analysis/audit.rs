//! Warnings about the thresholds themselves: too loose to catch a bug, or too tight for correct code.

use super::ladder::Ladder;
use super::sample::{Sample, quantile, share};
use super::{Metric, Subject, worst};
use crate::compare::{Point, Warning, Watch, within_budget};
use crate::error::Result;
use crate::rule::Form;
use crate::tensor::Tile;
use crate::text::{bracketed, exact, figure, rounded};

/// An excused error this many times the noise is no part of it.
const FAR_BEYOND: f64 = 8.0;

fn vacuous(subject: &Subject, watch: &Watch) -> Result<Option<String>> {
    let (largest, zeros) =
        (subject.stats.sums.max_expected, subject.pair.with_actual(subject.pair.actual.zeros_like()));
    let passes = largest > 0.0
        && within_budget(&zeros, std::slice::from_ref(&subject.terms), None, watch)?[0]
        && Subject::survey(zeros, subject.terms.clone(), None, watch)?.report().passed;
    Ok(passes.then(|| match subject.terms.types.are_boolean() {
        true => "an all-false output would pass as well, since the budget covers every true value; lower --ratio".into(),
        false => format!(
            "an all-zero output would pass as well, since the largest |expected| is only {}; tighten the thresholds or scale the inputs up",
            figure(largest)
        ),
    }))
}

fn excused_outlier(subject: &Subject, sample: &Sample, watch: &Watch) -> Result<Option<String>> {
    let terms = &subject.terms;
    if subject.mismatches() == 0 || terms.types.are_boolean() || !subject.report().passed {
        return Ok(None);
    }
    let found = worst(subject, Tile::whole(subject.pair.shape()), Metric::PastBound, 1, watch)?;
    let Some(excused) = found.first() else { return Ok(None) };
    let matching =
        sample.spots.iter().filter(|spot| spot.error() <= terms.allowed_error(spot.e, spot.a, None));
    let failing_share = subject.mismatches() as f64 / subject.pair.len() as f64;
    let bulk = quantile(
        sample.spots.iter().map(|spot| spot.error()),
        0.9_f64.min(1.0 - 1.5 * failing_share).max(0.5),
    );
    let noise = quantile(matching.map(|spot| spot.error()), 0.999).max(bulk);
    let Point { expected, .. } = excused.point;
    let (error, step) = (excused.point.abs(), subject.step_at(expected.to_f64()).min(f64::MAX));
    let is_outlier = !error.is_finite() || error.to_f64() > FAR_BEYOND * noise.max(step);
    let honest = sample.spots.iter().map(|spot| spot.error()).filter(|&error| error <= FAR_BEYOND * noise);
    Ok(is_outlier.then(|| {
        format!(
            "the budget excuses an error of {} at {}, while the noise stays near {}; cap it with --max-error {}",
            figure(error.to_f64()),
            bracketed(&excused.index),
            rounded(noise, 2),
            exact(Ladder::REAL.ceiling(2.0 * honest.fold(0.0, f64::max)))
        )
    }))
}

fn under_one_step(subject: &Subject, sample: &Sample) -> Option<String> {
    let (terms, narrower) = (&subject.terms, subject.terms.types.narrower());
    let format = narrower.float().filter(|_| terms.form() != Form::Steps && terms.smallest_step.is_none())?;
    let nonzero = || sample.spots.iter().filter(|spot| spot.e != 0.0);
    let too_tight =
        share(nonzero(), |spot| terms.allowed_error(spot.e, spot.e, None) < subject.step_at(spot.e));
    let (unit, advice) = match subject.pair.dequantised() {
        Some(_) => {
            ("quantisation".into(), format!("atol {}", exact(Ladder::REAL.ceiling(subject.step_at(0.0)))))
        }
        None => (narrower.to_string(), format!("rtol {}", exact(Ladder::REAL.ceiling(format.epsilon())))),
    };
    (too_tight >= 0.01).then(|| {
        format!(
            "the bound is below one {unit} step for {}% of the values, so correct code can fail; one step needs {advice}",
            rounded(100.0 * too_tight, 3)
        )
    })
}

pub(crate) fn audit(subject: &Subject, sample: &Sample, watch: &Watch) -> Result<Vec<Warning>> {
    let found = [
        ("vacuous", vacuous(subject, watch)?),
        ("excused-outlier", excused_outlier(subject, sample, watch)?),
        ("under-one-step", under_one_step(subject, sample)),
    ];
    Ok(found.into_iter().filter_map(|(kind, text)| Some(Warning { kind, text: text? })).collect())
}
