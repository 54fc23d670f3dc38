//! ONNX's test data: a tensor, or a sequence or an optional of them.

mod container;
mod element;
mod tensor;
mod wire;

use std::path::PathBuf;
use std::sync::Arc;

use self::container::{Sequence, Walker};
use self::tensor::Header;
use super::contents::{Contents, Stored};
use super::definition::Format;
use super::spill::Spill;
use crate::error::Result;
use crate::tensor::InputFile;

pub(super) const FORMAT: Format =
    Format { name: "an ONNX tensor", endings: &[".pb", ".tensorproto"], marked: None, read };

fn read_tensor(file: &InputFile, spill: &Arc<Spill>) -> Result<Contents> {
    let header = Header::read(file, 0..file.len())?;
    let mut contents = Contents::lone(Stored::Typed(header.tensor(spill)?));
    contents.companions.extend(header.external_path()?);
    Ok(contents)
}

fn read(file: &InputFile, spill: &Arc<Spill>) -> Result<Contents> {
    read_tensor(file, spill).or_else(|error| match Sequence::read(file, &(0..file.len())) {
        Ok(sequence) => Walker::walk(file, &sequence, spill),
        Err(_) => Err(error),
    })
}

/// The file that holds a tensor's data, if that is another one.
pub(super) fn external_file(file: &InputFile) -> Option<PathBuf> {
    Header::read(file, 0..file.len()).ok()?.external_path().ok()?
}
