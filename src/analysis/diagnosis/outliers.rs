//! A few errors far above the noise, as a race leaves.

use super::{Case, Finding};
use crate::analysis::sample::{SampledPoint, quantile};
use crate::error::Result;
use crate::tensor::Tile;
use crate::text::{bracketed, counted, figure, rounded};

/// How many times the noise's ceiling an outlier is.
const FAR: f64 = 5.0;
/// The elements on each side of a suspect that show the noise around it.
const NEIGHBOURS: usize = 64;

/// The error that noise rarely passes, at a spot.
fn ceiling(case: &Case) -> impl Fn(&SampledPoint) -> f64 + Sync + use<> {
    let (criteria, scale) = (&case.judged.criteria, case.scale);
    let few_fail = 10 * case.judged.mismatches() <= case.judged.pair.len() as u64;
    let is_noise = |spot: &&SampledPoint| {
        spot.error() > 0.0 && (!few_fail || spot.error() <= criteria.allowed_error(spot.e, spot.a, None))
    };
    let level = |error: &dyn Fn(&SampledPoint) -> f64| {
        let errors: Vec<_> = case.sample.spots.iter().filter(is_noise).map(error).collect();
        quantile(errors.iter().copied(), 0.99).min(6.0 * quantile(errors, 0.9))
    };
    let absolute = level(&SampledPoint::error).max(case.step_at(scale) / 2.0);
    // Where a few values dwarf the rest, as after a softmax, only the plain relative error shows their noise.
    let plain = quantile(
        case.sample.spots.iter().filter(|spot| spot.e != 0.0).map(|spot| spot.error() / spot.e.abs()),
        0.5,
    );
    let relative =
        level(&|spot| spot.error() / case.size_of(spot)).max(3.0 * plain).max(case.epsilon() / 2.0);
    move |spot| absolute.max(relative * spot.e.abs())
}

/// The noise along the noisiest line through a spot. It is high in a channel of large values.
fn noise_around(case: &Case, spot: &SampledPoint) -> Result<f64> {
    let (index, pair, mut highest) = (case.index(spot.offset), &case.judged.pair, 0.0_f64);
    for axis in (0..index.len()).filter(|&axis| case.shape()[axis] >= 8) {
        let mut line = Tile::point(&index);
        line.origin[axis] = index[axis].saturating_sub(NEIGHBOURS);
        line.extent[axis] = case.shape()[axis].min(index[axis] + NEIGHBOURS) - line.origin[axis];
        let [expected, actual] =
            [&pair.expected, &pair.actual].map(|side| side.read_f64(&line, 0..line.len()));
        let (expected, actual) = (expected?, actual?);
        let errors =
            expected.iter().zip(actual).map(|(e, a)| (a - e).abs()).filter(|error| error.is_finite());
        // A wrong line must not vouch for its own errors, so only what rounding could leave counts.
        let size = quantile(expected.iter().map(|e| e.abs()).filter(|e| e.is_finite()), 0.9);
        highest = highest.max((2.0 * quantile(errors, 0.8)).min(case.rounding_reach(size)));
    }
    Ok(highest)
}

/// The largest errors, if they are `factor` times the noise both overall and around them.
pub(super) fn far_out(case: &Case, factor: f64) -> Result<Vec<SampledPoint>> {
    let ceiling = ceiling(case);
    let peak = case.judged.stats.max_abs.as_ref().map(|peak| SampledPoint {
        offset: peak.offset,
        e: peak.expected.to_f64(),
        a: peak.actual.to_f64(),
    });
    let mut far: Vec<_> =
        case.marks.iter().copied().chain(peak).filter(|spot| spot.error() > factor * ceiling(spot)).collect();
    far.sort_by(|left, right| right.error().total_cmp(&left.error()).then(left.offset.cmp(&right.offset)));
    far.dedup_by_key(|spot| spot.offset);
    let mut confirmed = Vec::new();
    for spot in far.into_iter().take(32) {
        if spot.error() > factor * noise_around(case, &spot)? {
            confirmed.push(spot);
        }
    }
    Ok(confirmed)
}

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    let Some(&worst) = far_out(case, FAR)?.first().filter(|_| !case.is_boolean()) else { return Ok(None) };
    let ceiling = ceiling(case);
    let count = case.count(|spot| spot.error() > FAR * ceiling(spot))?;
    let few = (case.judged.pair.len() as u64 / 25).max(8);
    Ok((1..=few).contains(&count).then(|| Finding {
        text: format!(
            "{} far above the noise, in no pattern.",
            if count == 1 { "1 error is".into() } else { format!("{} are", counted(count, "error")) }
        ),
        evidence: format!(
            "The largest is {} at {}, where noise would stay under {}.",
            figure(worst.error()),
            bracketed(&case.index(worst.offset)),
            rounded(ceiling(&worst), 2)
        ),
        next:
            "Rerun it. If they move, look for a race or an uninitialised read; if not, at the inputs there."
                .into(),
        index: Some(case.index(worst.offset)),
        ..Finding::default()
    }))
}
