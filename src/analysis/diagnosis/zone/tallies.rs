//! The errors at each index of an axis, and the selections that they suggest.

use std::ops::Range;

use super::selection::Selection;
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::errors::SizedPoint;

/// Fewer repeats of anything are a coincidence.
const MIN_REPEATS: usize = 3;
/// An index is selected from this share of a typical selected one's errors.
pub(super) const HOT: f64 = 0.1;
/// A shorter axis shows no period.
const SHORTEST_PERIODIC_AXIS: usize = 8;
/// To see whether places are spread out, their length is cut into this many parts.
const SPREAD_PARTS: usize = 16;
/// The density of errors is taken without one in this many at each end.
const ERRORS_PER_STRAY: usize = 20;
/// Sparse errors may end this many of their gaps before the fault does.
const GAPS_OF_SLACK: f64 = 4.0;

/// Whether a list holds all of the large errors, or a sample of them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coverage {
    All,
    Thinned,
}

/// An index, and how many errors it has.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub place: usize,
    pub count: usize,
}

/// The indices that have errors, ascending.
pub(super) fn tallies(axis: Axis, errors: &[SizedPoint]) -> Vec<Tally> {
    let places = errors.iter().map(|point| axis.place(point.offset));
    if axis.len <= 4 * errors.len() {
        let mut counts = vec![0; axis.len];
        places.for_each(|place| counts[place] += 1);
        let all = counts.into_iter().enumerate().map(|(place, count)| Tally { place, count });
        return all.filter(|tally| tally.count > 0).collect();
    }
    let mut places: Vec<_> = places.collect();
    places.sort_unstable();
    places.chunk_by(usize::eq).map(|run| Tally { place: run[0], count: run.len() }).collect()
}

/// The count at the index of a typical error.
pub(super) fn typical_count(counts: impl Iterator<Item = usize>) -> usize {
    let mut counts: Vec<_> = counts.collect();
    counts.sort_unstable();
    let half = counts.iter().sum::<usize>().div_ceil(2);
    let mut passed = 0;
    let reaches_half = |&count: &usize| {
        passed += count;
        passed >= half
    };
    counts.into_iter().find(reaches_half).unwrap_or(0)
}

/// Whether `places`, each under `len`, reach most parts of that length.
pub(crate) fn spread_over(places: impl IntoIterator<Item = usize>, len: usize) -> bool {
    let mut is_hit = vec![false; len.clamp(1, SPREAD_PARTS)];
    let parts = is_hit.len();
    places.into_iter().for_each(|place| is_hit[place * parts / len] = true);
    4 * is_hit.iter().filter(|&&is_hit| is_hit).count() >= 3 * parts
}

/// The multiple of the highest power of two from `low` to `high`.
fn roundest(low: usize, high: usize) -> usize {
    let mut multiples = (0..usize::BITS).rev().map(|shift| high >> shift << shift);
    multiples.find(|&multiple| multiple >= low).unwrap_or(high)
}

/// The range in which the errors are dense, without the strays around it.
pub(super) fn dense_range(axis: Axis, tallies: &[Tally], total: usize, coverage: Coverage) -> Range<usize> {
    let place_of_error = |rank: usize| {
        let mut passed = 0;
        let holds_rank = |tally: &&Tally| {
            passed += tally.count;
            passed > rank
        };
        tallies.iter().find(holds_rank).map_or(0, |tally| tally.place)
    };
    let core =
        place_of_error(total - 1 - total / ERRORS_PER_STRAY) + 1 - place_of_error(total / ERRORS_PER_STRAY);
    let density = total as f64 / core as f64;

    // The stretch with the most errors, less a charge for each index.
    let charge = HOT * density;
    let (mut best, mut best_score) = (0..0, 0.0);
    let (mut current, mut score) = (0..0, 0.0);
    for tally in tallies {
        score -= charge * (tally.place - current.end) as f64;
        if score <= 0.0 {
            current.start = tally.place;
            score = 0.0;
        }
        current.end = tally.place + 1;
        score += tally.count as f64 - charge;
        if score > best_score {
            best = current.clone();
            best_score = score;
        }
    }

    let slack =
        if coverage == Coverage::Thinned || density < 1.0 { (GAPS_OF_SLACK / density) as usize } else { 0 };
    let end = if best.end + slack >= axis.len { axis.len } else { roundest(best.end, best.end + slack) };
    roundest(best.start.saturating_sub(slack), best.start)..end
}

pub(super) fn modulo(
    axis: Axis,
    tallies: &[Tally],
    period: usize,
    dense: &Range<usize>,
) -> Option<Selection> {
    let within = dense.start / period * period..dense.end.next_multiple_of(period).min(axis.len);
    if axis.len < SHORTEST_PERIODIC_AXIS || within.len() <= (MIN_REPEATS - 1) * period {
        return None;
    }
    let inside = || tallies.iter().filter(|tally| within.contains(&tally.place));
    let mut counts = vec![0; period];
    inside().for_each(|tally| counts[tally.place % period] += tally.count);
    let typical = typical_count(counts.iter().copied());
    let is_hot = |residue: usize| counts[residue] as f64 >= HOT * typical as f64;
    let hot: Vec<_> = (0..period).filter(|&residue| is_hot(residue)).collect();
    if typical < MIN_REPEATS || hot.len() == period {
        return None;
    }
    let repeats = |residue: usize| (within.len() - residue).div_ceil(period);
    // The rarer of the two kinds of index is the one that must be seen to repeat.
    let are_hot_rarer = 2 * hot.len() <= period;
    let mut rarer = (0..period).filter(|&residue| is_hot(residue) == are_hot_rarer);
    let recurs = |&residue: &usize| {
        let own = inside().filter(|tally| tally.place % period == residue);
        spread_over(own.map(|tally| (tally.place - within.start) / period), repeats(residue))
    };
    let is_periodic = rarer.all(|residue| repeats(residue) >= MIN_REPEATS) && hot.iter().all(recurs);
    let residues = hot.iter().map(|residue| 1 << residue).sum();
    is_periodic.then_some(Selection::Modulo { period, residues, within })
}

pub(super) fn indices_from(tallies: &[Tally], least: f64) -> Selection {
    Selection::Indices(
        tallies.iter().filter(|tally| tally.count as f64 >= least).map(|tally| tally.place).collect(),
    )
}
