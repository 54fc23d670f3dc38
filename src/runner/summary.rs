//! What was captured and what was missed, for a front end to tell.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::store::capture::Invocation;

#[derive(Default)]
pub(crate) struct Summary {
    /// Whether anything in the command was able to record.
    pub has_hook_run: bool,
    /// The number that the folders' names begin with.
    pub number: u64,
    pub folders: Vec<PathBuf>,
    pub invocation: Invocation,
    /// The failed tests that have a folder.
    pub captured: BTreeSet<String>,
    pub warnings: Vec<String>,
    /// The assertions that were left out because they always passed.
    pub never_failed: usize,
}
