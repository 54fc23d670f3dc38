//! The normalised mean squared error, which llama.cpp gates on.

use super::definition::LimitedCheck;
use crate::check::Measurements;
use crate::rule::Threshold;
use crate::spec::Criteria;

pub(super) struct MaxNmse;

impl LimitedCheck for MaxNmse {
    fn help(&self) -> &'static str {
        "Limit on the sum of squared errors over the sum of squared expected values"
    }

    fn figure(&self, measured: &Measurements) -> Option<f64> {
        Some(measured.stats.nmse())
    }
}

impl Criteria {
    /// Limits the normalised mean squared error, `Σ(a − e)² / Σe²`.
    pub fn max_nmse(self, limit: f64) -> Self {
        self.with(Threshold::MaxNmse, limit)
    }
}
