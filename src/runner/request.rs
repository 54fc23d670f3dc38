//! What a front end asks of the runner, and what it hears back while the tests run.

use std::ffi::OsString;
use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;

#[derive(Clone, Copy)]
pub(crate) struct Seeds {
    pub first: u32,
    pub count: u32,
}

impl Seeds {
    pub fn range(self) -> Range<u64> {
        let first = u64::from(self.first);
        first..first + u64::from(self.count)
    }
}

pub(crate) struct Request {
    pub command: Vec<OsString>,
    pub out: PathBuf,
    /// The most bytes that `out` may hold.
    pub cap: u64,
    /// How often to start the command. Each start has all of the seeds.
    pub repeat: u32,
    pub seeds: Option<Seeds>,
    /// Whether assertions that never fail are saved beside those that do.
    pub saves_all: bool,
    /// Whether to note which functions of the project each test calls.
    pub notes_functions: bool,
    /// Whether failing seeds are replayed and shaken afterwards.
    pub experiments: bool,
}

impl Request {
    pub(super) fn records_passing(&self) -> bool {
        self.repeat > 1 || self.keeps_only_worst()
    }

    /// Runs by the hundred leave their figures, and only the worst leave their tensors.
    pub(super) fn keeps_only_worst(&self) -> bool {
        self.saves_all || self.experiments || self.seeds.is_some_and(|seeds| seeds.count > 1)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Stage {
    /// The runs that the user asked for.
    #[default]
    Runs,
    Experiments,
}

/// How far a stage has come, in runs of a test, or in starts of a command that cannot rerun its tests.
#[derive(Clone, Copy, Default)]
pub(crate) struct Status {
    pub stage: Stage,
    pub done: usize,
    /// Zero where it is not known.
    pub total: usize,
    pub failed: usize,
}

/// One start of the command, which has ended.
pub(crate) struct Ended {
    pub status: Status,
    pub passed: bool,
    /// What it printed, if that was held back.
    pub output: Option<File>,
}

pub(crate) trait Listener {
    /// Whether the next start of the command may print. If not, its output comes with [`Self::ended`].
    fn shows_output(&self) -> bool;
    fn progressed(&mut self, status: Status);
    fn ended(&mut self, ended: Ended);
}
