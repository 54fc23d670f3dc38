//! The screen: key → [`Action`](action::Action) → [`update`] → [`refresh`] → [`draw`].
//!
//! Nothing here scans a tensor on the thread that reads keys. Each figure is the answer to a
//! [`Question`](scheduler::Question), and is shown as pending until that answer is in.

mod action;
mod answers;
mod app;
mod command;
mod draw;
mod events;
mod focus;
mod graphics;
mod keys;
mod layout;
mod listing;
mod main_loop;
mod map_state;
mod questions;
mod refresh;
mod scheduler;
mod session;
mod stops;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod update;
mod verdicts;

#[cfg(any(test, fuzzing))]
pub(crate) use command::parse as parse_command;
pub(crate) use graphics::Graphics;
pub(crate) use main_loop::run;
pub(crate) use session::Session;
