//! The list of formats, and telling which one a file has.

use std::path::Path;
use std::sync::Arc;

use super::contents::{Contents, Stored};
use super::definition::{Format, HEAD_BYTES, RAW_ENDINGS, has_ending};
use super::spill::Spill;
use super::{archive, gguf, hdf5, npy, onnx, safetensors, sharded, text, unreadable};
use crate::error::{Result, bail};
use crate::tensor::InputFile;

/// Where two endings fit a name, the first wins.
const FORMATS: &[&Format] = &[
    &npy::FORMAT,
    &archive::FORMAT,
    &safetensors::FORMAT,
    &sharded::FORMAT,
    &onnx::FORMAT,
    &hdf5::FORMAT,
    &gguf::FORMAT,
];

/// What a file turns out to be.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Binary(&'static Format),
    Text,
    Unreadable(&'static unreadable::Known),
    Raw,
}

fn named(path: &Path) -> Option<&'static Format> {
    FORMATS.iter().copied().find(|format| has_ending(path, format.endings))
}

/// Whether the name alone promises tensors.
pub(super) fn is_named_as_tensors(path: &Path) -> bool {
    named(path).is_some() || has_ending(path, RAW_ENDINGS)
}

fn refuse_empty(file: &InputFile) -> Result<()> {
    if file.len() == 0 {
        bail!("the file is empty; did its writer finish?");
    }
    Ok(())
}

/// Recognises a file by its mark, then by its name, and last by whether it looks like text.
pub(super) fn recognise(file: &InputFile) -> Result<Kind> {
    let path = file.path();
    let head = file.head(HEAD_BYTES)?;
    if let Some(format) = FORMATS.iter().find(|format| format.marks(&head)) {
        return Ok(Kind::Binary(format));
    }
    if let Some(known) = unreadable::recognise(path, &head) {
        return Ok(Kind::Unreadable(known));
    }
    if !has_ending(path, RAW_ENDINGS) && hdf5::follows_user_block(file)? {
        return Ok(Kind::Binary(&hdf5::FORMAT));
    }
    if is_named_as_tensors(path) {
        refuse_empty(file)?;
        unreadable::refuse_lfs_pointer(&head)?;
    }
    Ok(match named(path) {
        Some(format) if format.marked.is_some() => {
            bail!("named as {} but does not start like one; it is damaged or misnamed", format.name)
        }
        Some(format) => Kind::Binary(format),
        None if has_ending(path, RAW_ENDINGS) => Kind::Raw,
        None if has_ending(path, text::ENDINGS) || text::looks_like_numbers(file)? => Kind::Text,
        None => Kind::Raw,
    })
}

pub(super) fn read(file: &InputFile, kind: Kind, spill: &Arc<Spill>) -> Result<Contents> {
    refuse_empty(file)?;
    match kind {
        Kind::Binary(format) => (format.read)(file, spill),
        Kind::Text => text::read(file, spill),
        Kind::Unreadable(known) => bail!("{}", known.refusal()),
        Kind::Raw => Ok(Contents::lone(Stored::Raw(file.clone()))),
    }
}
