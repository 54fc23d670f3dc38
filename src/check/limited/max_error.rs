//! A cap on the absolute error of every element.

use super::definition::LimitedCheck;
use crate::check::{Check, Measurements};
use crate::rule::{ResolvedCriteria, Threshold};
use crate::spec::Criteria;

pub(super) struct MaxError;

impl LimitedCheck for MaxError {
    fn help(&self) -> &'static str {
        "Cap on the absolute error, which no budget excuses"
    }

    fn figure(&self, measured: &Measurements) -> Option<f64> {
        // A NaN or an Inf on one side is further off than any cap.
        Some(if measured.stats.non_finite() > 0 { f64::INFINITY } else { measured.stats.max_error() })
    }

    fn judge(
        &self,
        threshold: Threshold,
        limit: f64,
        measured: &Measurements,
        _: &ResolvedCriteria,
    ) -> Option<Check> {
        let value = self.figure(measured)?;
        // The figure is an f64, which rounds the error of large integers. The worst element itself is exact.
        let worst = measured.stats.max_abs.as_ref();
        let is_within = worst.is_none_or(|point| point.actual.within(point.expected, limit));
        Some(Check::limited(threshold, value, limit, is_within && value <= limit))
    }
}

impl Criteria {
    /// Caps the absolute error of every element. No budget excuses a larger one.
    pub fn max_error(self, limit: f64) -> Self {
        self.with(Threshold::MaxError, limit)
    }
}
