//! NumPy's `.npz`: a zip archive of `.npy` files.

use std::collections::HashMap;

use super::contents::{Contents, Member, Stored};
use super::npy::{self, Description};
use super::zip_item::Item;
use crate::error::Result;
use crate::tensor::InputFile;

/// Parsed headers, by their bytes. Parsing is slow, and the layers of a model repeat a few shapes.
type Parsed = HashMap<Vec<u8>, Description>;

/// So that an archive of long headers cannot fill the memory.
const MAX_PARSED: usize = 256;

struct Header {
    description: Description,
    len: u64,
}

fn read_header(item: &Item, parsed: &mut Parsed) -> Result<Header> {
    item.validate()?;
    let read_in_full = |_| item.with_reader(|reader| npy::read_header(reader));
    let header = npy::read_header(&item.head[..]).or_else(read_in_full)?;
    let len = header.len() as u64;
    if let Some(description) = parsed.get(&header) {
        return Ok(Header { description: description.clone(), len });
    }
    let description = npy::describe(&header)?;
    if parsed.len() < MAX_PARSED {
        parsed.insert(header, description.clone());
    }
    Ok(Header { description, len })
}

pub(super) fn read(file: &InputFile, items: &[Item]) -> Result<Contents> {
    let mut contents = Contents::in_order();
    let mut strings = Vec::new();
    let mut parsed = Parsed::new();
    // macOS keeps its own records of each file under `__MACOSX`.
    for item in items.iter().filter(|item| !item.name.ends_with('/') && !item.name.starts_with("__MACOSX/")) {
        let Some(name) = item.name.strip_suffix(".npy") else {
            contents.leave_out(file, &item.name, "not a .npy member");
            continue;
        };
        match read_header(item, &mut parsed) {
            Ok(header) if header.description.holds_strings() => strings.push(name.to_owned()),
            Ok(header) if header.description.holds_objects() => {
                contents.leave_out(file, name, "pickled objects")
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
