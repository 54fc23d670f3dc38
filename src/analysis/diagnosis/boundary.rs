//! A few values that fell on the other side of a boundary: what `floor`, quantisation and ties do to noise.

use super::axis::Axis;
use super::bits::{MANY_VALUES, SEVERAL_VALUES};
use super::errors::SizedPoint;
use super::evidence::Evidence;
use super::finding::Finding;
use super::kind::FindingKind;
use super::regions::Located;
use crate::error::Result;
use crate::text::{counted, figure};

/// Noise takes no more than this share of the values across a boundary, or else one or two of them.
const MOST_SHARE: f64 = 0.02;
/// A value is on a grid if it is within this share of a step from it.
const ON_GRID: f64 = 0.05;
/// Tied elements lie in one pooling window, so within this many places of each other.
const NEIGHBOURLY: usize = 3;
/// Each error is looked up beside its neighbours, and the values read at once are limited.
const MOST_CHECKED: usize = 1024;

/// Whether the values near the point, along some axis, are whole multiples of its error away from it.
fn is_one_step(point: &SizedPoint, evidence: &Evidence, expected_at: impl Fn(usize) -> f64) -> bool {
    let shape = evidence.shape();
    Axis::long(shape).into_iter().chain([Axis::flat(shape)]).any(|axis| {
        let place = axis.place(point.offset);
        let first = place.saturating_sub(MANY_VALUES);
        let offsets = (first..axis.len.min(place + MANY_VALUES))
            .map(|at| point.offset - place * axis.stride + at * axis.stride);
        let mut steps = offsets
            .map(|offset| (expected_at(offset) - point.e) / point.error())
            .filter(|steps| !steps.is_nan());
        let mut away = 0;
        let is_grid = steps.all(|steps| {
            away += usize::from(steps.abs() > ON_GRID);
            (steps - steps.round()).abs() <= ON_GRID
        });
        is_grid && away >= SEVERAL_VALUES / 2
    })
}

/// Whether a neighbour has the opposite error. Two values that changed places are another matter.
fn went_to_neighbour(point: &SizedPoint, wrong: &[&SizedPoint], evidence: &Evidence) -> bool {
    let are_close = evidence.closeness();
    let index = evidence.index(point.offset);
    wrong.iter().any(|other| {
        let is_swap = are_close(point.a, other.e) && point.e != 0.0 && point.a != 0.0;
        let places = || evidence.index(other.offset).into_iter().zip(&index);
        are_close(point.a - point.e, other.e - other.a)
            && !is_swap
            && places().all(|(place, &own)| place.abs_diff(own) <= NEIGHBOURLY)
    })
}

pub(super) fn detect(evidence: &Evidence, located: Option<&Located>) -> Result<Option<Finding>> {
    let rounding = &evidence.rounding;
    // Codes are rounded, so a step is their noise. Counts and indices are not.
    let is_count = rounding.is_whole && rounding.dtype.size() >= 4 && evidence.pair().quantisation.is_none();
    if (rounding.is_fixed_point() && !is_count) || evidence.background > rounding.reach {
        return Ok(None);
    }
    let least = if is_count { 0.0 } else { rounding.peak_reach() };
    let wrong: Vec<_> = evidence.standing_out().filter(|point| point.units() > least).collect();
    let count: f64 = wrong.iter().map(|point| point.weight).sum();
    let is_few = count <= (MOST_SHARE * evidence.pair().len() as f64).max(2.0);
    let has_place = located.is_some() && wrong.len() >= SEVERAL_VALUES;
    if wrong.is_empty() || !is_few || has_place {
        return Ok(None);
    }
    let checked = &wrong[..wrong.len().min(MOST_CHECKED)];
    let expected_at = evidence.expected_at()?;
    let (pattern, cause, next) = if checked.iter().all(|point| is_one_step(point, evidence, &expected_at)) {
        (
            "one step away, on a grid that the values around them lie on",
            "one step on a grid",
            "Compare the values before they are rounded, floored or quantised. If those agree, allow a few \
             mismatches with --max-mismatches, or choose inputs away from the boundaries.",
        )
    } else if !is_count && checked.iter().all(|point| went_to_neighbour(point, &wrong, evidence)) {
        (
            "off by the opposite of a neighbour's error, so that their sum is kept",
            "went to a neighbour",
            "Look for a tie, as in a maximum or its gradient, that the sides break differently. Choose inputs \
             without ties, or compare the sums.",
        )
    } else {
        return Ok(None);
    };
    let which = if checked.len() as f64 == count { "beyond rounding" } else { "checked" };
    Ok(Some(Finding {
        text: format!("A few values are {pattern}."),
        evidence: format!(
            "That holds for the {} {which}, of up to {}. {}",
            counted(checked.len(), "error"),
            figure(checked.iter().map(|point| point.error()).fold(0.0, f64::max)),
            evidence.example(checked[0])
        ),
        next: next.into(),
        cause: cause.into(),
        index: Some(evidence.index(checked[0].offset)),
        is_doubtful: true,
        ..Finding::of(FindingKind::Boundary)
    }))
}
