//! Places the tensors that their values could not, by the order of those around them.

use std::ops::Range;

/// Aligning takes memory for each pair of candidates. Past this many, a gap is left unpaired.
const MAX_CELLS: usize = 1 << 24;

/// A position in each of the two sequences.
#[derive(Clone, Copy, Default)]
pub(super) struct Positions {
    pub expected: usize,
    pub actual: usize,
}

/// The stretch of each sequence between two links of a chain.
pub(super) struct Gap {
    pub expected: Range<usize>,
    pub actual: Range<usize>,
}

/// The longest chain of `pairs`, which are sorted, in which actual's position rises too.
pub(super) fn longest_chain(pairs: &[Positions]) -> Vec<Positions> {
    // For each length, the pair that ends a chain of that length earliest.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::new();
    for (nth, pair) in pairs.iter().enumerate() {
        let len = ends.partition_point(|&end| pairs[end].actual < pair.actual);
        previous.push(len.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(len) {
            Some(end) => *end = nth,
            None => ends.push(nth),
        }
    }
    let backward = std::iter::successors(ends.last().copied(), |&nth| previous[nth]);
    let mut chain: Vec<_> = backward.map(|nth| pairs[nth]).collect();
    chain.reverse();
    chain
}

/// The gaps before, between and after the links of a chain. `end` is one past the last of each sequence.
pub(super) fn gaps(chain: &[Positions], end: Positions) -> Vec<Gap> {
    let mut gaps = Vec::new();
    let mut start = Positions::default();
    for link in chain.iter().chain([&end]) {
        gaps.push(Gap { expected: start.expected..link.expected, actual: start.actual..link.actual });
        start = Positions { expected: link.expected + 1, actual: link.actual + 1 };
    }
    gaps
}

/// The pairs that keep both orders and have the largest total `worth`. `None` forbids a pair.
pub(super) fn align(
    expected: &[usize],
    actual: &[usize],
    worth: impl Fn(usize, usize) -> Option<f32>,
) -> Vec<Positions> {
    let width = actual.len() + 1;
    if (expected.len() + 1) * width > MAX_CELLS {
        return Vec::new();
    }
    // The best total for what follows each pair of positions.
    let mut best = vec![0.0_f32; (expected.len() + 1) * width];
    let paired = |best: &[f32], row: usize, column: usize| {
        Some(worth(expected[row], actual[column])? + best[(row + 1) * width + column + 1])
    };
    for row in (0..expected.len()).rev() {
        for column in (0..actual.len()).rev() {
            let skipped = best[(row + 1) * width + column].max(best[row * width + column + 1]);
            best[row * width + column] =
                paired(&best, row, column).map_or(skipped, |total| total.max(skipped));
        }
    }
    let mut pairs = Vec::new();
    let mut row = 0;
    let mut column = 0;
    while row < expected.len() && column < actual.len() {
        let here = best[row * width + column];
        if paired(&best, row, column) == Some(here) {
            pairs.push(Positions { expected: expected[row], actual: actual[column] });
            row += 1;
            column += 1;
        } else if best[row * width + column + 1] == here {
            column += 1;
        } else {
            row += 1;
        }
    }
    pairs
}
