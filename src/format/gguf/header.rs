//! The metadata and the table of tensors. No count is trusted beyond the bytes that are left.

use std::io::{BufReader, Read, Seek};

use crate::error::{Result, bail};
use crate::format::contents::MAX_TENSORS;
use crate::format::raw;
use crate::tensor::{DType, InputFile, MAX_RANK};
use crate::text::grouped;

pub(super) const MARK: &[u8] = b"GGUF";
const DEFAULT_ALIGNMENT: u64 = 32;
/// The format's own limit on a key.
const MAX_NAME_BYTES: u64 = 65_535;
/// Real files have no arrays within arrays at all.
const MAX_NESTING: usize = 8;
const STRING: u32 = 8;
const ARRAY: u32 = 9;
const DAMAGED: &str = "the file is truncated or damaged";

/// Where a number of the metadata lies, or an array of numbers.
pub(super) struct Numbers {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub start: u64,
}

pub(super) struct Metadatum {
    pub key: String,
    /// `None` for text, and for arrays of text or of arrays.
    pub numbers: Option<Numbers>,
}

pub(super) struct TensorInfo {
    pub name: String,
    /// In C order, which is the reverse of ggml's.
    pub shape: Vec<usize>,
    pub type_code: u32,
    /// From the start of the data.
    pub offset: u64,
}

pub(super) struct Header {
    pub metadata: Vec<Metadatum>,
    pub tensors: Vec<TensorInfo>,
    end: u64,
}

fn number_type(code: u32) -> Result<DType> {
    Ok(match code {
        0 => DType::U8,
        1 => DType::I8,
        2 => DType::U16,
        3 => DType::I16,
        4 => DType::U32,
        5 => DType::I32,
        6 => DType::F32,
        7 => DType::Bool,
        10 => DType::U64,
        11 => DType::I64,
        12 => DType::F64,
        _ => bail!("the metadata has a value of the unknown type {code}; {DAMAGED}"),
    })
}

struct Cursor<R> {
    reader: BufReader<R>,
    position: u64,
    len: u64,
}

impl<R: Read + Seek> Cursor<R> {
    fn advance(&mut self, count: u64) -> Result<()> {
        if count > self.len - self.position {
            bail!("the header runs past the end; {DAMAGED}");
        }
        self.position += count;
        Ok(())
    }

    fn skip(&mut self, count: u64) -> Result<()> {
        self.advance(count)?;
        Ok(self.reader.seek_relative(count as i64)?)
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.advance(bytes.len() as u64)?;
        Ok(self.reader.read_exact(bytes)?)
    }

    fn u32(&mut self) -> Result<u32> {
        let mut bytes = [0; 4];
        self.fill(&mut bytes)?;
        Ok(u32::from_le_bytes(bytes))
    }

    fn u64(&mut self) -> Result<u64> {
        let mut bytes = [0; 8];
        self.fill(&mut bytes)?;
        Ok(u64::from_le_bytes(bytes))
    }

    fn count(&mut self, things: &str) -> Result<u64> {
        let count = self.u64()?;
        if count > MAX_TENSORS as u64 {
            let limit = grouped(MAX_TENSORS);
            bail!("the header claims {} {things}, and the limit is {limit}; is it damaged?", grouped(count));
        }
        Ok(count)
    }

    fn name(&mut self) -> Result<String> {
        let len = self.u64()?;
        if len > MAX_NAME_BYTES {
            bail!("the header has a name of {} bytes; {DAMAGED}", grouped(len));
        }
        let mut bytes = vec![0; len as usize];
        self.fill(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn numbers(&mut self, type_code: u32, count: Option<u64>) -> Result<Numbers> {
        let dtype = number_type(type_code)?;
        let start = self.position;
        self.skip(count.unwrap_or(1).saturating_mul(dtype.size() as u64))?;
        Ok(Numbers { dtype, shape: count.map(|count| count as usize).into_iter().collect(), start })
    }

    /// Passes over one value, and says where its numbers were.
    fn value(&mut self, type_code: u32, depth: usize) -> Result<Option<Numbers>> {
        if depth > MAX_NESTING {
            bail!("the metadata nests more than {MAX_NESTING} arrays, which is the limit");
        }
        match type_code {
            STRING => {
                let len = self.u64()?;
                self.skip(len)?;
            }
            ARRAY => {
                let element_code = self.u32()?;
                let count = self.u64()?;
                if !matches!(element_code, STRING | ARRAY) {
                    return self.numbers(element_code, Some(count)).map(Some);
                }
                for _ in 0..count {
                    self.value(element_code, depth + 1)?;
                }
            }
            _ => return self.numbers(type_code, None).map(Some),
        }
        Ok(None)
    }

    fn metadatum(&mut self) -> Result<Metadatum> {
        let key = self.name()?;
        let type_code = self.u32()?;
        Ok(Metadatum { key, numbers: self.value(type_code, 0)? })
    }

    fn tensor(&mut self) -> Result<TensorInfo> {
        let name = self.name()?;
        let rank = self.u32()?;
        if rank as usize > MAX_RANK {
            bail!("`{name}` claims {} axes; {DAMAGED}", grouped(u64::from(rank)));
        }
        let mut shape = (0..rank).map(|_| Ok(self.u64()? as usize)).collect::<Result<Vec<_>>>()?;
        shape.reverse();
        Ok(TensorInfo { name, shape, type_code: self.u32()?, offset: self.u64()? })
    }

    fn header(&mut self) -> Result<Header> {
        self.skip(MARK.len() as u64)?;
        match self.u32()? {
            2 | 3 => {}
            version if matches!(version.swap_bytes(), 2 | 3) => {
                bail!("a big-endian GGUF file; convert it with gguf-convert-endian")
            }
            version => bail!("GGUF version {version}, and closeup reads 2 and 3; convert the model again"),
        }
        let tensor_count = self.count("tensors")?;
        let key_count = self.count("keys")?;
        let metadata = (0..key_count).map(|_| self.metadatum()).collect::<Result<_>>()?;
        let tensors = (0..tensor_count).map(|_| self.tensor()).collect::<Result<_>>()?;
        Ok(Header { metadata, tensors, end: self.position })
    }
}

impl Header {
    pub fn read(file: &InputFile) -> Result<Self> {
        file.with(|reader| Cursor { reader: BufReader::new(reader), position: 0, len: file.len() }.header())
    }

    /// The value of a key that holds one whole number.
    pub fn whole_number(&self, file: &InputFile, key: &str) -> Result<Option<u64>> {
        let Some(metadatum) = self.metadata.iter().find(|metadatum| metadatum.key == key) else {
            return Ok(None);
        };
        match &metadatum.numbers {
            Some(Numbers { dtype, shape, start }) if dtype.is_integer() && shape.is_empty() => {
                Ok(Some(raw::little_endian(&file.bytes(*start, dtype.size())?)))
            }
            _ => bail!("`{key}` is not a whole number; {DAMAGED}"),
        }
    }

    pub fn data_start(&self, file: &InputFile) -> Result<u64> {
        let alignment = self.whole_number(file, "general.alignment")?.unwrap_or(DEFAULT_ALIGNMENT);
        match self.end.checked_next_multiple_of(alignment) {
            Some(start) => Ok(start),
            None => bail!("`general.alignment` is {alignment}; {DAMAGED}"),
        }
    }
}
