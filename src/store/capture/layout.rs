//! The names in a capture folder.

use std::path::{Path, PathBuf};

pub(super) const MANIFEST: &str = "capture.toml";
pub(super) const TOLERANCES: &str = "tolerances.toml";
/// Begins the name of a folder that is still being written.
pub(crate) const UNFINISHED: &str = ".unfinished-";

/// Expected and actual of a run, counted from 1.
pub(crate) fn run_files(folder: &Path, run: usize) -> [PathBuf; 2] {
    let suffix = if run == 1 { String::new() } else { format!("-{run}") };
    ["expected", "actual"].map(|side| folder.join(format!("{side}{suffix}.npy")))
}
