//! Progress and cancellation, shared between a scan and whoever waits for it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::error::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct Progress {
    cancelled: AtomicBool,
    scanned: AtomicU64,
}

impl Progress {
    /// Stops every scan under this progress at its next tile.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
    }

    pub fn advance(&self, elements: usize) {
        self.scanned.fetch_add(elements as u64, Relaxed);
    }

    /// The elements that scans have passed so far, counting each pass.
    pub fn scanned(&self) -> u64 {
        self.scanned.load(Relaxed)
    }
}
