//! `closeup capture`: runs the user's command with a hook in each Python, which saves assertions' tensors.
//!
//! The hook only leaves records in a staging folder. When the command has ended, they become capture folders.

mod args;
mod command;
mod hook;
mod records;
mod runs;
mod save;
mod staging;
mod summary;
mod supervisor;

pub(super) use args::Capture;
pub(super) use command::run;
