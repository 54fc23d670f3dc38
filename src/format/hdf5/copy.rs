//! Copies a dataset that cannot be read in place, within what its file can hold.

use std::sync::Arc;

use hdf5_pure::{ChunkCacheConfig, Dataset, DatasetAccessProperties, File};

use crate::error::{Error, Result, bail, error};
use crate::format::spill::{MAX_COPY_BYTES, Spill, Spool};
use crate::tensor::{DType, Storage};
use crate::text::grouped;

/// Chunked data is copied about this much at a time.
const WINDOW_BYTES: u64 = 4 << 20;
/// The library looks at every chunk for each window, so many chunks need a larger one. Its index of the
/// chunks takes more memory than this anyway.
const WINDOW_BYTES_PER_CHUNK: u64 = 128;
/// The library reads whole rows of the first axis, and whole chunks, into memory.
const MAX_WINDOW_BYTES: u64 = 256 << 20;
/// Deflate cannot shrink anything further, and LZF shrinks less.
const MAX_INFLATION: u64 = 1032;
/// Chunks that were never written take no room in the file, and read as a fill value.
const MAX_FILL_BYTES: u64 = 256 << 20;

pub(super) fn unreadable(cause: hdf5_pure::Error) -> Error {
    error!("the HDF5 data is damaged, or stored in a way that closeup cannot read ({cause}); save it as .npz")
}

/// The bytes that the copies of a file's datasets may still take. A damaged shape must not fill the disk.
pub(super) struct CopyLimit(u64);

impl CopyLimit {
    pub fn for_file(file_len: u64) -> Self {
        Self(file_len.saturating_mul(MAX_INFLATION).saturating_add(MAX_FILL_BYTES))
    }

    pub fn take(&mut self, bytes: u64) -> Result<()> {
        let Some(left) = self.0.checked_sub(bytes) else {
            bail!(
                "its shape takes {} bytes, more than the file can hold; it is damaged, or mostly unwritten",
                grouped(bytes)
            );
        };
        self.0 = left;
        Ok(())
    }
}

/// Checks the chunks and counts them. The library allocates whatever size one claims, before it reads it.
pub(super) fn count_chunks(dataset: &Dataset, file_len: u64) -> Result<u64> {
    let chunks = if dataset.is_chunked() { dataset.chunks().map_err(unreadable)? } else { Vec::new() };
    if chunks.iter().any(|chunk| chunk.address.saturating_add(chunk.storage_size) > file_len) {
        bail!("a chunk reaches past the end of the file, which is truncated or damaged");
    }
    Ok(chunks.len() as u64)
}

/// How a dataset is copied: a window of rows of its first axis at a time.
#[derive(Clone, Copy)]
pub(super) struct CopyPlan {
    rows: u64,
    row_bytes: u64,
    window_rows: u64,
}

impl CopyPlan {
    /// `shape` has one element at least.
    pub fn new(dataset: &Dataset, shape: &[usize], dtype: DType, file_len: u64) -> Result<Self> {
        let rows = shape.first().map_or(1, |&rows| rows as u64);
        let row_bytes = (shape.iter().skip(1).product::<usize>() * dtype.size()) as u64;
        let chunk = dataset.chunk_shape().map_err(unreadable)?.unwrap_or_default();
        let chunk_bytes = chunk.iter().fold(dtype.size() as u64, |bytes, &len| bytes.saturating_mul(len));
        if row_bytes.max(chunk_bytes) > MAX_WINDOW_BYTES || rows * row_bytes > MAX_COPY_BYTES {
            bail!(
                "a chunked dataset is limited to 64 GiB, and a row or a chunk of it to 256 MiB; save it contiguous"
            );
        }
        // A window that ends inside a chunk would have that chunk inflated twice.
        let chunk_rows = chunk.first().map_or(1, |&rows| rows.max(1));
        let wanted_bytes = WINDOW_BYTES.max(count_chunks(dataset, file_len)? * WINDOW_BYTES_PER_CHUNK);
        let wanted_rows = (wanted_bytes / row_bytes).max(1).next_multiple_of(chunk_rows);
        Ok(Self { rows, row_bytes, window_rows: wanted_rows.min(MAX_WINDOW_BYTES / row_bytes) })
    }

    /// `dataset` is the one called `name` in `file`.
    pub fn copy(
        self,
        file: &File,
        name: &str,
        dataset: &Dataset,
        spill: &Arc<Spill>,
    ) -> Result<Arc<dyn Storage>> {
        // This handle reads the index of the chunks once for all windows, and frees it after the last.
        let options = DatasetAccessProperties::new()
            .with_chunk_cache(ChunkCacheConfig::disabled().with_index_cache(true));
        let indexed = (self.rows > self.window_rows).then(|| file.dataset_with_options(name, options));
        let indexed = indexed.transpose().map_err(unreadable)?;
        let dataset = indexed.as_ref().unwrap_or(dataset);
        let mut spool = Spool::new(spill);
        for first in (0..self.rows).step_by(self.window_rows as usize) {
            spool.push(&dataset.read_raw_rows(first, self.window_rows).map_err(unreadable)?)?;
        }
        if spool.len() != self.rows * self.row_bytes {
            bail!("the dataset holds less or more than its shape; the file is damaged");
        }
        spool.finish()
    }
}
