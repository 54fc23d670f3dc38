//! Real views of a complex tensor, and the way back.

use std::ops::Range;

use fearless_simd::Level;

use super::{Buffer, Complex, DType, Source, Tensor, Tile, decode};
use crate::error::Result;

/// One of the two parts of a complex number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Real,
    Imaginary,
}

impl Part {
    pub fn of(self, value: Complex) -> f64 {
        match self {
            Self::Real => value.re,
            Self::Imaginary => value.im,
        }
    }
}

/// The narrower of f32 and f64 that holds the values, or the parts, of `dtype`.
fn holder(dtype: DType) -> DType {
    if dtype.fits_f32() { DType::F32 } else { DType::F64 }
}

struct PartOf<'a> {
    whole: Tensor<'a>,
    part: Part,
}

impl Source for PartOf<'_> {
    fn read(&self, tile: &Tile, positions: Range<usize>, out: &mut [u8]) -> Result<()> {
        let values = self.whole.read_complex(tile, positions)?;
        decode::store(holder(self.whole.dtype()), values.into_iter().map(|value| self.part.of(value)), out);
        Ok(())
    }

    fn strides(&self) -> Option<&[isize]> {
        self.whole.source().strides()
    }

    fn verify(&self) -> Result<()> {
        self.whole.verify()
    }
}

struct Joined<'a> {
    real: Tensor<'a>,
    imaginary: Tensor<'a>,
    part_dtype: DType,
}

impl Source for Joined<'_> {
    fn read(&self, tile: &Tile, positions: Range<usize>, out: &mut [u8]) -> Result<()> {
        let real = self.real.read_f64(tile, positions.clone())?;
        let imaginary = self.imaginary.read_f64(tile, positions)?;
        let interleaved = real.into_iter().zip(imaginary).flat_map(|(re, im)| [re, im]);
        decode::store(self.part_dtype, interleaved, out);
        Ok(())
    }

    fn strides(&self) -> Option<&[isize]> {
        self.real.source().strides()
    }

    fn verify(&self) -> Result<()> {
        self.real.verify()?;
        self.imaginary.verify()
    }
}

impl<'a> Tensor<'a> {
    /// As [`Self::read_f64`], with both parts. A real value has an imaginary part of 0.
    pub fn read_complex(&self, tile: &Tile, positions: Range<usize>) -> Result<Vec<Complex>> {
        let mut values = vec![Complex::default(); positions.len()];
        let mut buffer = Buffer::reused();
        let bytes = buffer.slice_mut(positions.len() * self.dtype().size());
        self.read(tile, positions, bytes)?;
        decode::to_complex(Level::new(), self.dtype(), bytes, &mut values);
        buffer.release();
        Ok(values)
    }

    /// One part of each element, as f32 or f64.
    pub fn part(&self, part: Part) -> Self {
        Self::computed(holder(self.dtype()), self.shape(), PartOf { whole: self.clone(), part })
    }

    /// A complex tensor from two real ones of one shape.
    pub fn from_parts(real: Self, imaginary: Self) -> Self {
        let fits_f32 = real.dtype().fits_f32() && imaginary.dtype().fits_f32();
        let dtype = if fits_f32 { DType::C64 } else { DType::C128 };
        let shape = real.shape().to_vec();
        Self::computed(dtype, &shape, Joined { real, imaginary, part_dtype: dtype.part() })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::tensor::Value;

    #[test]
    fn parts_keep_their_places_through_a_byte_swap_and_a_transpose() {
        let bytes: Vec<u8> = (0..12).flat_map(|part| f64::from(part).to_be_bytes()).collect();
        let stored = Tensor::stored(DType::C128, &[2, 3], Arc::new(bytes), 0).byte_swapped();
        let tensor = stored.permuted(&[1, 0]).unwrap();
        let imaginary = tensor.part(Part::Imaginary);
        assert_eq!(imaginary.read_f64(&Tile::whole(&[3, 2]), 0..6).unwrap(), [1.0, 7.0, 3.0, 9.0, 5.0, 11.0]);
        let swapped = Tensor::from_parts(imaginary, tensor.part(Part::Real));
        assert_eq!(swapped.get(&[2, 1]).unwrap().0, Value::Complex { re: 11.0, im: 10.0 });
    }
}
