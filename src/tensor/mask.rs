//! Tensors of booleans that select elements.

use std::ops::Range;

use super::lazy::Body;
use super::{Tensor, Tile};
use crate::error::Result;
use crate::parallel::Parallel;

/// Booleans are counted this many at a time, so that they stay in the cache.
const BATCH: usize = 1 << 18;

impl Tensor<'_> {
    /// The booleans at `positions` of `tile`.
    pub fn read_bool(&self, tile: &Tile, positions: Range<usize>) -> Result<Vec<bool>> {
        let mut bytes = vec![0; positions.len()];
        self.read(tile, positions, &mut bytes)?;
        Ok(bytes.into_iter().map(|byte| byte != 0).collect())
    }

    /// How many of these booleans are true. They are read once at most.
    pub fn count_true(&self) -> Result<usize> {
        if let Some(&count) = self.true_count().get() {
            return Ok(count);
        }
        let distinct = self.distinct_elements();
        let count_batch = |batch: usize| {
            let values = self.read_bool(&distinct, batch * BATCH..distinct.len().min((batch + 1) * BATCH))?;
            Ok(values.into_iter().filter(|&value| value).count())
        };
        let counts = (0..distinct.len().div_ceil(BATCH)).try_parallel_map(count_batch)?;
        let count = counts.iter().sum::<usize>() * (self.len() / distinct.len().max(1));
        self.remember_true_count(count);
        Ok(count)
    }

    /// Spares [`Self::count_true`] its reading, for a caller that has just read every element.
    pub fn remember_true_count(&self, count: usize) {
        self.true_count().get_or_init(|| count);
    }

    /// The tile that the rest of a broadcast tensor repeats.
    fn distinct_elements(&self) -> Tile {
        let mut tile = Tile::whole(self.shape());
        if let Body::Stored(layout) = self.body() {
            for (len, &stride) in tile.extent.iter_mut().zip(&layout.strides) {
                if stride == 0 {
                    *len = (*len).min(1);
                }
            }
        }
        tile
    }
}
