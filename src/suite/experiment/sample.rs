//! The same few elements of every run: those that failed in the first, and an even share of them all.

use std::ops::Range;

use crate::analysis::Bound;
use crate::error::Result;
use crate::load::Pair;
use crate::tensor::{Tensor, Tile};

const MOST_FAILING: usize = 1 << 12;
const MOST_OF_ALL: usize = 1 << 14;
const ELEMENTS_PER_READ: usize = 1 << 18;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Expected,
    Actual,
}

impl Side {
    pub fn other(self) -> Self {
        match self {
            Self::Expected => Self::Actual,
            Self::Actual => Self::Expected,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Expected => "expected",
            Self::Actual => "actual",
        }
    }
}

/// The sampled elements of one run. A complex number is two.
#[derive(Clone, Debug, Default)]
pub(super) struct Values {
    pub expected: Vec<f64>,
    pub actual: Vec<f64>,
}

/// Equal values differ by 0, even where they are not finite.
pub(super) fn difference(from: f64, to: f64) -> f64 {
    if from == to || (from.is_nan() && to.is_nan()) { 0.0 } else { to - from }
}

pub(super) fn differences(from: &[f64], to: &[f64]) -> Vec<f64> {
    from.iter().zip(to).map(|(&from, &to)| difference(from, to)).collect()
}

impl Values {
    pub fn side(&self, side: Side) -> &[f64] {
        match side {
            Side::Expected => &self.expected,
            Side::Actual => &self.actual,
        }
    }

    pub fn errors(&self) -> Vec<f64> {
        differences(&self.expected, &self.actual)
    }
}

/// The real and the imaginary part of each element.
fn read(tensor: &Tensor, positions: Range<usize>) -> Result<Vec<[f64; 2]>> {
    let whole = Tile::whole(tensor.shape());
    if tensor.dtype().is_complex() {
        return Ok(tensor.read_complex(&whole, positions)?.iter().map(|z| [z.re, z.im]).collect());
    }
    Ok(tensor.read_f64(&whole, positions)?.into_iter().map(|value| [value, 0.0]).collect())
}

fn pieces(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(ELEMENTS_PER_READ).map(move |start| start..len.min(start + ELEMENTS_PER_READ))
}

/// This picks where to look, and gives no verdict.
fn beyond(bound: Bound, pair: &Pair) -> Result<Vec<usize>> {
    let mut positions = Vec::new();
    for piece in pieces(pair.len()) {
        let sides = read(&pair.expected, piece.clone())?.into_iter().zip(read(&pair.actual, piece.clone())?);
        for (position, (e, a)) in piece.zip(sides) {
            let error = difference(e[0], a[0]).hypot(difference(e[1], a[1]));
            if !error.is_finite() || error > bound.at(e[0].hypot(e[1])) {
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

pub(super) struct Sample {
    shape: Vec<usize>,
    /// Each ascends.
    failing: Vec<usize>,
    all: Vec<usize>,
    numbers_per_element: usize,
}

impl Sample {
    /// Under a check of the whole tensor, such as a cosine, no element fails alone, and so they all count.
    pub fn of(pair: &Pair, bound: Bound) -> Result<Self> {
        // An odd stride does not keep to the same columns of a kernel's tiles.
        let stride = pair.len().div_ceil(MOST_OF_ALL) | 1;
        let all: Vec<_> = (0..pair.len()).step_by(stride).collect();
        let failing = Some(beyond(bound, pair)?).filter(|failing| !failing.is_empty()).unwrap_or(all.clone());
        let is_complex = pair.expected.dtype().is_complex() || pair.actual.dtype().is_complex();
        Ok(Self {
            shape: pair.expected.shape().into(),
            failing,
            all,
            numbers_per_element: 1 + usize::from(is_complex),
        })
    }

    /// How many of a run's values are those that failed. They come first.
    pub fn count_of_failing(&self) -> usize {
        self.failing.len() * self.numbers_per_element
    }

    fn pick(&self, tensor: &Tensor) -> Result<Vec<f64>> {
        let mut picked = [Vec::new(), Vec::new()];
        for piece in pieces(tensor.len()) {
            let values = read(tensor, piece.clone())?;
            for (positions, picked) in [&self.failing, &self.all].into_iter().zip(&mut picked) {
                let within = positions.iter().filter(|position| piece.contains(position));
                picked.extend(
                    within.flat_map(|position| &values[position - piece.start][..self.numbers_per_element]),
                );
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
