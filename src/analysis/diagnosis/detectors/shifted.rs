//! The right values, moved by a few places along an axis.

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding, WhatIf};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::{Move, Picture};
use crate::analysis::diagnosis::what_if::{MOVE_GAIN, MoveTrial, verify};
use crate::error::Result;
use crate::load::Pair;
use crate::tensor::Tile;
use crate::text::counted;

/// A slip in an index or in the padding, or a whole tile.
const DISTANCES: [isize; 11] = [1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64];

/// What remains of the tensor in a side that is moved by `by` against the other.
fn overlap(shape: &[usize], axis: usize, by: isize) -> Tile {
    let mut tile = Tile::whole(shape);
    tile.origin[axis] = by.max(0) as usize;
    tile.extent[axis] -= by.unsigned_abs();
    tile
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let pair = evidence.pair();
    let shape = evidence.shape();
    let Some(mut trial) = MoveTrial::of(evidence) else { return Ok(Detection::Nothing) };
    let mut best = None;
    for axis in 0..shape.len() {
        for by in DISTANCES.into_iter().flat_map(|by| [by, -by]) {
            let moved = |offset| {
                let mut index = evidence.index(offset);
                index[axis] = index[axis].wrapping_add_signed(by);
                (index[axis] < shape[axis]).then(|| Ok(pair.actual.get(&index)?.0.to_f64())).transpose()
            };
            if 2 * by.unsigned_abs() <= shape[axis] && trial.is_best(moved)? {
                best = Some((axis, by));
            }
        }
    }
    let Some((axis, by)) = best else { return Ok(Detection::Nothing) };

    let from = overlap(shape, axis, -by);
    let to = overlap(shape, axis, by);
    let moved_back = Pair {
        mask: pair.mask.as_ref().map(|mask| mask.cropped(&from)),
        axes: pair.axes.clone(),
        ..Pair::new(pair.expected.cropped(&from), pair.actual.cropped(&to))
    };
    let places = counted(by.unsigned_abs(), "place");
    let direction =
        format!("{} along {}", if by > 0 { "later" } else { "earlier" }, Axis::of(shape, axis).name(pair));
    let what_if = WhatIf { label: format!("moved back by {places}"), pair: moved_back };
    let finding = verify(evidence, FindingKind::Shifted, what_if, MOVE_GAIN)?.map(|finding| Finding {
        text: format!("Actual holds expected's values {places} {direction}."),
        next: "Check that axis's start index, padding and base pointer.".into(),
        cause: format!("{places} {direction}"),
        axis: Some(axis),
        picture: Picture::Moves(vec![Move { from, to }]),
        ..finding
    });
    Ok(finding.into())
}
