//! The output of `closeup tune`.

mod json;
mod markdown;
mod name;
mod text;

pub(crate) use name::TunedReport;
