//! A pair that has been scanned once, and its counts under some terms.

use std::ops::Deref;
use std::sync::Arc;

use crate::compare::{
    Bounds, BoundsPlan, Pair, Stats, Tally, TensorReport, Watch, needs_residuals, recount, survey, verdict,
};
use crate::error::Result;
use crate::rule::Terms;

/// What holds under any thresholds.
pub(crate) struct Measured {
    pub pair: Pair<'static>,
    pub stats: Stats,
    pub bounds: Option<Bounds>,
}

#[derive(Clone)]
pub(crate) struct Subject {
    pub measured: Arc<Measured>,
    pub terms: Terms,
    pub tally: Tally,
}

impl Deref for Subject {
    type Target = Measured;

    fn deref(&self) -> &Measured {
        &self.measured
    }
}

impl PartialEq for Subject {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.measured, &other.measured) && self.terms == other.terms
    }
}

impl Subject {
    pub fn survey(
        pair: Pair<'static>,
        terms: Terms,
        plan: Option<BoundsPlan>,
        watch: &Watch,
    ) -> Result<Self> {
        let found = survey(&pair, &terms, plan, watch)?;
        let measured = Arc::new(Measured { pair, stats: found.stats, bounds: found.bounds });
        Ok(Self { measured, terms, tally: found.tally })
    }

    /// The same pair under other terms. It reads nothing unless the element test differs, or they
    /// are the first to limit bias or MSE.
    pub fn under(&self, terms: Terms, watch: &Watch) -> Result<Self> {
        if needs_residuals(&terms) && self.stats.residuals.is_none() {
            return Self::survey(self.pair.clone(), terms, None, watch);
        }
        let tally = match terms.element_test() == self.terms.element_test() {
            true => self.tally.clone(),
            false => {
                recount(&self.pair, std::slice::from_ref(&terms), self.bounds.as_ref(), watch)?.remove(0)
            }
        };
        Ok(Self { measured: self.measured.clone(), terms, tally })
    }

    /// This subject without its budget and checks, for work that they do not affect.
    pub fn elementwise(&self) -> Self {
        Self { terms: self.terms.element_test(), ..self.clone() }
    }

    /// Which of `runs` is the worst: by verdict, then by mismatches, then by the largest error.
    pub fn worst_of(runs: &[Self]) -> usize {
        let badness = |run: &Self| (!run.report().passed, run.mismatches(), run.stats.max_error().to_bits());
        (0..runs.len()).rev().max_by_key(|&run| badness(&runs[run])).unwrap_or(0)
    }

    pub fn report(&self) -> TensorReport {
        verdict(&self.pair, &self.terms, &self.stats, &self.tally)
    }

    pub fn is_all_finite(&self) -> bool {
        self.stats.finite.count == self.pair.len() as u64
    }

    pub fn mismatches(&self) -> u64 {
        self.tally.mismatches.count
    }

    pub fn allowed(&self) -> u64 {
        self.terms.allowed_mismatches(self.pair.len() as u64)
    }

    /// The distance between neighbouring values of the narrower side, around `value`.
    pub fn step_at(&self, value: f64) -> f64 {
        let quantised = self.pair.dequantised().map(|quantisation| quantisation.step_range.1);
        quantised.unwrap_or_else(|| self.terms.types.narrower().step_at(value))
    }
}
