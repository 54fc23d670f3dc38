//! The members of a zip archive. Stored ones are read in place, and deflated ones are inflated once.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::read::{ArchiveOffset, Config};
use zip::{CompressionMethod, ZipArchive};

use super::checksum::{self, Checksum};
use super::contents::place;
use super::spill::{Deferred, MAX_COPY_BYTES, Spill, Spool};
use crate::error::{Result, bail, error};
use crate::tensor::{InputFile, Storage};
use crate::text::grouped;

/// Deflate cannot shrink anything by more than 1,032 times.
const MAX_INFLATION: u64 = 1032;
/// Each member's header is read on its own, so a larger buffer would mostly fill with data.
const HEADER_BUFFER_BYTES: usize = 512;
/// The usual size of a `.npy` header. Keeping it while the archive is open saves opening it for each member.
const HEAD_BYTES: u64 = 128;

/// One member of an archive.
#[derive(Clone)]
pub(super) struct Item {
    pub name: String,
    /// The size after inflating.
    pub len: u64,
    /// Its first bytes, or none if it is deflated.
    pub head: Vec<u8>,
    start: u64,
    packed_len: u64,
    method: CompressionMethod,
    encrypted: bool,
    /// PyTorch can be told to write none, and then writes 0.
    crc: Option<u32>,
    file: InputFile,
    spill: Arc<Spill>,
}

/// A member's bytes, ready to be read at any offset.
#[derive(Clone)]
pub(super) enum ItemBytes {
    Checked(Arc<Checksum>),
    /// Either inflated, which checks them, or without a checksum.
    Plain {
        storage: Arc<dyn Storage>,
        start: u64,
    },
}

impl ItemBytes {
    /// A storage and the member's offset in it, for a tensor whose full scan reads `scanned` bytes at least.
    pub fn storage(&self, scanned: u64) -> (Arc<dyn Storage>, u64) {
        match self {
            Self::Checked(checksum) => (checksum.storage(scanned), 0),
            Self::Plain { storage, start } => (storage.clone(), *start),
        }
    }
}

/// A `BufReader` that keeps its buffer through a short seek, as from a member's header to its data.
struct Buffered<R>(BufReader<R>);

impl<R: Read> Read for Buffered<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out)
    }
}

impl<R: Seek> Seek for Buffered<R> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        if let SeekFrom::Start(offset) = target
            && let Some(step) = offset.checked_signed_diff(self.0.stream_position()?)
        {
            return self.0.seek_relative(step).map(|()| offset);
        }
        self.0.seek(target)
    }
}

pub(super) fn list(file: &InputFile, spill: &Arc<Spill>) -> Result<Vec<Item>> {
    let damaged = |cause| error!("the zip archive is truncated or damaged ({cause}); save or copy it again");
    // The file starts with its first member. Left to guess, the zip crate mistakes some of PyTorch's files.
    let config = Config { archive_offset: ArchiveOffset::Known(0) };
    file.with(|reader| {
        let reader = Buffered(BufReader::with_capacity(HEADER_BUFFER_BYTES, reader));
        let mut archive = ZipArchive::with_config(config, reader).map_err(damaged)?;
        let mut items = Vec::with_capacity(archive.len());
        for index in 0..archive.len() {
            let mut member = archive.by_index_raw(index).map_err(damaged)?;
            let mut head = Vec::new();
            if member.compression() == CompressionMethod::STORE {
                head.reserve_exact(HEAD_BYTES as usize);
                member.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
            }
            items.push(Item {
                name: member.name().map_err(damaged)?.into_owned(),
                len: member.size(),
                head,
                start: member.data_start().unwrap_or(u64::MAX),
                packed_len: member.compressed_size(),
                method: member.compression(),
                encrypted: member.encrypted(),
                crc: Some(member.crc32()).filter(|&crc| crc != 0),
                file: file.clone(),
                spill: spill.clone(),
            });
        }
        Ok(items)
    })
}

impl Item {
    fn is_deflated(&self) -> bool {
        self.method == CompressionMethod::DEFLATE
    }

    pub fn validate(&self) -> Result<()> {
        if self.encrypted || !self.is_deflated() && self.method != CompressionMethod::STORE {
            bail!("the member is encrypted, or compressed other than by deflate; unzip the archive first");
        }
        let is_plausible = if self.is_deflated() {
            self.len / MAX_INFLATION <= self.packed_len
        } else {
            self.len == self.packed_len
        };
        if !is_plausible || self.start.saturating_add(self.packed_len) > self.file.len() {
            let claimed = grouped(self.len);
            bail!("the member claims {claimed} bytes that the archive does not hold; it is damaged");
        }
        if self.is_deflated() && self.len > MAX_COPY_BYTES {
            bail!("the member inflates past the limit of 64 GiB; save it uncompressed");
        }
        Ok(())
    }

    /// Runs `read` on the member's bytes, from their start.
    pub fn with_reader<T>(&self, read: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        self.validate()?;
        self.file.with(|file| {
            file.seek(SeekFrom::Start(self.start))?;
            let mut packed = file.take(self.packed_len);
            if self.is_deflated() {
                read(&mut DeflateDecoder::new(packed).take(self.len))
            } else {
                read(&mut packed)
            }
        })
    }

    fn check(&self, len: u64, crc: u32) -> Result<()> {
        if len != self.len || self.crc.is_some_and(|written| written != crc) {
            return Err(checksum::wrong());
        }
        Ok(())
    }

    /// The whole of a small member.
    pub fn read_whole(&self, limit: u64) -> Result<Vec<u8>> {
        if self.len > limit {
            bail!("`{}` has {} bytes, and the limit is {}", self.name, grouped(self.len), grouped(limit));
        }
        let mut bytes = Vec::new();
        self.with_reader(|reader| Ok(reader.read_to_end(&mut bytes)?))?;
        self.check(bytes.len() as u64, crc32fast::hash(&bytes))?;
        Ok(bytes)
    }

    /// The member's bytes, for a tensor whose data follow a header of `header_len`.
    pub fn bytes(&self, header_len: u64) -> Result<ItemBytes> {
        self.validate()?;
        if self.is_deflated() {
            let place = place(&self.file, &self.name);
            let item = self.clone();
            let inflated = Deferred::new(move || item.inflate().map_err(|error| error.about(&place)));
            return Ok(ItemBytes::Plain { storage: Arc::new(inflated), start: 0 });
        }
        let range = self.start..self.start + self.len;
        Ok(match self.crc {
            Some(crc) => {
                let checksum = Checksum::new(&self.file, range, crc, &self.name);
                checksum.add_piece(0, self.head.get(..header_len as usize).unwrap_or_default());
                ItemBytes::Checked(Arc::new(checksum))
            }
            None => ItemBytes::Plain { storage: Arc::new(self.file.clone()), start: self.start },
        })
    }

    fn inflate(&self) -> Result<Arc<dyn Storage>> {
        self.with_reader(|reader| {
            let mut reader = CrcReader::new(reader);
            let spool = Spool::of(&mut reader, &self.spill)?;
            self.check(spool.len(), reader.crc().sum())?;
            spool.finish()
        })
    }
}
