//! Values of every size, as other data gives when its bytes are read as floats.

use super::bits::SEVERAL_VALUES;
use super::errors::SizedPoint;
use super::evidence::Evidence;
use super::finding::Finding;
use super::kind::FindingKind;
use super::regions::Located;
use crate::analysis::sample::quantile;
use crate::error::Result;

/// The middle half of garbage spans this many more powers of two than expected does. No arithmetic slip
/// spreads values over 12 more decades.
const WIDER_BY: f64 = 40.0;

/// How many powers of two the middle half of the values spans.
fn span(points: &[&SizedPoint], side: fn(&SizedPoint) -> f64) -> f64 {
    let exponents =
        || points.iter().map(|point| side(point).abs().log2()).filter(|exponent| exponent.is_finite());
    quantile(exponents(), 0.75) - quantile(exponents(), 0.25)
}

pub(super) fn detect(evidence: &Evidence, located: Option<&Located>) -> Result<Option<Finding>> {
    if evidence.judged.stats.max_error() < WIDER_BY.exp2() * evidence.typical {
        return Ok(None);
    }
    let is_wrong = |point: &&SizedPoint| point.units() > evidence.rounding.amplified_reach();
    let wrong: Vec<_> = evidence.points.iter().filter(is_wrong).collect();
    if wrong.len() < SEVERAL_VALUES
        || span(&wrong, |point| point.a) < span(&wrong, |point| point.e) + WIDER_BY
    {
        return Ok(None);
    }
    let mut text = "Actual's wrong values are of every size, as in memory that was never written.".to_owned();
    // The sizes of garbage say nothing about where it is, unless the rest is right.
    if let Some(located) = located.filter(|located| located.is_clean(evidence)) {
        text += &format!(" {}", located.count(evidence)?.sentence(&located.region.name(evidence.pair())));
    }
    Ok(Some(Finding {
        text,
        evidence: format!("{} {}", evidence.example(wrong[0]), evidence.example(wrong[wrong.len() / 2])),
        next: "Check that the output is written at all, and that no error was ignored. Then check its dtype and \
               byte order."
            .into(),
        cause: "garbage".into(),
        index: Some(evidence.index(wrong[0].offset)),
        ..Finding::of(FindingKind::Unwritten)
    }))
}
