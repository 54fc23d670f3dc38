//! Reading a tile of any strided layout with few, long reads.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use super::rearrange::{Axis, rearrange};
use super::{DType, Source, Storage, Tile, c_strides};
use crate::error::Result;
use crate::sort::Sort;

/// Reading through a gap of this many bytes costs less than another system call.
const CHEAP_GAP: usize = 1024;
/// A box that needs more room than this to be rearranged in is read in parts.
const MAX_STAGED_BYTES: usize = 4 << 20;
/// Keeps staged runs off power-of-two addresses, where they would evict each other from the cache.
const RUN_PADDING: usize = 16;
/// Shorter runs share cache lines, so padding them would only waste room.
const MIN_PADDED_RUN: usize = 128;

thread_local! {
    static STAGING: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Elements laid out in a storage, with strides counted in elements.
#[derive(Clone)]
pub(crate) struct Strided<'a> {
    pub storage: Arc<dyn Storage + 'a>,
    /// The byte offset of the element at index zero.
    pub start: u64,
    pub strides: Vec<isize>,
    pub element_size: usize,
    /// Bytes are swapped within words of this size: a complex element has two.
    pub word_size: usize,
    pub swap_bytes: bool,
    /// Above 0 where the storage is itself a strided tensor, and only long reads of it are quick.
    pub wanted_tile_len: usize,
}

impl<'a> Strided<'a> {
    /// Native-endian elements in C order, from the start of `storage`.
    pub fn new(dtype: DType, shape: &[usize], storage: Arc<dyn Storage + 'a>) -> Self {
        Self {
            storage,
            start: 0,
            strides: c_strides(shape),
            element_size: dtype.size(),
            word_size: dtype.part().size(),
            swap_bytes: false,
            wanted_tile_len: 0,
        }
    }

    pub fn byte_offset(&self, index: &[usize]) -> u64 {
        let elements: isize =
            index.iter().zip(&self.strides).map(|(&place, stride)| place as isize * stride).sum();
        self.start.wrapping_add_signed((elements * self.element_size as isize) as i64)
    }

    pub fn is_contiguous(&self, extent: &[usize]) -> bool {
        let mut run = 1;
        extent.iter().zip(&self.strides).rev().all(|(&len, &stride)| {
            let adjoins = len == 1 || stride == run;
            run *= len as isize;
            adjoins
        })
    }

    /// How far `count` steps along `axis` go in the storage.
    fn byte_step(&self, axis: &Axis, count: usize) -> i64 {
        (axis.from * (count * self.element_size) as isize) as i64
    }

    /// Copies the box that `axes` describe, which are sorted by their stride in storage. It reads the
    /// box's runs one after another into a staging area, and rearranges them from there.
    fn gather(&self, start: u64, axes: &[Axis], out: &mut [u8]) -> Result<()> {
        let size = self.element_size;
        // The first axes lie close enough together to be read as one run, gaps and all.
        let mut run_len = 1;
        let mut run_axes = 0;
        while axes.get(run_axes).is_some_and(|axis| axis.from.unsigned_abs() <= run_len + CHEAP_GAP / size) {
            run_len += axes[run_axes].reach();
            run_axes += 1;
        }
        let runs: usize = axes[run_axes..].iter().map(|axis| axis.len).product();
        if runs * run_len * size > MAX_STAGED_BYTES {
            return self.gather_halves(start, axes, out);
        }

        // Along a reversed axis, a run begins before its first element.
        let lead_in: usize =
            axes[..run_axes].iter().filter(|axis| axis.from < 0).map(|axis| axis.reach()).sum();
        let pitch = if run_len >= MIN_PADDED_RUN { run_len + RUN_PADDING } else { run_len };
        let mut offsets = vec![start - (lead_in * size) as u64];
        let mut staged_axes = axes.to_vec();
        for axis in &mut staged_axes[run_axes..] {
            let earlier = offsets.len();
            for run in earlier..earlier * axis.len {
                offsets.push(offsets[run - earlier].wrapping_add_signed(self.byte_step(axis, 1)));
            }
            axis.from = (earlier * pitch) as isize;
        }

        let mut staging = STAGING.take();
        staging.resize(staging.len().max(runs * pitch * size), 0);
        let buffers = staging.chunks_mut(pitch * size).map(|padded| &mut padded[..run_len * size]);
        self.storage.read(&mut offsets.into_iter().zip(buffers))?;
        rearrange(size, &staging, lead_in, staged_axes, out);
        STAGING.set(staging);
        Ok(())
    }

    /// As [`Self::gather`], with the box cut in two along its sparsest axis.
    fn gather_halves(&self, start: u64, axes: &[Axis], out: &mut [u8]) -> Result<()> {
        let (sparsest, others) = axes.split_last().expect("a single element is never too large");
        let half = sparsest.len / 2;
        for (skip, len) in [(0, half), (half, sparsest.len - half)] {
            let mut axes = others.to_vec();
            if len > 1 {
                axes.push(Axis { len, ..*sparsest });
            }
            let start = start.wrapping_add_signed(self.byte_step(sparsest, skip));
            self.gather(start, &axes, &mut out[skip * sparsest.to * self.element_size..])?;
        }
        Ok(())
    }
}

fn swap_bytes(bytes: &mut [u8], word_size: usize) {
    #[inline(always)]
    fn each_word<const SIZE: usize>(bytes: &mut [u8], swap: impl Fn([u8; SIZE]) -> [u8; SIZE]) {
        for word in bytes.as_chunks_mut().0 {
            *word = swap(*word);
        }
    }
    match word_size {
        2 => each_word(bytes, |word| u16::from_be_bytes(word).to_le_bytes()),
        4 => each_word(bytes, |word| u32::from_be_bytes(word).to_le_bytes()),
        8 => each_word(bytes, |word| u64::from_be_bytes(word).to_le_bytes()),
        _ => {}
    }
}

impl Source for Strided<'_> {
    fn read(&self, tile: &Tile, positions: Range<usize>, out: &mut [u8]) -> Result<()> {
        if self.is_contiguous(&tile.extent) {
            let skipped = (positions.start * self.element_size) as u64;
            self.storage.read_at(self.byte_offset(&tile.origin) + skipped, out)?;
        } else {
            let mut filled = 0;
            for piece in tile.pieces(positions) {
                let axes = piece.extent.iter().zip(&self.strides).zip(c_strides(&piece.extent));
                let axes = axes.map(|((&len, &from), to)| Axis { len, from, to: to as usize });
                let mut axes: Vec<_> = axes.filter(|axis| axis.len > 1).collect();
                axes.order_by_key(|axis| axis.from.unsigned_abs());
                self.gather(self.byte_offset(&piece.origin), &axes, &mut out[filled..])?;
                filled += piece.len() * self.element_size;
            }
        }
        if self.swap_bytes {
            swap_bytes(out, self.word_size);
        }
        Ok(())
    }

    fn strides(&self) -> Option<&[isize]> {
        Some(&self.strides)
    }

    fn wanted_tile_len(&self) -> usize {
        self.wanted_tile_len
    }

    fn verify(&self) -> Result<()> {
        self.storage.verify()
    }
}
