//! Gives the HDF5 library a file's bytes, and keeps the metadata that it asks for while links are sought.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hdf5_pure::{FormatError, Group};

use super::links::{self, Target};
use crate::tensor::{InputFile, Storage};

/// No link can have this name, so the search for it reads all of a group, and nothing of its members.
const IMPOSSIBLE_NAME: &str = "\0";

#[derive(Clone)]
pub(super) struct Source {
    file: InputFile,
    /// `None` except during [`Self::links_of`].
    reads: Arc<Mutex<Option<Vec<Vec<u8>>>>>,
}

impl Source {
    pub fn new(file: &InputFile) -> Self {
        Self { file: file.clone(), reads: Arc::default() }
    }

    fn reads(&self) -> MutexGuard<'_, Option<Vec<Vec<u8>>>> {
        self.reads.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `group` must be of a file that was opened on this source, or on a clone of it.
    pub fn links_of(&self, group: &Group) -> Vec<(String, Target)> {
        *self.reads() = Some(Vec::new());
        _ = group.group(IMPOSSIBLE_NAME);
        links::find(&self.reads().take().unwrap_or_default())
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
        if let Some(reads) = self.reads().as_mut() {
            reads.push(metadata.clone());
        }
        links::hide_soft_links(&mut metadata);
        Ok(metadata)
    }
}
