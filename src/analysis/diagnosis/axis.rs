//! The directions along which a pattern may run, and their names.

use crate::load::Pair;
use crate::tensor::unravel;
use crate::text::bracketed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Span {
    One(usize),
    /// This axis and all before it, counted as one.
    UpTo(usize),
    /// All the elements, in memory order.
    Flat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Axis {
    pub span: Span,
    pub len: usize,
    /// The distance between the offsets of neighbours.
    pub stride: usize,
}

impl Axis {
    pub fn of(shape: &[usize], axis: usize) -> Self {
        Self { span: Span::One(axis), len: shape[axis], stride: shape[axis + 1..].iter().product() }
    }

    pub fn up_to(shape: &[usize], axis: usize) -> Self {
        Self { span: Span::UpTo(axis), len: shape[..=axis].iter().product(), ..Self::of(shape, axis) }
    }

    pub fn flat(shape: &[usize]) -> Self {
        Self { span: Span::Flat, len: shape.iter().product(), stride: 1 }
    }

    /// The axes that are longer than 1, in order.
    pub fn long(shape: &[usize]) -> Vec<Self> {
        (0..shape.len()).map(|axis| Self::of(shape, axis)).filter(|axis| axis.len > 1).collect()
    }

    /// The last two long axes: the rows and the columns.
    pub fn matrix(shape: &[usize]) -> Option<[Self; 2]> {
        Self::long(shape).last_chunk().copied()
    }

    /// The first two long axes counted as one, the first three, and so on, up to the rows.
    pub fn merged(shape: &[usize]) -> Vec<Self> {
        let long = Self::long(shape);
        let inner = long.get(1..long.len().saturating_sub(1)).unwrap_or_default();
        inner.iter().filter_map(|axis| axis.number()).map(|number| Self::up_to(shape, number)).collect()
    }

    /// Whether the two have an axis of the tensor in common.
    pub fn overlaps(self, other: Self) -> bool {
        self.stride < other.stride * other.len && other.stride < self.stride * self.len
    }

    /// The tensor's axis, or the last of several.
    pub fn number(self) -> Option<usize> {
        match self.span {
            Span::One(axis) | Span::UpTo(axis) => Some(axis),
            Span::Flat => None,
        }
    }

    /// The index along this axis of the element at `offset`.
    #[inline]
    pub fn place(self, offset: usize) -> usize {
        // Division is slow, and the first and the last axis need only one.
        let steps = if self.stride == 1 { offset } else { offset / self.stride };
        if steps < self.len { steps } else { steps % self.len }
    }

    /// What an index is called where that needs no axis number: the user's name, `row` or `column`.
    fn noun<'a>(self, pair: &'a Pair) -> Option<&'a str> {
        let Span::One(axis) = self.span else { return None };
        let rank = pair.shape().len();
        let plain = ["column", "row"].get(rank - 1 - axis).copied().filter(|_| rank > 1);
        pair.axis_name(axis).or(plain)
    }

    /// `axis 2`, or `the token axis`.
    pub fn name(self, pair: &Pair) -> String {
        match self.span {
            Span::One(axis) => match pair.axis_name(axis) {
                Some(name) => format!("the {name} axis"),
                None => format!("axis {axis}"),
            },
            Span::UpTo(axis) => format!("axes 0 to {axis}"),
            Span::Flat => "memory order".into(),
        }
    }

    /// `column`, `head`, or `index of axis 1`.
    pub fn name_each(self, pair: &Pair) -> String {
        if matches!(self.span, Span::UpTo(axis) if axis + 2 == pair.shape().len()) {
            return pair.axis_name(pair.shape().len() - 2).unwrap_or("row").into();
        }
        self.noun(pair).map_or_else(|| format!("index of {}", self.name(pair)), str::to_owned)
    }

    /// `column 32`, `head 3`, or `index 3 of axis 1`.
    pub fn name_one(self, pair: &Pair, place: usize) -> String {
        match (self.noun(pair), self.span) {
            (Some(noun), _) => format!("{noun} {place}"),
            (None, Span::Flat) => format!("flat offset {place}"),
            (None, Span::UpTo(axis)) => {
                let index = unravel(place, &pair.shape()[..=axis]);
                match pair.axes.as_ref() {
                    Some(names) => {
                        let named = names.iter().zip(index).map(|(name, place)| format!("{name} {place}"));
                        format!("[{}]", named.collect::<Vec<_>>().join(", "))
                    }
                    None => bracketed(&index),
                }
            }
            (None, Span::One(_)) => format!("index {place} of {}", self.name(pair)),
        }
    }

    /// `columns 32 to 40`, `head 1, 2`, or `indices 1, 2 of axis 0`. The user's names get no plural.
    pub fn name_several(self, pair: &Pair, places: &str) -> String {
        let is_named = self.number().and_then(|axis| pair.axis_name(axis)).is_some();
        match (self.noun(pair), self.span) {
            (Some(noun), _) if is_named => format!("{noun} {places}"),
            (Some(noun), _) => format!("{noun}s {places}"),
            (None, Span::Flat) => format!("flat offsets {places}"),
            (None, _) => format!("indices {places} of {}", self.name(pair)),
        }
    }
}
