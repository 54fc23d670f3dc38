//! Tensors computed on demand from others: dequantised values, thresholds and what-ifs.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;

use super::{Buffer, DType, Source, Tensor, Tile, decode};
use crate::error::Result;
use crate::simd::dispatch;

/// Elements are decoded and combined this many at a time, so that they stay in the first-level cache.
const BATCH: usize = 512;

/// One input of a computed tensor, during one read.
struct Column {
    bytes: Buffer,
    values: [f64; BATCH],
}

/// Writes the results for one batch of the columns' values.
type Combine<'a> = dyn Fn(&[Column], &mut [u8]) + Send + Sync + 'a;

/// An element-wise function of tensors of one shape, with an f64, f32 or bool result.
struct Combined<'a> {
    inputs: Vec<Tensor<'a>>,
    dtype: DType,
    combine: Box<Combine<'a>>,
}

impl Source for Combined<'_> {
    fn read(&self, tile: &Tile, positions: Range<usize>, out: &mut [u8]) -> Result<()> {
        let mut columns = Vec::with_capacity(self.inputs.len());
        for input in &self.inputs {
            let mut column = Column { bytes: Buffer::reused(), values: [0.0; BATCH] };
            if input.is_constant() {
                column.values.fill(input.get(&tile.origin)?.0.to_f64());
            } else {
                let bytes = column.bytes.slice_mut(positions.len() * input.dtype().size());
                input.read(tile, positions.clone(), bytes)?;
            }
            columns.push(column);
        }
        let level = Level::new();
        for (start, out) in (0..).step_by(BATCH).zip(out.chunks_mut(BATCH * self.dtype.size())) {
            let len = out.len() / self.dtype.size();
            for (column, input) in
                columns.iter_mut().zip(&self.inputs).filter(|(_, input)| !input.is_constant())
            {
                let size = input.dtype().size();
                let bytes = &column.bytes.slice_mut((start + len) * size)[start * size..];
                decode::to_f64(level, input.dtype(), bytes, &mut column.values[..len]);
            }
            (self.combine)(&columns, out);
        }
        for column in &mut columns {
            std::mem::take(&mut column.bytes).release();
        }
        Ok(())
    }

    fn wanted_tile_len(&self) -> usize {
        self.inputs[0].wanted_tile_len()
    }

    fn strides(&self) -> Option<&[isize]> {
        self.inputs[0].source().strides()
    }

    fn verify(&self) -> Result<()> {
        self.inputs.iter().try_for_each(Tensor::verify)
    }
}

struct Generated<F>(F);

impl<F: Fn(&Tile) -> Result<Vec<f32>> + Send + Sync> Source for Generated<F> {
    fn read(&self, tile: &Tile, positions: Range<usize>, mut out: &mut [u8]) -> Result<()> {
        for piece in tile.pieces(positions) {
            out.write_all(bytemuck::cast_slice(&self.0(&piece)?))?;
        }
        Ok(())
    }

    fn strides(&self) -> Option<&[isize]> {
        None
    }
}

impl<'a> Tensor<'a> {
    /// An f32 tensor whose tiles `generate` computes.
    pub fn generated(
        shape: &[usize],
        generate: impl Fn(&Tile) -> Result<Vec<f32>> + Send + Sync + 'a,
    ) -> Self {
        Self::computed(DType::F32, shape, Generated(generate))
    }

    /// It takes the room of one element, whatever its shape.
    pub fn zeros(dtype: DType, shape: &[usize]) -> Self {
        let zero = Self::stored(dtype, shape, Arc::new(vec![0; dtype.size()]), 0);
        zero.with_strides(vec![0; shape.len()])
    }

    /// Zeros of this tensor's type and shape.
    pub fn zeros_like(&self) -> Self {
        Self::zeros(self.dtype(), self.shape())
    }

    /// Applies `combine` to the elements of `inputs`, which have one shape. `dtype` is f64, f32 or bool.
    pub fn combined<const N: usize>(
        inputs: [Self; N],
        dtype: DType,
        combine: impl Fn([f64; N]) -> f64 + Send + Sync + 'a,
    ) -> Self {
        let shape = inputs[0].shape().to_vec();
        let combine = Box::new(move |columns: &[Column], out: &mut [u8]| {
            let columns = &columns[..N];
            let results =
                (0..BATCH).map(|at| combine(std::array::from_fn(|input| columns[input].values[at])));
            dispatch!(Level::new(), _ => decode::store(dtype, results, out));
        });
        Self::computed(dtype, &shape, Combined { inputs: inputs.into(), dtype, combine })
    }
}
