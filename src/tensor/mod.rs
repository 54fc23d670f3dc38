//! A tensor is a dtype, a shape and a source of tiles. Nothing here holds a whole tensor in memory.

mod array;
mod complex;
pub(crate) mod decode;
mod derived;
mod dtype;
mod float;
mod nibbles;
mod parts;
mod slices;
mod storage;
mod strided;
mod tile;
mod value;
mod view;

use std::ops::Range;
use std::sync::Arc;

pub use array::Element;
pub(crate) use complex::{Complex, SAFE_SQUARES};
pub(crate) use decode::Buffer;
pub use dtype::DType;
pub(crate) use float::{FloatFormat, power_of_two};
pub(crate) use parts::Part;
pub(crate) use slices::{Pick, Slices, parse_list};
pub(crate) use storage::{InputFile, Stamp, Storage, record_reads, was_read};
use strided::Strided;
pub(crate) use tile::{Tile, advance, c_strides, ravel, unravel};
pub use value::Value;

use crate::error::{Result, bail};
use crate::text::bracketed;

/// NumPy's own limit.
pub(crate) const MAX_RANK: usize = 64;
/// Far above any real tensor, and low enough that no offset can overflow.
const MAX_ELEMENTS: usize = 1 << 44;

/// Produces a tensor's elements on demand.
pub(crate) trait Source: Send + Sync {
    /// Writes the elements at `positions` of `tile` to `out`, as native-endian bytes.
    fn read(&self, tile: &Tile, positions: Range<usize>, out: &mut [u8]) -> Result<()>;

    /// The layout underneath, so that a scan can choose tiles that are quick to read. `None` is C order.
    fn strides(&self) -> Option<&[isize]>;
}

#[derive(Clone)]
enum Body<'a> {
    Stored(Strided<'a>),
    Computed(Arc<dyn Source + 'a>),
}

/// A lazily read tensor. Cloning one is cheap.
#[derive(Clone)]
pub(crate) struct Tensor<'a> {
    dtype: DType,
    shape: Vec<usize>,
    body: Body<'a>,
}

/// The number of elements in `shape`, which must be within the limits.
pub(crate) fn checked_len(shape: &[usize]) -> Result<usize> {
    if shape.len() > MAX_RANK {
        bail!("the tensor has {} axes, and the limit is {MAX_RANK}", shape.len());
    }
    match shape.iter().try_fold(1_usize, |product, &len| product.checked_mul(len.max(1))) {
        Some(..=MAX_ELEMENTS) => Ok(shape.iter().product()),
        _ => bail!("the shape {} is past the limit of 2^44 elements; is the file damaged?", bracketed(shape)),
    }
}

impl<'a> Tensor<'a> {
    /// Little-endian elements in C order from byte `start`. The caller has checked that they fit.
    pub fn stored(dtype: DType, shape: &[usize], storage: Arc<dyn Storage + 'a>, start: u64) -> Self {
        let layout =
            Strided { start, swap_bytes: cfg!(target_endian = "big"), ..Strided::new(dtype, shape, storage) };
        Self { dtype, shape: shape.to_vec(), body: Body::Stored(layout) }
    }

    fn computed(dtype: DType, shape: &[usize], source: impl Source + 'a) -> Self {
        Self { dtype, shape: shape.to_vec(), body: Body::Computed(Arc::new(source)) }
    }

    pub fn scalar(value: f64) -> Self {
        Self::stored(DType::F64, &[], Arc::new(value.to_le_bytes().to_vec()), 0)
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    fn source(&self) -> &dyn Source {
        match &self.body {
            Body::Stored(layout) => layout,
            Body::Computed(source) => source.as_ref(),
        }
    }

    /// The axes longer than 1, from the one whose elements lie closest together.
    pub fn axes_by_density(&self) -> Vec<usize> {
        let mut axes: Vec<_> = (0..self.shape.len()).rev().filter(|&axis| self.shape[axis] > 1).collect();
        if let Some(strides) =
            self.source().strides().filter(|strides| axes.iter().all(|&axis| strides[axis] != 0))
        {
            axes.sort_by_key(|&axis| strides[axis].unsigned_abs());
        }
        axes
    }

    /// Writes the elements at `positions` of `tile` to `out`, as native-endian bytes.
    pub fn read(&self, tile: &Tile, positions: Range<usize>, out: &mut [u8]) -> Result<()> {
        if positions.is_empty() { Ok(()) } else { self.source().read(tile, positions, out) }
    }

    /// As [`Self::read`], decoded. A complex element gives its modulus.
    pub fn read_f64(&self, tile: &Tile, positions: Range<usize>) -> Result<Vec<f64>> {
        let (mut buffer, mut values) = (Buffer::default(), vec![0.0; positions.len()]);
        let bytes = buffer.slice_mut(positions.len() * self.dtype.size());
        self.read(tile, positions, bytes)?;
        decode::to_f64(self.dtype, bytes, &mut values);
        Ok(values)
    }

    /// One element and, if it is real, its bit pattern.
    pub fn get(&self, index: &[usize]) -> Result<(Value, u64)> {
        let mut bytes = [0; DType::MAX_SIZE];
        self.read(&Tile::point(index), 0..1, &mut bytes[..self.dtype.size()])?;
        Ok((Value::read(self.dtype, &bytes, 0), decode::bits(self.dtype, &bytes, 0)))
    }
}
