//! The tensor itself: a dtype, a shape, and a way to read any tile.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use fearless_simd::Level;

use super::strided::Strided;
use super::{Buffer, DType, Source, Storage, Tile, Value, decode};
use crate::error::Result;
use crate::sort::Sort;

#[derive(Clone)]
pub(super) enum Body<'a> {
    Stored(Strided<'a>),
    Computed(Arc<dyn Source + 'a>),
}

/// A lazily read tensor. It is one pointer, since a pair has room for ten and a model may have many pairs.
#[derive(Clone)]
pub(crate) struct Tensor<'a>(Arc<Shared<'a>>);

/// What the clones of a tensor share.
struct Shared<'a> {
    dtype: DType,
    shape: Box<[usize]>,
    body: Body<'a>,
    true_count: OnceLock<usize>,
}

impl<'a> Tensor<'a> {
    pub(super) fn new(dtype: DType, shape: &[usize], body: Body<'a>) -> Self {
        Self(Arc::new(Shared { dtype, shape: shape.into(), body, true_count: OnceLock::new() }))
    }

    /// Little-endian elements in C order from byte `start`. The caller has checked that they fit.
    pub fn stored(dtype: DType, shape: &[usize], storage: Arc<dyn Storage + 'a>, start: u64) -> Self {
        let layout =
            Strided { start, swap_bytes: cfg!(target_endian = "big"), ..Strided::new(dtype, shape, storage) };
        Self::new(dtype, shape, Body::Stored(layout))
    }

    pub(super) fn computed(dtype: DType, shape: &[usize], source: impl Source + 'a) -> Self {
        Self::new(dtype, shape, Body::Computed(Arc::new(source)))
    }

    pub fn scalar(value: f64) -> Self {
        Self::stored(DType::F64, &[], Arc::new(value.to_le_bytes().to_vec()), 0)
    }

    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.0.shape
    }

    pub(super) fn body(&self) -> &Body<'a> {
        &self.0.body
    }

    /// For a mask: how many elements are true, once that is known.
    pub(super) fn true_count(&self) -> &OnceLock<usize> {
        &self.0.true_count
    }

    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    pub(super) fn source(&self) -> &dyn Source {
        match self.body() {
            Body::Stored(layout) => layout,
            Body::Computed(source) => source.as_ref(),
        }
    }

    /// The axes longer than 1, from the one whose elements lie closest together.
    pub fn axes_by_density(&self) -> Vec<usize> {
        let mut axes: Vec<_> = (0..self.shape().len()).rev().filter(|&axis| self.shape()[axis] > 1).collect();
        // A broadcast tensor is quick to read in any order.
        if let Some(strides) = self.source().strides()
            && axes.iter().all(|&axis| strides[axis] != 0)
        {
            axes.order_by_key(|&axis| strides[axis].unsigned_abs());
        }
        axes
    }

    /// The elements that a tile needs in order to be read quickly, or 0 if any number will do.
    pub fn wanted_tile_len(&self) -> usize {
        self.source().wanted_tile_len()
    }

    /// Whether it is one element, broadcast.
    pub(super) fn is_constant(&self) -> bool {
        matches!(self.body(), Body::Stored(layout) if layout.strides.iter().all(|&stride| stride == 0))
    }

    /// Writes the elements at `positions` of `tile` to `out`, as native-endian bytes.
    pub fn read(&self, tile: &Tile, positions: Range<usize>, out: &mut [u8]) -> Result<()> {
        if positions.is_empty() { Ok(()) } else { self.source().read(tile, positions, out) }
    }

    /// As [`Self::read`], decoded. A complex element gives its modulus.
    pub fn read_f64(&self, tile: &Tile, positions: Range<usize>) -> Result<Vec<f64>> {
        let mut values = vec![0.0; positions.len()];
        self.read_f64_into(tile, positions, &mut values)?;
        Ok(values)
    }

    /// As [`Self::read_f64`], for a loop that has room to reuse.
    pub fn read_f64_into(&self, tile: &Tile, positions: Range<usize>, out: &mut [f64]) -> Result<()> {
        if self.dtype() == DType::F64 {
            return self.read(tile, positions, bytemuck::cast_slice_mut(out));
        }
        let mut buffer = Buffer::reused();
        let bytes = buffer.slice_mut(positions.len() * self.dtype().size());
        self.read(tile, positions, bytes)?;
        decode::to_f64(Level::new(), self.dtype(), bytes, out);
        buffer.release();
        Ok(())
    }

    /// Finishes checking the checksums of the data underneath, where it has any.
    pub fn verify(&self) -> Result<()> {
        self.source().verify()
    }

    /// One element and, if it is real, its bit pattern.
    pub fn get(&self, index: &[usize]) -> Result<(Value, u64)> {
        let mut bytes = [0; DType::MAX_SIZE];
        self.read(&Tile::point(index), 0..1, &mut bytes[..self.dtype().size()])?;
        Ok((Value::read(self.dtype(), &bytes, 0), decode::bits(self.dtype(), &bytes, 0)))
    }
}
