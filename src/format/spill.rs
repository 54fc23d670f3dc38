//! Room for data that cannot be read in place: memory for the first few megabytes, then one unnamed
//! temporary file.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crate::error::{Error, Result, bail, error};
use crate::tensor::{InputFile, Storage};

const MEMORY_BYTES: u64 = 16 << 20;
/// Room is taken a segment at a time, so that copies of unknown length can grow side by side.
const SEGMENT_BYTES: usize = 1 << 19;
pub(super) const MAX_COPY_BYTES: u64 = 64 << 30;

/// Shared by all the inputs of a comparison, so that any number of archives needs one descriptor.
#[derive(Default)]
pub(crate) struct Spill {
    reserved: AtomicU64,
    file: OnceLock<Result<File>>,
}

enum Segment {
    InMemory(Vec<u8>),
    /// Its offset in the temporary file.
    OnDisk(u64),
}

fn no_room(error: std::io::Error) -> Error {
    error!("cannot copy it to a temporary file ({error}); point TMPDIR at a disk with room")
}

impl Spill {
    fn file(&self) -> Result<&File> {
        self.file.get_or_init(|| tempfile::tempfile().map_err(no_room)).as_ref().map_err(Error::clone)
    }

    fn keep(&self, bytes: &[u8]) -> Result<Segment> {
        let start = self.reserved.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        if start + bytes.len() as u64 <= MEMORY_BYTES {
            return Ok(Segment::InMemory(bytes.to_vec()));
        }
        self.file()?.write_all_at(bytes, start).map_err(no_room)?;
        Ok(Segment::OnDisk(start))
    }
}

/// A copy in the making.
pub(super) struct Spool {
    copy: Spooled,
    /// The start of the next segment.
    pending: Vec<u8>,
}

/// Every segment but the last is full.
struct Spooled {
    spill: Arc<Spill>,
    segments: Vec<Segment>,
}

impl Spool {
    pub fn new(spill: &Arc<Spill>) -> Self {
        Self { copy: Spooled { spill: spill.clone(), segments: Vec::new() }, pending: Vec::new() }
    }

    /// A copy of all that `reader` yields.
    pub fn of(mut reader: impl Read, spill: &Arc<Spill>) -> Result<Self> {
        let mut spool = Self::new(spill);
        while reader.by_ref().take(SEGMENT_BYTES as u64).read_to_end(&mut spool.pending)? == SEGMENT_BYTES {
            spool.close_segment()?;
        }
        Ok(spool)
    }

    pub fn len(&self) -> u64 {
        (self.copy.segments.len() * SEGMENT_BYTES + self.pending.len()) as u64
    }

    #[inline]
    pub fn push(&mut self, mut bytes: &[u8]) -> Result<()> {
        while let Some((filling, rest)) = bytes.split_at_checked(SEGMENT_BYTES - self.pending.len()) {
            self.pending.extend_from_slice(filling);
            self.close_segment()?;
            bytes = rest;
        }
        self.pending.extend_from_slice(bytes);
        Ok(())
    }

    fn close_segment(&mut self) -> Result<()> {
        if self.len() > MAX_COPY_BYTES {
            bail!("its copy grows past the limit of 64 GiB; save it as an uncompressed .npy file");
        }
        self.copy.segments.push(self.copy.spill.keep(&self.pending)?);
        self.pending.clear();
        Ok(())
    }

    pub fn finish(mut self) -> Result<Arc<dyn Storage>> {
        self.close_segment()?;
        Ok(Arc::new(self.copy))
    }

    /// Finishes the copy as a file that goes by the name `path`.
    pub fn into_file(self, path: &Path) -> Result<InputFile> {
        let len = self.len();
        Ok(InputFile::copied(path, self.finish()?, len))
    }
}

impl Storage for Spooled {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        for (offset, mut out) in runs {
            let mut position = offset as usize;
            while !out.is_empty() {
                let within = position % SEGMENT_BYTES;
                let (piece, rest) = out.split_at_mut(out.len().min(SEGMENT_BYTES - within));
                match &self.segments[position / SEGMENT_BYTES] {
                    Segment::InMemory(bytes) => piece.copy_from_slice(&bytes[within..][..piece.len()]),
                    Segment::OnDisk(start) => {
                        self.spill.file()?.read_exact_at(piece, start + within as u64)?
                    }
                }
                position += piece.len();
                out = rest;
            }
        }
        Ok(())
    }
}

/// A copy that is made once, when it is first read.
pub(super) struct Deferred<F> {
    make: F,
    copy: OnceLock<Result<Arc<dyn Storage>>>,
}

impl<F: Fn() -> Result<Arc<dyn Storage>> + Send + Sync> Deferred<F> {
    pub fn new(make: F) -> Self {
        Self { make, copy: OnceLock::new() }
    }
}

impl<F: Fn() -> Result<Arc<dyn Storage>> + Send + Sync> Storage for Deferred<F> {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        self.copy.get_or_init(&self.make).as_ref().map_err(Error::clone)?.read(runs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_that_grow_side_by_side_read_back_from_memory_and_from_disk() {
        let spill = Arc::default();
        let mut random = fastrand::Rng::with_seed(0);
        let mut pattern = vec![0; SEGMENT_BYTES + 77];
        random.fill(&mut pattern);
        let mut spools = [Spool::new(&spill), Spool::new(&spill)];
        let mut written = [Vec::new(), Vec::new()];
        while written[0].len() as u64 <= MEMORY_BYTES {
            let side = random.usize(..2);
            let piece = &pattern[random.usize(..pattern.len())..];
            spools[side].push(piece).unwrap();
            written[side].extend_from_slice(piece);
        }
        for (spool, bytes) in spools.into_iter().zip(written) {
            let file = spool.into_file(Path::new("copy")).unwrap();
            assert_eq!(file.len(), bytes.len() as u64);
            assert!(file.bytes(3, bytes.len() - 3).unwrap() == bytes[3..]);
            assert!(file.bytes(3, bytes.len()).is_err());
        }
    }
}
