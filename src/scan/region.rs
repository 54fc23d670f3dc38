//! `--region`: outside it, expected is ignored and actual must be zero.

use std::ops::Range;

use super::BlockBits;
use crate::load::Pair;
use crate::rule::Types;
use crate::tensor::{Tile, Value};

/// A block whose elements outside the region are being set to zero.
struct Blanker<'a, 'b> {
    types: Types,
    bytes: &'a mut [&'b mut [u8]; 2],
    outside: BlockBits,
    strays: BlockBits,
}

impl Blanker<'_, '_> {
    fn blank(&mut self, places: Range<usize>) {
        let [expected, actual] = &mut *self.bytes;
        let bytes_of = |places: Range<usize>, size: usize| places.start * size..places.end * size;
        let size = self.types.actual.size();
        let has_bits = |places| actual[bytes_of(places, size)].iter().fold(0, |any, byte| any | byte) != 0;
        if has_bits(places.clone()) {
            for at in places.clone() {
                // −0 has a bit set and is zero. An untouched e8m0 has none, though it is not zero.
                if has_bits(at..at + 1) && Value::read(self.types.actual, actual, at).to_f64() != 0.0 {
                    self.strays.insert(at);
                }
            }
        }
        expected[bytes_of(places.clone(), self.types.expected.size())].fill(0);
        actual[bytes_of(places.clone(), size)].fill(0);
        self.outside.insert_range(places);
    }
}

/// Zeroes both sides of a block outside the region, so that no later step needs to know about it.
/// Returns those elements, and the ones among them where actual was not zero.
pub(super) fn blank_outside(
    pair: &Pair,
    tile: &Tile,
    positions: Range<usize>,
    bytes: &mut [&mut [u8]; 2],
) -> (BlockBits, BlockBits) {
    let Some((columns, outer_picks)) = pair.region.as_ref().and_then(|picks| picks.split_last()) else {
        return (BlockBits::EMPTY, BlockBits::EMPTY);
    };
    let mut blanker =
        Blanker { types: pair.types(), bytes, outside: BlockBits::EMPTY, strays: BlockBits::EMPTY };
    let last_axis = outer_picks.len();
    tile.rows(last_axis, positions.clone(), |outer_index, within, row| {
        let first_column = tile.origin[last_axis] + within;
        let places = row.start - positions.start..row.end - positions.start;
        let place_of = |column: usize| places.end.min(places.start + column.saturating_sub(first_column));
        let is_row_inside = outer_picks.iter().zip(outer_index).all(|(pick, &place)| pick.contains(place));
        if !is_row_inside {
            blanker.blank(places);
        } else if columns.step.abs() == 1 {
            blanker.blank(places.start..place_of(columns.hull().start));
            blanker.blank(place_of(columns.hull().end)..places.end);
        } else {
            for (at, column) in places.zip(first_column..) {
                if !columns.contains(column) {
                    blanker.blank(at..at + 1);
                }
            }
        }
    });
    (blanker.outside, blanker.strays)
}
