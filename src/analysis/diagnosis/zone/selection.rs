//! The indices of one axis that hold the large errors.

use std::ops::Range;

use crate::analysis::diagnosis::axis::{Axis, Span};
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::load::Pair;
use crate::text::{counted, grouped, joined};

const PERIODS: [usize; 20] = [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 24, 32, 48, 64, 128];
/// Fewer repeats of anything are a coincidence.
const MIN_REPEATS: usize = 3;
/// An index is selected from this share of a typical selected one's errors.
const HOT: f64 = 0.1;
/// A selection must hold this share of the errors.
pub(super) const MOST: f64 = 0.9;
/// How much likelier than chance a selection must be, as a natural logarithm.
const MIN_SURPRISE: f64 = 4.0;
/// A list of indices is cut after this many.
const MOST_LISTED: usize = 8;
/// A picture marks the gaps of a period over this many indices. More could not be told apart.
const LONGEST_MARKED: usize = 1 << 12;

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

/// All the elements whose index along an axis is selected.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stripe {
    pub axis: Axis,
    pub selection: Selection,
    /// Whether chance would hardly have put the errors there.
    pub is_surprising: bool,
}

/// An index, and how many errors it has.
#[derive(Clone, Copy)]
struct Tally {
    place: usize,
    count: usize,
}

