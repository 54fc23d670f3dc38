//! Zip archives, which hold both `.npz` and `.pt`. Stored members are read in place.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, OnceLock};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::{Format, Spill, npz, pytorch};
use crate::error::{Error, Result, bail, error};
use crate::tensor::{InputFile, Storage};
use crate::text::grouped;

const MAX_INFLATED_BYTES: u64 = 64 << 30;
/// Deflate cannot shrink anything by more than 1,032 times.
const MAX_INFLATION: u64 = 1032;

pub(super) const FORMAT: Format = Format {
    name: "a zip archive (.npz or .pt)",
    endings: &[".npz", ".pt", ".pth"],
    marked: Some(|head| head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")),
    read: |file, spill| {
        let items = list(file, spill)?;
        match items.iter().find_map(|item| item.name.strip_suffix("/data.pkl")) {
            Some(root) => pytorch::read(file, &items, root),
            None => npz::read(file, &items),
        }
    },
};

/// One member of an archive.
#[derive(Clone)]
pub(super) struct Item {
    pub name: String,
    /// The size after inflating.
    pub len: u64,
    start: u64,
    packed_len: u64,
    method: CompressionMethod,
    encrypted: bool,
    checksum: u32,
    file: InputFile,
    spill: Arc<Spill>,
}

fn list(file: &InputFile, spill: &Arc<Spill>) -> Result<Vec<Item>> {
    let damaged = |cause| error!("the zip archive is truncated or damaged ({cause}); save or copy it again");
    file.with(|reader| {
        let mut archive = ZipArchive::new(BufReader::with_capacity(512, reader)).map_err(damaged)?;
        let mut items = Vec::new();
        for index in 0..archive.len() {
            let member = archive.by_index_raw(index).map_err(damaged)?;
            items.push(Item {
                name: member.name().map_err(damaged)?.into_owned(),
                len: member.size(),
                start: member.data_start().unwrap_or(u64::MAX),
                packed_len: member.compressed_size(),
                method: member.compression(),
                encrypted: member.encrypted(),
                checksum: member.crc32(),
                file: file.clone(),
                spill: spill.clone(),
            });
        }
        Ok(items)
    })
}

impl Item {
    fn is_deflated(&self) -> Result<bool> {
        let deflated = self.method == CompressionMethod::DEFLATE;
        if self.encrypted || !deflated && self.method != CompressionMethod::STORE {
            bail!("the member is encrypted, or compressed other than by deflate; unzip the archive first");
        }
        let plausible =
            if deflated { self.len / MAX_INFLATION <= self.packed_len } else { self.len == self.packed_len };
        if !plausible || self.start.saturating_add(self.packed_len) > self.file.len() {
            bail!(
                "the member claims {} bytes that the archive does not hold; it is damaged",
                grouped(self.len)
            );
        }
        if deflated && self.len > MAX_INFLATED_BYTES {
            bail!("the member inflates past the limit of 64 GiB; save it uncompressed");
        }
        Ok(deflated)
    }

    /// Runs `read` on the member's bytes, from their start.
    pub fn with_reader<T>(&self, read: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        let deflated = self.is_deflated()?;
        self.file.with(|mut file: &File| {
            file.seek(SeekFrom::Start(self.start))?;
            let mut packed = file.take(self.packed_len);
            if deflated { read(&mut DeflateDecoder::new(packed)) } else { read(&mut packed) }
        })
    }

    /// The whole of a small member.
    pub fn bytes(&self, limit: u64) -> Result<Vec<u8>> {
        if self.len > limit {
            bail!("`{}` has {} bytes, and the limit is {}", self.name, grouped(self.len), grouped(limit));
        }
        let mut bytes = Vec::new();
        self.with_reader(|reader| Ok(reader.take(self.len).read_to_end(&mut bytes)?))?;
        Ok(bytes)
    }

    /// Where the member's bytes can be read at random, and from which offset.
    pub fn storage(&self) -> Result<(Arc<dyn Storage>, u64)> {
        Ok(if self.is_deflated()? {
            (Arc::new(Inflated { item: self.clone(), bytes: OnceLock::new() }), 0)
        } else {
            (Arc::new(self.file.clone()), self.start)
        })
    }

    fn inflate(&self) -> Result<Box<dyn Storage>> {
        self.with_reader(|reader| {
            let mut reader = CrcReader::new(reader);
            let bytes = self.spill.keep(&mut reader, self.len)?;
            if reader.crc().sum() != self.checksum {
                bail!("the checksum is wrong, so the archive is damaged; save or copy it again");
            }
            Ok(bytes)
        })
    }
}

/// A deflated member, inflated once, when it is first read.
struct Inflated {
    item: Item,
    bytes: OnceLock<Result<Box<dyn Storage>>>,
}

impl Storage for Inflated {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        let place = |error: &Error| {
            error.clone().about(format_args!("{}:{}", self.item.file.path().display(), self.item.name))
        };
        self.bytes.get_or_init(|| self.item.inflate()).as_ref().map_err(place)?.read(runs)
    }
}
