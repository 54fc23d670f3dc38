//! The mean KL divergence between the two predictions, which LLM runtimes gate on.

use super::definition::{LimitedCheck, Requirement};
use crate::check::Measurements;
use crate::rule::Threshold;
use crate::spec::Criteria;

pub(super) struct MaxKl;

impl LimitedCheck for MaxKl {
    fn help(&self) -> &'static str {
        "Limit on the mean KL divergence along --logits, in nats"
    }

    fn figure(&self, measured: &Measurements) -> Option<f64> {
        Some(measured.logits.as_ref()?.kl_mean())
    }

    fn requires(&self) -> Option<Requirement> {
        Some(Requirement::Logits)
    }
}

impl Criteria {
    /// Limits the mean KL divergence, in nats. It needs [`Self::logits`].
    pub fn max_kl(self, limit: f64) -> Self {
        self.with(Threshold::MaxKl, limit)
    }
}
