//! The one core that judges every element.
//!
//! A [`Scan`] walks a pair in [`Block`]s, a [`Judge`] rules on each, and [`Stats`] measures the errors.

mod bits;
mod block;
mod bounds;
mod first_scan;
mod judge;
pub(crate) mod kernel;
mod locate;
mod region;
mod stats;
#[cfg(test)]
pub(crate) mod tests;
mod tiling;
mod walk;

pub(crate) use bits::BlockBits;
pub(crate) use block::{BLOCK, Block};
pub(crate) use bounds::{Bounds, BoundsPlan};
pub(crate) use first_scan::{Suspects, first_scan, needs_residuals, recount, within_budget};
pub(crate) use judge::{Found, Judge, Tally};
pub(crate) use locate::{Search, locate};
pub(crate) use stats::Stats;
use tiling::Tiling;
pub(crate) use walk::Scan;
