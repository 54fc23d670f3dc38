//! PyTorch's `.pt`: a pickle that describes the tensors, and a zip member for each storage.

mod key;
mod numpy;
mod opcode;
mod pickle;
mod python;
mod storages;
mod walk;

use std::collections::HashMap;
use std::sync::Arc;

use self::storages::Storages;
use self::walk::{PickleKind, Walker};
use super::contents::Contents;
use super::spill::Spill;
use super::zip_item::Item;
use crate::error::Result;
use crate::tensor::InputFile;

const MAX_PICKLE_BYTES: u64 = 64 << 20;
/// The `byteorder` member holds one word.
const MAX_WORD_BYTES: u64 = 64;

/// Reads the archive whose members lie under the folder `root`.
pub(super) fn read(file: &InputFile, items: &[Item], root: &str, spill: &Arc<Spill>) -> Result<Contents> {
    let items: HashMap<_, _> = items
        .iter()
        .filter_map(|item| Some((item.name.strip_prefix(root)?.strip_prefix('/')?, item)))
        .collect();
    let is_big_endian = match items.get("byteorder") {
        Some(item) => item.read_whole(MAX_WORD_BYTES)? == b"big",
        None => false,
    };
    let mut contents = Contents::in_order();
    for (folder, kind) in [("data", PickleKind::Data), ("constants", PickleKind::Constants)] {
        let Some(item) = items.get(format!("{folder}.pkl").as_str()) else { continue };
        let bytes = item.read_whole(MAX_PICKLE_BYTES)?;
        let pickle = pickle::parse(&bytes)?;
        let storages = Storages::new(&items, folder, is_big_endian);
        Walker::new(file, &pickle, storages, spill, &mut contents).walk(kind)?;
    }
    Ok(contents)
}
