//! The errors of a pair, each measured in units of what rounding would leave at its place.

mod large;
mod measured;
mod point;
mod rounding;
mod sizes;

pub(super) use measured::{Errors, GROSS, MOST_TIMES_TYPICAL, SLIGHT};
pub(super) use point::{SizedPoint, thinned};
pub(super) use rounding::Rounding;
pub(crate) use rounding::effective_dtype;
