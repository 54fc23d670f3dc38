//! The ratio of signal to error, which ExecuTorch gates on.

use super::definition::LimitedCheck;
use crate::check::Measurements;
use crate::rule::Threshold;
use crate::spec::Criteria;

pub(super) struct MinSqnr;

impl LimitedCheck for MinSqnr {
    fn help(&self) -> &'static str {
        "The least ratio of signal to error, in decibels"
    }

    fn figure(&self, measured: &Measurements) -> Option<f64> {
        Some(measured.stats.sqnr_db())
    }
}

impl Criteria {
    /// Requires this ratio of signal to error, in decibels, or more.
    pub fn min_sqnr(self, limit: f64) -> Self {
        self.with(Threshold::MinSqnr, limit)
    }
}
