//! Which thresholds pass. Estimates choose what to try, and the comparison core says what passes.
//!
//! [`Tuned::of`] is the whole of `tune` for one name: thresholds, and the [`Advice`] on whether to take it.

mod advice;
mod apply;
mod edge;
mod frontier;
mod headroom;
mod history;
mod limits;
mod options;
mod plane;
mod pooled;
mod proposal;
mod search;
mod suggestion;
#[cfg(test)]
mod tests;
mod thresholds;
mod tuned;
mod written;

pub(crate) use advice::{Advice, Assessment, Conclusion};
pub(crate) use apply::{Placement, advised_policy, is_remark};
pub(crate) use edge::Edge;
pub(crate) use frontier::{FrontierPoint, rtols_to_try};
pub(crate) use history::History;
pub(crate) use limits::shortfall_of;
pub(crate) use options::TuneOptions;
pub(crate) use plane::{Scatter, TolerancePlane};
pub(crate) use pooled::{Pooled, PooledLine, PooledNames};
pub(crate) use proposal::{Direction, Proposal, TIGHT_ABOVE};
pub(crate) use suggestion::{Basis, Suggestion};
pub(crate) use tuned::{Force, Tuned, Withheld};
pub(crate) use written::{Term, Unwritten, Written, restate};
