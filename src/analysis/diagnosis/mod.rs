//! Tells noise from a bug.
//!
//! 1. `errors/` measures each error against what rounding would leave at its place. The user's tolerance has
//!    no part in that.
//! 2. `regions/` looks for the part of the tensor that holds the large errors.
//! 3. `candidates/` proposes corrections: ways to predict actual from expected.
//! 4. `judge.rs` takes the correction that saves the most bits in writing the errors down, and `recount.rs`
//!    applies it to the whole pair before anything is claimed.
//! 5. `search.rs` repeats that on what remains, and `diagnose.rs` decides the nature.
//!
//! Calling a bug noise is the worst error, so noise needs evidence of its own. The rest is unknown.

mod altered;
mod axis;
mod bits;
mod boundary;
mod candidates;
mod complex;
mod correction;
mod diagnose;
mod errors;
mod evidence;
mod finding;
mod focus;
mod garbage;
mod judge;
mod kind;
mod margins;
mod noise;
mod picture;
mod recount;
mod references;
mod regions;
mod rounding_bias;
mod search;
#[cfg(test)]
mod tests;
mod unexplained;

pub(crate) use diagnose::{diagnose, diagnose_shapes};
pub(crate) use errors::effective_dtype;
pub(crate) use finding::{Diagnosis, Finding, Nature};
#[cfg(any(test, feature = "cli"))]
pub(crate) use kind::FindingKind;
pub(crate) use picture::{Move, Picture};
