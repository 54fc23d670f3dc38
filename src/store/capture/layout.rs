//! The names in a capture folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub(super) const MANIFEST: &str = "capture.toml";
pub(super) const TOLERANCES: &str = "tolerances.toml";
pub(super) const RUNS: &str = "runs.json";
pub(super) const INVOCATION_ENDING: &str = "-command.toml";
/// Begins the name of a folder that is still being written.
pub(crate) const UNFINISHED: &str = ".unfinished-";

/// Whether `file` lies in the folder of a capture.
pub(crate) fn holds(file: &Path) -> bool {
    file.with_file_name(MANIFEST).exists()
}

/// Expected and actual of a run, counted from 1.
pub(crate) fn run_files(folder: &Path, run: usize) -> [PathBuf; 2] {
    let suffix = if run == 1 { String::new() } else { format!("-{run}") };
    ["expected", "actual"].map(|side| folder.join(format!("{side}{suffix}.npy")))
}

/// The file that describes the nth command that saved captures in `parent`.
pub(super) fn invocation_file(parent: &Path, number: u64) -> PathBuf {
    parent.join(format!("{number:03}{INVOCATION_ENDING}"))
}

/// The number of the command that a name such as `003-test_conv-L42` begins with.
pub(super) fn number_of(name: &OsStr) -> Option<u64> {
    name.to_str()?.split_once('-')?.0.parse::<u32>().ok().map(u64::from)
}
