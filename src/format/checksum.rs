//! Checks the CRC of a stored zip member as a scan reads it, so that its bytes are read only once.
//!
//! CRCs of neighbouring pieces can be combined. Each long read leaves the CRC of its piece, in whatever
//! order and on whatever thread. The read that completes a scan adds up the pieces and reads the gaps.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crc32fast::Hasher;

use super::contents::place;
use crate::error::{Error, Result, error};
use crate::sort::Sort;
use crate::tensor::{InputFile, Storage};

/// Shorter reads are not worth remembering: a strided scan makes millions of them.
const MIN_PIECE_BYTES: usize = 16 << 10;
/// Gaps are read this much at a time, which stays in the cache.
const GAP_BUFFER_BYTES: u64 = 256 << 10;

pub(super) fn wrong() -> Error {
    error!("the checksum is wrong, so the archive is damaged; save or copy it again")
}

struct Piece {
    range: Range<u64>,
    crc: u32,
}

/// The check of one member. Offsets count from the member's start.
pub(super) struct Checksum {
    file: InputFile,
    range_in_file: Range<u64>,
    written_crc: u32,
    name: Box<str>,
    pieces: Mutex<Vec<Piece>>,
    /// The error is boxed, since an archive may have very many members.
    verdict: OnceLock<Result<(), Box<Error>>>,
}

impl Checksum {
    pub fn new(file: &InputFile, range_in_file: Range<u64>, written_crc: u32, name: &str) -> Self {
        let file = file.clone();
        Self {
            file,
            range_in_file,
            written_crc,
            name: name.into(),
            pieces: Mutex::default(),
            verdict: OnceLock::new(),
        }
    }

    /// The member's bytes. The checksum is verified once `due_after` bytes have been read through this storage.
    pub fn storage(self: &Arc<Self>, due_after: u64) -> Arc<dyn Storage> {
        Arc::new(Checked { checksum: self.clone(), due_after, bytes_read: AtomicU64::new(0) })
    }

    fn pieces(&self) -> MutexGuard<'_, Vec<Piece>> {
        self.pieces.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes note of bytes that have been read, so that they need not be read again.
    pub fn add_piece(&self, offset: u64, bytes: &[u8]) {
        let piece = Piece { range: offset..offset + bytes.len() as u64, crc: crc32fast::hash(bytes) };
        let mut pieces = self.pieces();
        // Each member's header is a piece from the start, and an archive may have very many members.
        if pieces.is_empty() {
            pieces.reserve_exact(1);
        }
        pieces.push(piece);
    }

    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        self.file.read(&mut runs.map(|(offset, out)| (self.range_in_file.start + offset, out)))
    }

    fn add_gap(&self, whole: &mut Hasher, gap: Range<u64>) -> Result<()> {
        let mut buffer = vec![0; (gap.end - gap.start).min(GAP_BUFFER_BYTES) as usize];
        for start in gap.clone().step_by(GAP_BUFFER_BYTES as usize) {
            let bytes = &mut buffer[..(gap.end - start).min(GAP_BUFFER_BYTES) as usize];
            self.file.read_at(self.range_in_file.start + start, bytes)?;
            whole.update(bytes);
        }
        Ok(())
    }

    fn judge(&self) -> Result<()> {
        let mut pieces = std::mem::take(&mut *self.pieces());
        pieces.order_by_key(|piece| piece.range.start);
        let mut whole = Hasher::new();
        let mut covered = 0;
        for Piece { range, crc } in pieces {
            if range.start >= covered {
                self.add_gap(&mut whole, covered..range.start)?;
                whole.combine(&Hasher::new_with_initial_len(crc, range.end - range.start));
                covered = range.end;
            }
        }
        self.add_gap(&mut whole, covered..self.range_in_file.end - self.range_in_file.start)?;
        if whole.finalize() == self.written_crc {
            Ok(())
        } else {
            Err(wrong().about(place(&self.file, &self.name)))
        }
    }
}

/// A member as one tensor reads it. Several tensors may share a member.
struct Checked {
    checksum: Arc<Checksum>,
    due_after: u64,
    bytes_read: AtomicU64,
}

impl Storage for Checked {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        if self.checksum.verdict.get().is_some() {
            self.verify()?;
            return self.checksum.read(runs);
        }
        let mut runs: Vec<_> = runs.collect();
        self.checksum.read(&mut runs.iter_mut().map(|(offset, out)| (*offset, &mut **out)))?;
        let mut count = 0;
        for (offset, bytes) in runs {
            count += bytes.len() as u64;
            // A small tensor is read whole, and would otherwise be read again for its checksum.
            if bytes.len() >= MIN_PIECE_BYTES || bytes.len() as u64 == self.due_after {
                self.checksum.add_piece(offset, bytes);
            }
        }
        let total = self.bytes_read.fetch_add(count, Ordering::Relaxed) + count;
        if total >= self.due_after { self.verify() } else { Ok(()) }
    }

    fn verify(&self) -> Result<()> {
        let verdict = self.checksum.verdict.get_or_init(|| self.checksum.judge().map_err(Box::new));
        verdict.clone().map_err(|error| *error)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn a_flipped_bit_is_found_wherever_it_is_and_however_the_member_is_read() {
        const START: usize = 30;
        const LEN: usize = 400_000;
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut bytes = vec![0; START + LEN + 9];
            random.fill(&mut bytes);
            let crc = crc32fast::hash(&bytes[START..START + LEN]);
            let is_damaged = seed % 2 == 1;
            bytes[START + random.usize(..LEN)] ^= u8::from(is_damaged);
            let file = InputFile::copied(Path::new("x"), Arc::new(bytes.clone()), bytes.len() as u64);
            let checksum = Checksum::new(&file, START as u64..(START + LEN) as u64, crc, "x");
            let storage = Arc::new(checksum).storage(LEN as u64);

            let mut bytes_read = 0;
            while bytes_read < LEN {
                let mut out = vec![0; random.usize(..4 * MIN_PIECE_BYTES)];
                let offset = random.usize(..LEN - out.len());
                let result = storage.read_at(offset as u64, &mut out);
                bytes_read += out.len();
                assert_eq!(result.is_err(), is_damaged && bytes_read >= LEN, "seed {seed}");
                assert!(out == bytes[START + offset..][..out.len()]);
            }
            assert_eq!(storage.read_at(0, &mut [0]).is_err(), is_damaged);
        }
    }
}
