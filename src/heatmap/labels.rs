//! The words for an axis, and for some of its indices.

use std::ops::Range;

use crate::load::Pair;

/// `head`, or without a name `axis 1`.
pub(super) fn axis_label(pair: &Pair, axis: usize) -> String {
    pair.axis_name(axis).map_or_else(|| format!("axis {axis}"), str::to_string)
}

/// `3`, or `8-15`.
pub(crate) fn indices_label(indices: &Range<usize>) -> String {
    match indices.len() {
        1 => indices.start.to_string(),
        _ => format!("{}-{}", indices.start, indices.end - 1),
    }
}
