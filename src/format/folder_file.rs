//! One file of a folder. Nobody named it, so its name and its content must say whether it is data.

use std::path::Path;
use std::sync::Arc;

use super::contents::{Contents, Stored};
use super::definition::{RAW_ENDINGS, has_ending};
use super::raw::DumpName;
use super::registry::{self, Kind};
use super::skipped::{Skipped, SkippedKind};
use super::spill::Spill;
use super::{stream, text};
use crate::error::Result;
use crate::tensor::{DType, InputFile};

/// Endings that programs give their dumps, whether text or bytes.
const DUMP_ENDINGS: &[&str] = &[".dat", ".data", ".out"];
/// C and C++ keep arrays in these. Other sources, and logs, only mention numbers.
const HEADER_ENDINGS: &[&str] = &[".h", ".hh", ".hpp", ".cuh", ".inc", ".inl"];

pub(super) enum Found {
    Tensors(Contents),
    Text(Contents),
    /// It is not read. There is no part if it holds no numbers.
    Skipped(Vec<Skipped>),
}

/// Whether the name is like that of a dump: `out.dat`, `out.fp16`, or `out` alone.
fn is_named_as_dump(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    match path.extension() {
        Some(ending) => has_ending(path, DUMP_ENDINGS) || ending.to_string_lossy().parse::<DType>().is_ok(),
        None => !is_hidden,
    }
}

fn read_text(file: &InputFile, spill: &Arc<Spill>) -> Result<Found> {
    let path = file.path();
    if !has_ending(path, text::ENDINGS) && !has_ending(path, HEADER_ENDINGS) && !is_named_as_dump(path) {
        return Ok(Found::Skipped(text::skip(file, None, spill)?));
    }
    let mut contents = match text::read(file, spill) {
        Ok(contents) => contents,
        Err(refusal) => return Ok(Found::Skipped(text::skip(file, Some(refusal), spill)?)),
    };
    // A file with one number in it holds a setting, a seed or a time.
    if let [member] = &mut contents.members[..] {
        let tensor = member.tensor.as_ref().ok().and_then(Stored::tensor);
        member.optional |= member.name.is_empty() && tensor.is_some_and(|tensor| tensor.len() == 1);
    }
    Ok(Found::Text(contents))
}

fn skip_bytes(file: &InputFile, is_data: bool, why: &str) -> Found {
    let kind = if is_data { SkippedKind::Data } else { SkippedKind::Accompanying };
    Found::Skipped(vec![Skipped::new(kind, "", file.path().display(), why).with_bytes_of(file)])
}

pub(super) fn read(path: &Path, spill: &Arc<Spill>) -> Result<Found> {
    // macOS leaves a `._name` beside each file that it copies to a foreign disk, and a `.DS_Store`.
    let is_sidecar = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    if is_sidecar || path.ends_with(".DS_Store") || path.exists() && !path.is_file() {
        return Ok(Found::Skipped(Vec::new()));
    }
    let is_named_as_data =
        |path: &Path| registry::is_named_as_tensors(path) || has_ending(path, text::ENDINGS);
    let mut file = InputFile::new(path)?;
    if is_named_as_data(path) {
        file = stream::decompressed(file, spill)?;
    }
    let kind = registry::recognise(&file)?;
    let read = || registry::read(&file, kind, spill);
    Ok(match kind {
        Kind::Raw if DumpName::of(path).is_some_and(|dump| dump.is_input) => {
            // trtexec dumps its inputs beside its outputs, and a reference seldom has them.
            let mut contents = read()?;
            contents.members.iter_mut().for_each(|member| member.optional = true);
            Found::Tensors(contents)
        }
        Kind::Binary(_) => Found::Tensors(read()?),
        Kind::Raw if has_ending(path, RAW_ENDINGS) => Found::Tensors(read()?),
        Kind::Unreadable(_) if registry::is_named_as_tensors(path) => Found::Tensors(read()?),
        Kind::Unreadable(known) => {
            let is_packed_data = is_named_as_data(&path.with_extension(""));
            skip_bytes(&file, known.holds_numbers || is_packed_data, &known.refusal())
        }
        Kind::Text => read_text(&file, spill)?,
        Kind::Raw if text::looks_like_text(&file)? => read_text(&file, spill)?,
        Kind::Raw => {
            skip_bytes(&file, is_named_as_dump(path), "raw bytes are read only from .bin and .raw files")
        }
    })
}
