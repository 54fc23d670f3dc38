//! Actual's largest error against the truth, as a multiple of the baseline's.

use super::definition::{LimitedCheck, Requirement};
use crate::check::Measurements;
use crate::rule::Threshold;
use crate::scan::Stats;
use crate::spec::Criteria;

pub(super) struct MaxPeakRatio;

impl LimitedCheck for MaxPeakRatio {
    fn help(&self) -> &'static str {
        "Limit on actual's largest error over the baseline's, both against the truth"
    }

    fn figure(&self, measured: &Measurements) -> Option<f64> {
        Some(measured.references.as_ref()?.peak_ratio())
    }

    fn requires(&self) -> Option<Requirement> {
        Some(Requirement::References)
    }

    fn stats<'m>(&self, measured: &'m Measurements) -> &'m Stats {
        measured.references.as_ref().map_or(&measured.stats, |references| &references.actual)
    }
}

impl Criteria {
    /// Limits actual's largest error to this multiple of the baseline's. It needs a truth or a baseline.
    pub fn max_peak_ratio(self, limit: f64) -> Self {
        self.with(Threshold::MaxPeakRatio, limit)
    }
}
