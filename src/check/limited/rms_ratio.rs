//! Actual's RMS error against the truth, as a multiple of the baseline's.

use super::definition::{LimitedCheck, Requirement};
use crate::check::Measurements;
use crate::rule::Threshold;
use crate::scan::Stats;
use crate::spec::Criteria;

pub(super) struct MaxRmsRatio;

impl LimitedCheck for MaxRmsRatio {
    fn help(&self) -> &'static str {
        "Limit on actual's RMS error over the baseline's, both against the truth"
    }

    fn figure(&self, measured: &Measurements) -> Option<f64> {
        Some(measured.references.as_ref()?.rms_ratio())
    }

    fn requires(&self) -> Option<Requirement> {
        Some(Requirement::References)
    }

    fn stats<'m>(&self, measured: &'m Measurements) -> &'m Stats {
        measured.references.as_ref().map_or(&measured.stats, |references| &references.actual)
    }
}

impl Criteria {
    /// Limits actual's RMS error to this multiple of the baseline's. It needs a truth or a baseline.
    pub fn max_rms_ratio(self, limit: f64) -> Self {
        self.with(Threshold::MaxRmsRatio, limit)
    }
}
