//! What stands behind a tensor.

use std::ops::Range;

use super::Tile;
use crate::error::Result;

/// Produces a tensor's elements on demand.
pub(crate) trait Source: Send + Sync {
    /// Writes the elements at `positions` of `tile` to `out`, as native-endian bytes.
    fn read(&self, tile: &Tile, positions: Range<usize>, out: &mut [u8]) -> Result<()>;

    /// The layout underneath, so that a scan can choose tiles that are quick to read. `None` is C order.
    fn strides(&self) -> Option<&[isize]>;

    /// The elements that a tile needs in order to be read quickly, or 0 if any number will do.
    fn wanted_tile_len(&self) -> usize {
        0
    }

    /// As [`Storage::verify`](super::Storage::verify), for all that the elements come from.
    fn verify(&self) -> Result<()> {
        Ok(())
    }
}
