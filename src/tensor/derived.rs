//! Tensors computed on demand from others: dequantised values, decisions and what-ifs.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use super::{DType, Source, Tensor, Tile, Value, decode};
use crate::error::{Result, bail};
use crate::text::bracketed;

/// Elements are computed this many at a time, so that their temporaries stay in the cache.
const BATCH: usize = 1 << 16;

/// An element-wise function of tensors of one shape, with an f64, f32 or bool result.
struct Combined<'a, const N: usize, F> {
    inputs: [Tensor<'a>; N],
    dtype: DType,
    combine: F,
}

impl<const N: usize, F: Fn([f64; N]) -> f64 + Send + Sync> Source for Combined<'_, N, F> {
    fn read(&self, tile: &Tile, positions: Range<usize>, out: &mut [u8]) -> Result<()> {
        let mut columns: [Vec<f64>; N] = std::array::from_fn(|_| Vec::new());
        for (column, input) in columns.iter_mut().zip(&self.inputs) {
            *column = input.read_f64(tile, positions.clone())?;
        }
        let results =
            (0..positions.len()).map(|i| (self.combine)(std::array::from_fn(|input| columns[input][i])));
        decode::store(self.dtype, results, out);
        Ok(())
    }

    fn strides(&self) -> Option<&[isize]> {
        self.inputs[0].source().strides()
    }

    fn verify(&self) -> Result<()> {
        self.inputs.iter().try_for_each(Tensor::verify)
    }
}

/// The index of the largest element along `axis`.
struct Argmax<'a> {
    input: Tensor<'a>,
    axis: usize,
}

impl Argmax<'_> {
    /// As in NumPy, the first index wins a tie and the first NaN beats everything.
    fn winners(&self, piece: &Tile) -> Result<Vec<i64>> {
        let (dtype, len) = (self.input.dtype, self.input.shape[self.axis]);
        let mut lines = piece.clone();
        lines.origin.insert(self.axis, 0);
        lines.extent.insert(self.axis, len);
        let inner: usize = lines.extent[self.axis + 1..].iter().product();
        let mut best = vec![(0, Value::Float(f64::NEG_INFINITY)); piece.len()];
        let mut bytes = Vec::new();
        for start in (0..lines.len()).step_by(BATCH) {
            let count = BATCH.min(lines.len() - start);
            bytes.resize(count * dtype.size(), 0);
            self.input.read(&lines, start..start + count, &mut bytes)?;
            let (mut line, mut place, mut lane) = (start / inner / len, start / inner % len, start % inner);
            for i in 0..count {
                let (value, best) = (Value::read(dtype, &bytes, i), &mut best[line * inner + lane]);
                let wins = match (value, best.1) {
                    (Value::Int(value), Value::Int(best)) => value > best,
                    (value, best) => value.to_f64() > best.to_f64() || value.is_nan() && !best.is_nan(),
                };
                if wins {
                    *best = (place as i64, value);
                }
                lane += 1;
                if lane == inner {
                    (line, place, lane) =
                        if place + 1 == len { (line + 1, 0, 0) } else { (line, place + 1, 0) };
                }
            }
        }
        Ok(best.into_iter().map(|(place, _)| place).collect())
    }
}

impl Source for Argmax<'_> {
    fn read(&self, tile: &Tile, positions: Range<usize>, out: &mut [u8]) -> Result<()> {
        let mut targets = out.as_chunks_mut().0.iter_mut();
        for piece in tile.pieces(positions) {
            self.winners(&piece)?
                .into_iter()
                .zip(&mut targets)
                .for_each(|(place, to)| *to = place.to_ne_bytes());
        }
        Ok(())
    }

    fn strides(&self) -> Option<&[isize]> {
        None
    }

    fn verify(&self) -> Result<()> {
        self.input.verify()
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

    /// Zeros of this tensor's type and shape.
    pub fn zeros_like(&self) -> Self {
        let zero = Self::stored(self.dtype, &self.shape, Arc::new(vec![0; self.dtype.size()]), 0);
        zero.with_strides(vec![0; self.shape.len()])
    }

    /// Applies `combine` to the elements of `inputs`, which have one shape. `dtype` is f64, f32 or bool.
    pub fn combined<const N: usize>(
        inputs: [Self; N],
        dtype: DType,
        combine: impl Fn([f64; N]) -> f64 + Send + Sync + 'a,
    ) -> Self {
        Self::computed(dtype, &inputs[0].shape.clone(), Combined { inputs, dtype, combine })
    }

    /// The index of the largest element along `axis`, which the result lacks.
    pub fn argmax(&self, axis: usize) -> Result<Self> {
        if self.shape.get(axis).is_none_or(|&len| len == 0) {
            bail!("the shape {} has no elements along an axis {axis}", bracketed(&self.shape));
        }
        let mut shape = self.shape.clone();
        shape.remove(axis);
        Ok(Self::computed(DType::I64, &shape, Argmax { input: self.clone(), axis }))
    }
}
