//! Finds tensors that hold the same values with their columns or rows in another order, as llama.cpp's
//! queries and keys do.
//!
//! Sorted values suggest the candidates. A candidate is taken if most of expected's lines have one line in
//! it that is far nearer than any other.

use std::collections::{BTreeMap, HashMap};

use super::fingerprint::{Fingerprint, tamed};
use super::neighbours::Positions;
use super::shortlist::Shortlist;
use crate::parallel::Parallel;
use crate::sort::Sort;
use crate::tensor::{Tensor, Tile};

/// Among fewer lines, chance finds a near one. More would take long to read.
const LINE_COUNTS: std::ops::RangeInclusive<usize> = 16..=1 << 16;
/// The values that are read of each line.
const DEPTH: usize = 16;
const CANDIDATES: usize = 3;
/// So many of expected's lines are looked for, and this share of them must be found.
const PROBES: usize = 48;
const FOUND_SHARE: f32 = 0.75;
/// A line is found if its squared distance is under this share of the next line's, and of its own square.
const NEARNESS: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lines {
    Columns,
    Rows,
}

impl Lines {
    pub fn name(self) -> &'static str {
        match self {
            Self::Columns => "columns",
            Self::Rows => "rows",
        }
    }
}

/// A tensor as rows along its last axis.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Matrix {
    rows: usize,
    columns: usize,
}

/// A few values from the middle of every line, line after line.
struct Strip {
    values: Vec<f32>,
    depth: usize,
}

impl Strip {
    fn of(tensor: &Tensor, matrix: Matrix, lines: Lines) -> Option<Self> {
        let mut view = tensor.reshaped(&[matrix.rows, matrix.columns]).ok()?;
        if lines == Lines::Columns {
            view = view.permuted(&[1, 0]).ok()?;
        }
        let &[count, len] = view.shape() else { return None };
        if !LINE_COUNTS.contains(&count) {
            return None;
        }
        let depth = len.min(DEPTH);
        let tile = Tile { origin: vec![0, (len - depth) / 2], extent: vec![count, depth] };
        let values = view.read_f64(&tile, 0..tile.len()).ok()?;
        Some(Self { values: values.into_iter().map(tamed).collect(), depth })
    }

    fn sorted(mut self) -> Option<Fingerprint> {
        self.values.sort_unstable_by(f32::total_cmp);
        Fingerprint::of(self.values.len(), |offset| Ok(self.values[offset].into())).ok()
    }

    /// The place of the one line that is far nearer to `line` than any other.
    fn place_of(&self, line: &[f32]) -> Option<usize> {
        let mut place = 0;
        let mut nearest = f32::INFINITY;
        let mut next: f32 = line.iter().map(|value| value * value).sum();
        for (nth, own) in self.values.chunks_exact(self.depth).enumerate() {
            let distance: f32 = own.iter().zip(line).map(|(own, value)| (own - value).powi(2)).sum();
            next = next.min(distance.max(nearest));
            if distance < nearest {
                place = nth;
                nearest = distance;
            }
        }
        (nearest < NEARNESS * next).then_some(place)
    }

    fn is_reordered_in(&self, actual: &Self) -> bool {
        let lines = self.values.chunks_exact(self.depth).enumerate();
        // An odd step does not fall in step with the heads, whose sizes are even.
        let step = (lines.len() / PROBES) | 1;
        let places: Vec<_> = lines.step_by(step).map(|(nth, line)| (nth, actual.place_of(line))).collect();
        let found = places.iter().filter(|(_, place)| place.is_some()).count();
        let moved = places.iter().filter(|(nth, place)| place.is_some_and(|place| place != *nth)).count();
        found as f32 >= FOUND_SHARE * places.len() as f32 && 2 * moved >= found
    }
}

/// A tensor with its position.
type Placed<'t, 'a> = (usize, &'t Tensor<'a>);

fn find_as(matrix: Matrix, lines: Lines, expected: &[Placed], actual: &[Placed]) -> Vec<Positions> {
    let strip = |tensor: &Tensor| Strip::of(tensor, matrix, lines);
    let sorted = actual.iter().parallel_map(|&(at, tensor)| Some((at, tensor, strip(tensor)?.sorted()?)));
    let sorted: Vec<_> = sorted.into_iter().flatten().collect();
    let shortlist =
        Shortlist::new(&sorted.iter().map(|(_, _, values)| values).enumerate().collect::<Vec<_>>());
    let counterpart = |&(expected, tensor): &Placed| {
        let own = strip(tensor)?;
        let own_sorted = Strip { values: own.values.clone(), ..own }.sorted()?;
        let near = shortlist.near([&own_sorted]).into_iter();
        let mut near: Vec<_> = near.map(|nth| (own_sorted.agreeing_bits(&sorted[nth].2), nth)).collect();
        near.order_by(|left, right| right.0.total_cmp(&left.0));
        let mut candidates = near.iter().take(CANDIDATES).map(|&(_, nth)| &sorted[nth]);
        let found =
            candidates.find(|(_, tensor, _)| strip(tensor).is_some_and(|other| own.is_reordered_in(&other)));
        Some(Positions { expected, actual: found?.0 })
    };
    expected.iter().parallel_map(counterpart).into_iter().flatten().collect()
}

/// The pairs in which actual, in expected's shape, has expected's `lines` in another order.
pub(super) fn find(lines: Lines, expected: &[Placed], actual: &[Placed]) -> Vec<Positions> {
    let mut by_matrix: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &(at, tensor) in expected.iter().filter(|(_, tensor)| tensor.len() > 0) {
        let columns = tensor.shape().last().copied().unwrap_or(1);
        by_matrix.entry(Matrix { rows: tensor.len() / columns, columns }).or_default().push((at, tensor));
    }
    let mut by_len: HashMap<_, Vec<_>> = HashMap::new();
    for &(at, tensor) in actual {
        by_len.entry(tensor.len()).or_default().push((at, tensor));
    }
    let mut pairs = Vec::new();
    for (matrix, expected) in by_matrix {
        if let Some(actual) = by_len.get(&(matrix.rows * matrix.columns)) {
            pairs.extend(find_as(matrix, lines, &expected, actual));
        }
    }
    pairs
}
