//! HDF5. A dataset's name is its path.

mod copy;
mod datasets;
mod element;
mod links;
mod soft_links;
mod source;

use super::definition::Format;
use crate::error::Result;
use crate::tensor::InputFile;

const SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
/// A user block has this many bytes, times a power of two.
const SMALLEST_USER_BLOCK: u64 = 512;

pub(super) const FORMAT: Format = Format {
    name: "an HDF5 file",
    endings: &[".h5", ".hdf5"],
    marked: Some(|head| head.starts_with(SIGNATURE)),
    read: datasets::read,
};

/// Whether `file` is HDF5 behind a user block, which may hold anything.
pub(super) fn follows_user_block(file: &InputFile) -> Result<bool> {
    let mut start = SMALLEST_USER_BLOCK;
    while start + SIGNATURE.len() as u64 <= file.len() {
        if file.bytes(start, SIGNATURE.len())? == SIGNATURE {
            return Ok(true);
        }
        start *= 2;
    }
    Ok(false)
}
