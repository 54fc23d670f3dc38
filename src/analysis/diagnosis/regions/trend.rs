//! Errors that rise or fall steadily along an axis.

use super::located::Located;
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::bits::{BEYOND_CHANCE, MANY_VALUES, SEVERAL_VALUES, of_error};
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::Finding;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::mean;
use crate::error::Result;
use crate::sort::Sort;
use crate::text::figure;

/// From the first quarter of the axis to the last, a trend changes the errors by this many bits.
const LEAST_RISE: f64 = 1.0;
/// Two quarters each add this share of the rise, which tells a trend from a step. Scatter may undo half as
/// much in the third.
const STEADY: f64 = 0.15;

/// How steadily the errors' bits rise along `axis`, as their rise and the bits that knowing it saves.
fn rise_along(axis: Axis, points: &[SizedPoint], evidence: &Evidence) -> Option<(f64, f64)> {
    let places = || points.iter().map(|point| axis.place(point.offset));
    let (first, last) = (places().min()?, places().max()?);
    if last - first + 1 < SEVERAL_VALUES {
        return None;
    }
    let mut quarters: [Vec<&SizedPoint>; 4] = Default::default();
    for (point, place) in points.iter().zip(places()) {
        quarters[4 * (place - first) / (last - first + 1)].push(point);
    }
    let bits = |point: &&SizedPoint| evidence.bits(point.units());
    let errors = quarters.each_ref().map(|quarter| mean(quarter.iter().map(bits)));
    let rise = errors[3] - errors[0];
    let mut steps = [1, 2, 3].map(|nth| (errors[nth] - errors[nth - 1]) / rise);
    steps.sort_by(f64::total_cmp);
    let is_steady = steps[0] > -STEADY / 2.0 && steps[1] >= STEADY;
    // Errors near rounding have few bits, so doubling those will do.
    let least = LEAST_RISE.min(errors[0].max(errors[3]) / 2.0);
    if !is_steady || rise.abs() < least || quarters.iter().any(Vec::is_empty) {
        return None;
    }
    // Errors that only follow the size of the values have no trend of their own.
    let values =
        |quarter: &[&SizedPoint]| mean(quarter.iter().map(|point| of_error(point.in_units(point.e))));
    let own_rise = (rise - (values(&quarters[3]) - values(&quarters[0]))) * rise.signum();
    let squares = |centres: [f64; 4]| -> f64 {
        let quarters = quarters.iter().zip(centres);
        quarters
            .flat_map(|(quarter, centre)| quarter.iter().map(move |point| (bits(point) - centre).powi(2)))
            .sum()
    };
    let overall = mean(quarters.iter().flatten().map(bits));
    let saved = points.len() as f64 / 2.0 * (squares([overall; 4]) / squares(errors)).log2();
    (2.0 * own_rise >= least).then_some((rise, saved))
}

/// The axes with a trend, the clearest first.
fn trending(points: &[SizedPoint], evidence: &Evidence) -> Vec<(Axis, f64)> {
    let axes = Axis::long(evidence.shape()).into_iter().filter(|_| points.len() >= 2 * MANY_VALUES);
    let mut rises: Vec<_> =
        axes.filter_map(|axis| Some((axis, rise_along(axis, points, evidence)?))).collect();
    rises.retain(|&(_, (_, saved))| saved > BEYOND_CHANCE);
    rises.order_by(|(_, left), (_, right)| right.1.total_cmp(&left.1));
    rises.into_iter().map(|(axis, (rise, _))| (axis, rise)).collect()
}

/// A trend says more than the region in which it crosses a threshold, unless that region has an edge.
pub(crate) fn detect(evidence: &Evidence, located: Option<&Located>) -> Result<Option<Finding>> {
    if evidence.is_all_rounding() || located.is_some_and(|located| located.has_edge(evidence)) {
        return Ok(None);
    }
    let mut found = Vec::new();
    if let Some(located) = located {
        let inside: Vec<_> =
            evidence.probes.iter().copied().filter(|point| located.region.holds(point.offset)).collect();
        found = trending(&inside, evidence);
    }
    if located.is_none_or(|located| !located.is_clean(evidence)) {
        found.extend(trending(&evidence.probes, evidence));
    }
    for (axis, rise) in found {
        let quarters = evidence.count_parts(|point| 4 * axis.place(point.offset) / axis.len)?;
        let quarters = quarters.map(|quarter| quarter.rms_error);
        if quarters.is_sorted_by(|before, after| (after - before) * rise > 0.0) {
            return Ok(Some(finding(axis, rise, quarters, evidence)));
        }
    }
    Ok(None)
}

fn finding(axis: Axis, rise: f64, quarters: [f64; 4], evidence: &Evidence) -> Finding {
    let name = axis.name(evidence.pair());
    let (verb, next) = if rise > 0.0 {
        (
            "grow",
            "Check what grows with the index there: a position or an angle, a running sum, or a carried state.",
        )
    } else {
        (
            "shrink",
            "Check what matters most at the start: a mask that lets later elements in, or an initial state.",
        )
    };
    let [first, second, third, last] = quarters.map(figure);
    Finding {
        text: format!("The errors {verb} steadily along {name}."),
        evidence: format!(
            "In the quarters of that axis, the RMS error is {first}, {second}, {third} and {last}."
        ),
        next: next.into(),
        cause: format!("errors that {verb} along {name}"),
        index: evidence.worst_index(),
        axis: axis.number(),
        picture: axis.number().map_or(Picture::Map, |axis| Picture::Profile { axis, marked: Vec::new() }),
        is_doubtful: evidence.level <= evidence.rounding.amplified_reach(),
        ..Finding::of(FindingKind::Trend)
    }
}
