//! Lazy rearrangements: slicing, reshaping, permuting, broadcasting and reinterpreting.

use std::sync::Arc;

use super::lazy::Body;
use super::strided::Strided;
use super::{DType, Pick, Storage, Tensor, Tile, c_strides, checked_len};
use crate::error::{Result, bail};
use crate::text::{bracketed, grouped, joined};

/// A read of this many bytes spends about as long on copying as on its system call.
const LONG_RUN_BYTES: usize = 2 << 10;
/// A reshaped tensor asks for tiles no larger than this, whatever that does to its runs.
const MAX_WANTED_BYTES: usize = 4 << 20;

/// A tensor's elements in C order, which lets a view stand on any other tensor.
impl Storage for Tensor<'_> {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        let whole = Tile::whole(self.shape());
        let size = self.dtype().size();
        for (offset, out) in runs {
            let first = offset as usize / size;
            Tensor::read(self, &whole, first..first + out.len() / size, out)?;
        }
        Ok(())
    }

    fn verify(&self) -> Result<()> {
        Tensor::verify(self)
    }
}

/// The strides that give `new_shape` to the same elements in the same order, if any do.
fn strides_for(new_shape: &[usize], shape: &[usize], strides: &[isize]) -> Option<Vec<isize>> {
    if new_shape.contains(&0) {
        return Some(c_strides(new_shape));
    }
    let mut old_axes = shape.iter().zip(strides).rev().filter(|&(&len, _)| len > 1);
    let mut new_strides = vec![0; new_shape.len()];
    // What is left of the old axes that have been taken so far, which are evenly spaced.
    let mut spare_len = 1;
    let mut spare_stride = 1;
    for (new_stride, &len) in new_strides.iter_mut().zip(new_shape).rev() {
        while spare_len % len != 0 {
            let (&old_len, &old_stride) = old_axes.next()?;
            if spare_len == 1 {
                spare_stride = old_stride;
            } else if old_stride != spare_stride * spare_len as isize {
                return None;
            }
            spare_len *= old_len;
        }
        *new_stride = spare_stride;
        spare_len /= len;
        spare_stride *= len as isize;
    }
    Some(new_strides)
}

