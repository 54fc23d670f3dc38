//! Has GoogleTest make a plan's trials in one process, and leave out the tests that the plan does not need.
//!
//! Both are sound only for a test that asks for its seed each time that it runs. The listener in `closeup.h` gives
//! up repeating at the first comparison of any other test, and the command is then started for each trial.

use std::collections::HashSet;
use std::fmt::Write;

use super::assertions::Site;
use super::event::Tested;
use super::record::Record;
use super::trial::Plan;
use crate::text::joined;

/// Linux refuses a variable of 128 KiB.
const MAX_FILTER_BYTES: usize = 100_000;

#[derive(Default)]
pub(super) struct GoogleTest {
    seeded: HashSet<String>,
    unseeded: HashSet<String>,
    /// The tests and the comparisons of each run so far that was made by repeating.
    repeated_tests: HashSet<(usize, String)>,
    repeated_sites: HashSet<(usize, Site)>,
}

impl GoogleTest {
    /// Says whether this run of the test is new. Where repeating was given up, some runs are made twice.
    pub fn add_test(&mut self, tested: &Tested, may_repeat: bool) -> bool {
        let tests = if tested.has_asked_for_seed { &mut self.seeded } else { &mut self.unseeded };
        tests.insert(tested.test.clone());
        let key = (tested.run, tested.test.clone());
        if may_repeat { self.repeated_tests.insert(key) } else { !self.repeated_tests.contains(&key) }
    }

    /// The same for a record.
    pub fn add_record(&mut self, record: &Record, may_repeat: bool) -> bool {
        if !record.is_of_googletest {
            return true;
        }
        let key = (record.run, Site::of(record));
        if may_repeat {
            self.repeated_sites.insert(key);
            return true;
        }
        !self.repeated_sites.contains(&key)
    }

    /// A test that draws from a shared generator would get other numbers without the tests before it.
    fn can_filter(&self, plan: &Plan) -> bool {
        let is_seeded = |test: &String| self.seeded.contains(test) && !self.unseeded.contains(test);
        plan.others.is_empty() && plan.tests.keys().all(is_seeded)
    }

    /// The value for `GTEST_FILTER`.
    pub fn filter(&self, plan: &Plan) -> Option<String> {
        let filter = joined(plan.tests.keys().map(|test| test.replace(['-', ':'], "?")), ":");
        (self.can_filter(plan) && filter.len() <= MAX_FILTER_BYTES).then_some(filter)
    }

    /// The file that the listener reads. Each trial has five lines: its run, seed, shake, pattern and tests.
    pub fn trials(&self, plan: &Plan) -> String {
        let can_filter = self.can_filter(plan);
        let mut text = String::new();
        for trial in plan.trials() {
            for (_, value) in trial.variables() {
                _ = writeln!(text, "{value}");
            }
            let wanted =
                plan.tests.iter().filter(|(_, own)| can_filter && own.iter().any(|own| own.run == trial.run));
            _ = writeln!(text, "{}", joined(wanted.map(|(test, _)| format!(":{test}:")), ""));
        }
        text
    }
}
