//! What can be learned beyond the verdict: maps, lists, tolerances, flips, the audit and the diagnosis.
//!
//! Each starts from a [`Subject`], and asks the comparison core which elements mismatch. Samples and
//! estimates only guide a search or draw a picture; what is claimed to pass has been counted.

mod audit;
pub(crate) mod diagnosis;
mod explanation;
pub(crate) mod flips;
pub(crate) mod ladder;
pub(crate) mod map;
mod metric;
mod sample;
mod subject;
pub(crate) mod tuning;
mod worst;

pub(crate) use audit::audit;
pub(crate) use explanation::Explanation;
pub(crate) use metric::Metric;
pub(crate) use sample::{Sample, Spot, quantile};
pub(crate) use subject::Subject;
pub(crate) use worst::{Ranked, worst};
