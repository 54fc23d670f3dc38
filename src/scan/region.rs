//! `--region`: outside it, expected is ignored and actual must be zero.

use std::ops::Range;

use super::BlockBits;
use crate::load::Pair;
use crate::tensor::{Tile, Value};

/// Zeroes both sides of a block outside the region, so that no later step needs to know about it.
/// Returns those elements, and the ones among them where actual was not zero.
pub(super) fn blank_outside(
    pair: &Pair,
    tile: &Tile,
    positions: Range<usize>,
    bytes: &mut [&mut [u8]; 2],
) -> (BlockBits, BlockBits) {
    let (mut outside, mut strays) = (BlockBits::EMPTY, BlockBits::EMPTY);
    let Some((last, outer_picks)) = pair.region.as_ref().and_then(|picks| picks.split_last()) else {
        return (outside, strays);
    };
    let types = pair.types();
    let mut blank = |places: Range<usize>| {
        let [expected, actual] =
            [types.expected, types.actual].map(|t| places.start * t.size()..places.end * t.size());
        if bytes[1][actual.clone()].iter().fold(0, |any, byte| any | byte) != 0 {
            let not_zero =
                places.clone().filter(|&at| Value::read(types.actual, bytes[1], at).to_f64() != 0.0);
            not_zero.for_each(|at| strays.insert(at));
        }
        bytes[0][expected].fill(0);
        bytes[1][actual].fill(0);
        outside.insert_range(places);
    };
    let depth = outer_picks.len();
    tile.rows(depth, positions.clone(), |outer, within, row| {
        let (first, row) =
            (tile.origin[depth] + within, row.start - positions.start..row.end - positions.start);
        let place_of = |column: usize| row.end.min(row.start + column.saturating_sub(first));
        if !outer_picks.iter().zip(outer).all(|(pick, &place)| pick.contains(place)) {
            blank(row);
        } else if last.step.abs() == 1 {
            blank(row.start..place_of(last.hull().start));
            blank(place_of(last.hull().end)..row.end);
        } else {
            row.clone().filter(|at| !last.contains(first + at - row.start)).for_each(|at| blank(at..at + 1));
        }
    });
    (outside, strays)
}
