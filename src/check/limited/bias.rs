//! NNAPI's limit on the mean residual.

use super::definition::LimitedCheck;
use super::residuals;
use crate::check::{Check, Measurements};
use crate::rule::{ResolvedCriteria, Threshold};
use crate::spec::Criteria;

pub(super) struct Bias;

impl LimitedCheck for Bias {
    fn help(&self) -> &'static str {
        "Limit on the size of the mean residual, which for floats is (a - e) / max(1, |e|)"
    }

    fn figure(&self, measured: &Measurements) -> Option<f64> {
        Some(measured.stats.residuals?.bias())
    }

    fn judge(
        &self,
        threshold: Threshold,
        limit: f64,
        measured: &Measurements,
        criteria: &ResolvedCriteria,
    ) -> Option<Check> {
        residuals::judge(threshold, self.figure(measured)?, limit, measured, criteria)
    }
}

impl Criteria {
    /// Limits the size of the mean residual, as NNAPI defines it.
    pub fn bias(self, limit: f64) -> Self {
        self.with(Threshold::Bias, limit)
    }
}
