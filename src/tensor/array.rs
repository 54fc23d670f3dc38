//! `ndarray` views as tensors, without copying them.

use std::ops::Range;

use ndarray::{ArrayView, ArrayViewD, Dimension, Slice};

use super::{DType, Source, Tensor, Tile};
use crate::error::Result;

mod sealed {
    pub trait Sealed: bytemuck::NoUninit + Send + Sync {}
}

/// A type that the elements of a compared array may have.
///
/// Implemented for `f64`, `f32`, [`half::f16`], [`half::bf16`], `bool` and the integers up to 64 bits.
pub trait Element: sealed::Sealed {
    /// The name that reports give this type.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($element:ty => $dtype:ident),*) => {$(
        impl sealed::Sealed for $element {}
        impl Element for $element {
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}

elements!(f64 => F64, f32 => F32, half::f16 => F16, half::bf16 => Bf16, bool => Bool);
elements!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64);

impl<T: Element> Source for ArrayViewD<'_, T> {
    fn read(&self, tile: &Tile, positions: Range<usize>, mut out: &mut [u8]) -> Result<()> {
        for piece in tile.pieces(positions) {
            let view = self.slice_each_axis(|axis| Slice::from(piece.range(axis.axis.0)));
            let (target, rest) = out.split_at_mut(view.len() * size_of::<T>());
            match view.as_slice() {
                Some(elements) => target.copy_from_slice(bytemuck::cast_slice(elements)),
                None => {
                    for (row, target) in
                        view.rows().into_iter().zip(target.chunks_mut(row_bytes::<T>(&piece)))
                    {
                        for (element, target) in row.iter().zip(target.chunks_exact_mut(size_of::<T>())) {
                            target.copy_from_slice(bytemuck::bytes_of(element));
                        }
                    }
                }
            }
            out = rest;
        }
        Ok(())
    }

    fn strides(&self) -> Option<&[isize]> {
        Some(ArrayViewD::strides(self))
    }
}

fn row_bytes<T>(tile: &Tile) -> usize {
    tile.extent.last().unwrap_or(&1) * size_of::<T>()
}

impl<'a> Tensor<'a> {
    pub fn from_array<T: Element, D: Dimension>(array: ArrayView<'a, T, D>) -> Result<Self> {
        super::checked_len(array.shape())?;
        Ok(Self::computed(T::DTYPE, array.shape(), array.clone().into_dyn()))
    }
}
