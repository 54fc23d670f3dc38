//! Axes as users number them.

use crate::error::{Result, bail};
use crate::text::bracketed;

/// The index of an axis that may be counted from the end.
pub(crate) fn resolve_axis(axis: isize, shape: &[usize]) -> Result<usize> {
    let rank = shape.len() as isize;
    let place = if axis < 0 { axis + rank } else { axis };
    if !(0..rank).contains(&place) {
        bail!("the shape {} has no axis {axis}", bracketed(shape));
    }
    Ok(place as usize)
}
