//! Where the errors lie.
//!
//! The large errors are marked. A region saves the bits that would say which elements those are, and costs
//! the bits of its own description.

pub(super) mod by_value;
mod direction;
mod locate;
mod located;
pub(super) mod non_finite;
pub(super) mod outliers;
mod region;
mod search;
mod selection;
pub(super) mod trend;

pub(super) use locate::locate_errors;
pub(super) use located::Located;
