//! What can be learned beyond the verdict: maps, lists, tolerances, flips, warnings and the diagnosis.
//!
//! Each starts from a [`JudgedPair`](crate::check::JudgedPair), and asks the comparison core which
//! elements mismatch. Samples and estimates only guide a search or draw a picture; what is claimed to
//! pass has been counted.

pub(crate) mod diagnosis;
mod explanation;
pub(crate) mod flips;
mod metric;
pub(crate) mod round_values;
pub(crate) mod runs;
mod sample;
mod shortlist;
pub(crate) mod tuning;
mod usage;
mod warnings;
mod worst;

pub(crate) use explanation::Explanation;
pub(crate) use metric::Metric;
pub(crate) use sample::{Sample, SampledPoint, quantile, rms};
pub(crate) use usage::{Bound, Usage, describe_used};
pub(crate) use warnings::warnings;
pub(crate) use worst::{Ranked, next_match, worst};
