//! Where a tensor's bytes live.

use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::error::Result;

/// Bytes that can be read at any offset, from any thread.
pub(crate) trait Storage: Send + Sync {
    /// Fills each buffer from its byte offset.
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()>;

    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        self.read(&mut std::iter::once((offset, out)))
    }

    /// Checks the bytes against their checksum, if they have one, however few of them were read.
    fn verify(&self) -> Result<()> {
        Ok(())
    }
}

impl Storage for Vec<u8> {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        for (offset, out) in runs {
            out.copy_from_slice(&self[offset as usize..][..out.len()]);
        }
        Ok(())
    }
}

impl Storage for File {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        for (offset, out) in runs {
            self.read_exact_at(out, offset)?;
        }
        Ok(())
    }
}
