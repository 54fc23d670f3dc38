//! Runs the user's tests, chooses their seeds and shakes, and turns what they record into capture folders.
//!
//! The tests' processes only run and record, into a staging folder. Each record is measured as it arrives, so
//! that a passing run need leave no more than its figures. Nothing here says what an error means.

mod assertions;
mod event;
mod experiments;
mod folder;
mod functions;
mod googletest;
mod hook;
mod native;
mod outcomes;
mod provenance;
mod read;
mod record;
mod recorded_run;
mod request;
mod save;
mod session;
mod size_cap;
mod staging;
mod summary;
mod supervisor;
mod trial;

pub(crate) use request::{Ended, Listener, Request, Seeds, Stage, Status};
pub(crate) use session::run;
pub(crate) use summary::Summary;
