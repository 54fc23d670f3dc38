//! Which thresholds pass. Estimates choose what to try, and the comparison core says what passes.

mod adoption;
mod edge;
mod landscape;
mod search;
mod suggestion;
#[cfg(test)]
mod tests;

pub(crate) use adoption::tuned_policy;
pub(crate) use edge::Edge;
pub(crate) use landscape::{Landscape, Scatter};
pub(crate) use suggestion::{FrontierPoint, Suggestion, Tuning, Wishes, rtols_to_try};
