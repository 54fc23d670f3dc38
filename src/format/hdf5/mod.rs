//! HDF5. A dataset's name is its path.
//!
//! A build without the HDF5 library still recognises these files, so that they are refused and never skipped.

#[cfg(not(closeup_without_hdf5))]
mod copy;
#[cfg(not(closeup_without_hdf5))]
mod datasets;
#[cfg(not(closeup_without_hdf5))]
mod element;
#[cfg(not(closeup_without_hdf5))]
mod links;
#[cfg(not(closeup_without_hdf5))]
mod soft_links;
#[cfg(not(closeup_without_hdf5))]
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
    #[cfg(not(closeup_without_hdf5))]
    read: datasets::read,
    #[cfg(closeup_without_hdf5)]
    read: |_, _| {
        crate::error::bail!("an HDF5 file, which a build with `--cfg closeup_without_hdf5` cannot read")
    },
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
