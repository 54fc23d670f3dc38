//! The right values, moved by any count along any axes.
//!
//! Each wrong value votes for the displacements that lead to a similar value in expected.

use super::moves::{FOUND, is_promising, moved};
use crate::analysis::diagnosis::altered::cropped;
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::bits::{MANY_VALUES, SEVERAL_VALUES, to_choose};
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::WhatIf;
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::{Move, Picture};
use crate::analysis::sample::{SampledPoint, share};
use crate::error::Result;
use crate::tensor::{Tile, unravel};
use crate::text::{bracketed, counted, joined};

/// A value votes for the nearest one in this many of expected's, which covers the noise of 8 bits.
const NEAREST_ONE_IN: usize = 128;
/// The displacements with the most votes that are tried. An exchange of tiles needs two.
const MOST_TRIED: usize = 2;

#[derive(Clone, PartialEq)]
struct Shift {
    shape: Vec<usize>,
    /// How many places later actual holds a value, along each axis.
    by: Vec<isize>,
}

impl Shift {
    /// Where the value at `offset` came from. Past an edge that is nowhere, or else the other edge.
    fn source(&self, mut offset: usize, wraps: bool) -> Option<usize> {
        let (mut source, mut stride) = (0, 1);
        for (&len, by) in self.shape.iter().zip(&self.by).rev() {
            let from = (offset % len) as isize - by;
            if !wraps && !(0..len as isize).contains(&from) {
                return None;
            }
            source += from.rem_euclid(len as isize) as usize * stride;
            offset /= len;
            stride *= len;
        }
        Some(source)
    }

    /// The part that both sides have: in actual if `sign` is 1, and in expected if it is −1.
    fn overlap(&self, sign: isize) -> Tile {
        Tile {
            origin: self.by.iter().map(|by| (sign * by).max(0) as usize).collect(),
            extent: self.shape.iter().zip(&self.by).map(|(len, by)| len - by.unsigned_abs()).collect(),
        }
    }

    fn describe(&self, evidence: &Evidence) -> String {
        let along = self.by.iter().enumerate().filter(|&(_, &by)| by != 0).map(|(axis, by)| {
            let direction = if *by > 0 { "later" } else { "earlier" };
            let axis = Axis::of(&self.shape, axis).name(evidence.pair());
            format!("{} {direction} along {axis}", counted(by.unsigned_abs(), "place"))
        });
        joined(along, " and ")
    }
}

/// The displacements within the window that the wrong values agree on, the likeliest first.
fn voted(evidence: &Evidence, focus: &Focus) -> Result<Vec<Shift>> {
    let window = evidence.window()?;
    let extent = &window.tile.extent;
    let voters: Vec<usize> = if evidence.is_whole() {
        focus.wrong.iter().map(|point| point.offset).collect()
    } else {
        let least = focus.wrong.iter().map(|point| point.error()).fold(f64::INFINITY, f64::min);
        let wrong: Vec<_> = (0..window.expected.len())
            .filter(|&at| (window.actual[at] - window.expected[at]).abs() >= least)
            .collect();
        wrong.iter().copied().step_by((wrong.len() / MANY_VALUES) | 1).collect()
    };
    let some = window.expected.iter().copied().step_by((window.expected.len() / evidence.probes.len()) | 1);
    let mut sorted: Vec<_> = some.filter(|e| e.is_finite()).collect();
    sorted.sort_by(f64::total_cmp);
    let each_way = (sorted.len() / NEAREST_ONE_IN / 2).max(2);
    let unit = evidence.rounding.unit(evidence.typical);
    let mut votes = vec![0.0; window.expected.len()];
    for voter in voters {
        let value = window.actual[voter];
        let middle = sorted.partition_point(|&e| e < value);
        let lowest = middle.checked_sub(each_way).map_or(f64::NEG_INFINITY, |at| sorted[at]);
        let highest = sorted.get(middle + each_way - 1).copied().unwrap_or(f64::INFINITY);
        let values = window.expected.iter().copied().zip(0..);
        let near: Vec<_> = values.filter(|&(e, _)| (lowest <= e) & (e <= highest)).collect();
        // A value that is everywhere, such as the zero of a ReLU, says nothing.
        if near.len() > MANY_VALUES.max(votes.len() / SEVERAL_VALUES) {
            continue;
        }
        let nearness = |e: f64| unit / (unit + (e - value).abs());
        let total: f64 = near.iter().map(|&(e, _)| nearness(e)).sum();
        for (e, position) in near {
            let (mut to, mut from, mut displacement, mut stride) = (voter, position, 0, 1);
            for len in extent.iter().rev() {
                displacement += (to % len + len - from % len) % len * stride;
                (to, from, stride) = (to / len, from / len, stride * len);
            }
            votes[displacement] += nearness(e) / total;
        }
    }
    let mut take_best = || {
        let voted = (1..votes.len()).rev().filter(|&displacement| votes[displacement] > 0.0);
        let best = voted.max_by(|&left, &right| votes[left].total_cmp(&votes[right]))?;
        votes[best] = 0.0;
        Some(best)
    };
    let shift = |displacement: usize| {
        let shorter_way =
            |(by, &len): (usize, &usize)| by as isize - if 2 * by > len { len as isize } else { 0 };
        let by = unravel(displacement, extent).into_iter().zip(extent).map(shorter_way).collect();
        Shift { shape: evidence.shape().to_vec(), by }
    };
    Ok((0..MOST_TRIED).filter_map(|_| take_best()).map(shift).collect())
}

