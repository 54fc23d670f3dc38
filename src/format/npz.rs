//! NumPy's `.npz`: a zip archive of `.npy` files.

use super::archive::Item;
use super::{Contents, npy};
use crate::error::Result;
use crate::tensor::InputFile;

pub(super) fn read(file: &InputFile, items: &[Item]) -> Result<Contents> {
    let mut contents = Contents { ordered: true, ..Contents::default() };
    let mut others = Vec::new();
    for item in items.iter().filter(|item| !item.name.ends_with('/')) {
        let Some(name) = item.name.strip_suffix(".npy").filter(|name| !name.starts_with("__MACOSX/")) else {
            others.push(item.name.clone());
            continue;
        };
        let tensor = item.storage().and_then(|(storage, start)| {
            item.with_reader(|reader| npy::read(reader, item.len, storage, start))
        });
        contents.push(file, name, tensor)?;
    }
    contents.note_skipped(file.path(), "members that are not arrays", &others);
    Ok(contents)
}
