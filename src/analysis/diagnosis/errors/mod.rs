//! The errors of a pair, each measured in units of what rounding would leave at its place.

mod depth;
mod large;
mod measured;
mod point;
mod rounding;
mod sizes;

pub(super) use depth::allow_for_depth;
pub(super) use large::scan_for_points;
pub(super) use measured::{Errors, GROSS, STANDS_OUT};
pub(super) use point::{PROBES, SizedPoint, level_of, thinned};
pub(super) use rounding::Rounding;
pub(crate) use rounding::effective_dtype;
