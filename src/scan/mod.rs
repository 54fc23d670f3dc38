//! The one core that judges every element.
//!
//! A [`Scan`] walks a pair in [`Block`]s, a [`Judge`] rules on each, and [`Stats`] measures the errors.

mod bits;
mod block;
mod bounds;
mod budget;
mod extended;
mod figures;
mod first_scan;
mod judge;
pub(crate) mod kernel;
mod locate;
mod mask;
mod peaks;
mod region;
mod spread;
mod stats;
mod sums;
mod tally;
#[cfg(test)]
pub(crate) mod tests;
mod tiling;
mod walk;

pub(crate) use bits::{BLOCK, BlockBits};
pub(crate) use block::Block;
pub(crate) use bounds::{Bounds, BoundsPlan};
pub(crate) use budget::within_budget;
pub(crate) use first_scan::{SpansToJudge, first_scan, needs_residuals, recount};
pub(crate) use judge::Judge;
pub(crate) use locate::{Search, locate};
pub(crate) use stats::Stats;
pub(crate) use tally::{Found, Tally};
pub(crate) use tiling::Tiling;
pub(crate) use walk::Scan;
