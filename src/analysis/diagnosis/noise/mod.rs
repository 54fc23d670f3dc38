//! Describes errors that are known to be noise.

mod last_bit;
mod near_zero;
mod precision;

pub(super) use last_bit::all_within_steps;

use super::evidence::Evidence;
use super::finding::Finding;
use crate::error::Result;

pub(super) fn findings(evidence: &Evidence) -> Result<Vec<Finding>> {
    let found = [last_bit::detect(evidence)?, precision::detect(evidence), near_zero::detect(evidence)?];
    Ok(found.into_iter().flatten().collect())
}
