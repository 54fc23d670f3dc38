//! Pearson's correlation, which Tenstorrent gates on.

use super::definition::LimitedCheck;
use crate::check::Measurements;
use crate::rule::Threshold;
use crate::spec::Criteria;
use crate::text::near_one;

pub(super) struct MinPcc;

impl LimitedCheck for MinPcc {
    fn help(&self) -> &'static str {
        "The least Pearson correlation, such as 0.99"
    }

    fn figure(&self, measured: &Measurements) -> Option<f64> {
        Some(measured.stats.pcc())
    }

    fn show(&self, value: f64) -> String {
        near_one(value)
    }
}

impl Criteria {
    /// Requires this Pearson correlation, or more.
    pub fn min_pcc(self, limit: f64) -> Self {
        self.with(Threshold::MinPcc, limit)
    }
}
