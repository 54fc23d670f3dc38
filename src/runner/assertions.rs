//! Gathers records into the runs of each assertion.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::record::Record;
use super::recorded_run::{RecordedRun, TensorState};
use super::trial::Trial;
use crate::sort::Sort;
use crate::store::capture::Purpose;

/// Enough to show whether an assertion fails in one way or in several.
const MOST_FAILURES_KEPT: usize = 8;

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
            file: record.file.clone(),
            line: record.line,
            test: record.test.clone(),
            occurrence: record.occurrence,
            members: record.members.iter().map(|member| member.member.clone()).collect(),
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
    pub example: Record,
    pub runs: Vec<RecordedRun>,
    /// The failing seed that is replayed and shaken.
    pub experiment_seed: Option<u64>,
}

impl Assertion {
    pub fn has_failed(&self) -> bool {
        self.example.failed
    }

    /// The places in `runs` of the ordinary failures that have their tensors, from the worst.
    pub fn failures_with_tensors(&self) -> Vec<usize> {
        let is_wanted = |run: &RecordedRun| run.failed && run.is_ordinary() && run.has_tensors();
        let mut places: Vec<_> = (0..self.runs.len()).filter(|&at| is_wanted(&self.runs[at])).collect();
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

    pub fn add(&mut self, record: Record, mut run: RecordedRun) {
        let Some(index) = self.assertion_of(record, &run.trial) else {
            return run.discard_tensors(TensorState::Unneeded);
        };
        let may_displace = self.keeps_only_worst && run.is_ordinary() && run.has_tensors();
        let failed = run.failed;
        self.all[index].runs.push(run);
        match (may_displace, failed) {
            (false, _) => {}
            (true, true) => self.keep_worst_failures(index),
            (true, false) => self.keep_worst_passing(index),
        }
    }

    /// An experiment belongs to an assertion that is known already, or to none.
    fn assertion_of(&mut self, record: Record, trial: &Trial) -> Option<usize> {
        let site = Site::of(&record);
        let criteria: Vec<_> = record.members.iter().map(|member| member.criteria.to_string()).collect();
        let known = self.at_site.entry(site.clone()).or_default();
        let found = known.iter().copied().find(|&index| self.all[index].takes(trial, &criteria));
        if trial.purpose != Purpose::Ordinary {
            return found;
        }
        if let Some(index) = found {
            if record.failed && !self.all[index].has_failed() {
                self.all[index].example = record;
            }
            return found;
        }
        let line = Line {
            file: site.file.clone(),
            line: site.line,
            helper: record.helper.clone(),
            members: site.members.clone(),
            criteria,
            dtypes: record
                .members
                .iter()
                .flat_map(|member| &member.sides)
                .map(|side| side.dtype.clone())
                .collect(),
        };
        known.push(self.all.len());
        self.all.push(Assertion { site, line, example: record, runs: Vec::new(), experiment_seed: None });
        Some(self.all.len() - 1)
    }

    fn keep_worst_failures(&mut self, index: usize) {
        let assertion = &mut self.all[index];
        for place in assertion.failures_with_tensors().into_iter().skip(MOST_FAILURES_KEPT) {
            assertion.runs[place].discard_tensors(TensorState::Unneeded);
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
        self.all[index].runs[place].discard_tensors(TensorState::Unneeded);
    }
}
