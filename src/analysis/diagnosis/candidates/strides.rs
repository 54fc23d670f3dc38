//! The right values, placed by a wrong formula: a reversed axis, transposed tiles, or another row length.

use super::moves::{is_promising, moved};
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::bits::{TILE_SIDES, to_choose};
use crate::analysis::diagnosis::correction::Correction;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::focus::Focus;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::error::Result;

/// Rows are padded by no more than this, which aligns them to a cache line.
const MOST_PADDING: usize = 64;

#[derive(Clone, Copy)]
enum Formula {
    Reversed(Axis),
    TilesTransposed {
        rows: Axis,
        columns: Axis,
        side: usize,
    },
    /// Rows of `len` were read from a buffer whose rows are `read` apart, and were written `written` apart.
    RowStride {
        len: usize,
        read: usize,
        written: usize,
    },
}

impl Formula {
    fn all(shape: &[usize]) -> Vec<Self> {
        let mut all: Vec<_> = Axis::long(shape).into_iter().map(Self::Reversed).collect();
        if let Some([rows, columns]) = Axis::matrix(shape) {
            let sides = TILE_SIDES.into_iter().filter(|&side| side <= rows.len.min(columns.len));
            all.extend(sides.map(|side| Self::TilesTransposed { rows, columns, side }));
            let len = columns.len;
            for padded in len + 1..=len + MOST_PADDING.min(len) {
                all.push(Self::RowStride { len, read: padded, written: len });
                all.push(Self::RowStride { len, read: len, written: padded });
            }
        }
        all
    }

    fn source(self, offset: usize, elements: usize) -> Option<usize> {
        match self {
            Self::Reversed(axis) => {
                let place = axis.place(offset);
                Some(offset - place * axis.stride + (axis.len - 1 - place) * axis.stride)
            }
            Self::TilesTransposed { rows, columns, side } => {
                let (row, column) = (rows.place(offset), columns.place(offset));
                let (from_row, from_column) =
                    (row - row % side + column % side, column - column % side + row % side);
                let corner = offset - row * rows.stride - column * columns.stride;
                let is_full =
                    (row / side + 1) * side <= rows.len && (column / side + 1) * side <= columns.len;
                is_full.then(|| corner + from_row * rows.stride + from_column * columns.stride)
            }
            Self::RowStride { len, read, written } => {
                let address = offset / len * read + offset % len;
                let source = address / written * len + address % written;
                (address % written < len && source < elements).then_some(source)
            }
        }
    }

    /// What actual is, and what to check.
    fn describe(self, evidence: &Evidence) -> (String, &'static str) {
        match self {
            Self::Reversed(axis) => (
                format!("expected, reversed along {}", axis.name(evidence.pair())),
                "Check the direction of that axis on each side: its origin, a sort order, or a flipped filter.",
            ),
            Self::TilesTransposed { side, .. } => (
                format!("expected with each tile of {side}×{side} transposed"),
                "Check whether a tile is stored by rows or by columns.",
            ),
            Self::RowStride { read, written, .. } => (
                format!("expected, written with a row stride of {written} and read with one of {read}"),
                "Check the leading dimension, and whether the rows are padded.",
            ),
        }
    }
}

pub(super) fn propose(evidence: &Evidence, focus: &Focus) -> Result<Vec<Correction>> {
    let mut found = Vec::new();
    if !evidence.is_whole() || !focus.has_large_errors(evidence) {
        return Ok(found);
    }
    let formulas = Formula::all(evidence.shape());
    let (choice_bits, elements) = (to_choose(formulas.len()), evidence.pair().len());
    for formula in formulas {
        let source = move |offset| formula.source(offset, elements);
        if is_promising(evidence, focus, source)? {
            let (claim, next) = formula.describe(evidence);
            found.push(moved(FindingKind::Moved, &claim, next, evidence, source)?.choosing(choice_bits));
        }
    }
    Ok(found)
}
