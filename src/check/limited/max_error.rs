//! A cap on the absolute error of every element.

use super::definition::LimitedCheck;
use crate::check::{Check, Measurements};
use crate::rule::Threshold;
use crate::spec::Criteria;
use crate::rule::ResolvedCriteria;

pub(super) struct MaxError;

impl LimitedCheck for MaxError {
    fn help(&self) -> &'static str {
        "Cap on the absolute error, which no budget excuses"
    }

    fn figure(&self, measured: &Measurements) -> Option<f64> {
        // A NaN or an Inf on one side is further off than any cap.
        Some(if measured.stats.non_finite() > 0 { f64::INFINITY } else { measured.stats.max_error() })
    }

    fn judge(&self, threshold: Threshold, limit: f64, measured: &Measurements, _: &ResolvedCriteria) -> Option<Check> {
        let value = self.figure(measured)?;
        // The figure has rounded the error of large integers, and the elements have not.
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
