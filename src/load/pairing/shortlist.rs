//! Narrows many tensors down to the few that may match a fingerprint, so that pairing is not quadratic.
//!
//! Tensors are sorted by which of their samples are larger than others. Noise seldom changes that, so a
//! counterpart lies near in one sorting at least.

use super::fingerprint::Fingerprint;
use crate::parallel::Parallel;

/// Up to this many tensors, every one is a candidate.
const FEW_TENSORS: usize = 1024;
const SORTINGS: usize = 8;
/// The comparisons that one sorting goes by.
const KEY_BITS: usize = 24;
/// The candidates on each side of a fingerprint's place in a sorting.
const REACH: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    comparisons: u32,
    /// One sample's bits, which set apart tensors that are too short or too regular for the comparisons.
    sample: u32,
}

fn key(fingerprint: &Fingerprint, sorting: usize) -> Key {
    let samples = fingerprint.samples();
    let onward = samples.iter().cycle().skip(sorting * samples.len() / SORTINGS);
    let others = onward.clone().skip(1 + sorting);
    let sample = onward.clone().next().map_or(0, |sample| sample.to_bits());
    let pairs = onward.zip(others).take(KEY_BITS);
    Key { comparisons: pairs.fold(0, |bits, (own, other)| bits << 1 | u32::from(own < other)), sample }
}

pub(super) enum Shortlist {
    All(Vec<usize>),
    Sorted(Vec<Vec<(Key, usize)>>),
}

impl Shortlist {
    /// Each tensor comes with its position.
    pub fn new(tensors: &[(usize, &Fingerprint)]) -> Self {
        if tensors.len() <= FEW_TENSORS {
            return Self::All(tensors.iter().map(|&(position, _)| position).collect());
        }
        let sorted = |sorting| {
            let mut keys: Vec<_> =
                tensors.iter().map(|&(position, values)| (key(values, sorting), position)).collect();
            keys.sort_unstable();
            keys
        };
        Self::Sorted((0..SORTINGS).parallel_map(sorted))
    }

    /// The positions of the tensors that may match one of `fingerprints`.
    pub fn near<'a>(&self, fingerprints: impl IntoIterator<Item = &'a Fingerprint>) -> Vec<usize> {
        let sortings = match self {
            Self::All(positions) => return positions.clone(),
            Self::Sorted(sortings) => sortings,
        };
        let mut positions = Vec::new();
        for fingerprint in fingerprints {
            for (sorting, keys) in sortings.iter().enumerate() {
                let own = key(fingerprint, sorting);
                let place = keys.partition_point(|&(key, _)| key < own);
                let around = &keys[place.saturating_sub(REACH)..keys.len().min(place + REACH)];
                positions.extend(around.iter().map(|&(_, position)| position));
            }
        }
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_noisy_copy_is_among_a_few_candidates() {
        let mut random = fastrand::Rng::with_seed(0);
        // Plain values with 3% of noise, values after a ReLU, and very short tensors.
        for (len, floor, noise) in [(200, -1.0, 0.03), (200, 0.0, 0.03), (3, -1.0, 1e-4)] {
            let mut draw = || -> Vec<f64> { (0..len).map(|_| 2.0 * random.f64() - 1.0).collect() };
            let mut originals = Vec::new();
            let mut copies = Vec::new();
            for _ in 0..3 * FEW_TENSORS {
                let (values, errors) = (draw(), draw());
                let with =
                    |noise: f64| Fingerprint::of(len, |at| Ok((values[at] + noise * errors[at]).max(floor)));
                originals.push(with(0.0).unwrap());
                copies.push(with(noise).unwrap());
            }
            let shortlist = Shortlist::new(&copies.iter().enumerate().collect::<Vec<_>>());
            for (position, original) in originals.iter().enumerate() {
                let near = shortlist.near([original]);
                assert!(near.contains(&position) && near.len() <= 2 * REACH * SORTINGS, "{len}, {floor}");
            }
        }
    }
}
