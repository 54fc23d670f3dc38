//! What can be learned beyond the verdict: maps, lists, tolerances, flips, the audit and the diagnosis.
//!
//! Each starts from a [`JudgedPair`](crate::check::JudgedPair), and asks the comparison core which
//! elements mismatch. Samples and estimates only guide a search or draw a picture; what is claimed to
//! pass has been counted.

mod audit;
pub(crate) mod diagnosis;
mod explanation;
pub(crate) mod flips;
mod metric;
pub(crate) mod round_values;
pub(crate) mod runs;
mod sample;
pub(crate) mod tuning;
mod worst;

pub(crate) use audit::audit;
pub(crate) use explanation::Explanation;
pub(crate) use metric::Metric;
pub(crate) use sample::{Sample, SampledPoint, quantile};
pub(crate) use worst::{Ranked, next_match, worst};
