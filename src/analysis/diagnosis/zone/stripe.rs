//! The slices of one axis that hold the large errors, and their names.

use std::ops::Range;

use super::selection::{PERIODS, Selection, ranges_of};
use super::tallies::{Coverage, HOT, dense_range, indices_from, modulo, tallies, typical_count};
use crate::analysis::diagnosis::axis::{Axis, Span};
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::load::Pair;
use crate::text::{counted, grouped, joined};

/// A selection must hold this share of the errors.
pub(super) const MOST: f64 = 0.9;
/// How much likelier than chance a selection must be, as a natural logarithm.
const MIN_SURPRISE: f64 = 4.0;
/// An index that stands out by itself has at least this many errors.
const MIN_STRONGEST: usize = 8;
/// A list of indices is cut after this many.
const MOST_LISTED: usize = 8;
/// Of slices over several axes, so many are named.
const MOST_NAMED: usize = 3;
/// A picture marks the gaps of a period over this many indices. More could not be told apart.
const LONGEST_MARKED: usize = 1 << 12;

/// All the elements whose index along an axis is selected.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stripe {
    pub axis: Axis,
    pub selection: Selection,
    /// Whether chance would hardly have put the errors there.
    pub is_surprising: bool,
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
    /// The simplest selection that holds most of `errors`.
    pub fn of(axis: Axis, errors: &[SizedPoint], coverage: Coverage) -> Option<Self> {
        let tallies = tallies(axis, errors);
        let dense = dense_range(axis, &tallies, errors.len(), coverage);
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
        let top = tallies.iter().map(|tally| tally.count).max().filter(|&top| top >= MIN_STRONGEST)?;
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
        // It must be narrower by a margin, which is less where the simpler one excludes little.
        let own = -self.portion().ln();
        let other = -simpler.portion().ln();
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
                let first = ranges
                    .iter()
                    .flat_map(Range::clone)
                    .take(MOST_NAMED)
                    .map(|place| self.axis.name_one(pair, place));
                format!(
                    "{} ({}{})",
                    counted(count, noun),
                    joined(first, ", "),
                    if count > MOST_NAMED { ", …" } else { "" }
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
        if within.len() == self.axis.len {
            name
        } else {
            format!("{name} from {} to {}", within.start, within.end - 1)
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
