//! How large a tensor may be.

use crate::error::{Result, bail};
use crate::text::bracketed;

/// NumPy's own limit.
pub(crate) const MAX_RANK: usize = 64;
/// Far above any real tensor, and low enough that no offset can overflow.
const MAX_ELEMENTS: usize = 1 << 44;

/// The number of elements in `shape`, which must be within the limits.
pub(crate) fn checked_len(shape: &[usize]) -> Result<usize> {
    if shape.len() > MAX_RANK {
        bail!("the tensor has {} axes, and the limit is {MAX_RANK}", shape.len());
    }
    match shape.iter().try_fold(1_usize, |product, &len| product.checked_mul(len.max(1))) {
        Some(..=MAX_ELEMENTS) => Ok(shape.iter().product()),
        _ => bail!("the shape {} is past the limit of 2^44 elements; is the file damaged?", bracketed(shape)),
    }
}
