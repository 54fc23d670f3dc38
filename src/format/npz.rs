//! NumPy's `.npz`: a zip archive of `.npy` files.

use super::contents::{Contents, Member, Stored};
use super::npy::{self, Description};
use super::zip_item::Item;
use crate::error::Result;
use crate::tensor::InputFile;

pub(super) fn read(file: &InputFile, items: &[Item]) -> Result<Contents> {
    let mut contents = Contents::in_order();
    let mut strings = Vec::new();
    // macOS keeps its own records of each file under `__MACOSX`.
    for item in items.iter().filter(|item| !item.name.ends_with('/') && !item.name.starts_with("__MACOSX/")) {
        let Some(name) = item.name.strip_suffix(".npy") else {
            contents.leave_out(file, &item.name, "not a .npy member");
            continue;
        };
        match item.with_reader(|reader| npy::read_header(reader)) {
            Ok((description, _)) if description.holds_strings() => strings.push(name.to_owned()),
            Ok((description, _)) if description.holds_objects() => {
                contents.leave_out(file, name, "pickled objects")
            }
            header => {
                let tensor =
                    header.and_then(|(description, header_len)| array(item, &description, header_len));
                contents.push(Member::of(file, name, tensor))?;
            }
        }
    }
    contents.note_skipped(file.path(), "arrays of strings", &strings);
    Ok(contents)
}

fn array(item: &Item, description: &Description, header_len: u64) -> Result<Stored> {
    let data_len = item.len - header_len;
    let (storage, start) = item.bytes()?.storage(data_len);
    description.tensor(storage, start + header_len, data_len)
}
