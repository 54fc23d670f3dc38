//! What every file format declares about itself.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use super::contents::Contents;
use super::spill::Spill;
use crate::error::Result;
use crate::tensor::InputFile;

/// How many of a file's first bytes its mark may use.
pub(super) const HEAD_BYTES: usize = 32;
pub(super) const GZIP_ENDING: &str = ".gz";
/// Endings that promise raw bytes, even where these look like text.
pub(super) const RAW_ENDINGS: &[&str] = &[".bin", ".raw"];

/// A file format.
pub(super) struct Format {
    pub name: &'static str,
    /// Endings that promise this format. Such a file is never taken for raw bytes.
    pub endings: &'static [&'static str],
    /// Whether a file's first bytes mark it as this format, where the format has a mark.
    pub marked: Option<fn(&[u8]) -> bool>,
    pub read: fn(&InputFile, &Arc<Spill>) -> Result<Contents>,
}

impl Format {
    pub fn marks(&self, head: &[u8]) -> bool {
        self.marked.is_some_and(|marked| marked(head))
    }
}

/// Whether `path` has one of `endings`, in any letter case, with or without `.gz` after it.
pub(super) fn has_ending(path: &Path, endings: &[&str]) -> bool {
    let name = path.as_os_str().as_bytes().to_ascii_lowercase();
    let inner = name.strip_suffix(GZIP_ENDING.as_bytes()).unwrap_or(&name);
    endings
        .iter()
        .map(|ending| ending.as_bytes())
        .any(|ending| name.ends_with(ending) || inner.ends_with(ending))
}
