//! `ndarray` views as tensors, without copying them.

use std::ops::Range;

use ndarray::{ArrayView, ArrayViewD, Dimension, Slice};

use super::{DType, Source, Tensor, Tile};
use crate::error::Result;

mod sealed {
    pub trait Sealed: bytemuck::NoUninit + Send + Sync {
        fn widened(self) -> f64;
        fn narrowed(value: f64) -> Self;
    }
}

/// A type that the elements of a compared array may have.
///
/// Implemented for `f64`, `f32`, [`half::f16`], [`half::bf16`], `bool` and the integers up to 64 bits.
pub trait Element: sealed::Sealed {
    /// The name that reports give this type.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($element:ty => $dtype:ident),*; $widen:expr, $narrow:expr) => {$(
        impl sealed::Sealed for $element {
            fn widened(self) -> f64 {
                $widen(self)
            }

            fn narrowed(value: f64) -> Self {
                $narrow(value)
            }
        }
        impl Element for $element {
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}

elements!(half::f16 => F16, half::bf16 => Bf16; f64::from, Self::from_f64);
elements!(bool => Bool; f64::from, |value| value != 0.0);
elements!(f64 => F64; f64::from, f64::from);
elements!(
    f32 => F32, i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64;
    |value| value as f64, |value| value as Self
);

impl<T: Element> Source for ArrayViewD<'_, T> {
    fn read(&self, tile: &Tile, positions: Range<usize>, mut out: &mut [u8]) -> Result<()> {
        for piece in tile.pieces(positions) {
            let view = self.slice_each_axis(|axis| Slice::from(piece.range(axis.axis.0)));
            let (target, rest) = out.split_at_mut(view.len() * size_of::<T>());
            match view.as_slice() {
                Some(elements) => target.copy_from_slice(bytemuck::cast_slice(elements)),
                None => copy_strided(&view, target),
            }
            out = rest;
        }
        Ok(())
    }

    fn strides(&self) -> Option<&[isize]> {
        Some(ArrayViewD::strides(self))
    }
}

/// Row by row, since `ndarray` walks one axis far faster than several.
fn copy_strided<T: Element>(view: &ArrayViewD<T>, out: &mut [u8]) {
    let row_bytes = view.shape().last().unwrap_or(&1) * size_of::<T>();
    for (row, out) in view.rows().into_iter().zip(out.chunks_mut(row_bytes)) {
        for (element, out) in row.iter().zip(out.chunks_exact_mut(size_of::<T>())) {
            out.copy_from_slice(bytemuck::bytes_of(element));
        }
    }
}

impl<'a> Tensor<'a> {
    pub fn from_array<T: Element, D: Dimension>(array: ArrayView<'a, T, D>) -> Result<Self> {
        super::checked_len(array.shape())?;
        Ok(Self::computed(T::DTYPE, array.shape(), array.clone().into_dyn()))
    }
}
