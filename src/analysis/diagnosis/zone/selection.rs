//! Some indices of one axis: a range, a period or a list.

use std::ops::Range;

/// Every short period, and the usual longer sizes of vectors and tiles.
pub(super) const PERIODS: [usize; 20] =
    [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 24, 32, 48, 64, 128];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Selection {
    Range(Range<usize>),
    /// Bit r of `residues` selects the indices that are r modulo the period.
    Modulo {
        period: usize,
        residues: u128,
        within: Range<usize>,
    },
    /// Ascending.
    Indices(Vec<usize>),
}

/// The natural logarithm of the number of ways to choose `some` of `all`, or a little more.
fn choices(some: usize, all: usize) -> f64 {
    let fewer = some.min(all - some).max(1) as f64;
    fewer * (1.0 + (all as f64 / fewer).ln())
}

impl Selection {
    pub fn holds(&self, place: usize) -> bool {
        match self {
            Self::Range(range) => range.contains(&place),
            Self::Modulo { period, residues, within } => {
                within.contains(&place) && residues >> (place % period) & 1 == 1
            }
            Self::Indices(indices) => indices.binary_search(&place).is_ok(),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Range(range) => range.len(),
            Self::Modulo { period, residues, within } => {
                let in_last_round = residues & ((1 << (within.len() % period)) - 1);
                within.len() / period * residues.count_ones() as usize + in_last_round.count_ones() as usize
            }
            Self::Indices(indices) => indices.len(),
        }
    }

    /// The natural logarithm of how many selections there are of this form.
    pub(super) fn freedom(&self, len: usize) -> f64 {
        match self {
            Self::Range(range) => {
                let free_ends = usize::from(range.start > 0) + usize::from(range.end < len);
                free_ends as f64 * (len as f64).ln().min(range.len() as f64 * 4.0)
            }
            Self::Modulo { period, residues, .. } => {
                (PERIODS.len() as f64).ln() + choices(residues.count_ones() as usize, *period)
            }
            Self::Indices(indices) => choices(indices.len(), len),
        }
    }

    /// The selected indices as ranges. A period's are taken as one.
    pub fn ranges(&self) -> Vec<Range<usize>> {
        match self {
            Self::Range(range) | Self::Modulo { within: range, .. } => vec![range.clone()],
            Self::Indices(indices) => ranges_of(indices),
        }
    }
}

pub(super) fn ranges_of(places: &[usize]) -> Vec<Range<usize>> {
    let runs = places.chunk_by(|left, right| left + 1 == *right);
    runs.map(|run| run[0]..run[run.len() - 1] + 1).collect()
}
