//! The output of `closeup audit`.

mod cells;
mod json;
mod pages;
mod review;

pub(crate) use cells::{describe_bounds, short_test};
pub(crate) use review::Review;
