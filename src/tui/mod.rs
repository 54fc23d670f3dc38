//! The screen: key → [`Action`](action::Action) → [`update`] → [`refresh`] → [`draw`].
//!
//! Nothing here scans a tensor on the thread that reads keys. Each figure is the answer to a
//! [`Question`](scheduler::Question), and is shown as pending until that answer is in.
//! What belongs to one view is in its module under [`views`].

mod action;
mod answers;
mod app;
mod command;
mod cycle;
mod draw;
mod events;
mod focus;
mod graphics;
mod guard;
mod keys;
mod layout;
mod main_loop;
mod map_state;
mod questions;
mod refresh;
mod rule_choices;
mod scheduler;
mod session;
mod states;
mod stops;
mod suite;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod update;
mod verdicts;
mod views;

#[cfg(any(test, fuzzing))]
pub(crate) use command::parse as parse_command;
pub(crate) use graphics::Graphics;
pub(crate) use main_loop::run;
pub(crate) use session::{Opened, Session};
pub(crate) use suite::Suite;
