//! `closeup capture`: has the runner run the user's command, and says what it saved.

mod args;
mod command;
mod summary;

pub(super) use args::Capture;
pub(super) use command::run;
