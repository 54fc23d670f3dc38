//! The right values, moved by a few places along an axis.

use super::what_if::{error_at, probes_for_moves};
use super::{Case, Finding, WhatIf};
use crate::error::Result;
use crate::load::Pair;
use crate::tensor::Tile;
use crate::text::counted;

const DISTANCES: [isize; 11] = [1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64];

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    let (pair, shape) = (&case.judged.pair, case.shape());
    let Some((probes, mut limit)) = probes_for_moves(case) else { return Ok(None) };
    let mut best = None;
    for (axis, by) in
        (0..shape.len()).flat_map(|axis| DISTANCES.into_iter().flat_map(move |by| [(axis, by), (axis, -by)]))
    {
        let moved = |offset| {
            let mut index = case.index(offset);
            index[axis] = index[axis].wrapping_add_signed(by);
            (index[axis] < shape[axis]).then(|| Ok(pair.actual.get(&index)?.0.to_f64())).transpose()
        };
        if let Some(error) = error_at(&probes, limit, moved)?.filter(|&error| best.is_none() || error < limit)
        {
            (best, limit) = (Some((axis, by)), error);
        }
    }
    let Some((axis, by)) = best else { return Ok(None) };
    let [expected, actual] = [(&pair.expected, -by), (&pair.actual, by)].map(|(side, by)| {
        let mut overlap = Tile::whole(shape);
        (overlap.origin[axis], overlap.extent[axis]) = (by.max(0) as usize, shape[axis] - by.unsigned_abs());
        side.cropped(&overlap)
    });
    let places = counted(by.unsigned_abs(), "place");
    let what_if = WhatIf { label: format!("moved back by {places}"), pair: Pair::new(expected, actual) };
    Ok(what_if.verify(case, 4.0)?.map(|finding| Finding {
        text: format!(
            "Actual holds expected's values {places} {} along axis {axis}.",
            if by > 0 { "later" } else { "earlier" }
        ),
        next: "Check that axis's start index, padding and base pointer.".into(),
        axis: Some(axis),
        ..finding
    }))
}
