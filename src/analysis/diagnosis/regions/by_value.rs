//! Errors that lie where expected is beyond some value, wherever that is in the tensor.

use super::located::{Counts, HOLDS_MOST};
use crate::analysis::diagnosis::bits::{BEYOND_CHANCE, SEVERAL_VALUES, to_mark};
use crate::analysis::diagnosis::errors::{SizedPoint, level_of};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::Finding;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::SampledPoint;
use crate::error::Result;
use crate::text::figure;

/// The values from one on, upward if `sign` is 1 and downward if it is −1.
pub(super) struct Beyond {
    sign: f64,
    from: f64,
}

impl Beyond {
    /// The values that hold all the marked points, if they hold hardly any of the others.
    pub fn of(marked: &[&SizedPoint], others: &[&SizedPoint]) -> Option<Self> {
        let total =
            |points: &mut dyn Iterator<Item = &&SizedPoint>| points.map(|point| point.weight).sum::<f64>();
        let (count, weight) = (total(&mut marked.iter()), marked.first()?.weight);
        let all = count + total(&mut others.iter());
        let in_direction = |sign: f64| {
            let beyond =
                Self { sign, from: marked.iter().map(|point| sign * point.e).fold(f64::INFINITY, f64::min) };
            let strays = total(&mut others.iter().filter(|point| beyond.holds(point.sampled())));
            let saved = (to_mark(count, all) - to_mark(count, count + strays)) / weight;
            (beyond.from.is_finite() && strays <= (1.0 - HOLDS_MOST) * count && saved > BEYOND_CHANCE)
                .then_some(beyond)
        };
        in_direction(1.0).or_else(|| in_direction(-1.0))
    }

    pub fn holds(&self, point: SampledPoint) -> bool {
        self.sign * point.e >= self.from
    }

    /// `where expected is about 88.7 or more`
    pub fn name(&self) -> String {
        let direction = if self.sign > 0.0 { "more" } else { "less" };
        format!("where expected is about {} or {direction}", figure(self.sign * self.from))
    }
}

/// One range of values is wrong, in a way that depends on more than the value.
pub(crate) fn detect(evidence: &Evidence) -> Result<Option<Finding>> {
    let rounding = &evidence.rounding;
    if !evidence.has_wrong_element() || evidence.is_boolean() {
        return Ok(None);
    }
    let (wrong, right): (Vec<_>, Vec<_>) =
        evidence.points.iter().partition(|point| point.units() > evidence.stand_out);
    // Rounding errors grow with the values too, but not all at once.
    let is_abrupt = level_of(wrong.iter().copied()) > rounding.amplified_reach()
        && evidence.quiet_level <= rounding.reach;
    let Some(beyond) = Beyond::of(&wrong, &right).filter(|_| is_abrupt && wrong.len() >= SEVERAL_VALUES)
    else {
        return Ok(None);
    };
    let counts = Counts::of(evidence, |point| beyond.holds(point))?;
    Ok(Some(Finding {
        next:
            "Check the branch that such values take: a sign, a threshold, or the range of an approximation."
                .into(),
        index: evidence.worst_index(),
        picture: Picture::ErrorAgainstExpected,
        ..counts.finding(FindingKind::Curve, &beyond.name())
    }))
}
