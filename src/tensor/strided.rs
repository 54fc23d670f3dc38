//! Reading a tile of any strided layout with few, long reads.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use super::{DType, Source, Storage, Tile, advance, c_strides};
use crate::error::Result;

/// Reading through a gap of this many bytes costs less than another system call.
const CHEAP_GAP: usize = 1024;
const MAX_STAGED_BYTES: usize = 4 << 20;
/// Keeps staged runs off power-of-two addresses, where they would evict each other from the cache.
const RUN_PADDING: usize = 16;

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
}

/// One axis of a copy.
#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    from: isize,
    to: usize,
}

impl Axis {
    const UNIT: Self = Self { len: 1, from: 1, to: 1 };

    fn reach(self) -> usize {
        self.from.unsigned_abs() * (self.len - 1)
    }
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

    /// Copies the box that `axes` describe, which are sorted by their stride in storage.
    fn gather(&self, start: u64, axes: &[Axis], out: &mut [u8]) -> Result<()> {
        let size = self.element_size;
        let (mut run, mut inner) = (1, 0);
        while axes.get(inner).is_some_and(|axis| axis.from.unsigned_abs() <= run + CHEAP_GAP / size) {
            run += axes[inner].reach();
            inner += 1;
        }
        let runs: usize = axes[inner..].iter().map(|axis| axis.len).product();
        let byte_step = |axis: &Axis, count: usize| (axis.from * (count * size) as isize) as i64;

        if let Some((&widest, rest)) = axes.split_last().filter(|_| runs * run * size > MAX_STAGED_BYTES) {
            let half = widest.len / 2;
            for (skip, len) in [(0, half), (half, widest.len - half)] {
                let axes: Vec<_> =
                    rest.iter().copied().chain((len > 1).then_some(Axis { len, ..widest })).collect();
                let start = start.wrapping_add_signed(byte_step(&widest, skip));
                self.gather(start, &axes, &mut out[skip * widest.to * size..])?;
            }
            return Ok(());
        }

        let backward: usize =
            axes[..inner].iter().filter(|axis| axis.from < 0).map(|axis| axis.reach()).sum();
        let mut offsets = vec![start - (backward * size) as u64];
        let pitch = if run >= 128 { run + RUN_PADDING } else { run };
        let mut staged_axes = axes.to_vec();
        for axis in &mut staged_axes[inner..] {
            let earlier = offsets.len();
            for i in earlier..earlier * axis.len {
                offsets.push(offsets[i - earlier].wrapping_add_signed(byte_step(axis, 1)));
            }
            axis.from = (earlier * pitch) as isize;
        }

        let mut staging = STAGING.take();
        staging.resize(staging.len().max(runs * pitch * size), 0);
        let buffers = staging.chunks_mut(pitch * size).map(|padded| &mut padded[..run * size]);
        self.storage.read(&mut offsets.into_iter().zip(buffers))?;
        match size {
            1 => rearrange::<1>(&staging, backward, staged_axes, out),
            2 => rearrange::<2>(&staging, backward, staged_axes, out),
            4 => rearrange::<4>(&staging, backward, staged_axes, out),
            8 => rearrange::<8>(&staging, backward, staged_axes, out),
            _ => rearrange::<16>(&staging, backward, staged_axes, out),
        }
        STAGING.set(staging);
        Ok(())
    }
}

/// A strided copy in memory. The axes that are densest on each side are walked together, in strips.
fn rearrange<const SIZE: usize>(from: &[u8], first: usize, mut axes: Vec<Axis>, to: &mut [u8]) {
    const STRIP: usize = 32;
    let (from, to) = (from.as_chunks::<SIZE>().0, to.as_chunks_mut::<SIZE>().0);
    let written = axes.iter().position(|axis| axis.to == 1).map_or(Axis::UNIT, |at| axes.remove(at));
    let read = if axes.is_empty() { Axis::UNIT } else { axes.remove(0) };
    axes.reverse();
    let lens: Vec<_> = axes.iter().map(|axis| axis.len).collect();
    let mut index = vec![0; axes.len()];
    loop {
        let source =
            first as isize + axes.iter().zip(&index).map(|(axis, &i)| axis.from * i as isize).sum::<isize>();
        let target: usize = axes.iter().zip(&index).map(|(axis, i)| axis.to * i).sum();
        let strip = if written.from == 1 { written.len } else { STRIP };
        for column in (0..written.len).step_by(strip) {
            let width = strip.min(written.len - column);
            for row in 0..read.len {
                let source = (source + read.from * row as isize + written.from * column as isize) as usize;
                let target = &mut to[target + read.to * row + column..][..width];
                if written.from == 1 {
                    target.copy_from_slice(&from[source..][..width]);
                } else {
                    for (i, element) in target.iter_mut().enumerate() {
                        *element = from[source.wrapping_add_signed(written.from * i as isize)];
                    }
                }
            }
        }
        if !advance(&mut index, &lens) {
            return;
        }
    }
}

fn swap_bytes(bytes: &mut [u8], size: usize) {
    match size {
        2 => bytes.as_chunks_mut().0.iter_mut().for_each(|e| *e = u16::from_be_bytes(*e).to_le_bytes()),
        4 => bytes.as_chunks_mut().0.iter_mut().for_each(|e| *e = u32::from_be_bytes(*e).to_le_bytes()),
        8 => bytes.as_chunks_mut().0.iter_mut().for_each(|e| *e = u64::from_be_bytes(*e).to_le_bytes()),
        _ => {}
    }
}

impl Source for Strided<'_> {
    fn read(&self, tile: &Tile, positions: Range<usize>, out: &mut [u8]) -> Result<()> {
        if self.is_contiguous(&tile.extent) {
            self.storage.read_at(
                self.byte_offset(&tile.origin) + (positions.start * self.element_size) as u64,
                out,
            )?;
        } else {
            let mut filled = 0;
            for piece in tile.pieces(positions) {
                let axes = piece.extent.iter().zip(&self.strides).zip(c_strides(&piece.extent));
                let axes = axes.map(|((&len, &from), to)| Axis { len, from, to: to as usize });
                let mut axes: Vec<_> = axes.filter(|axis| axis.len > 1).collect();
                axes.sort_by_key(|axis| axis.from.unsigned_abs());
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

    fn verify(&self) -> Result<()> {
        self.storage.verify()
    }
}
