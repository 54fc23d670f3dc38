//! HDF5. A dataset's name is its path.

mod datasets;
mod element;
mod soft_links;
mod source;

use super::definition::Format;

pub(super) const FORMAT: Format = Format {
    name: "an HDF5 file",
    endings: &[".h5", ".hdf5"],
    marked: Some(|head| head.starts_with(b"\x89HDF\r\n\x1a\n")),
    read: datasets::read,
};
