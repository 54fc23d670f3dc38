//! Capture folders. Each holds one assertion: `capture.toml`, `tolerances.toml`, and for each run an
//! `expected.npy` and an `actual.npy`, numbered from the second run on as in `actual-2.npy`. An assertion
//! on several tensors has those files in a subfolder for each.

mod layout;
mod manifest;
mod read;
mod write;

pub(crate) use layout::{UNFINISHED, run_files};
#[cfg(any(test, fuzzing))]
pub(crate) use manifest::parse_manifest;
pub(crate) use manifest::{MAX_RUNS, Manifest};
pub(crate) use read::open;
pub(crate) use write::{Batch, DEFAULT_CAP, bytes_under, describe, member_folder, save_tensors};
