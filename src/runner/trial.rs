//! One run of a test, as its process is told of it. The hook's side is `_capture/trials.py`.

use std::collections::HashMap;

use serde::Serialize;

use crate::sort::Sort;
use crate::store::capture::Purpose;

#[derive(Clone, Copy, Serialize)]
pub(super) struct Trial {
    /// Records and events name their trial by this.
    pub run: usize,
    pub seed: Option<u64>,
    /// The most by which a random float is moved, as a share of itself.
    shake: f64,
    /// Shakes with one pattern move each float the same way, and differ only in how far.
    pub pattern: u32,
    #[serde(skip)]
    pub purpose: Purpose,
}

impl Trial {
    pub fn with_seed(self, seed: Option<u64>) -> Self {
        Self { seed, ..self }
    }

    /// Empty values also hide those of a capture that runs this one.
    pub fn variables(&self) -> [(&'static str, String); 4] {
        [
            ("CLOSEUP_RUN", self.run.to_string()),
            ("CLOSEUP_SEED", self.seed.map(|seed| seed.to_string()).unwrap_or_default()),
            ("CLOSEUP_SHAKE", if self.shake > 0.0 { self.shake.to_string() } else { String::new() }),
            ("CLOSEUP_PATTERN", self.pattern.to_string()),
        ]
    }
}

/// Every trial of a session, by its number.
#[derive(Default)]
pub(super) struct Trials(Vec<Trial>);

impl Trials {
    pub fn add(&mut self, seed: Option<u64>, purpose: Purpose, pattern: u32) -> Trial {
        let shake = if let Purpose::Shake(share) = purpose { share } else { 0.0 };
        let trial = Trial { run: self.0.len(), seed, shake, pattern, purpose };
        self.0.push(trial);
        trial
    }

    pub fn get(&self, run: usize) -> Option<Trial> {
        self.0.get(run).copied()
    }
}

/// The trials to make. pytest, unittest and GoogleTest make them all in one process. Other commands ignore the plan, and
/// are started once for each.
#[derive(Default, Serialize)]
pub(super) struct Plan {
    /// By the test's id.
    pub tests: HashMap<String, Vec<Trial>>,
    /// For each test that is not named.
    pub others: Vec<Trial>,
}

impl Plan {
    /// Each trial once, in order.
    pub fn trials(&self) -> Vec<Trial> {
        let mut all: Vec<_> = self.tests.values().flatten().chain(&self.others).copied().collect();
        all.order_by_key(|trial| trial.run);
        all.dedup_by_key(|trial| trial.run);
        all
    }
}
