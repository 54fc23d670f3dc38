//! The tolerance file of `--config`: a version, default criteria, and overrides by name.

mod file;
mod parse;
#[cfg(test)]
mod tests;
mod text;
#[cfg(feature = "cli")]
mod update;

pub(crate) use file::{read, write};
pub(crate) use parse::parse;
pub(crate) use text::to_text;
#[cfg(feature = "cli")]
pub(crate) use update::ToleranceFile;
