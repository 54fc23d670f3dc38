//! Turns a GGUF file's tensors, and the numbers of its metadata, into members.

use std::io::{Read, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use super::header::{Header, MARK, Numbers, TensorInfo};
use super::quantised;
use super::types::TensorType;
use crate::error::{Error, Result, bail};
use crate::format::contents::{Contents, Member, Role, Stored, place};
use crate::format::definition::Format;
use crate::format::skipped::{Skipped, SkippedKind, digest_of, digest_of_stream};
use crate::sort::Sort;
use crate::tensor::{InputFile, Tensor, checked_len};
use crate::text::{bracketed, counted, grouped};

/// Keys that describe the file and not the model, so that quantising it changes them.
const FILE_KEYS: &[&str] = &["general.", "quantize.", "split."];

pub(in crate::format) const FORMAT: Format = Format {
    name: "a GGUF model",
    endings: &[".gguf"],
    // The version follows, in either byte order.
    marked: Some(|head| matches!(head.strip_prefix(MARK), Some([_, 0, 0, _, ..]))),
    read: |file, _| read(file),
};

fn read(file: &InputFile) -> Result<Contents> {
    let header = Header::read(file)?;
    let data_start = header.data_start(file)?;
    let mut contents = Contents::in_order();
    let mut offsets: Vec<_> = header.tensors.iter().map(|info| info.offset).collect();
    offsets.order_by(Ord::cmp);
    for info in &header.tensors {
        let start = data_start.saturating_add(info.offset);
        match TensorType::of(info.type_code) {
            Ok(tensor_type) => contents.push(weight(file, start, info, tensor_type)?)?,
            Err(error) => {
                let next = offsets.get(offsets.partition_point(|&offset| offset <= info.offset));
                let end = next.map_or(file.len(), |next| data_start.saturating_add(*next));
                contents.skipped.push(undecoded(file, start..end, info, error)?);
            }
        }
    }
    add_metadata(&mut contents, file, &header)?;
    if let Some(parts @ 2..) = header.whole_number(file, "split.count")? {
        let why = format!("one of {}; join them with llama-gguf-split --merge", counted(parts, "part"));
        contents.leave_out(file, "", why);
    }
    Ok(contents)
}

/// A tensor of a type that closeup cannot decode. Its size is not known, so `bytes` run up to the next tensor.
fn undecoded(file: &InputFile, bytes: Range<u64>, info: &TensorInfo, why: Error) -> Result<Skipped> {
    if bytes.is_empty() || bytes.end > file.len() {
        bail!("`{}` runs past the end of the file; it is truncated or damaged", info.name);
    }
    let skipped = Skipped::new(SkippedKind::Data, &info.name, place(file, &info.name), why);
    let layout = digest_of((info.type_code, &info.shape));
    let file = file.clone();
    Ok(skipped.with_digest(move || {
        file.with(|reader| {
            reader.seek(SeekFrom::Start(bytes.start))?;
            Ok(digest_of((layout, digest_of_stream(&mut reader.take(bytes.end - bytes.start))?)))
        })
    }))
}

fn weight(file: &InputFile, start: u64, info: &TensorInfo, tensor_type: TensorType) -> Result<Member> {
    let TensorInfo { name, shape, .. } = info;
    let end = start.saturating_add(tensor_type.bytes_for(checked_len(shape)?));
    if end > file.len() {
        let sizes = format!("ends at byte {}, but the file has {}", grouped(end), grouped(file.len()));
        bail!("`{name}` {sizes}; it is truncated or damaged");
    }
    let tensor = match tensor_type {
        TensorType::Plain(dtype) => Tensor::stored(dtype, shape, Arc::new(file.clone()), start),
        TensorType::Blocks(block) if shape.last().is_some_and(|len| len % block.elements == 0) => {
            quantised::tensor(block, shape, file, start)
        }
        TensorType::Blocks(block) => {
            let shape = bracketed(shape);
            bail!("the rows of `{name}`, {shape}, are not whole blocks of {}; it is damaged", block.name)
        }
    };
    let role = Role::Weight(tensor_type.precision());
    Ok(Member { role, ..Member::new(name, Ok(Stored::Typed(tensor))) })
}

/// The model's numbers, such as a norm's epsilon, are compared where both sides have them.
fn add_metadata(contents: &mut Contents, file: &InputFile, header: &Header) -> Result<()> {
    let mut skipped = Vec::new();
    for metadatum in &header.metadata {
        let is_about_file = FILE_KEYS.iter().any(|prefix| metadatum.key.starts_with(prefix));
        match &metadatum.numbers {
            Some(Numbers { dtype, shape, start }) if !is_about_file => {
                let tensor = Tensor::stored(*dtype, shape, Arc::new(file.clone()), *start);
                let member = Member::new(&metadatum.key, Ok(Stored::Typed(tensor)));
                contents.push(Member { optional: true, ..member })?;
            }
            _ => skipped.push(metadatum.key.clone()),
        }
    }
    contents.note_skipped(file.path(), "metadata that is text or describes the file", &skipped);
    Ok(())
}
