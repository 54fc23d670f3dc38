//! A unified diff that gives tests new tolerances. It changes numbers at a test's own line, and nothing else.

mod diff;
mod edits;
mod files;
mod template;

pub(crate) use files::Patch;
