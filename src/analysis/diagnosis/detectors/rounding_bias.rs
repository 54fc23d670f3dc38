//! Errors within a step that go one way, as truncation leaves them.

use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::{count_distinct, is_nearly_all, share};
use crate::error::Result;
use crate::text::{counted, rounded};

/// Fewer errors may all go one way by chance.
const MIN_WITNESSES: usize = 24;
/// This share of the errors must go one way.
const MIN_LEANING: f64 = 0.85;
/// And by this many standard deviations more than chance gives.
const SIGMAS: f64 = 4.5;
/// Truncation changes half of the values. A factor that changes fewer than this share is too small for it.
const FEWEST_TRUNCATED: f64 = 0.35;
/// If more than this share of integers are off by one, they were not rounded: they were offset.
const MOST_ROUNDED: f64 = 0.75;
/// An error of one step may come out a hair larger.
const ONE_STEP: f64 = 1.001;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Up,
    Down,
    Outward,
    Inward,
}

impl Way {
    fn name(self) -> &'static str {
        match self {
            Self::Up => "up",
            Self::Down => "down",
            Self::Outward => "away from zero",
            Self::Inward => "toward zero",
        }
    }
}

/// The largest share of the errors that go one way, and that way. Of equal shares, the last one wins.
fn commonest_way(points: &[&SizedPoint]) -> (f64, Way) {
    let inward = share(points, |point| point.a.abs() < point.e.abs());
    let down = share(points, |point| point.a < point.e);
    let mut commonest = (1.0 - down, Way::Up);
    for (leaning, way) in [(down, Way::Down), (1.0 - inward, Way::Outward), (inward, Way::Inward)] {
        if leaning >= commonest.0 {
            commonest = (leaning, way);
        }
    }
    commonest
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let step_at = |value: f64| evidence.judged.step_at(value).max(evidence.rounding.dtype.step_at(value));
    let is_close = |point: &SizedPoint| point.error() <= ONE_STEP * step_at(point.e.abs().max(point.a.abs()));
    let differing: Vec<_> = evidence.probes.iter().filter(|point| point.error() > 0.0).collect();
    let close: Vec<_> = differing.iter().copied().filter(|point| is_close(point)).collect();
    let changed = differing.len() as f64 / evidence.probes.len() as f64;
    let are_whole = evidence.judged.criteria.types.are_whole();
    let is_offset = are_whole && changed > MOST_ROUNDED;
    if is_offset || close.len() < MIN_WITNESSES || !is_nearly_all(close.len(), differing.len()) {
        return Ok(Detection::Nothing);
    }
    let (leaning, way) = commonest_way(&close);
    // Repeated values round alike, so only distinct ones are evidence.
    let witnesses = if are_whole { close.len() } else { count_distinct(close.iter().map(|point| point.e)) };
    if leaning < MIN_LEANING || (2.0 * leaning - 1.0) * (witnesses as f64).sqrt() <= SIGMAS {
        return Ok(Detection::Nothing);
    }
    let direction = way.name();
    let finding = Finding {
        text: format!(
            "The errors stay within a step, but go {direction} where rounding to nearest would go both ways."
        ),
        evidence: format!(
            "Of {} that differ by a step or less, {}% go {direction}.",
            counted(close.len(), "sampled element"),
            rounded(100.0 * leaning, 3)
        ),
        next: "Check the rounding mode of the last conversion: a plain cast or a shift truncates.".into(),
        cause: format!("rounded {direction}"),
        index: Some(evidence.index(close[0].offset)),
        share: evidence.share_of_error(is_close),
        picture: Picture::ErrorAgainstExpected,
        within_two_steps: true,
        ..Finding::of(FindingKind::RoundingBias)
    };
    if are_whole || changed >= FEWEST_TRUNCATED || matches!(way, Way::Up | Way::Down) {
        return Ok(finding.into());
    }
    let size = if way == Way::Inward { "smaller" } else { "larger" };
    Ok(Finding {
        kind: FindingKind::Scaled,
        text: format!(
            "Actual is {size} than expected by a fraction of a step, which changes {}% of the values.",
            rounded(100.0 * changed, 2)
        ),
        next: "Check a constant or a normalising sum that is slightly off.".into(),
        cause: format!("slightly {size}"),
        ..finding
    }
    .into())
}
