//! Which thresholds pass. Estimates choose what to try, and the comparison core says what passes.

mod advice;
mod apply;
mod edge;
mod plane;
mod search;
mod suggestion;
#[cfg(test)]
mod tests;

pub(crate) use advice::{Advice, Assessment};
pub(crate) use apply::tuned_policy;
pub(crate) use edge::Edge;
pub(crate) use plane::{Scatter, TolerancePlane};
pub(crate) use suggestion::{FrontierPoint, Suggestion, TuneOptions, Tuning, rtols_to_try};
