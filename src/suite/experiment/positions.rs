//! The same few elements of every run: those that failed in the first, and an even share of them all.

use std::ops::Range;

use super::values::{Values, difference};
use crate::analysis::Bound;
use crate::error::Result;
use crate::load::Pair;
use crate::tensor::{Tensor, Tile};

const MOST_FAILING: usize = 1 << 12;
const MOST_OF_ALL: usize = 1 << 14;
const ELEMENTS_PER_READ: usize = 1 << 18;

/// The numbers of some elements, of which a complex one has two.
fn read(tensor: &Tensor, positions: Range<usize>, as_complex: bool) -> Result<Vec<f64>> {
    let whole = Tile::whole(tensor.shape());
    if as_complex {
        return Ok(tensor.read_complex(&whole, positions)?.iter().flat_map(|z| [z.re, z.im]).collect());
    }
    tensor.read_f64(&whole, positions)
}

fn pieces(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(ELEMENTS_PER_READ).map(move |start| start..len.min(start + ELEMENTS_PER_READ))
}

/// This picks where to look, and gives no verdict.
fn beyond(bound: Bound, pair: &Pair) -> Result<Vec<usize>> {
    let mut positions = Vec::new();
    for piece in pieces(pair.len()) {
        let whole = Tile::whole(pair.shape());
        let expected = pair.expected.read_complex(&whole, piece.clone())?;
        let actual = pair.actual.read_complex(&whole, piece.clone())?;
        for (position, (e, a)) in piece.zip(expected.into_iter().zip(actual)) {
            let error = difference(e.re, a.re).hypot(difference(e.im, a.im));
            if !error.is_finite() || error > bound.at(e.re.hypot(e.im)) {
                positions.push(position);
            }
        }
        if positions.len() >= MOST_FAILING {
            break;
        }
    }
    positions.truncate(MOST_FAILING);
    Ok(positions)
}

pub(super) struct Positions {
    shape: Vec<usize>,
    /// Each ascends.
    failing: Vec<usize>,
    all: Vec<usize>,
    are_complex: bool,
}

impl Positions {
    /// Under a check of the whole tensor, such as a cosine, no element fails alone, and so they all count.
    pub fn of(pair: &Pair, bound: Bound) -> Result<Self> {
        // An odd stride does not keep to the same columns of a kernel's tiles.
        let stride = pair.len().div_ceil(MOST_OF_ALL) | 1;
        let all: Vec<_> = (0..pair.len()).step_by(stride).collect();
        let failing = beyond(bound, pair)?;
        Ok(Self {
            shape: pair.shape().into(),
            failing: if failing.is_empty() { all.clone() } else { failing },
            all,
            are_complex: pair.types().are_complex(),
        })
    }

    fn numbers_per_element(&self) -> usize {
        if self.are_complex { 2 } else { 1 }
    }

    /// How many of a run's values are those that failed. They come first.
    pub fn failing_count(&self) -> usize {
        self.failing.len() * self.numbers_per_element()
    }

    fn pick(&self, tensor: &Tensor) -> Result<Vec<f64>> {
        let width = self.numbers_per_element();
        let mut picked = [Vec::new(), Vec::new()];
        for piece in pieces(tensor.len()) {
            let numbers = read(tensor, piece.clone(), self.are_complex)?;
            for (positions, picked) in [&self.failing, &self.all].into_iter().zip(&mut picked) {
                for position in positions.iter().filter(|position| piece.contains(position)) {
                    picked.extend_from_slice(&numbers[(position - piece.start) * width..][..width]);
                }
            }
        }
        Ok(picked.concat())
    }

    /// A run with another shape is no evidence.
    pub fn take_from(&self, pair: &Pair) -> Result<Option<Values>> {
        if pair.expected.shape() != self.shape {
            return Ok(None);
        }
        Ok(Some(Values { expected: self.pick(&pair.expected)?, actual: self.pick(&pair.actual)? }))
    }
}
