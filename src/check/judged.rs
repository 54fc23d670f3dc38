//! A pair that has been scanned once, and its counts under some criteria.

use std::ops::Deref;
use std::sync::Arc;

use super::logits::LogitStats;
use super::{Measurements, References, TensorReport, limited_check, verdict};
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::scan::{BoundsPlan, Tally, first_scan, needs_residuals, recount};

#[derive(Clone)]
pub(crate) struct Judged<'a> {
    pub measured: Arc<Measurements<'a>>,
    pub criteria: ResolvedCriteria,
    pub tally: Tally,
}

/// A judged pair that borrows nothing. Only the library's arrays are borrowed.
pub(crate) type JudgedPair = Judged<'static>;

impl<'a> Deref for Judged<'a> {
    type Target = Measurements<'a>;

    fn deref(&self) -> &Measurements<'a> {
        &self.measured
    }
}

impl PartialEq for Judged<'_> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.measured, &other.measured) && self.criteria == other.criteria
    }
}

impl<'a> Judged<'a> {
    /// For a what-if: scans the pair, and its truth, baseline and logits only if a check needs them.
    pub fn first_scan(
        pair: Pair<'a>,
        criteria: ResolvedCriteria,
        plan: Option<BoundsPlan>,
        progress: &Progress,
    ) -> Result<Self> {
        let mut checks = criteria.thresholds.given().filter_map(|(threshold, _)| limited_check(threshold));
        let needs_all = checks.any(|check| check.requires().is_some());
        let pair = if needs_all { pair } else { Pair { truth: None, baseline: None, logits: None, ..pair } };
        Self::measure(pair, criteria, plan, progress)
    }

    /// Scans the pair, and all that comes with it.
    pub fn measure(
        pair: Pair<'a>,
        criteria: ResolvedCriteria,
        plan: Option<BoundsPlan>,
        progress: &Progress,
    ) -> Result<Self> {
        let found = first_scan(&pair, &criteria, plan, progress)?;
        let references = References::measure(&pair, &found.stats, progress)?.map(Box::new);
        let logits = pair.logits.map(|axis| LogitStats::measure(&pair, axis, progress)).transpose()?;
        let measured = Measurements { pair, stats: found.stats, bounds: found.bounds, references, logits };
        Ok(Self { measured: Arc::new(measured), criteria, tally: found.tally })
    }

    /// The same pair under other criteria. It reads nothing unless the element test differs, or they
    /// are the first to limit bias or MSE.
    pub fn under(&self, criteria: ResolvedCriteria, progress: &Progress) -> Result<Self> {
        if needs_residuals(&criteria) && self.stats.residuals.is_none() {
            return Self::measure(self.pair.clone(), criteria, None, progress);
        }
        let tally = if criteria.element_test() == self.criteria.element_test() {
            self.tally.clone()
        } else {
            recount(&self.pair, std::slice::from_ref(&criteria), self.bounds.as_ref(), progress)?.remove(0)
        };
        Ok(Self { measured: self.measured.clone(), criteria, tally })
    }

    /// This pair without its budget and checks, for work that they do not affect.
    pub fn elementwise(&self) -> Self {
        Self { criteria: self.criteria.element_test(), ..self.clone() }
    }

    /// Which of `runs` is the worst.
    pub fn worst_of(runs: &[Self]) -> usize {
        let reports: Vec<_> = runs.iter().map(Self::report).collect();
        TensorReport::worst_of(&reports)
    }

    pub fn report(&self) -> TensorReport {
        verdict(&self.measured, &self.criteria, &self.tally)
    }

    pub fn is_all_finite(&self) -> bool {
        self.stats.finite.count == self.pair.compared() as u64
    }

    pub fn mismatches(&self) -> u64 {
        self.tally.mismatches.count
    }

    pub fn allowed(&self) -> u64 {
        self.criteria.allowed_mismatches(self.pair.compared() as u64)
    }

    /// The distance between neighbouring values of the narrower side, around `value`.
    pub fn step_at(&self, value: f64) -> f64 {
        let quantised = self.pair.dequantised().map(|quantisation| quantisation.step_range.1);
        quantised.unwrap_or_else(|| self.criteria.types.narrower().step_at(value))
    }
}
