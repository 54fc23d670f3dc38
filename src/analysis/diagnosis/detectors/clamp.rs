//! One side is clamped at a bound that the other passes.

use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::{quantile, share};
use crate::error::Result;
use crate::text::figure;

/// So many wrong elements are looked at.
const WITNESSES: usize = 512;
/// Fewer may share a value by chance.
const MIN_WITNESSES: usize = 3;
/// A clamp must account for this share of the witnesses, and of the values beyond it.
const MOST: f64 = 0.95;
/// A side that holds the bound nearly everywhere was never written, so more than this share must be right.
const MIN_RIGHT: f64 = 0.1;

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
    let is_right_elsewhere =
        share(&evidence.probes, |point| values(point).0 != bound && !evidence.is_large(point)) > MIN_RIGHT;
    (never_passes && is_right_elsewhere).then_some(bound)
}

struct Clamp {
    side: Side,
    low: Option<f64>,
    high: Option<f64>,
}

impl Clamp {
    /// Whether the clamped side is at a bound that the other passes.
    fn explains(&self, e: f64, a: f64) -> bool {
        let (own, other) = self.side.values(e, a);
        (self.low == Some(own) && other < own) || (self.high == Some(own) && other > own)
    }

    /// Whether the other side passes a bound.
    fn is_passed_at(&self, point: &SizedPoint) -> bool {
        let (_, other) = self.side.values(point.e, point.a);
        self.low.is_some_and(|low| other < low) || self.high.is_some_and(|high| other > high)
    }

    fn report(&self, example: &SizedPoint, evidence: &Evidence) -> Result<Detection> {
        let bounds = match (self.low, self.high) {
            (Some(low), Some(high)) => format!("to between {} and {}", figure(low), figure(high)),
            (Some(low), None) => format!("from below at {}", figure(low)),
            (None, Some(high)) => format!("from above at {}", figure(high)),
            (None, None) => return Ok(Detection::Nothing),
        };
        let (clamped, other) = match self.side {
            Side::Actual => ("Actual", "expected"),
            Side::Expected => ("Expected", "actual"),
        };
        let subject = evidence.subject(|mismatch| self.explains(mismatch.e, mismatch.a))?;
        Ok(Finding {
            text: format!("{clamped} is clamped {bounds}, and {other} is not."),
            evidence: format!(
                "{} beyond the bound. {}",
                subject.with_verb("lies", "lie"),
                evidence.example(example)
            ),
            next: "Check the fused activation, its bounds and zero point, and any saturating conversion."
                .into(),
            cause: format!("{} clamped {bounds}", clamped.to_lowercase()),
            index: Some(evidence.index(example.offset)),
            share: evidence.share_of_error(|point| self.explains(point.e, point.a)),
            picture: Picture::ActualAgainstExpected,
            ..Finding::of(FindingKind::Curve)
        }
        .into())
    }
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let witnesses = evidence.witnesses(WITNESSES);
    if witnesses.len() < MIN_WITNESSES {
        return Ok(Detection::Nothing);
    }
    for side in [Side::Actual, Side::Expected] {
        let low = bound(evidence, &witnesses, side, -1.0);
        let high = bound(evidence, &witnesses, side, 1.0);
        let clamp = Clamp { side, low, high };
        let is_explained = |point: &SizedPoint| clamp.explains(point.e, point.a);
        // A few zeros among positive values are no clamp: the other side must be beyond the bound
        // nowhere else.
        let beyond: Vec<_> =
            evidence.probes.iter().chain(&witnesses).filter(|point| clamp.is_passed_at(point)).collect();
        if share(&witnesses, is_explained) >= MOST && share(beyond.iter().copied(), is_explained) >= MOST {
            return clamp.report(beyond[0], evidence);
        }
    }
    Ok(Detection::Nothing)
}