/// Whether the values that leave by one edge come in at the other.
fn wraps(shift: &Shift, evidence: &Evidence) -> Result<bool> {
    if !evidence.is_whole() {
        return Ok(false);
    }
    let expected_at = evidence.expected_at()?;
    let at_edge = evidence.probes.iter().filter(|point| shift.source(point.offset, false).is_none());
    let is_found = |offset, a: f64, error| {
        shift.source(offset, true).is_some_and(|from| (expected_at(from) - a).abs() <= FOUND * error)
    };
    Ok(share(at_edge, |point| is_found(point.offset, point.a, point.error())) > 0.5)
}

fn correction(shift: Shift, wraps: bool, evidence: &Evidence) -> Result<Correction> {
    let pair = evidence.pair();
    let (from, to) = (shift.overlap(-1), shift.overlap(1));
    let claim = format!("expected, {} {}", if wraps { "rotated" } else { "moved" }, shift.describe(evidence));
    let next = "Check the start index, the padding and the cropping along that direction, and then the base pointer.";
    let axis = shift.by.iter().position(|&by| by != 0);
    let view = (!wraps && pair.region.is_none())
        .then(|| WhatIf { label: "moved back, without the edge".into(), pair: cropped(pair, &from, &to) });
    let correction =
        moved(FindingKind::Shifted, &claim, next, evidence, move |offset| shift.source(offset, wraps))?;
    Ok(Correction { view, ..correction }
        .choosing(to_choose(pair.len()))
        .shown_by(Picture::Moves(vec![Move { from, to }]), axis))
}

pub(super) fn propose(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let mut found = Vec::new();
    // A tile that holds another's values has been misplaced, not shifted.
    let is_tile = focus.located.is_some_and(|located| located.kind == FindingKind::Tile);
    if is_tile || !focus.has_large_errors(evidence) {
        return Ok(found);
    }
    let shape = evidence.shape();
    // A window may not span the axis, and data with few values gives no clear vote.
    let mut shifts = voted(evidence, focus)?;
    for (axis, step) in
        (0..shape.len()).filter(|&axis| shape[axis] > 2).flat_map(|axis| [(axis, 1), (axis, -1)])
    {
        let by = (0..shape.len()).map(|other| if other == axis { step } else { 0 }).collect();
        shifts.push(Shift { shape: shape.to_vec(), by });
    }
    for shift in shifts {
        let wraps = wraps(&shift, evidence)?;
        // Without the edge, most of the tensor must remain.
        let keeps_most = wraps || 2 * shift.overlap(1).len() >= evidence.pair().len();
        if keeps_most && is_promising(evidence, focus, |offset| shift.source(offset, wraps))? {
            found.push(correction(shift, wraps, evidence)?);
        }
    }
    Ok(found)
}

/// Parts of the tensor that were copied from, or exchanged with, others.
pub(super) fn propose_exchange(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    if focus.located.is_none()
        || !evidence.is_whole()
        || evidence.is_boolean()
        || !focus.has_large_errors(evidence)
    {
        return Ok(Vec::new());
    }
    let shifts = voted(evidence, focus)?;
    let (expected_at, are_close) = (evidence.expected_at()?, evidence.closeness());
    let source = move |SampledPoint { offset, e, a }| {
        let mut sources = shifts.iter().filter_map(|shift| shift.source(offset, true));
        sources.find(|&source| !are_close(a, e) && are_close(a, expected_at(source)))
    };
    let mut sources = focus.wrong.iter().filter_map(|point| Some((point.offset, source(point.sampled())?)));
    let Some((to, from)) = sources.next().filter(|_| 2 * sources.count() >= focus.wrong.len()) else {
        return Ok(Vec::new());
    };
    let (to, from) = (evidence.index(to), evidence.index(from));
    let detail = format!("Actual holds at {} what expected has at {}.", bracketed(&to), bracketed(&from));
    let picture = Picture::Moves(vec![Move { from: Tile::point(&from), to: Tile::point(&to) }]);
    let expected_at = evidence.expected_at()?;
    let predict = move |point| source(point).map_or(f64::NAN, &expected_at);
    let next = "Check how a tile's number becomes its place, both where it is read and where it is written.";
    let correction = Correction::new(FindingKind::Moved, "a copy of another part of expected", next, predict);
    let choice_bits = MOST_TRIED as f64 * to_choose(evidence.pair().len());
    Ok(vec![correction.selective().choosing(choice_bits).with_detail(detail).shown_by(picture, None)])
}
