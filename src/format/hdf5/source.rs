//! Gives the HDF5 library a file's bytes.
//!
//! The library passes over links to other files without a word, so their data would go uncompared in
//! silence. They are noticed here instead, in the metadata that it asks for.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use hdf5_pure::FormatError;

use super::soft_links;
use crate::format::raw::little_endian;
use crate::tensor::{InputFile, Storage};

// A link message starts with its version, its flags and its type.
const LINK_VERSION: u8 = 1;
const EXTERNAL_LINK: u8 = 64;
// The flags.
const LOG_OF_LENGTH_BYTES: u8 = 0b11;
const HAS_CREATION_ORDER: u8 = 1 << 2;
const HAS_TYPE: u8 = 1 << 3;
const HAS_CHARSET: u8 = 1 << 4;

/// The names of the links to other files that have been seen so far.
#[derive(Clone, Default)]
pub(super) struct ExternalLinks(Arc<Mutex<BTreeSet<String>>>);

impl ExternalLinks {
    pub fn names(&self) -> BTreeSet<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn notice(&self, metadata: &[u8]) {
        for name in (0..metadata.len()).filter_map(|at| external_link(&metadata[at..])) {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(name.into());
        }
    }
}

/// The link's name, if `bytes` start with the whole message of an external link.
fn external_link(bytes: &[u8]) -> Option<&str> {
    let &[LINK_VERSION, flags, EXTERNAL_LINK, ref rest @ ..] = bytes else { return None };
    if flags & !(LOG_OF_LENGTH_BYTES | HAS_CREATION_ORDER | HAS_CHARSET) != HAS_TYPE {
        return None;
    }
    let order_bytes = if flags & HAS_CREATION_ORDER == 0 { 0 } else { size_of::<u64>() };
    let charset_bytes = usize::from(flags & HAS_CHARSET != 0);
    let mut rest = rest.get(order_bytes + charset_bytes..)?;
    let name = counted(&mut rest, 1 << (flags & LOG_OF_LENGTH_BYTES))?;
    // A version of 0, then the file and the path, each ended by a zero.
    let target = counted(&mut rest, size_of::<u16>())?;
    matches!(target, [0, _, .., 0]).then_some(str::from_utf8(name).ok()?)
}

/// Takes bytes that follow their own length, which takes `size` bytes.
fn counted<'a>(bytes: &mut &'a [u8], size: usize) -> Option<&'a [u8]> {
    let len = little_endian(bytes.split_off(..size)?);
    bytes.split_off(..len as usize)
}

pub(super) struct Source {
    file: InputFile,
    external_links: ExternalLinks,
}

impl Source {
    pub fn new(file: &InputFile) -> Self {
        Self { file: file.clone(), external_links: ExternalLinks::default() }
    }

    pub fn external_links(&self) -> ExternalLinks {
        self.external_links.clone()
    }
}

impl hdf5_pure::Source for Source {
    fn len(&self) -> u64 {
        self.file.len()
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<(), FormatError> {
        if offset.saturating_add(out.len() as u64) > self.file.len() {
            return Err(FormatError::Source("the file is truncated".into()));
        }
        self.file.read_at(offset, out).map_err(|error| FormatError::Source(error.to_string()))
    }

    fn read_metadata_at(&self, offset: u64, len: usize) -> Result<Vec<u8>, FormatError> {
        let mut metadata = self.read_exact_at(offset, len)?;
        self.external_links.notice(&metadata);
        soft_links::hide(&mut metadata);
        Ok(metadata)
    }
}
