//! `closeup capture`: has the runner run the user's command, and says what it saved.

mod args;
mod command;
mod summary;

pub(super) use args::{Capture, Flaky};
pub(super) use command::run;
pub(super) use summary::{say_warnings, target_of};
