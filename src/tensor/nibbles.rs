//! 4-bit elements. A tensor gives each a byte of its own, so that no other code handles halves of bytes.

use std::ops::Range;
use std::sync::Arc;

use super::{DType, Source, Storage, Tensor, Tile, checked_len, decode};
use crate::error::{Result, bail};

/// Packed nibbles, low first, as one byte for each.
struct Unpacked<'a> {
    packed: Arc<dyn Storage + 'a>,
    start: u64,
}

impl Storage for Unpacked<'_> {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        let runs: Vec<_> = runs.collect();
        let room = |(first, out): &(u64, &mut [u8])| vec![0; (*first as usize % 2 + out.len()).div_ceil(2)];
        let mut packed: Vec<Vec<u8>> = runs.iter().map(room).collect();
        let offsets = runs.iter().map(|(first, _)| self.start + first / 2);
        self.packed.read(&mut offsets.zip(packed.iter_mut().map(Vec::as_mut_slice)))?;
        for ((first, out), packed) in runs.into_iter().zip(packed) {
            match out.split_first_mut() {
                Some((head, rest)) if first % 2 == 1 => {
                    *head = packed[0] >> 4;
                    unpack(&packed[1..], rest);
                }
                _ => unpack(&packed, out),
            }
        }
        Ok(())
    }

    fn verify(&self) -> Result<()> {
        self.packed.verify()
    }
}

fn unpack(packed: &[u8], out: &mut [u8]) {
    let (pairs, odd_one) = out.as_chunks_mut();
    for (pair, byte) in pairs.iter_mut().zip(packed) {
        *pair = [byte & 0xf, byte >> 4];
    }
    if let [last] = odd_one {
        *last = packed[pairs.len()] & 0xf;
    }
}

/// Bytes that are said to hold one nibble each. If they were packed after all, half of the elements
/// would go uncompared, so a byte with more in it is refused.
struct OneToAByte<'a> {
    bytes: Tensor<'a>,
    dtype: DType,
}

impl Source for OneToAByte<'_> {
    fn read(&self, tile: &Tile, positions: Range<usize>, out: &mut [u8]) -> Result<()> {
        self.bytes.read(tile, positions, out)?;
        let may_extend_sign = self.dtype == DType::I4;
        let fits = |byte: u8| (byte <= 0xf) | may_extend_sign & (decode::signed_nibble(byte) == byte as i8);
        // A fold has no early exit, so it vectorises.
        if !out.iter().fold(true, |all, &byte| all & fits(byte)) {
            bail!(
                "a byte holds more than one {} element; if they are packed two to a byte, save them as a raw .bin file",
                self.dtype
            );
        }
        Ok(())
    }

    fn strides(&self) -> Option<&[isize]> {
        self.bytes.source().strides()
    }

    fn verify(&self) -> Result<()> {
        self.bytes.verify()
    }
}

impl<'a> Tensor<'a> {
    /// 4-bit elements in C order from byte `start`, two to a byte and the low nibble first. The caller has
    /// checked that they fit.
    pub fn nibbles(dtype: DType, shape: &[usize], storage: Arc<dyn Storage + 'a>, start: u64) -> Self {
        Self::stored(dtype, shape, Arc::new(Unpacked { packed: storage, start }), 0)
    }

    /// A tensor of bytes that hold two 4-bit elements each. The last axis doubles.
    pub fn unpacked_nibbles(&self, dtype: DType) -> Result<Self> {
        if self.dtype().bits() != 8 {
            bail!("{} elements cannot be read as pairs of {dtype}: only bytes can", self.dtype());
        }
        let mut shape = self.shape().to_vec();
        let last = shape.pop().unwrap_or(1);
        shape.push(2 * last);
        checked_len(&shape)?;
        Ok(Self::nibbles(dtype, &shape, Arc::new(self.clone()), 0))
    }

    /// A tensor of bytes that hold one 4-bit element each.
    pub(super) fn low_nibbles(&self, dtype: DType) -> Self {
        Self::computed(dtype, self.shape(), OneToAByte { bytes: self.clone(), dtype })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(tensor: &Tensor, positions: Range<usize>) -> Result<Vec<f64>> {
        tensor.read_f64(&Tile::whole(tensor.shape()), positions)
    }

    #[test]
    fn nibbles_come_low_first_from_any_place() {
        let storage = Arc::new(vec![0xee, 0x21, 0xf3, 0x78, 0x06]);
        let tensor = Tensor::nibbles(DType::I4, &[7], storage.clone(), 1);
        let all = [1.0, 2.0, 3.0, -1.0, -8.0, 7.0, 6.0];
        for start in 0..all.len() {
            for end in start..=all.len() {
                assert_eq!(values(&tensor, start..end).unwrap(), all[start..end]);
            }
        }
        let pairs = Tensor::stored(DType::U8, &[2, 1], storage, 1).unpacked_nibbles(DType::U4).unwrap();
        assert_eq!(values(&pairs.permuted(&[1, 0]).unwrap(), 0..4).unwrap(), [1.0, 3.0, 2.0, 15.0]);
    }

    #[test]
    fn packed_bytes_are_not_taken_for_one_element_each() {
        let bytes = Tensor::stored(DType::U8, &[3], Arc::new(vec![0x0f, 0xf8, 0x21]), 0);
        let signed = bytes.reinterpreted(DType::I4).unwrap();
        assert_eq!(values(&signed, 0..2).unwrap(), [-1.0, -8.0]);
        assert!(values(&signed, 0..3).is_err());
        assert!(values(&bytes.reinterpreted(DType::U4).unwrap(), 0..2).is_err());
    }
}
