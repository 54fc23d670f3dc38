//! One side is clamped at a bound that the other passes.

use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::{quantile, share};
use crate::error::Result;
use crate::text::{bracketed, figure};

const WITNESSES: usize = 512;
const MIN_WITNESSES: usize = 3;
const MOST: f64 = 0.95;

#[derive(Clone, Copy)]
enum Side {
    Actual,
    Expected,
}

impl Side {
    /// This side's value, and the other's.
    fn values(self, e: f64, a: f64) -> (f64, f64) {
        match self {
            Self::Actual => (a, e),
            Self::Expected => (e, a),
        }
    }
}

/// The value that a side holds wherever the other is further out, in the direction of `sign`.
fn bound(evidence: &Evidence, witnesses: &[SizedPoint], side: Side, sign: f64) -> Option<f64> {
    let values = |point: &SizedPoint| side.values(point.e, point.a);
    let outward: Vec<_> =
        witnesses.iter().map(values).filter(|(own, other)| sign * (other - own) > 0.0).collect();
    let bound = quantile(outward.iter().map(|(own, _)| *own), 0.5);
    if outward.is_empty() || share(&outward, |(own, _)| *own == bound) < MOST {
        return None;
    }
    let never_passes = evidence.points.iter().map(values).all(|(own, _)| sign * (own - bound) <= 0.0);
    // A side that holds the bound everywhere was never written.
    let is_right_elsewhere =
        share(&evidence.probes, |point| values(point).0 != bound && !evidence.is_large(point)) > 0.1;
    (never_passes && is_right_elsewhere).then_some(bound)
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let witnesses = evidence.witnesses(WITNESSES);
    if witnesses.len() < MIN_WITNESSES {
        return Ok(Detection::Nothing);
    }
    for side in [Side::Actual, Side::Expected] {
        let low = bound(evidence, &witnesses, side, -1.0);
        let high = bound(evidence, &witnesses, side, 1.0);
        let is_clamped = |e: f64, a: f64| {
            let (own, other) = side.values(e, a);
            (low == Some(own) && other < own) || (high == Some(own) && other > own)
        };
        // A few zeros among positive values are no clamp: the other side must be beyond the bound nowhere else.
        let is_beyond = |point: &&SizedPoint| {
            let other = side.values(point.e, point.a).1;
            low.is_some_and(|low| other < low) || high.is_some_and(|high| other > high)
        };
        let beyond: Vec<_> = evidence.probes.iter().chain(&witnesses).filter(is_beyond).collect();
        let explains = share(&witnesses, |point| is_clamped(point.e, point.a)) >= MOST;
        if !explains || share(&beyond, |point| is_clamped(point.e, point.a)) < MOST {
            continue;
        }
        let bounds = match (low, high) {
            (Some(low), Some(high)) => format!("to between {} and {}", figure(low), figure(high)),
            (Some(low), None) => format!("from below at {}", figure(low)),
            (None, Some(high)) => format!("from above at {}", figure(high)),
            (None, None) => continue,
        };
        let (clamped, other) = match side {
            Side::Actual => ("Actual", "expected"),
            Side::Expected => ("Expected", "actual"),
        };
        let index = evidence.index(beyond[0].offset);
        return Ok(Finding {
            text: format!("{clamped} is clamped {bounds}, and {other} is not."),
            evidence: format!(
                "{} beyond the bound. At {}, expected is {} and actual {}.",
                evidence.subject(|mismatch| is_clamped(mismatch.e, mismatch.a))?.with_verb("lies", "lie"),
                bracketed(&index),
                figure(beyond[0].e),
                figure(beyond[0].a)
            ),
            next: "Check the fused activation, its bounds and zero point, and any saturating conversion."
                .into(),
            cause: format!("{} clamped {bounds}", clamped.to_lowercase()),
            index: Some(index),
            share: evidence.share_of_error(|point| is_clamped(point.e, point.a)),
            picture: Picture::ActualAgainstExpected,
            ..Finding::of(FindingKind::Curve)
        }
        .into());
    }
    Ok(Detection::Nothing)
}
