//! Quantised blocks, read as f32. Only the blocks that a read touches are decoded.

use std::sync::Arc;

use super::types::BlockType;
use crate::error::Result;
use crate::tensor::{DType, InputFile, Storage, Tensor};

const MAX_BLOCK_ELEMENTS: usize = 256;
const VALUE_BYTES: usize = size_of::<f32>();

struct Decoded {
    file: InputFile,
    start: u64,
    block: BlockType,
}

impl Decoded {
    /// Fills `out` from `blocks`, leaving out the first `skip` values.
    fn decode(&self, blocks: &[u8], mut skip: usize, out: &mut [u8]) {
        let mut values = [0.0; MAX_BLOCK_ELEMENTS];
        let values = &mut values[..self.block.elements];
        let (out, _) = out.as_chunks_mut::<VALUE_BYTES>();
        let mut filled = 0;
        for block in blocks.chunks_exact(self.block.bytes) {
            (self.block.decode)(block, values);
            for (out, value) in out[filled..].iter_mut().zip(&values[skip..]) {
                *out = value.to_le_bytes();
            }
            filled += values.len() - skip;
            skip = 0;
        }
    }
}

impl Storage for Decoded {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        let BlockType { elements, bytes, .. } = self.block;
        let runs: Vec<_> = runs.map(|(offset, out)| (offset as usize / VALUE_BYTES, out)).collect();
        let room = |(first, out): &(usize, &mut [u8])| {
            vec![0; (first % elements + out.len() / VALUE_BYTES).div_ceil(elements) * bytes]
        };
        let mut blocks: Vec<Vec<u8>> = runs.iter().map(room).collect();
        let offsets = runs.iter().map(|(first, _)| self.start + (first / elements * bytes) as u64);
        self.file.read(&mut offsets.zip(blocks.iter_mut().map(Vec::as_mut_slice)))?;
        for ((first, out), blocks) in runs.into_iter().zip(blocks) {
            self.decode(&blocks, first % elements, out);
        }
        Ok(())
    }
}

/// The caller has checked that the blocks fit in the file.
pub(super) fn tensor(block: BlockType, shape: &[usize], file: &InputFile, start: u64) -> Tensor<'static> {
    Tensor::stored(DType::F32, shape, Arc::new(Decoded { file: file.clone(), start, block }), 0)
}
