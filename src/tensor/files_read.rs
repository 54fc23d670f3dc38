//! Which files a command has read, so that none of its outputs replaces one.

use std::collections::HashSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// A file's device and inode, which all its names and links share.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    device: u64,
    inode: u64,
}

impl Identity {
    fn of(file: &Metadata) -> Self {
        Self { device: file.dev(), inode: file.ino() }
    }
}

/// The files that were read. Unset until [`record_reads`], so that a library's caller pays nothing.
static FILES_READ: OnceLock<Mutex<HashSet<Identity>>> = OnceLock::new();

fn files_read() -> Option<MutexGuard<'static, HashSet<Identity>>> {
    Some(FILES_READ.get()?.lock().unwrap_or_else(PoisonError::into_inner))
}

/// From now on, remembers every file that is opened as an [`InputFile`](super::InputFile).
pub(crate) fn record_reads() {
    FILES_READ.get_or_init(Mutex::default);
}

pub(super) fn note_read(file: &Metadata) {
    if let Some(mut files) = files_read() {
        files.insert(Identity::of(file));
    }
}

/// Whether [`record_reads`] was called: the process is one comparison, which may load its inputs again.
pub(crate) fn is_recording_reads() -> bool {
    FILES_READ.get().is_some()
}

/// Whether the file at `path` was read, under any name, since [`record_reads`].
pub(crate) fn was_read(path: &Path) -> bool {
    let Ok(file) = std::fs::metadata(path) else { return false };
    files_read().is_some_and(|files| files.contains(&Identity::of(&file)))
}
