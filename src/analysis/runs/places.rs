//! Where one run has its large errors.

use std::collections::HashMap;

use crate::analysis::sample::{Sample, chance, quantile};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;
use crate::scan::Scan;

/// Where no error stands out, those above this quantile count as large.
const LARGE_QUANTILE: f64 = 0.99;
/// The places that are kept of each run. They give a share to about one part in 64.
const PLACES_KEPT: usize = 4096;
/// Where most values are exact, one step is still no large error. So the median counts as at least this
/// share of one.
const LEAST_MEDIAN_IN_STEPS: f64 = 0.125;

/// The errors to expect of a run. Each is divided by its value's size, where that is above the typical
/// size, since rounding leaves larger errors on larger values.
pub(super) struct Background {
    pub typical_size: f64,
    pub median: f64,
    /// Where the sample has its largest errors. Runs of one shape are sampled in the same places.
    pub largest: Places,
}

fn scaled_error(expected: f64, actual: f64, typical_size: f64) -> f64 {
    let agree = expected == actual || expected.is_nan() && actual.is_nan();
    if agree {
        0.0
    } else if !expected.is_finite() || !actual.is_finite() {
        f64::INFINITY
    } else if typical_size > 0.0 && expected.abs() > typical_size {
        (actual - expected).abs() * (typical_size / expected.abs())
    } else {
        (actual - expected).abs()
    }
}

impl Background {
    pub fn of(run: &JudgedPair, sample: &Sample) -> Self {
        let typical_size = sample.typical_size();
        let live = sample.spots.iter().filter(|point| point.is_live());
        let errors: Vec<_> = live.clone().map(|point| scaled_error(point.e, point.a, typical_size)).collect();
        let rounding = LEAST_MEDIAN_IN_STEPS * run.step_at(typical_size);
        let median = quantile(errors.iter().copied(), 0.5).max(rounding);

        let level = quantile(errors.iter().copied(), LARGE_QUANTILE);
        let mut largest = Places::new();
        for (point, error) in live.zip(errors) {
            if error > 0.0 && error >= level {
                largest.offsets.push(point.offset);
            }
        }
        largest.thin();
        Self { typical_size, median, largest }
    }
}

/// The places of a run's large errors. Of too many, it keeps those that drew the lowest lots. A place
/// draws the same lot, its [`chance`], in every run, so the runs' samples can be compared.
pub(super) struct Places {
    offsets: Vec<usize>,
    /// Every large error whose lot is below this is here.
    complete_below: f64,
}

impl Places {
    fn new() -> Self {
        Self { offsets: Vec::new(), complete_below: f64::INFINITY }
    }

    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    fn thin(&mut self) {
        if self.offsets.len() > PLACES_KEPT {
            self.offsets.select_nth_unstable_by(PLACES_KEPT, |&a, &b| chance(a).total_cmp(&chance(b)));
            self.complete_below = self.complete_below.min(chance(self.offsets[PLACES_KEPT]));
            self.offsets.truncate(PLACES_KEPT);
        }
    }

    /// The places whose scaled error is at least `level`.
    pub fn of(run: &JudgedPair, typical_size: f64, level: f64, progress: &Progress) -> Result<Self> {
        if run.stats.max_error() < level && run.stats.non_finite() == 0 {
            return Ok(Self::new());
        }
        Scan::new(&run.pair, progress).fold(
            Self::new,
            |places, block| {
                block.with_f64(|expected, actual| {
                    // Most blocks hold no large error, and this test of them is quick. A NaN fails it.
                    if expected.iter().zip(actual).fold(true, |quiet, (e, a)| quiet & ((a - e).abs() < level))
                    {
                        return;
                    }
                    for at in block.inside().iter() {
                        let error = scaled_error(expected[at], actual[at], typical_size);
                        if error > 0.0 && error >= level && chance(block.offset(at)) < places.complete_below {
                            places.offsets.push(block.offset(at));
                        }
                    }
                });
                if places.offsets.len() > 2 * PLACES_KEPT {
                    places.thin();
                }
            },
            |places, later| {
                places.offsets.extend(later.offsets);
                places.complete_below = places.complete_below.min(later.complete_below);
                places.thin();
            },
        )
    }
}

/// How often a place of one run is also a place of another. It takes two runs.
pub(super) fn recurring_share(runs: &[Places]) -> Option<f64> {
    let others = runs.len().checked_sub(1).filter(|&others| others > 0)?;
    let complete_below = runs.iter().map(|run| run.complete_below).fold(f64::INFINITY, f64::min);
    let mut runs_at: HashMap<usize, usize> = HashMap::new();
    for &offset in runs.iter().flat_map(|run| &run.offsets) {
        if chance(offset) < complete_below {
            *runs_at.entry(offset).or_default() += 1;
        }
    }
    let errors: usize = runs_at.values().sum();
    let recurrences: usize = runs_at.values().map(|count| count * (count - 1)).sum();
    Some(recurrences as f64 / (errors * others).max(1) as f64)
}