impl<'a> Tensor<'a> {
    /// A C-order layout whose storage is this tensor, for a view that strides alone cannot give.
    fn flattened(&self) -> Strided<'a> {
        // If this tensor is transposed, a tile must be long to cover a long run of what lies underneath.
        let size = self.dtype().size();
        let order = self.axes_by_density();
        let wanted_tile_len = match order.first() {
            Some(&densest) if order.iter().any(|&axis| axis > densest) => {
                let run_len = (LONG_RUN_BYTES / size).min(self.shape()[densest]);
                (run_len * c_strides(self.shape())[densest] as usize).min(MAX_WANTED_BYTES / size)
            }
            _ => self.wanted_tile_len(),
        };
        Strided { wanted_tile_len, ..Strided::new(self.dtype(), self.shape(), Arc::new(self.clone())) }
    }

    fn layout(&self) -> Strided<'a> {
        match self.body() {
            Body::Stored(layout) => layout.clone(),
            Body::Computed(_) => self.flattened(),
        }
    }

    fn with_layout(&self, shape: Vec<usize>, layout: Strided<'a>) -> Self {
        Self::new(self.dtype(), &shape, Body::Stored(layout))
    }

    /// The same storage under other strides. The caller has checked that they stay inside it.
    pub fn with_strides(&self, strides: Vec<isize>) -> Self {
        self.with_layout(self.shape().to_vec(), Strided { strides, ..self.layout() })
    }

    pub fn byte_swapped(&self) -> Self {
        let layout = self.layout();
        self.with_layout(self.shape().to_vec(), Strided { swap_bytes: !layout.swap_bytes, ..layout })
    }

    /// The same bits as another type of the same size.
    pub fn reinterpreted(&self, dtype: DType) -> Result<Self> {
        if dtype.size() != self.dtype().size() {
            let stored = self.dtype();
            let size = stored.size();
            bail!("{stored} elements cannot be read as {dtype}: give a dtype of {size} bytes, or none");
        }
        if dtype.is_nibble() && !self.dtype().is_nibble() {
            return Ok(self.low_nibbles(dtype));
        }
        Ok(Self::new(dtype, self.shape(), self.body().clone()))
    }

    /// Takes one pick per axis.
    pub fn sliced(&self, picks: &[Pick]) -> Self {
        let layout = self.layout();
        let start = layout.byte_offset(&picks.iter().map(|pick| pick.start).collect::<Vec<_>>());
        let kept = picks.iter().zip(&layout.strides).filter(|(pick, _)| pick.keeps_axis);
        let (shape, strides) = kept.map(|(pick, stride)| (pick.len, pick.step * stride)).unzip();
        self.with_layout(shape, Strided { start, strides, ..layout })
    }

    pub fn cropped(&self, tile: &Tile) -> Self {
        self.sliced(&(0..self.shape().len()).map(|axis| Pick::range(tile.range(axis))).collect::<Vec<_>>())
    }

    /// As `np.transpose`.
    pub fn permuted(&self, order: &[usize]) -> Result<Self> {
        if order.len() != self.shape().len() || !(0..order.len()).all(|axis| order.contains(&axis)) {
            bail!("{} must name each axis of {} once, from 0", joined(order, ","), bracketed(self.shape()));
        }
        let layout = self.layout();
        let (shape, strides) = order.iter().map(|&axis| (self.shape()[axis], layout.strides[axis])).unzip();
        Ok(self.with_layout(shape, Strided { strides, ..layout }))
    }

    /// As `np.reshape`, in C order.
    pub fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        if checked_len(shape)? != self.len() {
            let from = bracketed(self.shape());
            let len = grouped(self.len());
            bail!("{from} has {len} elements, which do not fill {}", bracketed(shape));
        }
        if shape == self.shape() {
            return Ok(self.clone());
        }
        let layout = self.layout();
        let layout = match strides_for(shape, self.shape(), &layout.strides) {
            Some(strides) => Strided { strides, ..layout },
            None => Strided { strides: c_strides(shape), ..self.flattened() },
        };
        Ok(self.with_layout(shape.to_vec(), layout))
    }

    /// Each element `times` over along `axis`, as `np.repeat`.
    pub fn repeated(&self, axis: usize, times: usize) -> Result<Self> {
        let mut shape = self.shape().to_vec();
        shape.insert(axis + 1, 1);
        let with_new_axis = self.reshaped(&shape)?;
        shape[axis + 1] = times;
        let copies = with_new_axis.broadcast(&shape)?;
        shape.remove(axis + 1);
        shape[axis] *= times;
        copies.reshaped(&shape)
    }

    /// As `np.broadcast_to`.
    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        let fits = self
            .shape()
            .iter()
            .rev()
            .zip(shape.iter().rev())
            .all(|(&own, &wanted)| own == wanted || own == 1);
        if !fits || self.shape().len() > shape.len() {
            bail!("the shape {} does not broadcast to {}", bracketed(self.shape()), bracketed(shape));
        }
        let layout = self.layout();
        let mut strides = vec![0; shape.len() - self.shape().len()];
        strides.extend(
            self.shape().iter().zip(&layout.strides).map(|(&len, &stride)| if len == 1 { 0 } else { stride }),
        );
        Ok(self.with_layout(shape.to_vec(), Strided { strides, ..layout }))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{ArrayD, IxDyn, Slice};

    use super::*;

    #[test]
    fn a_reshape_keeps_strides_where_it_only_splits_or_joins_adjoining_axes() {
        let fortran = [1, 6];
        assert_eq!(strides_for(&[2, 3, 1, 4], &[6, 4], &fortran), Some(vec![3, 1, 24, 6]));
        assert_eq!(strides_for(&[24], &[6, 4], &fortran), None);
        assert_eq!(strides_for(&[4, 6], &[6, 4], &fortran), None);
        assert_eq!(strides_for(&[4, 6], &[6, 4], &[-4, -1]), Some(vec![-6, -1]));
    }

    #[test]
    fn chains_of_views_read_what_ndarray_reads() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let rank = random.usize(0..5);
            let longest = [1, 3_000_000, 1500, 60, 18][rank] / if seed % 20 == 0 { 1 } else { 5 };
            let shape: Vec<_> = (0..rank).map(|_| random.usize(1..=longest.max(1))).collect();
            let values: Vec<u32> = (0..shape.iter().product::<usize>() as u32).collect();
            let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_be_bytes()).collect();
            let mut tensor = Tensor::stored(DType::U32, &shape, Arc::new(bytes), 0).byte_swapped();
            let mut array = ArrayD::from_shape_vec(IxDyn(&shape), values).unwrap();
            for _ in 0..3 {
                let mut order: Vec<_> = (0..rank).collect();
                random.shuffle(&mut order);
                match random.u8(0..3) {
                    0 => (tensor, array) = (tensor.permuted(&order).unwrap(), array.permuted_axes(order)),
                    1 => {
                        let shape: Vec<_> = order.iter().map(|&axis| array.shape()[axis]).collect();
                        tensor = tensor.reshaped(&shape).unwrap();
                        array = ArrayD::from_shape_vec(shape, array.iter().copied().collect()).unwrap();
                    }
                    _ if rank > 0 => {
                        let steps: Vec<isize> =
                            (0..rank).map(|_| [1, 1, -1, 2, -3, 400][random.usize(..6)]).collect();
                        let slices: super::super::Slices =
                            joined(steps.iter().map(|step| format!("::{step}")), ",").parse().unwrap();
                        tensor = tensor.sliced(&slices.resolve(tensor.shape()).unwrap());
                        array.slice_each_axis_inplace(|axis| Slice::new(0, None, steps[axis.axis.0]));
                    }
                    _ => {}
                }
            }
            let skip = random.usize(0..array.len());
            let read = tensor.read_f64(&Tile::whole(tensor.shape()), skip..array.len()).unwrap();
            assert!(
                read.into_iter().eq(array.iter().skip(skip).map(|&value| f64::from(value))),
                "seed {seed}"
            );
        }
    }
}
