//! The figures of every run under one tolerance of a test.

use super::headroom::{Headroom, largest};
use super::written::Written;
use crate::analysis::quantile;
use crate::analysis::round_values::RoundValues;
use crate::analysis::usage::{Bound, Hull, Usage};

/// The headroom of a first draft, under which the spread of the runs is then measured.
pub(super) const DRAFT_HEADROOM: f64 = 2.0;

/// All that is known of one tolerance in a test.
pub(crate) struct History<'a> {
    pub bound: Bound,
    pub written: Written,
    /// The runs of each case, such as a parameter or a pass of a loop. Those of one case differ only by chance.
    pub cases: Vec<Vec<&'a Usage>>,
}

impl History<'_> {
    pub(super) fn runs(&self) -> impl Iterator<Item = &Usage> {
        self.cases.iter().flatten().copied()
    }

    pub(super) fn largest_of(&self, figure: impl Fn(&Usage) -> f64) -> f64 {
        self.runs().map(figure).fold(0.0, f64::max)
    }

    pub fn used(&self) -> f64 {
        self.largest_of(|run| run.used)
    }

    pub(super) fn used_under(&self, bound: Bound) -> f64 {
        self.largest_of(|run| run.used_under(bound))
    }

    /// What `bound` catches in a typical run of the case that catches most.
    pub fn catches_under(&self, bound: Bound) -> f64 {
        let typical = |runs: &Vec<&Usage>| quantile(runs.iter().map(|run| run.catches_under(bound)), 0.5);
        self.cases.iter().filter(|runs| !runs.is_empty()).map(typical).fold(f64::INFINITY, f64::min)
    }

    /// Whether an output of zeros would pass under `bound`, and be wrong.
    pub fn passes_zeros(&self, bound: Bound) -> bool {
        let has_values =
            |runs: &Vec<&Usage>| 2 * runs.iter().filter(|run| run.largest > 0.0).count() > runs.len();
        self.catches_under(bound) >= 1.0 && self.cases.iter().any(has_values)
    }

    pub(super) fn pooled_errors(&self) -> Hull {
        let mut pooled = Hull::default();
        self.runs().for_each(|run| pooled.merge(&run.errors));
        pooled
    }

    pub(super) fn is_whole(&self) -> bool {
        self.runs().all(|run| run.float_type().is_none())
    }

    /// The headroom above the worst run that every case's own spread asks for.
    pub(super) fn headroom_under(&self, bound: Bound) -> Headroom {
        let mut worst: f64 = 0.0;
        let mut wanted: f64 = 0.0;
        let mut heavy_tail = None;
        for runs in &self.cases {
            let mut shares: Vec<_> = runs.iter().map(|run| run.used_under(bound)).collect();
            // A test that seeds itself repeats one run.
            shares.dedup();
            let headroom = Headroom::of(&shares, &shares);
            worst = worst.max(largest(&shares));
            if largest(&shares) * headroom.factor > wanted {
                wanted = largest(&shares) * headroom.factor;
                heavy_tail = headroom.heavy_tail;
            }
        }
        let factor = if worst > 0.0 { RoundValues::REAL.ceiling(wanted / worst) } else { DRAFT_HEADROOM };
        Headroom { factor, heavy_tail }
    }
}
