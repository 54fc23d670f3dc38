//! From a path to named tensors: one file per format. Headers are checked here; data stays on disk.
//!
//! A new format is a file with a `FORMAT`, and a line in `registry.rs`.

mod archive;
mod checksum;
mod contents;
mod definition;
mod folder;
mod folder_file;
mod gguf;
mod hdf5;
pub(crate) mod npy;
pub(crate) mod npy_header;
mod npz;
mod numbers;
mod onnx;
mod open;
mod packed;
mod printed;
mod pytorch;
pub(crate) mod raw;
mod registry;
mod safetensors;
mod sharded;
mod skipped;
mod spill;
mod stream;
mod text;
mod unreadable;
mod zip_item;

pub(crate) use contents::{Contents, Member, Role, Run, Stored, some_of};
pub(crate) use folder::files_under;
pub(crate) use open::{open, open_one, split_input, with_shards};
pub(crate) use packed::Packing;
pub(crate) use printed::{Notation, Printed};
pub(crate) use skipped::{Skipped, SkippedKind};
pub(crate) use spill::Spill;
pub(crate) use text::refuse_log;
