//! What the tests' processes say of themselves, as one line of JSON each.

use serde::Deserialize;

use crate::store::capture::Platform;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Event {
    Started,
    /// A test runner runs here, and so failures will be reported.
    Runner,
    /// Whether this process makes all the trials of the plan.
    Plan {
        is_taken: bool,
    },
    /// How many runs of tests the plan comes to.
    Planned {
        runs: usize,
    },
    /// One run of a test has ended, and was not skipped.
    Ran {
        test: String,
    },
    /// The functions of the project that one run of a test called.
    Called {
        test: String,
        functions: Vec<String>,
    },
    Failure(Failure),
    /// A GoogleTest program has begun to make all the trials by repeating its tests.
    Repeating,
    /// It has made them.
    Repeated,
    Tested(Tested),
    Warning {
        text: String,
    },
    Platform {
        platform: Platform,
        /// The folder that the records' file names start from.
        root: String,
        has_runner: bool,
    },
}

/// One run of a test under GoogleTest, which was not skipped.
#[derive(Deserialize)]
pub(super) struct Tested {
    pub run: usize,
    pub test: String,
    pub has_asked_for_seed: bool,
    #[serde(default)]
    pub failed: bool,
    /// Those of its first failure. An exception has none.
    pub file: Option<String>,
    pub line: Option<i32>,
}

/// A run of a test that failed.
#[derive(Deserialize)]
pub(super) struct Failure {
    pub run: usize,
    pub test: String,
    /// `FILE:LINE`.
    pub place: Option<String>,
    /// What to say if it left no record.
    pub reason: String,
    /// Where that is not its trial's, as in the copies that pytest-repeat makes.
    pub seed: Option<u64>,
    /// Whether it ended in an error that is no verdict.
    #[serde(default)]
    pub is_crash: bool,
}
