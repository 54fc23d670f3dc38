//! Tensors of one side that hold the same values, as a module repeats its last child's output.
//!
//! Only the first of them is paired. The others follow it.

use std::collections::{HashMap, VecDeque};

use super::fingerprint::Fingerprint;
use super::neighbours::Positions;

/// A repeat with the right shape is sought among this many.
const LOOK_AHEAD: usize = 8;

#[derive(Clone, Copy)]
struct Repeat<'a> {
    position: usize,
    shape: &'a [usize],
}

/// At the position of the first tensor with some values, all those that have them. Elsewhere, none.
pub(super) struct Repeats<'a>(Vec<Vec<Repeat<'a>>>);

impl<'a> Repeats<'a> {
    /// Each tensor has a shape and samples, unless it cannot be read.
    pub fn among(tensors: impl Iterator<Item = Option<(&'a [usize], &'a Fingerprint)>>) -> Self {
        let mut firsts = HashMap::new();
        let mut groups = Vec::new();
        for (position, tensor) in tensors.enumerate() {
            groups.push(Vec::new());
            if let Some((shape, values)) = tensor {
                let bits: &[u32] = bytemuck::cast_slice(values.samples());
                let first = *firsts.entry((shape.iter().product::<usize>(), bits)).or_insert(position);
                groups[first].push(Repeat { position, shape });
            }
        }
        Self(groups)
    }

    /// For each position, whether it is the first with its values.
    pub fn firsts(&self) -> Vec<bool> {
        self.0.iter().map(|group| !group.is_empty()).collect()
    }

    /// Pairs the repeats of two `firsts` in order. Where `actual` has too few, the last is shared.
    pub fn spread(&self, actual: &Self, firsts: Positions) -> Vec<Positions> {
        let mut unused: VecDeque<_> = actual.0[firsts.actual].iter().collect();
        let mut last = firsts.actual;
        let mut pairs = Vec::new();
        for expected in &self.0[firsts.expected] {
            let same_shape = unused.iter().take(LOOK_AHEAD).position(|own| own.shape == expected.shape);
            if let Some(repeat) = unused.remove(same_shape.unwrap_or(0)) {
                last = repeat.position;
            }
            pairs.push(Positions { expected: expected.position, actual: last });
        }
        pairs
    }
}
