//! Values that are right but for a whole turn, an integer's range, or their sign.

use std::f64::consts::{PI, TAU};

use crate::analysis::diagnosis::altered::range_of;
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::sample::{SampledPoint, share};
use crate::error::Result;

const TURNS: [(f64, &str); 3] = [(TAU, "2π"), (PI, "π"), (360.0, "360")];
/// The widest comes first, since its multiples are those of the others too.
const INTEGER_BITS: [i32; 3] = [32, 16, 8];
/// Garbage is near a multiple of anything, so a float may be off by no more periods than this.
const MOST_PERIODS: f64 = 4.0;

fn by_period(period: f64, name: &str, next: &str, evidence: &Evidence, focus: &Focus) -> Option<Correction> {
    let are_close = evidence.closeness();
    // Where rounding is as coarse as the period, everything would fit.
    if are_close(0.0, period / 16.0) || evidence.judged.stats.max_error() < period / 2.0 {
        return None;
    }
    // Whole numbers are exact, as far as an f64 holds them.
    let most = if evidence.rounding.is_whole { f64::EPSILON.recip() / period } else { MOST_PERIODS };
    let predict = move |SampledPoint { e, a, .. }| {
        let periods = ((a - e) / period).round();
        let fits = (1.0..=most).contains(&periods.abs()) && are_close(a, e + periods * period);
        if fits { e + periods * period } else { f64::NAN }
    };
    let claim = format!("expected plus a multiple of {name}");
    Correction::new(FindingKind::Wrapped, claim, next, predict).if_it_fits_most(focus)
}

/// One side stops at a limit of its integer type, and the other has come round to the far half of the range.
fn saturated(evidence: &Evidence, focus: &Focus) -> Option<Correction> {
    let dtype = evidence.rounding.dtype;
    let range = range_of(dtype);
    let is_limit = move |value: f64| value == range.start || value == range.end;
    let half = (range.end - range.start) / 2.0;
    let actual_saturates = share(&focus.wrong, |point| is_limit(point.a)) > 0.5;
    let predict = move |SampledPoint { e, a, .. }| {
        if is_limit(if actual_saturates { a } else { e }) && (a - e).abs() > half { a } else { f64::NAN }
    };
    let claim = match actual_saturates {
        true => format!("saturated at the limits of {dtype} where expected wraps around"),
        false => format!("wrapped around the range of {dtype} where expected saturates"),
    };
    let next = "The result overflows. Check which side clamps it before the cast, and which is meant to.";
    // Any large value beside a limit would fit, so one such element says little.
    Correction::new(FindingKind::Wrapped, claim, next, predict).fitting(1).if_it_fits_most(focus)
}

fn negated(evidence: &Evidence, focus: &Focus) -> Option<Correction> {
    let are_close = evidence.closeness();
    // If no sign is right, that is a factor.
    if evidence.probes.iter().all(|point| point.e * point.a <= 0.0 || are_close(point.e, 0.0)) {
        return None;
    }
    let predict =
        move |SampledPoint { e, a, .. }| if are_close(a, -e) && !are_close(a, e) { -e } else { f64::NAN };
    let next = "If a sign is free, as in an eigenvector or a factorisation, fix it before comparing. If not, \
                check the sign conventions.";
    Correction::new(FindingKind::Negated, "expected with the other sign", next, predict)
        .if_it_fits_most(focus)
}

pub(super) fn propose(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let mut found = Vec::new();
    if evidence.is_boolean() || !focus.has_large_errors(evidence) {
        return Ok(found);
    }
    if evidence.rounding.is_whole {
        found.extend(saturated(evidence, focus));
    } else {
        let next =
            "If these are angles, the sides cut the circle at different places: compare them modulo that.";
        found.extend(
            TURNS.iter().filter_map(|(period, name)| by_period(*period, name, next, evidence, focus)),
        );
    }
    for bits in INTEGER_BITS {
        let next = "Look for an integer that overflows, a missing clamp, or a mix of signed and unsigned.";
        found.extend(by_period(2_f64.powi(bits), &format!("2^{bits}"), next, evidence, focus));
    }
    found.extend(negated(evidence, focus));
    Ok(found)
}
