//! Places the tensors that their values could not, by the order of those around them.
//!
//! A pair is `(expected, actual)`, as positions.

use std::ops::Range;

/// Aligning takes memory for each pair of candidates. Past this many, a gap is left unpaired.
const MAX_CELLS: usize = 1 << 24;

/// The longest chain of `pairs`, which are sorted, in which actual's position rises too.
pub(super) fn longest_chain(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    // For each length, the pair that ends a chain of that length earliest.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::new();
    for (nth, &(_, actual)) in pairs.iter().enumerate() {
        let len = ends.partition_point(|&end| pairs[end].1 < actual);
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

/// The stretches of expected and of actual between the links of a chain.
pub(super) fn gaps(chain: &[(usize, usize)], lens: (usize, usize)) -> Vec<(Range<usize>, Range<usize>)> {
    let mut gaps = Vec::new();
    let mut start = (0, 0);
    for &(expected, actual) in chain.iter().chain([&lens]) {
        gaps.push((start.0..expected, start.1..actual));
        start = (expected + 1, actual + 1);
    }
    gaps
}

/// The pairs that keep both orders and have the largest total `worth`. `None` forbids a pair.
pub(super) fn align(
    expected: &[usize],
    actual: &[usize],
    worth: impl Fn(usize, usize) -> Option<f32>,
) -> Vec<(usize, usize)> {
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
            pairs.push((expected[row], actual[column]));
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