/// The indices that have errors, ascending.
fn tallies(axis: Axis, errors: &[SizedPoint]) -> Vec<Tally> {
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
fn typical_count(counts: impl Iterator<Item = usize>) -> usize {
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
    let mut is_hit = vec![false; len.clamp(1, 16)];
    let parts = is_hit.len();
    places.into_iter().for_each(|place| is_hit[place * parts / len] = true);
    4 * is_hit.iter().filter(|&&is_hit| is_hit).count() >= 3 * parts
}

/// The multiple of the highest power of two from `low` to `high`.
fn roundest(low: usize, high: usize) -> usize {
    let multiples = (0..usize::BITS).rev().map(|shift| high >> shift << shift);
    multiples.into_iter().find(|&multiple| multiple >= low).unwrap_or(high)
}

/// The range in which the errors are dense, without the strays around it.
fn dense_range(axis: Axis, tallies: &[Tally], total: usize, is_thinned: bool) -> Range<usize> {
    let place_of_error = |rank: usize| {
        let mut passed = 0;
        let holds_rank = |tally: &&Tally| {
            passed += tally.count;
            passed > rank
        };
        tallies.iter().find(holds_rank).map_or(0, |tally| tally.place)
    };
    let core = place_of_error(total - 1 - total / 20) + 1 - place_of_error(total / 20);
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
    // Where errors are sparse, the true ends lie a few gaps further out.
    let slack = if is_thinned || density < 1.0 { (4.0 / density) as usize } else { 0 };
    let end = if best.end + slack >= axis.len { axis.len } else { roundest(best.end, best.end + slack) };
    roundest(best.start.saturating_sub(slack), best.start)..end
}

fn modulo(axis: Axis, tallies: &[Tally], period: usize, dense: &Range<usize>) -> Option<Selection> {
    let within = dense.start / period * period..dense.end.next_multiple_of(period).min(axis.len);
    if axis.len < 8 || within.len() <= (MIN_REPEATS - 1) * period {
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

fn indices_from(tallies: &[Tally], least: f64) -> Selection {
    Selection::Indices(
        tallies.iter().filter(|tally| tally.count as f64 >= least).map(|tally| tally.place).collect(),
    )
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
    fn freedom(&self, len: usize) -> f64 {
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

fn ranges_of(places: &[usize]) -> Vec<Range<usize>> {
    let runs = places.chunk_by(|left, right| left + 1 == *right);
    runs.map(|run| run[0]..run[run.len() - 1] + 1).collect()
}

/// `1, 2, 8 to 15`
fn listed(ranges: &[Range<usize>]) -> String {
    let items = ranges.iter().take(MOST_LISTED).map(|range| match range.len() {
        1 | 2 => joined(range.clone(), ", "),
        _ => format!("{} to {}", range.start, range.end - 1),
    });
    match ranges.iter().skip(MOST_LISTED).map(Range::len).sum() {
        0_usize => joined(items, ", "),
        more => format!("{} and {} more", joined(items, ", "), grouped(more)),
    }
}

impl Stripe {
    /// The simplest selection that holds most of `errors`. They are thinned if they are only a sample.
    pub fn of(axis: Axis, errors: &[SizedPoint], is_thinned: bool) -> Option<Self> {
        let tallies = tallies(axis, errors);
        let dense = dense_range(axis, &tallies, errors.len(), is_thinned);
        let typical = typical_count(tallies.iter().map(|tally| tally.count));
        let periodic = PERIODS.into_iter().filter_map(|period| modulo(axis, &tallies, period, &dense));
        let indices = (typical >= 2).then(|| indices_from(&tallies, (HOT * typical as f64).max(2.0)));

        let mut best: Option<Self> = None;
        for selection in [Selection::Range(dense.clone())].into_iter().chain(periodic).chain(indices) {
            let held =
                tallies.iter().filter(|tally| selection.holds(tally.place)).map(|tally| tally.count).sum();
            if selection.len() == axis.len || (held as f64) < MOST * errors.len() as f64 {
                continue;
            }
            let stripe = Self::judged(axis, selection, held, errors.len());
            if best.as_ref().is_none_or(|best| stripe.is_clearly_better_than(best)) {
                best = Some(stripe);
            }
        }
        best
    }

    /// The indices with by far the most errors, however many errors lie elsewhere.
    pub fn strongest(axis: Axis, errors: &[SizedPoint]) -> Option<Self> {
        let tallies = tallies(axis, errors);
        let top = tallies.iter().map(|tally| tally.count).max().filter(|&top| top >= 8)?;
        let selection = indices_from(&tallies, top as f64 / 2.0);
        (2 * selection.len() <= axis.len).then_some(Self { axis, selection, is_surprising: true })
    }

    fn judged(axis: Axis, selection: Selection, held: usize, total: usize) -> Self {
        let portion = selection.len() as f64 / axis.len as f64;
        let surprise = |count: usize, portion: f64| match count {
            0 => 0.0,
            _ => count as f64 * (count as f64 / total as f64 / portion).ln(),
        };
        let surprise = surprise(held, portion) + surprise(total - held, 1.0 - portion);
        Self { axis, is_surprising: surprise > selection.freedom(axis.len) + MIN_SURPRISE, selection }
    }

    fn is_clearly_better_than(&self, simpler: &Self) -> bool {
        if self.is_surprising != simpler.is_surprising {
            return self.is_surprising;
        }
        let (own, other) = (-self.portion().ln(), -simpler.portion().ln());
        own > other + (0.3 * other).min(0.25)
    }

    /// Its share of the tensor.
    pub fn portion(&self) -> f64 {
        self.selection.len() as f64 / self.axis.len as f64
    }

    #[inline]
    pub fn holds(&self, offset: usize) -> bool {
        self.selection.holds(self.axis.place(offset))
    }

    /// The first index, if the selection is all from there to the end.
    pub fn suffix_start(&self) -> Option<usize> {
        match &self.selection {
            Selection::Range(range) if range.end == self.axis.len => Some(range.start),
            _ => None,
        }
    }

    /// The ranges that are not selected. Of those inside a period, only the first.
    pub fn gaps(&self) -> Vec<Range<usize>> {
        let mut gaps = self.gaps_around_ranges();
        if let Selection::Modulo { within, .. } = &self.selection {
            let places = within.clone().take(LONGEST_MARKED).filter(|&place| !self.selection.holds(place));
            gaps.extend(ranges_of(&places.collect::<Vec<_>>()));
            gaps.sort_by_key(|gap| gap.start);
        }
        gaps
    }

    /// What [`Selection::ranges`] leaves of the axis.
    fn gaps_around_ranges(&self) -> Vec<Range<usize>> {
        let ranges = self.selection.ranges();
        let starts = [0].into_iter().chain(ranges.iter().map(|range| range.end));
        let ends = ranges.iter().map(|range| range.start).chain([self.axis.len]);
        starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect()
    }

    fn name_ranges(&self, pair: &Pair, ranges: &[Range<usize>]) -> String {
        let count: usize = ranges.iter().map(Range::len).sum();
        match self.axis.span {
            _ if count == 1 => self.axis.name_one(pair, ranges[0].start),
            Span::UpTo(_) => {
                let noun =
                    if self.axis.stride == Axis::row_len(pair.shape()) { "whole row" } else { "whole slice" };
                let first =
                    ranges.iter().flat_map(Range::clone).take(3).map(|place| self.axis.name_one(pair, place));
                format!(
                    "{} ({}{})",
                    counted(count, noun),
                    joined(first, ", "),
                    if count > 3 { ", …" } else { "" }
                )
            }
            _ => self.axis.name_several(pair, &listed(ranges)),
        }
    }

    fn name_residues(&self, pair: &Pair, residues: u128, period: usize) -> String {
        let residues: Vec<_> = (0..period).filter(|residue| residues >> residue & 1 == 1).collect();
        self.axis.name_several(pair, &format!("{} modulo {period}", listed(&ranges_of(&residues))))
    }

    /// `columns 32 to 40`, or `rows 7 modulo 8`.
    pub fn name(&self, pair: &Pair) -> String {
        let Selection::Modulo { period, residues, within } = &self.selection else {
            return self.name_ranges(pair, &self.selection.ranges());
        };
        let name = self.name_residues(pair, *residues, *period);
        match within.len() == self.axis.len {
            true => name,
            false => format!("{name} from {} to {}", within.start, within.end - 1),
        }
    }

    /// The same for what is not selected.
    pub fn name_gaps(&self, pair: &Pair) -> String {
        let around = self.gaps_around_ranges();
        let Selection::Modulo { period, residues, .. } = self.selection else {
            return self.name_ranges(pair, &around);
        };
        let periodic = self.name_residues(pair, !residues, period);
        if around.is_empty() {
            periodic
        } else {
            format!("{} and in {periodic}", self.name_ranges(pair, &around))
        }
    }
}
