//! Zip archives, which hold both `.npz` and `.pt`.

use std::sync::Arc;

use super::contents::{Contents, place};
use super::definition::Format;
use super::skipped::{Skipped, SkippedKind};
use super::spill::Spill;
use super::{npz, pytorch, zip_item};
use crate::error::Result;
use crate::tensor::InputFile;

pub(super) const FORMAT: Format = Format {
    name: "a zip archive (.npz or .pt)",
    endings: &[".npz", ".pt", ".pth"],
    marked: Some(|head| head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")),
    read,
};

fn read(file: &InputFile, spill: &Arc<Spill>) -> Result<Contents> {
    let items = zip_item::list(file, spill)?;
    if let Some(root) = items.iter().find_map(|item| item.name.strip_suffix("/data.pkl")) {
        return pytorch::read(file, &items, root, spill);
    }
    // A workbook is a zip archive too. One phrase says more than a list of its XML files.
    if items.iter().any(|item| item.name == "xl/workbook.xml") {
        let why = "an Excel workbook, which closeup cannot read; save the sheet as CSV";
        let workbook = Skipped::new(SkippedKind::Data, "", place(file, ""), why).with_bytes_of(file);
        return Ok(Contents { skipped: vec![workbook], ..Contents::default() });
    }
    npz::read(file, &items)
}
