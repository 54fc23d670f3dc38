//! How each test ended, from the events.

use std::collections::{HashMap, HashSet};

use super::event::{Event, Failure, Tested};
use super::functions::Calls;
use super::googletest::GoogleTest;
use super::provenance::without_current_folder;
use super::trial::Trials;
use crate::sort::Sort;
use crate::spec::SharedFunction;
use crate::store::capture::{FailedTest, Platform, Purpose};

/// The failures of one test.
struct Failures {
    place: Option<String>,
    reason: String,
    /// The seed of each run that failed.
    runs: HashMap<usize, Option<u64>>,
}

/// What has been reported since the command was last started.
#[derive(Default)]
pub(super) struct Start {
    has_runner: bool,
    has_taken_plan: bool,
    has_refused_plan: bool,
    pub is_offered_plan: bool,
    /// The GoogleTest programs that have begun to repeat their tests, and those that have finished.
    repeating: usize,
    repeated: usize,
    /// Whether something recorded that GoogleTest does not repeat.
    pub has_other_records: bool,
    pub planned: usize,
    pub ran: usize,
    pub failures: usize,
}

impl Start {
    pub fn made_all_trials(&self) -> bool {
        let is_repeated = self.repeating > 0 && !self.has_other_records;
        (self.has_taken_plan || is_repeated) && !self.has_refused_plan
    }

    /// Whether a program crashed while it repeated its tests, or found that they cannot be repeated.
    pub fn has_given_up_repeating(&self) -> bool {
        self.repeated < self.repeating
    }

    /// Whether anything but the exit code would tell of a failure.
    pub fn reports_failures(&self) -> bool {
        self.has_runner || self.has_taken_plan || self.failures > 0
    }
}

#[derive(Default)]
pub(super) struct Outcomes {
    pub start: Start,
    pub googletest: GoogleTest,
    pub has_hook_run: bool,
    pub warnings: Vec<String>,
    pub platform: Platform,
    pub root: Option<String>,
    has_runner_reported: bool,
    /// How often each test ran, experiments aside.
    runs: HashMap<String, usize>,
    failed: HashMap<String, Failures>,
    calls: Calls,
    /// The test and the run of each experiment that raised.
    crashes: HashSet<(String, usize)>,
}

impl Outcomes {
    pub fn add(&mut self, event: Event, trials: &Trials, is_experiment: bool) {
        self.has_hook_run = true;
        match event {
            Event::Started => {}
            Event::Runner => self.start.has_runner = true,
            Event::Plan { is_taken: true } => self.start.has_taken_plan = true,
            Event::Plan { is_taken: false } => self.start.has_refused_plan = true,
            Event::Planned { runs } => self.start.planned = runs,
            Event::Called { test, functions } => self.calls.add(test, functions),
            Event::Ran { test } => self.count_run(test, is_experiment),
            Event::Repeating => self.start.repeating += 1,
            Event::Repeated => self.start.repeated += 1,
            Event::Tested(tested) => self.add_googletest(tested, trials, is_experiment),
            Event::Failure(failure) => self.fail(failure, trials),
            Event::Warning { text } => self.warnings.push(text),
            Event::Platform { platform, root, has_runner } => self.add_platform(platform, root, has_runner),
        }
    }

    fn count_run(&mut self, test: String, is_experiment: bool) {
        self.start.ran += 1;
        *self.runs.entry(test).or_default() += usize::from(!is_experiment);
    }

    fn add_googletest(&mut self, tested: Tested, trials: &Trials, is_experiment: bool) {
        if self.googletest.add_test(&tested, self.start.is_offered_plan) {
            self.count_run(tested.test.clone(), is_experiment);
        }
        if tested.failed {
            let place = tested
                .file
                .zip(tested.line)
                .map(|(file, line)| format!("{}:{line}", without_current_folder(&file)));
            let reason = "it did not fail in EXPECT_CLOSE, ASSERT_CLOSE or CLOSEUP_RECORD".into();
            let is_crash = place.is_none();
            self.fail(
                Failure { run: tested.run, test: tested.test, place, reason, seed: None, is_crash },
                trials,
            );
        }
    }

    pub fn fail(&mut self, failure: Failure, trials: &Trials) {
        let Failure { run, test, place, reason, seed, is_crash } = failure;
        let Some(trial) = trials.get(run) else { return };
        self.start.failures += 1;
        if trial.purpose == Purpose::Ordinary {
            let failures =
                self.failed.entry(test).or_insert(Failures { place, reason, runs: HashMap::new() });
            failures.runs.insert(run, seed.or(trial.seed));
        } else if is_crash {
            self.crashes.insert((test, run));
        }
    }

    /// Each process knows only the libraries that it loaded, and the test runner's root comes first.
    fn add_platform(&mut self, reported: Platform, root: String, has_runner: bool) {
        let known = &mut self.platform;
        known.libraries.extend(reported.libraries);
        known.kernels.extend(reported.kernels);
        known.device = reported.device.or(known.device.take());
        known.threads = reported.threads.or(known.threads);
        if has_runner || !self.has_runner_reported {
            self.root = Some(root);
        }
        self.has_runner_reported |= has_runner;
    }

    pub fn has_crashed(&self, test: &str, run: usize) -> bool {
        self.crashes.contains(&(test.to_string(), run))
    }

    pub fn shared_functions(&self) -> Vec<SharedFunction> {
        self.calls.shared_by(self.failed.keys())
    }

    pub fn test_count(&self) -> usize {
        self.runs.keys().chain(self.failed.keys()).collect::<HashSet<_>>().len()
    }

    /// Each has the reason that it would be missed for. A script has run once for each of the `starts`.
    pub fn failed_tests(&self, starts: usize) -> Vec<FailedTest> {
        let mut tests = Vec::new();
        for (test, failures) in &self.failed {
            let mut runs: Vec<_> = failures.runs.iter().collect();
            runs.order_by_key(|(run, _)| **run);
            tests.push(FailedTest {
                test: test.clone(),
                place: failures.place.clone(),
                missed: Some(failures.reason.clone()),
                runs: self.runs.get(test).copied().unwrap_or(starts).max(runs.len()),
                failures: runs.len(),
                failing_seeds: runs.into_iter().filter_map(|(_, seed)| *seed).collect(),
            });
        }
        tests.order_by(|left, right| left.test.cmp(&right.test));
        tests
    }
}
