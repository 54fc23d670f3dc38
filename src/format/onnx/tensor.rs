//! ONNX's `TensorProto`: its data is raw, in a typed field, or in a file beside it.

use std::io::BufRead;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::element::{DOUBLE_DATA, Element, FLOAT_DATA};
use super::wire::{for_each_field, malformed};
use crate::error::{Error, Result, bail, error};
use crate::format::raw::bytes_for;
use crate::format::spill::{Spill, Spool};
use crate::tensor::{InputFile, MAX_RANK, Tensor, checked_len};
use crate::text::{bracketed, grouped};

// Field numbers of TensorProto.
const DIMS: u64 = 1;
const DATA_TYPE: u64 = 2;
const SEGMENT: u64 = 3;
const RAW_DATA: u64 = 9;
const EXTERNAL_DATA: u64 = 13;
// Field numbers of an entry in `external_data`.
const KEY: u64 = 1;
const VALUE: u64 = 2;

/// All of a TensorProto but its elements.
pub(super) struct Header<'a> {
    file: &'a InputFile,
    message: Range<u64>,
    shape: Vec<usize>,
    data_type: u64,
    raw_data: Option<Range<u64>>,
    external: External,
}

#[derive(Default)]
struct External {
    location: Option<String>,
    offset: u64,
    length: Option<u64>,
}

impl External {
    fn add_entry(&mut self, file: &InputFile, entry: &Range<u64>) -> Result<()> {
        let mut key = String::new();
        let mut value = String::new();
        for_each_field(file, entry, &mut |field| {
            match field.number {
                KEY => key = field.string()?,
                VALUE => value = field.string()?,
                _ => {}
            }
            Ok(())
        })?;
        match key.as_str() {
            "location" => self.location = Some(value),
            "offset" => self.offset = value.parse().map_err(|_| malformed())?,
            "length" => self.length = Some(value.parse().map_err(|_| malformed())?),
            _ => {}
        }
        Ok(())
    }
}

/// Where a tensor's elements lie.
struct Data {
    file: InputFile,
    range: Range<u64>,
    /// Of one element.
    bits: u32,
}

impl<'a> Header<'a> {
    pub fn read(file: &'a InputFile, message: Range<u64>) -> Result<Self> {
        let mut shape = Vec::new();
        let mut data_type = 0;
        let mut raw_data = None;
        let mut external = External::default();
        for_each_field(file, &message, &mut |field| {
            match field.number {
                DIMS => {
                    // One too many is enough for the rank to be refused.
                    while shape.len() <= MAX_RANK
                        && let Some(len) = field.next_varint()?
                    {
                        shape.push(len as usize);
                    }
                }
                DATA_TYPE => data_type = field.next_varint()?.ok_or_else(malformed)?,
                RAW_DATA if field.len() > 0 => raw_data = Some(field.range.clone()),
                SEGMENT => bail!("its data is segmented; save the tensor whole"),
                EXTERNAL_DATA => external.add_entry(file, &field.range)?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(Self { file, message, shape, data_type, raw_data, external })
    }

    /// The file that holds the data, if that is another one.
    pub fn external_path(&self) -> Result<Option<PathBuf>> {
        let Some(location) = &self.external.location else { return Ok(None) };
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(location).components().all(stays_inside) {
            bail!("its external data, `{location}`, lies outside the tensor's folder; save the tensor whole");
        }
        Ok(Some(self.file.path().parent().unwrap_or(Path::new("")).join(location)))
    }

    fn external_data(&self, path: &Path, len: usize, bits: u32) -> Result<Data> {
        let file = InputFile::new(path).map_err(|cause| Error::io(path, cause).about("its external data"))?;
        let External { offset, length, .. } = self.external;
        let end = offset.checked_add(length.unwrap_or(bytes_for(len, bits))).filter(|&end| end <= file.len());
        let end = end.ok_or_else(|| error!("its external data, {}, is truncated", path.display()))?;
        Ok(Data { file, range: offset..end, bits })
    }

    /// Floats that come in one piece are read in place. Integers are varints, and must be copied.
    fn typed_data(&self, element: Element, len: usize, spill: &Arc<Spill>) -> Result<Data> {
        let bits = element.typed_bits();
        let needed = bytes_for(len, bits);
        let wanted = element.typed_field();
        let mut in_place: Option<Range<u64>> = None;
        let mut copy = Spool::new(spill);
        for_each_field(self.file, &self.message, &mut |field| {
            if field.number != wanted || field.len() == 0 {
                return Ok(());
            }
            if in_place.is_some() {
                return Err(malformed());
            }
            if ![FLOAT_DATA, DOUBLE_DATA].contains(&wanted) {
                while copy.len() <= needed
                    && let Some(integer) = field.next_varint()?
                {
                    copy.push(&integer.to_le_bytes()[..bits.div_ceil(8) as usize])?;
                }
            } else if field.len() == needed && copy.len() == 0 {
                in_place = Some(field.range.clone());
            } else {
                while let bytes @ [_, ..] = field.payload.fill_buf()? {
                    copy.push(bytes)?;
                    let count = bytes.len();
                    field.payload.consume(count);
                }
            }
            Ok(())
        })?;
        Ok(match in_place {
            Some(range) => Data { file: self.file.clone(), range, bits },
            None => Data { range: 0..copy.len(), file: copy.into_file(self.file.path())?, bits },
        })
    }

    pub fn tensor(&self, spill: &Arc<Spill>) -> Result<Tensor<'static>> {
        let element = Element::numbered(self.data_type)?;
        let len = checked_len(&self.shape)?;
        let data = match (self.external_path()?, &self.raw_data) {
            (Some(path), _) => self.external_data(&path, len, element.raw_bits())?,
            (None, Some(range)) => {
                Data { file: self.file.clone(), range: range.clone(), bits: element.raw_bits() }
            }
            (None, None) => self.typed_data(element, len, spill)?,
        };
        let needed = bytes_for(len, data.bits);
        let present = data.range.end - data.range.start;
        if present != needed {
            let tensor = format!("{} {}", element.dtype(), bracketed(&self.shape));
            let sizes = format!("takes {} bytes, but the tensor holds {}", grouped(needed), grouped(present));
            bail!("{tensor} {sizes}; it is truncated or damaged");
        }
        element.tensor(&self.shape, &data.file, data.range.start, data.bits, spill)
    }
}
