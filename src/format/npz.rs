//! NumPy's `.npz`: a zip archive of `.npy` files.

use super::contents::{Contents, MAX_TENSORS, Member, Stored, place};
use super::npy_header::{self, Header};
use super::skipped::{Skipped, SkippedKind, digest_of_stream};
use super::zip_item::Item;
use crate::error::Result;
use crate::tensor::InputFile;

fn read_header(item: &Item) -> Result<Header> {
    item.validate()?;
    let read_in_full = |_| item.with_reader(|reader| npy_header::read(reader));
    npy_header::read(&item.head[..]).or_else(read_in_full)
}

fn skipped(file: &InputFile, item: &Item, name: &str, why: &str) -> Skipped {
    let item = item.clone();
    let part = Skipped::new(SkippedKind::Data, name, place(file, name), why);
    part.with_digest(move || item.with_reader(digest_of_stream))
}

pub(super) fn read(file: &InputFile, items: &[Item]) -> Result<Contents> {
    let mut contents = Contents::in_order();
    contents.members.reserve(items.len().min(MAX_TENSORS));
    let mut strings = Vec::new();
    // macOS keeps its own records of each file under `__MACOSX`.
    for item in items.iter().filter(|item| !item.name.ends_with('/') && !item.name.starts_with("__MACOSX/")) {
        let Some(name) = item.name.strip_suffix(".npy") else {
            let why = "a member that is no .npy file; unzip the archive, and give the folder";
            contents.skipped.push(skipped(file, item, &item.name, why));
            continue;
        };
        match read_header(item) {
            Ok(header) if header.description.holds_strings() => strings.push(name.to_owned()),
            Ok(header) if header.description.holds_objects() => {
                let why =
                    "pickled objects, which closeup cannot read; save each array under a name of its own";
                contents.skipped.push(skipped(file, item, name, why));
            }
            header => {
                let tensor = header.and_then(|header| array(item, &header));
                contents.push(Member::of(file, name, tensor))?;
            }
        }
    }
    contents.note_skipped(file.path(), "arrays of strings", &strings);
    Ok(contents)
}

fn array(item: &Item, header: &Header) -> Result<Stored> {
    let data_len = item.len - header.len;
    let (storage, start) = item.bytes(header.len)?.storage(data_len);
    header.description.tensor(storage, start + header.len, data_len)
}
