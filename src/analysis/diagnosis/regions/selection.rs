//! Some of the slices in one direction, and how to choose those that hold the marks.

use std::ops::Range;

use super::direction::Direction;
use crate::analysis::diagnosis::bits::{SEVERAL_VALUES, to_choose, to_mark};

/// Lanes, unrolled loops and tiles come in these counts.
const PERIODS: [usize; 19] = [2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 24, 32, 48, 64, 96, 128, 256];
/// Fewer repeats show no period.
const FEWEST_REPEATS: usize = 3;

/// How many elements there are, and how many of them are marked.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub all: f64,
    pub marked: f64,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.all += other.all;
        self.marked += other.marked;
    }

    pub fn without(self, part: Self) -> Self {
        Self { all: self.all - part.all, marked: self.marked - part.marked }
    }

    pub fn rate(self) -> f64 {
        if self.all > 0.0 { self.marked / self.all } else { 0.0 }
    }

    /// The bits saved by telling the marks of `part` and of the rest separately.
    pub fn saved_by(self, part: Self) -> f64 {
        let bits = |tally: Self| to_mark(tally.marked, tally.all);
        bits(self) - bits(part) - bits(self.without(part))
    }

    /// The rate of marks from which a slice is more like `part` than like the rest.
    fn dividing_rate(self, part: Self) -> f64 {
        let smoothed = |tally: Self| (tally.marked.max(0.0) + 0.5) / (tally.all.max(0.0) + 1.0);
        let (high, low) = (smoothed(part), smoothed(self.without(part)));
        let unmarked = ((1.0 - low) / (1.0 - high)).ln();
        unmarked / (unmarked + (high / low).ln())
    }
}

/// The slices that hold any element, in order, each with its number.
pub(super) type Slices = [(usize, Tally)];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Selection {
    pub direction: Direction,
    /// If there is one, the runs are of the slices' numbers modulo this.
    pub period: Option<usize>,
    /// In order, and apart from each other.
    pub runs: Vec<Range<usize>>,
}

/// A selection, with what it holds and the bits that describe it.
pub(super) struct Choice {
    pub selection: Selection,
    pub tally: Tally,
    pub cost: f64,
}

impl Selection {
    #[inline]
    pub fn holds(&self, offset: usize) -> bool {
        let place = self.direction.place(offset);
        let place = self.period.map_or(place, |period| place % period);
        self.runs.get(self.runs.partition_point(|run| run.end <= place)).is_some_and(|run| run.start <= place)
    }

    /// Whether a sentence can list it.
    pub fn is_short(&self) -> bool {
        self.runs.len() <= SEVERAL_VALUES
    }

    /// The other slices, of `len` in all.
    pub fn complement(&self, len: usize) -> Self {
        let starts = [0].into_iter().chain(self.runs.iter().map(|run| run.end));
        let ends = self.runs.iter().map(|run| run.start).chain([self.period.unwrap_or(len)]);
        let runs = starts.zip(ends).map(|(start, end)| start..end).filter(|run| !run.is_empty()).collect();
        Self { runs, ..self.clone() }
    }
}

fn sum(slices: &Slices) -> Tally {
    let mut total = Tally::default();
    slices.iter().for_each(|&(_, tally)| total.add(tally));
    total
}

/// Chooses among the slices of one direction.
pub(super) struct Chooser<'a> {
    pub direction: Direction,
    pub len: usize,
    pub slices: &'a Slices,
    pub total: Tally,
}

impl Chooser<'_> {
    /// Chooses by the overall rate of marks, and then again by the rate that divides that choice from the rest.
    fn refined<T>(&self, choose: impl Fn(f64) -> (T, Tally)) -> (T, Tally) {
        let (first, tally) = choose(self.total.rate());
        let rate = self.total.dividing_rate(tally);
        if rate.is_finite() { choose(rate) } else { (first, tally) }
    }

    fn choice(&self, period: Option<usize>, runs: Vec<Range<usize>>, tally: Tally) -> Choice {
        let len = period.unwrap_or(self.len);
        // An end of the axis needs no number, and a single slice needs one.
        let numbers = |run: &Range<usize>| {
            (usize::from(run.start > 0) + usize::from(run.end < len)).clamp(1, run.len())
        };
        let listed = runs.iter().map(numbers).sum::<usize>() as f64 * to_choose(len);
        let cost = listed.min(len as f64) + period.map_or(0.0, |_| to_choose(PERIODS.len()));
        Choice { selection: Selection { direction: self.direction, period, runs }, tally, cost }
    }

    /// The numbers that the nth slice stands for. Where most is marked, so are the slices that no sample hit.
    fn span(&self, nth: usize) -> Range<usize> {
        let own = self.slices[nth].0;
        if self.total.rate() <= 0.5 {
            return own..own + 1;
        }
        let start = nth.checked_sub(1).map_or(0, |before| self.slices[before].0 + 1);
        start..self.slices.get(nth + 1).map_or(self.len, |&(next, _)| next)
    }

    /// The best single run, and that run extended to each end.
    pub fn runs(&self) -> Vec<Choice> {
        let slices = self.slices;
        let (best, _) = self.refined(|rate| {
            let (mut best, mut most, mut start, mut running) = (0..0, 0.0, 0, 0.0);
            for (at, (_, tally)) in slices.iter().enumerate() {
                if running <= 0.0 {
                    (start, running) = (at, 0.0);
                }
                running += tally.marked - rate * tally.all;
                if running > most {
                    (best, most) = (start..at + 1, running);
                }
            }
            (best.clone(), sum(&slices[best]))
        });
        if best.is_empty() {
            return Vec::new();
        }
        let (start, end) = (self.span(best.start).start, self.span(best.end - 1).end);
        let options =
            [(start..self.len, best.start..slices.len()), (0..end, 0..best.end), (start..end, best)];
        options.into_iter().map(|(run, held)| self.choice(None, vec![run], sum(&slices[held]))).collect()
    }

    /// Every slice with many marks. `unseen` is how many elements of a slice a sample may have missed.
    fn set_of(&self, slices: &Slices, period: Option<usize>, unseen: impl Fn(Tally) -> f64) -> Choice {
        let (runs, tally) = self.refined(|rate| {
            let (mut runs, mut held) = (Vec::<Range<usize>>::new(), Tally::default());
            for (nth, &(place, seen)) in slices.iter().enumerate() {
                let tally = Tally { all: seen.all + unseen(seen), ..seen };
                if tally.marked > rate * tally.all {
                    held.add(tally);
                    let span = if period.is_some() { place..place + 1 } else { self.span(nth) };
                    match runs.last_mut() {
                        Some(run) if run.end >= span.start => run.end = span.end,
                        _ => runs.push(span),
                    }
                }
            }
            (runs, held)
        });
        self.choice(period, runs, tally)
    }

    pub fn set(&self, unseen: impl Fn(Tally) -> f64) -> Choice {
        self.set_of(self.slices, None, unseen)
    }

    pub fn periods(&self) -> Vec<Choice> {
        let periods = PERIODS.into_iter().filter(|period| FEWEST_REPEATS * period <= self.len);
        let fold = |period: usize| {
            let mut folded: Vec<_> = (0..period).map(|place| (place, Tally::default())).collect();
            self.slices.iter().for_each(|&(place, tally)| folded[place % period].1.add(tally));
            self.set_of(&folded, Some(period), |_| 0.0)
        };
        periods.map(fold).collect()
    }
}
