//! Tells noise from a bug.
//!
//! 1. `errors/` measures each sampled error against what rounding would leave at that place. The user's
//!    tolerance has no part in that.
//! 2. `zone/` looks for the part of the tensor that holds the large errors.
//! 3. `detectors/` has one file for each pattern. It forms a hypothesis from the `Evidence`, and counts
//!    before it claims anything.
//! 4. `sightings.rs` ranks the findings, and `diagnose.rs` decides the nature.
//!
//! Calling a bug noise is the worst error, so noise needs evidence of its own. The rest is unknown.

mod altered;
mod axis;
mod complex;
mod detectors;
mod diagnose;
mod errors;
mod evidence;
mod finding;
mod kind;
mod margins;
mod noise;
mod picture;
mod references;
mod sightings;
mod subject;
#[cfg(test)]
mod tests;
mod what_if;
mod zone;

pub(crate) use diagnose::{diagnose, diagnose_shapes};
pub(crate) use errors::effective_dtype;
pub(crate) use finding::{Diagnosis, Finding, Nature};
#[cfg(any(test, feature = "cli"))]
pub(crate) use kind::FindingKind;
pub(crate) use picture::{Move, Picture};
