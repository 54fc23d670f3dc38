//! The one core that judges every element. Front ends only show its results.
//!
//! [`Loader`] turns inputs into a [`Comparison`] of [`Pair`]s. A [`Scan`] walks a pair in [`Block`]s,
//! a [`Judge`] rules on each, and [`verdict`] turns the counts into a [`TensorReport`].

mod align;
mod block;
mod bounds;
mod comparison;
mod decision;
mod hint;
mod judge;
pub(crate) mod kernel;
mod locate;
mod mask;
pub(crate) mod outcome;
mod pair;
mod pairing;
mod policy;
mod quantisation;
mod region;
mod scan;
mod stats;
mod survey;
#[cfg(test)]
pub(crate) mod tests;
mod tiling;
mod verdict;
mod watch;

pub(crate) use align::{Alignment, pair_of};
pub(crate) use block::{BLOCK, Block};
pub(crate) use bounds::{Bounds, BoundsPlan};
pub(crate) use comparison::{Comparison, Entry, Obstacle};
pub(crate) use decision::{Decision, Derivation, Operands, Operator};
pub(crate) use judge::{Found, Judge, Tally};
pub(crate) use locate::{Search, locate};
pub(crate) use mask::Mask;
pub use outcome::{Applied, Check, Flips, Peak, Ratios, Report, Side, Status, TensorReport, Warning};
pub(crate) use pair::{Pair, Point};
pub(crate) use pairing::{Loader, Recorded, Selection};
pub(crate) use policy::{Override, Pattern, Policy};
pub(crate) use quantisation::{Parameters, Quantisation, resolve_axis};
pub(crate) use scan::Scan;
pub(crate) use stats::Stats;
pub(crate) use survey::{Suspects, needs_residuals, recount, survey, within_budget};
use tiling::Tiling;
pub(crate) use verdict::{fixed_checks, verdict};
pub(crate) use watch::Watch;
