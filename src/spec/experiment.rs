//! What `flaky` found out about an assertion, as every front end shows it.

use std::fmt;

use serde::Serialize;

use crate::format::some_of;
use crate::text::{counted, grouped};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Answer {
    /// The same inputs give large errors that come and go.
    Race,
    /// The two sides compute different functions.
    Bug,
    /// The right formula, with fewer bits than the type has.
    Lossy,
    /// Correct code, on inputs where rounding decides much.
    Fragile,
    Noise,
    Unknown,
}

impl Answer {
    pub const ALL: [Self; 6] =
        [Self::Race, Self::Bug, Self::Lossy, Self::Fragile, Self::Noise, Self::Unknown];
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Experiment {
    pub answer: Answer,
    /// The seeded runs of the assertion, without the replays and the shakes.
    pub runs: usize,
    pub failures: usize,
    pub failing_seeds: Vec<u64>,
    /// The failing seed that was replayed and shaken, or else the first.
    pub seed: Option<u64>,
    /// The change of the error under a shake, over the error.
    pub drift: Option<f64>,
    /// What was measured, in full sentences.
    pub evidence: String,
    /// What to do, where that is not to change a tolerance.
    pub remedy: Option<&'static str>,
    /// Whether the answer is unknown, and yet the shakes rule out both plain noise and a sure bug.
    #[serde(skip)]
    pub is_doubtful: bool,
}

/// `7 of 100 seeds: 3, 17, 22, 41, 58, 63 and 1 more`
pub(crate) fn describe_failing_seeds(failures: usize, runs: usize, seeds: &[u64]) -> String {
    let share = format!("{} of {}", grouped(failures), counted(runs, "seed"));
    if failures == runs { share } else { format!("{share}: {}", some_of(seeds)) }
}

impl Experiment {
    pub fn describe_failures(&self) -> String {
        describe_failing_seeds(self.failures, self.runs, &self.failing_seeds)
    }
}
