//! The output of `closeup tune`.

mod json;
mod name;
mod pages;

pub(crate) use name::{TunedReport, describe_catches};
