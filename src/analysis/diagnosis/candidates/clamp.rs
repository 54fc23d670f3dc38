//! One side is the other, held within bounds.

use crate::analysis::diagnosis::altered::range_of;
use crate::analysis::diagnosis::bits::SEVERAL_VALUES;
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::{SampledPoint, share};
use crate::error::Result;
use crate::text::figure;

type Side = fn(&SizedPoint) -> f64;

/// The extremes of `held` at which it piles up while `free` goes on. The others are infinite.
fn bounds(held: Side, free: Side, evidence: &Evidence, focus: &Focus) -> Option<[f64; 2]> {
    let mut wrong: Vec<_> = focus.wrong.iter().map(held).collect();
    wrong.sort_by(f64::total_cmp);
    wrong.dedup();
    if wrong.len() > 2 {
        return None;
    }
    let values = || evidence.points.iter().map(held);
    let (low, high) = (values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max));
    let piled = |bound: f64, beyond: f64| {
        let at_bound = focus.points.iter().filter(|point| held(point) == bound);
        let is_piled =
            at_bound.filter(|point| (free(point) - bound) * beyond > 0.0).count() >= SEVERAL_VALUES;
        if is_piled { bound } else { beyond * f64::INFINITY }
    };
    let bounds = [piled(low, -1.0), piled(high, 1.0)];
    let fitted = share(&focus.wrong, |point| free(point).clamp(bounds[0], bounds[1]) == held(point));
    (low < high && fitted > 0.5).then_some(bounds)
}

fn describe([low, high]: [f64; 2]) -> String {
    match (low.is_finite(), high.is_finite()) {
        (true, true) => format!("clamped between {} and {}", figure(low), figure(high)),
        (true, false) => format!("clamped from below at {}", figure(low)),
        (false, _) => format!("clamped from above at {}", figure(high)),
    }
}

fn of_actual([low, high]: [f64; 2], evidence: &Evidence) -> Correction {
    let dtype = evidence.judged.criteria.types.actual;
    let range = range_of(dtype);
    let predict = move |point: SampledPoint| point.e.clamp(low, high);
    let stats = &evidence.judged.stats;
    if (high == range.end || low == range.start) && stats.sums.max_expected > range.end {
        let claim = format!("expected, but saturates at the limits of {dtype}");
        let next = "Scale the values down, keep them in a wider type, or clamp the reference too.";
        return Correction::new(FindingKind::NonFinite, claim, next, predict);
    }
    let next =
        "Look for a clip, an activation or a saturating cast that only actual has, and check its bounds.";
    Correction::new(FindingKind::Curve, format!("expected, {}", describe([low, high])), next, predict)
}

fn of_expected([low, high]: [f64; 2]) -> Correction {
    let predict = move |SampledPoint { e, a, .. }| if a.clamp(low, high) == e { a } else { f64::NAN };
    let claim = format!("what expected would be if it were not {}", describe([low, high]));
    let next = "Look for a clip, an activation or a saturating cast that actual lacks, and check its bounds.";
    Correction::new(FindingKind::Curve, claim, next, predict)
}

pub(super) fn propose(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    // A bound is a matter of value. Where the errors have a place, that says more.
    if evidence.is_boolean() || focus.located.is_some() {
        return Ok(Vec::new());
    }
    let (expected, actual): (Side, Side) = (|point| point.e, |point| point.a);
    let found = [
        bounds(actual, expected, evidence, focus).map(|bounds| of_actual(bounds, evidence)),
        bounds(expected, actual, evidence, focus).map(of_expected),
    ];
    let finish = |clamp: Correction| clamp.fitting(1).shown_by(Picture::ActualAgainstExpected, None);
    Ok(found.into_iter().flatten().map(finish).collect())
}
