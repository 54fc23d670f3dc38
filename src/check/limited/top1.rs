//! The share of positions at which both sides predict the same entry.

use super::definition::{LimitedCheck, Requirement};
use crate::check::Measurements;
use crate::rule::Threshold;
use crate::spec::Criteria;

pub(super) struct MinTop1;

impl LimitedCheck for MinTop1 {
    fn help(&self) -> &'static str {
        "The least share of positions with the same argmax along --logits, as 0.99 or 99%"
    }

    fn figure(&self, measured: &Measurements) -> Option<f64> {
        Some(measured.logits.as_ref()?.top1())
    }

    fn requires(&self) -> Option<Requirement> {
        Some(Requirement::Logits)
    }
}

impl Criteria {
    /// Requires this share of the positions, from 0 to 1, to keep their argmax. It needs [`Self::logits`].
    pub fn min_top1(self, limit: f64) -> Self {
        self.with(Threshold::MinTop1, limit)
    }
}
