//! The ways to cut a tensor into numbered slices, of which a region takes some.

use crate::analysis::diagnosis::axis::{Axis, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Direction {
    Along(Axis),
    /// The diagonals of each matrix, from the lower left.
    Diagonals {
        rows: Axis,
        columns: Axis,
    },
    /// Square blocks, row by row and matrix by matrix.
    Blocks {
        rows: Axis,
        columns: Axis,
        side: usize,
    },
}

impl Direction {
    pub fn len(self, elements: usize) -> usize {
        match self {
            Self::Along(axis) => axis.len,
            Self::Diagonals { rows, columns } => rows.len + columns.len - 1,
            Self::Blocks { rows, columns, side } => {
                elements / (rows.len * columns.len) * rows.len.div_ceil(side) * columns.len.div_ceil(side)
            }
        }
    }

    /// The slice that holds the element at `offset`.
    #[inline]
    pub fn place(self, offset: usize) -> usize {
        match self {
            Self::Along(axis) => axis.place(offset),
            Self::Diagonals { rows, columns } => columns.place(offset) + rows.len - 1 - rows.place(offset),
            Self::Blocks { rows, columns, side } => {
                // Division is slow, and a side is a power of two.
                let whole = |len: usize| len >> side.trailing_zeros();
                let (row, column) = (offset / columns.len, offset % columns.len);
                let band = row / rows.len * whole(rows.len + side - 1) + whole(row % rows.len);
                band * whole(columns.len + side - 1) + whole(column)
            }
        }
    }

    /// Whether it is one of the tensor's own axes.
    pub fn single_axis(self) -> Option<Axis> {
        match self {
            Self::Along(axis @ Axis { span: Span::One(_), .. }) => Some(axis),
            _ => None,
        }
    }
}
