//! A part of a tensor: its kind, its name and its picture.

use std::ops::Range;

use super::direction::Direction;
use super::selection::Selection;
use crate::analysis::diagnosis::axis::{Axis, Span};
use crate::analysis::diagnosis::bits::{SEVERAL_VALUES, TILE_SIDES};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::{MOST_DRAWN, Picture};
use crate::load::Pair;
use crate::sort::Sort;
use crate::tensor::{Tile, unravel};
use crate::text::{bracketed, counted, joined};

/// An end of an axis is no more than this share of it.
const END: f64 = 0.3;

/// The elements that all the selections hold, or else all the others.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub(super) selections: Vec<Selection>,
    pub(super) is_outside: bool,
}

impl Selection {
    /// Whether it keeps to the ends of an axis that is long enough to have them.
    fn is_at_ends(&self) -> bool {
        let Direction::Along(axis) = self.direction else { return false };
        let is_end = |run: &Range<usize>| {
            (run.start == 0 || run.end == axis.len) && run.len() as f64 <= END * axis.len as f64
        };
        let is_long = axis.len >= SEVERAL_VALUES && !matches!(axis.span, Span::UpTo(_));
        // What the last full tile leaves is an end too, unless it is a smaller tile.
        let is_remainder = self.remainder_of().is_some() && !self.count().is_power_of_two();
        self.period.is_none() && is_long && (is_remainder || self.runs.iter().all(is_end))
    }

    /// The largest tile, if this is what a whole number of those leaves of an axis.
    fn remainder_of(&self) -> Option<usize> {
        let (Direction::Along(axis), [run], None) = (self.direction, &self.runs[..], self.period) else {
            return None;
        };
        TILE_SIDES
            .into_iter()
            .rev()
            .find(|side| run.end == axis.len && run.start > 0 && run.start % side == 0 && run.len() < *side)
    }

    fn count(&self) -> usize {
        self.runs.iter().map(Range::len).sum()
    }

    /// `3, 5 to 9`, or the first few and how many more.
    fn list(&self, name: impl Fn(usize) -> String) -> String {
        let shown = if self.is_short() { &self.runs[..] } else { &self.runs[..SEVERAL_VALUES / 2] };
        let names = shown.iter().map(|run| match run.len() {
            1 => name(run.start),
            2 => format!("{}, {}", name(run.start), name(run.end - 1)),
            _ => format!("{} to {}", name(run.start), name(run.end - 1)),
        });
        let more = self.count() - shown.iter().map(Range::len).sum::<usize>();
        joined(names, ", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
    }

    fn blocks(&self, shape: &[usize]) -> Vec<Tile> {
        let Direction::Blocks { rows, columns, side } = self.direction else { return Vec::new() };
        let (down, across) = (rows.len.div_ceil(side), columns.len.div_ceil(side));
        let tile = |block: usize| {
            let matrix = block / (down * across) * rows.len * columns.len;
            let corner =
                matrix + block / across % down * side * rows.stride + block % across * side * columns.stride;
            let mut tile = Tile::point(&unravel(corner, shape));
            for axis in [rows, columns].iter().filter_map(|axis| axis.number()) {
                tile.extent[axis] = side.min(shape[axis] - tile.origin[axis]);
            }
            tile
        };
        self.runs.iter().cloned().flatten().take(MOST_DRAWN).map(tile).collect()
    }

    fn name(&self, pair: &Pair) -> String {
        let number = |place: usize| place.to_string();
        match (self.direction, self.period) {
            (Direction::Along(axis), Some(period)) => {
                axis.name_several(pair, &format!("{} modulo {period}", self.list(number)))
            }
            (Direction::Along(axis), None) if self.count() == 1 => axis.name_one(pair, self.runs[0].start),
            (Direction::Along(axis @ Axis { span: Span::UpTo(_), .. }), None) => {
                self.list(|place| axis.name_one(pair, place))
            }
            (Direction::Along(axis), None) => axis.name_several(pair, &self.list(number)),
            (Direction::Diagonals { rows, columns }, _) => {
                let run = &self.runs[0];
                let [low, high] =
                    [run.start, run.end - 1].map(|place| place as isize + 1 - rows.len as isize);
                let bounds = match (run.start == 0, high + 1 == columns.len as isize) {
                    _ if low == high => format!("{low}"),
                    (true, _) => format!("{high} or less"),
                    (_, true) => format!("{low} or more"),
                    _ => format!("from {low} to {high}"),
                };
                format!("the part where column − row is {bounds}")
            }
            (Direction::Blocks { side, .. }, _) => {
                let first = bracketed(&self.blocks(pair.shape())[0].origin);
                format!("{} of {side}×{side} from {first} on", counted(self.count(), "block"))
            }
        }
    }
}

impl Region {
    #[inline]
    pub fn holds(&self, offset: usize) -> bool {
        self.selections.iter().all(|selection| selection.holds(offset)) != self.is_outside
    }

