//! A few errors far above a quiet background, as a race leaves.

use crate::analysis::diagnosis::errors::{SLIGHT, SizedPoint};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding, RERUN_ADVICE};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::{MOST_DRAWN, Picture};
use crate::analysis::sample::quantile;
use crate::error::Result;
use crate::tensor::Tile;
use crate::text::{bracketed, counted, figure, rounded};

/// How many times the noise's ceiling an outlier is.
const FAR: f64 = 5.0;
/// From this many times on, an error is no longer plain noise.
const STANDS_OUT: f64 = 3.0;
/// The elements on each side of a suspect that show the noise around it.
const NEIGHBOURS: usize = 64;
/// So many of the largest errors have their surroundings read.
const SUSPECTS: usize = 16;
/// Outliers are no more than this share of the elements, or of a small tensor's this many.
const MOST_SHARE: f64 = 0.04;
const MOST_IN_SMALL: f64 = 8.0;
/// A shorter axis shows too little of the noise.
const SHORTEST_LINE: usize = 8;
/// Errors that are too large everywhere have a long tail too. It is a fault of its own only from this
/// share on.
const OWN_FAULT_SHARE: f64 = 0.9;
/// The ceiling is no more than this many times the noise's 90th percentile, and no less than one rounding.
const MOST_TAIL: f64 = 6.0;
const LOWEST_CEILING: f64 = 0.5;

const ADVICE: &str =
    "Check the inputs there for a special case or an overflow, and for an uninitialised read.";

/// The error, in units, that noise rarely passes.
fn ceiling(evidence: &Evidence) -> f64 {
    // In a small tensor the outliers would be the high quantiles themselves.
    let is_small = evidence.live * MOST_SHARE < MOST_IN_SMALL;
    let noise = evidence.probes.iter().filter(|point| !(is_small && evidence.is_large(point)));
    let at = |share| quantile(noise.clone().map(|point| point.units().abs()), share);
    at(0.99).min(MOST_TAIL * at(0.9)).max(LOWEST_CEILING)
}

/// The noise along the noisiest line through a point. It is high in a channel of large values.
fn noise_around(evidence: &Evidence, point: &SizedPoint) -> Result<f64> {
    let index = evidence.index(point.offset);
    let rounding = &evidence.rounding;
    let mut highest = 0.0_f64;
    for axis in (0..index.len()).filter(|&axis| evidence.shape()[axis] >= SHORTEST_LINE) {
        let mut line = Tile::point(&index);
        line.origin[axis] = index[axis].saturating_sub(NEIGHBOURS);
        line.extent[axis] = evidence.shape()[axis].min(index[axis] + NEIGHBOURS) - line.origin[axis];
        let expected = evidence.pair().expected.read_f64(&line, 0..line.len())?;
        let actual = evidence.pair().actual.read_f64(&line, 0..line.len())?;
        let errors =
            expected.iter().zip(actual).map(|(e, a)| (a - e).abs()).filter(|error| error.is_finite());
        let sizes =
            expected.iter().map(|e| e.abs()).filter(|&size| size.is_finite() && !evidence.is_fill(size));
        // A wrong line must not vouch for its own errors, so only what rounding could leave counts.
        let most = 2.0 * rounding.peak_reach() * rounding.unit(quantile(sizes, 0.9));
        highest = highest.max((2.0 * quantile(errors, 0.8)).min(most));
    }
    Ok(highest)
}

/// The largest errors that are `factor` times the noise, both overall and around them.
fn far_out(evidence: &Evidence, least: f64, factor: f64) -> Result<Vec<SizedPoint>> {
    let mut far: Vec<_> =
        evidence.large.points.iter().copied().filter(|point| point.units().abs() > least).collect();
    far.sort_by(|left, right| right.units().abs().total_cmp(&left.units().abs()));
    let mut confirmed = Vec::new();
    for point in far.into_iter().take(SUSPECTS) {
        if point.error() > factor * noise_around(evidence, &point)? {
            confirmed.push(point);
        }
    }
    Ok(confirmed)
}

/// An error that is no outlier, but too large to call the whole noise.
fn suspicion(evidence: &Evidence, ceiling: f64) -> Result<Detection> {
    if !evidence.is_within_rounding() {
        return Ok(Detection::Nothing);
    }
    let rounding = &evidence.rounding;
    let beyond_rounding = if rounding.is_wide() { rounding.reach } else { STANDS_OUT * rounding.reach };
    let odd = far_out(evidence, (STANDS_OUT * ceiling).max(beyond_rounding), STANDS_OUT)?;
    let Some(point) = odd.first() else { return Ok(Detection::Nothing) };
    let error = figure(point.error());
    let place = bracketed(&evidence.index(point.offset));
    Ok(Detection::Suspicious(format!("the error of {error} at {place} stands out from the rest")))
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let rounding = &evidence.rounding;
    let is_quiet = evidence.background <= rounding.reach || evidence.background < SLIGHT * evidence.signal;
    if evidence.is_boolean() || evidence.large.points.is_empty() || !is_quiet {
        return Ok(Detection::Nothing);
    }
    let ceiling = ceiling(evidence);
    let least = (FAR * ceiling).max(rounding.peak_reach());
    let is_outlier = |point: &SizedPoint| point.units().abs() > least;
    let count =
        evidence.large.points.iter().filter(|point| is_outlier(point)).count() as f64 * evidence.large.weight;
    let is_few = count <= (MOST_SHARE * evidence.live).max(MOST_IN_SMALL.min(evidence.live / 3.0));
    let share = evidence.share_of_error(is_outlier);
    let is_own_fault = evidence.background <= rounding.reach || share > OWN_FAULT_SHARE;
    let far = if is_few && is_own_fault { far_out(evidence, least, FAR)? } else { Vec::new() };
    let Some(worst) = far.first() else { return suspicion(evidence, ceiling) };
    let subject = match count.round() as u64 {
        1 => "1 error is".into(),
        count if evidence.large.weight > 1.0 => format!("About {} are", counted(count, "error")),
        count => format!("{} are", counted(count, "error")),
    };
    let index = evidence.index(worst.offset);
    let drawn = far.iter().take(MOST_DRAWN).map(|point| Tile::point(&evidence.index(point.offset)));
    Ok(Finding {
        text: format!("{subject} far above the noise."),
        evidence: format!(
            "The largest is {} at {}, where noise would stay under {}.",
            figure(worst.error()),
            bracketed(&index),
            rounded(ceiling / worst.per_unit, 2)
        ),
        next: format!("{ADVICE}{RERUN_ADVICE}"),
        index: Some(index),
        share,
        picture: Picture::Zones(drawn.collect()),
        ..Finding::of(FindingKind::Outliers)
    }
    .into())
}
