//! The experiments of `flaky`.

mod shakes;

pub(crate) use shakes::Shakes;