    pub(super) fn is_short(&self) -> bool {
        self.selections.iter().all(Selection::is_short)
    }

    pub(super) fn period(&self) -> Option<usize> {
        self.selections.iter().find_map(|selection| selection.period)
    }

    pub(super) fn remainder_of(&self) -> Option<usize> {
        self.selections.iter().find_map(Selection::remainder_of).filter(|_| !self.is_outside)
    }

    /// The same elements, told the plainer way round: by what is right if that is the start or the smaller
    /// part. `portion` is the region's share of the tensor.
    pub(super) fn plainest(self, portion: f64, elements: usize) -> Self {
        let [selection @ Selection { direction: Direction::Along(axis), .. }] = &self.selections[..] else {
            return self;
        };
        let other = selection.complement(selection.direction.len(elements));
        let wrong = if self.is_outside { &other } else { selection };
        let is_late = wrong.period.is_none()
            && matches!(&wrong.runs[..], [run] if run.end == axis.len && run.len() > 1);
        let by_right =
            !wrong.is_at_ends() && (portion > 2.0 * END || (is_late && axis.len >= SEVERAL_VALUES));
        if by_right == self.is_outside {
            self
        } else {
            Self { selections: vec![other], is_outside: by_right }
        }
    }

    pub(super) fn kind(&self, shape: &[usize]) -> FindingKind {
        let any = |test: &dyn Fn(&Selection) -> bool| self.selections.iter().any(test);
        let cuts = |axis: &Axis| any(&|selection| selection.direction == Direction::Along(*axis));
        let elements = shape.iter().product();
        if self.is_outside {
            let has_middle =
                any(&|selection| !selection.complement(selection.direction.len(elements)).is_at_ends());
            if has_middle { FindingKind::Intact } else { FindingKind::Tail }
        } else if any(&|selection| matches!(selection.direction, Direction::Diagonals { .. })) {
            FindingKind::Triangle
        } else if self.period().is_some() {
            FindingKind::Periodic
        } else if any(&|selection| matches!(selection.direction, Direction::Blocks { .. }))
            || Axis::matrix(shape).is_some_and(|matrix| matrix.iter().all(cuts))
        {
            FindingKind::Tile
        } else if any(&Selection::is_at_ends) {
            FindingKind::Tail
        } else {
            FindingKind::Slice
        }
    }

    /// What the selections hold: `rows 7 modulo 8 and columns 512 to 1023`.
    pub(super) fn name_selected(&self, pair: &Pair) -> String {
        let mut selections: Vec<_> = self.selections.iter().collect();
        selections.order_by_key(|selection| selection.direction.single_axis().and_then(Axis::number));
        joined(selections.iter().map(|selection| selection.name(pair)), " and ")
    }

    /// `in columns 32 to 40`, or `outside row 0`.
    pub fn name(&self, pair: &Pair) -> String {
        let selected = self.name_selected(pair);
        match (self.is_outside, self.kind(pair.shape()), self.remainder_of()) {
            (true, FindingKind::Tail, _) => format!("on the border, outside {selected}"),
            (true, ..) => format!("outside {selected}"),
            (false, FindingKind::Tail, Some(side)) => {
                format!("in {selected}, after the last full tile of {side}")
            }
            (false, ..) => format!("in {selected}"),
        }
    }

    /// The axis that a map must show.
    pub fn main_axis(&self) -> Option<usize> {
        self.selections.iter().find_map(|selection| match selection.direction {
            Direction::Along(axis) => axis.number(),
            _ => None,
        })
    }

    pub fn picture(&self, shape: &[usize]) -> Picture {
        let mut zones = vec![Tile::whole(shape)];
        for selection in &self.selections {
            let number = selection.direction.single_axis().and_then(Axis::number);
            match (selection.direction, number, selection.period) {
                (Direction::Blocks { .. }, ..) => return Picture::Zones(selection.blocks(shape)),
                (Direction::Diagonals { rows, .. }, ..) => {
                    let run = &selection.runs[0];
                    let edge = if run.start == 0 { run.end - 1 } else { run.start };
                    return Picture::Diagonal { diagonal: edge as isize + 1 - rows.len as isize };
                }
                (_, Some(axis), Some(period)) => return Picture::Fold { axis, period },
                (_, Some(axis), None) if self.is_outside && self.selections.len() == 1 => {
                    return Picture::Profile { axis, marked: selection.runs.clone() };
                }
                (_, Some(axis), None) => {
                    let cut = |zone: &Tile, run: &Range<usize>| {
                        let mut zone = zone.clone();
                        (zone.origin[axis], zone.extent[axis]) = (run.start, run.len());
                        zone
                    };
                    let cuts =
                        zones.iter().flat_map(|zone| selection.runs.iter().map(move |run| cut(zone, run)));
                    zones = cuts.take(MOST_DRAWN).collect();
                }
                (_, None, _) => return Picture::Map,
            }
        }
        Picture::Zones(zones)
    }
}
