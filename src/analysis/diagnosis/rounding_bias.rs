//! Errors within a step that go one way. They are too small to save bits of size, but they save their signs.

use super::bits::{BEYOND_CHANCE, MANY_VALUES, to_mark};
use super::evidence::Evidence;
use super::finding::Finding;
use super::kind::FindingKind;
use super::picture::Picture;
use crate::analysis::sample::{SampledPoint, mean, share};
use crate::error::Result;
use crate::sort::Sort;
use crate::text::{counted, grouped, rounded};

/// Truncation is off by half a step on average. Other noise blurs that by up to this much.
const BLUR: f64 = 0.1;
/// That noise also puts up to this share of the errors past a step, or the other way.
const STRAYS: f64 = 0.1;

/// A direction, as the sign that an error has in it at a value.
type Direction = fn(f64) -> f64;

const DIRECTIONS: [(&str, Direction); 4] =
    [("down", |_| -1.0), ("up", |_| 1.0), ("toward zero", |e| -e.signum()), ("away from zero", f64::signum)];

pub(super) fn detect(evidence: &Evidence) -> Result<Option<Finding>> {
    let (rounding, probes) = (&evidence.rounding, &evidence.probes);
    // In a wide type, two correct formulas often differ by a last bit that leans one way.
    if rounding.is_wide() || evidence.is_boolean() || probes.len() < 4 * MANY_VALUES {
        return Ok(None);
    }
    let step_at =
        |e: f64| if rounding.is_fixed_point() { rounding.unit(e) } else { rounding.dtype.step_at(e) };
    // Codes that an activation holds at their lowest value were not rounded.
    let lowest = probes.iter().map(|point| point.e).fold(f64::INFINITY, f64::min);
    let free = probes.iter().filter(|point| point.e != lowest || point.a != lowest);
    let mut steps: Vec<_> = free.map(|point| (point.e, (point.a - point.e) / step_at(point.e))).collect();
    for (name, sign) in DIRECTIONS {
        let along = || steps.iter().map(|&(e, steps)| steps * sign(e));
        if share(along(), |steps| !(0.0..=1.0).contains(&steps)) > STRAYS {
            continue;
        }
        let bias_of =
            |steps: &[(f64, f64)]| mean(steps.iter().map(|&(e, steps)| (steps * sign(e)).clamp(-1.0, 1.0)));
        let bias = bias_of(&steps);
        let differing = along().filter(|&steps| steps != 0.0).count() as f64;
        let against = along().filter(|&steps| steps < 0.0).count() as f64;
        if (bias - 0.5).abs() > 2.0 * BLUR || differing - to_mark(against, differing) < BEYOND_CHANCE {
            continue;
        }
        // A factor near 1 leans one way too, but by more at values that are more steps from zero.
        steps.order_by(|left, right| {
            (left.0 / step_at(left.0)).abs().total_cmp(&(right.0 / step_at(right.0)).abs())
        });
        let quarter = steps.len() / 4;
        let growth = bias_of(&steps[steps.len() - quarter..]) - bias_of(&steps[..quarter]);
        if growth > BLUR.max((quarter as f64).sqrt().recip()) {
            return Ok(None);
        }
        let count =
            evidence.count(|SampledPoint { e, a, .. }| (a - e).is_finite() && (a - e) * sign(e) > 0.0)?;
        return Ok(Some(Finding {
            text: format!("Actual is rounded {name}, by about {} of a step on average.", rounded(bias, 2)),
            evidence: format!(
                "{} of the {} that differ are off in that direction.",
                grouped(count),
                counted(evidence.judged.stats.sums.differing, "element")
            ),
            next: "Check the last cast or shift: it truncates where expected rounds to nearest.".into(),
            cause: format!("rounded {name}"),
            index: evidence.worst_index(),
            picture: Picture::ErrorAgainstExpected,
            ..Finding::of(FindingKind::RoundingBias)
        }));
    }
    Ok(None)
}
