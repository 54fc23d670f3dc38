//! Capture folders. Each holds one assertion: `capture.toml`, `tolerances.toml`, `runs.json`, and for each run
//! an `expected.npy` and an `actual.npy`, numbered from the second run on as in `actual-2.npy`. An assertion
//! on several tensors has those files in a subfolder for each. Beside the folders of one command lies a file
//! that says where they came from.

#[cfg(feature = "cli")]
mod find;
#[cfg(feature = "cli")]
mod invocation;
mod layout;
mod manifest;
#[cfg(feature = "cli")]
mod read;
#[cfg(feature = "cli")]
mod runs;
mod write;

#[cfg(feature = "cli")]
pub(crate) use find::{find, holds_only_captures};
#[cfg(feature = "cli")]
pub(crate) use invocation::{FailedTest, Invocation, Platform};
pub(crate) use layout::{UNFINISHED, holds, run_files};
#[cfg(any(test, fuzzing))]
pub(crate) use manifest::parse_manifest;
pub(crate) use manifest::{MAX_RUNS, Manifest, source_hash};
#[cfg(feature = "cli")]
pub(crate) use read::Capture;
#[cfg(feature = "cli")]
pub(crate) use runs::{Purpose, Run, write_runs};
pub(crate) use write::{Batch, DEFAULT_CAP, bytes_under, describe, member_folder, save_tensors};
