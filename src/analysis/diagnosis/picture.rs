//! Which picture proves a finding. The screen and the PNG draw it from the pair.

use std::ops::Range;

use crate::tensor::Tile;

/// A picture has no more zones or moves than this.
pub(super) const MOST_DRAWN: usize = 16;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Picture {
    /// The map of the error, with nothing drawn on it.
    #[default]
    Map,
    /// The map, with these parts of the tensor outlined.
    Zones(Vec<Tile>),
    /// The map of the last two axes, with a line where column − row is `diagonal`.
    Diagonal { diagonal: isize },
    /// The RMS error along an axis. The finding speaks of the `marked` indices, if there are any.
    Profile { axis: usize, marked: Vec<Range<usize>> },
    /// The map, with every `period` indices of an axis laid on one another.
    Fold { axis: usize, period: usize },
    /// The signed error against expected's value.
    ErrorAgainstExpected,
    /// Actual's value against expected's.
    ActualAgainstExpected,
    /// The map of actual over expected.
    Ratio,
    /// The map, with where misplaced values came from.
    Moves(Vec<Move>),
}

/// Actual holds at `to` the values that expected has at `from`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Move {
    pub from: Tile,
    pub to: Tile,
}
