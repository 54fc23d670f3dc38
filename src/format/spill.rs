//! Room for inflated data: memory for the first few megabytes, then one unnamed temporary file.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crate::error::{Error, Result, error};
use crate::tensor::Storage;

const MEMORY_BYTES: u64 = 16 << 20;

/// Shared by all the inputs of a comparison, so that any number of archives needs one descriptor.
#[derive(Default)]
pub(crate) struct Spill {
    reserved: AtomicU64,
    file: OnceLock<Result<File>>,
}

struct Spilled {
    spill: Arc<Spill>,
    start: u64,
}

fn no_room(error: std::io::Error) -> Error {
    error!("cannot inflate it to a temporary file ({error}); point TMPDIR at a disk with room")
}

impl Spill {
    fn file(&self) -> Result<&File> {
        self.file.get_or_init(|| tempfile::tempfile().map_err(no_room)).as_ref().map_err(Error::clone)
    }

    /// Keeps the next `len` bytes of `reader`.
    pub(super) fn keep(self: &Arc<Self>, reader: &mut impl Read, len: u64) -> Result<Box<dyn Storage>> {
        let start = self.reserved.fetch_add(len, Ordering::Relaxed);
        if start + len <= MEMORY_BYTES {
            let mut bytes = vec![0; len as usize];
            reader.read_exact(&mut bytes)?;
            return Ok(Box::new(bytes));
        }
        let mut buffer = vec![0; len.min(1 << 18) as usize];
        for done in (0..len).step_by(buffer.len().max(1)) {
            let piece = &mut buffer[..(len - done).min(1 << 18) as usize];
            reader.read_exact(piece)?;
            self.file()?.write_all_at(piece, start + done).map_err(no_room)?;
        }
        Ok(Box::new(Spilled { spill: self.clone(), start }))
    }
}

impl Storage for Spilled {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        for (offset, out) in runs {
            self.spill.file()?.read_exact_at(out, self.start + offset)?;
        }
        Ok(())
    }
}
