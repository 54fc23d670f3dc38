//! NNAPI's limit on the mean squared residual.

use super::definition::LimitedCheck;
use super::residuals;
use crate::check::{Check, Measurements};
use crate::rule::{ResolvedCriteria, Threshold};
use crate::spec::Criteria;

pub(super) struct Mse;

impl LimitedCheck for Mse {
    fn help(&self) -> &'static str {
        "Limit on the mean squared residual"
    }

    fn figure(&self, measured: &Measurements) -> Option<f64> {
        Some(measured.stats.residuals?.mse())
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
    /// Limits the mean squared residual, as NNAPI defines it.
    pub fn mse(self, limit: f64) -> Self {
        self.with(Threshold::Mse, limit)
    }
}
