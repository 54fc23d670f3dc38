//! Cosine similarity, which NPU toolchains gate on.

use super::definition::LimitedCheck;
use crate::check::Measurements;
use crate::rule::Threshold;
use crate::spec::Criteria;
use crate::text::near_one;

pub(super) struct MinCosine;

impl LimitedCheck for MinCosine {
    fn help(&self) -> &'static str {
        "The least cosine similarity, such as 0.999"
    }

    fn figure(&self, measured: &Measurements) -> Option<f64> {
        Some(measured.stats.cosine())
    }

    fn show(&self, value: f64) -> String {
        near_one(value)
    }
}

impl Criteria {
    /// Requires this cosine similarity, or more.
    pub fn min_cosine(self, limit: f64) -> Self {
        self.with(Threshold::MinCosine, limit)
    }
}
