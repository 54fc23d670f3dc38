//! Gathers records into the runs of each assertion.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;

use super::measure::Measured;
use super::record::Record;
use super::trial::Trial;
use crate::analysis::Usage;
use crate::sort::Sort;
use crate::store::capture::Purpose;

/// Enough to show whether an assertion fails in one way or in several.
const MOST_FAILURES_KEPT: usize = 8;

/// What has become of a run's tensors.
pub(super) enum Held {
    /// They are in this record.
    In(PathBuf),
    /// They were wanted, and could not be written or had no room.
    Lost { problem: Option<String> },
    /// Its figures are enough.
    Unneeded,
}

/// One run of an assertion.
pub(super) struct Seen {
    pub trial: Trial,
    pub failed: bool,
    pub shaken: u64,
    pub input_step: Option<f64>,
    /// For each member.
    pub usages: Vec<Option<Usage>>,
    pub held: Held,
    pub bytes: u64,
}

impl Seen {
    /// Its worst member's share of the tolerance.
    pub fn used(&self) -> f64 {
        self.usages.iter().flatten().map(|usage| usage.used).fold(0.0, f64::max)
    }

    /// Any error uses all of an exact assertion, so its size decides then. The bits of a float that is not
    /// negative have the order of its value.
    fn badness(&self) -> [u64; 2] {
        let errors = self.usages.iter().flatten().map(|usage| usage.errors.largest_error());
        [self.used(), errors.fold(0.0, f64::max)].map(f64::to_bits)
    }

    pub fn is_held(&self) -> bool {
        matches!(self.held, Held::In(_))
    }

    pub fn is_ordinary(&self) -> bool {
        self.trial.purpose == Purpose::Ordinary
    }

    /// Deletes its record.
    pub fn let_go(&mut self, instead: Held) {
        if let Held::In(path) = &self.held {
            _ = std::fs::remove_file(path);
            self.held = instead;
        }
    }
}

/// One call in a test, whatever its tolerance is in each run.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Site {
    file: String,
    line: u32,
    test: String,
    occurrence: u32,
    members: Vec<Option<String>>,
}

impl Site {
    pub fn of(record: &Record) -> Self {
        Self {
            file: record.origin.file.clone(),
            line: record.origin.line,
            test: record.origin.test.clone(),
            occurrence: record.occurrence,
            members: record.member_names(),
        }
    }
}

/// One line with one tolerance, in whichever test. Its assertions that never fail share a folder.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Line {
    file: String,
    line: u32,
    helper: Option<String>,
    members: Vec<Option<String>>,
    criteria: Vec<String>,
    dtypes: Vec<String>,
}

/// One site under one set of criteria.
pub(super) struct Assertion {
    pub site: Site,
    pub line: Line,
    /// Its first record, or its first that failed.
    pub lead: Record,
    pub runs: Vec<Seen>,
    /// The failing seed that is replayed and shaken.
    pub experiment_seed: Option<u64>,
}

impl Assertion {
    pub fn has_failed(&self) -> bool {
        self.lead.failed
    }

    /// The places in `runs` of the ordinary failures that have their tensors, from the worst.
    pub fn held_failures(&self) -> Vec<usize> {
        let is_held_failure = |run: &Seen| run.failed && run.is_ordinary() && run.is_held();
        let mut places: Vec<_> = (0..self.runs.len()).filter(|&at| is_held_failure(&self.runs[at])).collect();
        places.order_by_key(|&at| Reverse(self.runs[at].badness()));
        places
    }

    fn takes(&self, trial: &Trial, criteria: &[String]) -> bool {
        let is_its_own = match trial.purpose {
            Purpose::Ordinary => self.line.criteria == criteria,
            Purpose::HeldOut => self.has_failed() && self.line.criteria == criteria,
            // A tolerance that follows from the inputs is shaken with them.
            Purpose::Replay | Purpose::Shake(_) => self.experiment_seed == trial.seed,
        };
        // Workers count their calls apart, so one run may have several records of one site.
        is_its_own && self.runs.iter().all(|run| run.trial.run != trial.run)
    }
}

#[derive(Default)]
pub(super) struct Assertions {
    pub all: Vec<Assertion>,
    keeps_only_worst: bool,
    at_site: HashMap<Site, Vec<usize>>,
    /// The assertion and the run that came closest to failing.
    worst_passing: HashMap<Line, (usize, usize)>,
}

impl Assertions {
    pub fn new(keeps_only_worst: bool) -> Self {
        Self { keeps_only_worst, ..Self::default() }
    }

    pub fn add(&mut self, measured: Measured, trial: Trial) {
        let Measured { record, usages, path, bytes } = measured;
        let trial = trial.with_seed(record.seed.or(trial.seed));
        let mut seen = Seen {
            trial,
            failed: record.failed,
            shaken: record.shaken,
            input_step: record.input_step,
            usages,
            held: Held::In(path),
            bytes,
        };
        if trial.purpose == Purpose::HeldOut {
            seen.let_go(Held::Unneeded);
        } else if record.problem.is_some() {
            seen.let_go(Held::Lost { problem: record.problem.clone() });
        }
        let Some(index) = self.assertion_of(record, &trial) else {
            return seen.let_go(Held::Unneeded);
        };
        let may_displace = self.keeps_only_worst && seen.is_ordinary() && seen.is_held();
        let failed = seen.failed;
        self.all[index].runs.push(seen);
        match (may_displace, failed) {
            (false, _) => {}
            (true, true) => self.keep_worst_failures(index),
            (true, false) => self.keep_worst_passing(index),
        }
    }

    /// An experiment belongs to an assertion that is known already, or to none.
    fn assertion_of(&mut self, record: Record, trial: &Trial) -> Option<usize> {
        let site = Site::of(&record);
        let criteria = record.criteria_texts();
        let known = self.at_site.entry(site.clone()).or_default();
        let found = known.iter().copied().find(|&index| self.all[index].takes(trial, &criteria));
        if trial.purpose != Purpose::Ordinary {
            return found;
        }
        if let Some(index) = found {
            if record.failed && !self.all[index].has_failed() {
                self.all[index].lead = record;
            }
            return found;
        }
        let line = Line {
            file: site.file.clone(),
            line: site.line,
            helper: record.origin.helper.clone(),
            members: site.members.clone(),
            criteria,
            dtypes: record.dtypes(),
        };
        known.push(self.all.len());
        self.all.push(Assertion { site, line, lead: record, runs: Vec::new(), experiment_seed: None });
        Some(self.all.len() - 1)
    }

    fn keep_worst_failures(&mut self, index: usize) {
        let assertion = &mut self.all[index];
        for place in assertion.held_failures().into_iter().skip(MOST_FAILURES_KEPT) {
            assertion.runs[place].let_go(Held::Unneeded);
        }
    }

    fn keep_worst_passing(&mut self, index: usize) {
        let newest = (index, self.all[index].runs.len() - 1);
        let used = |(index, place): (usize, usize)| self.all[index].runs[place].used();
        let worst = self.worst_passing.entry(self.all[index].line.clone()).or_insert(newest);
        if *worst == newest {
            return;
        }
        let (index, place) =
            if used(newest) > used(*worst) { std::mem::replace(worst, newest) } else { newest };
        self.all[index].runs[place].let_go(Held::Unneeded);
    }
}
