//! Finds the functions of the project that the failed tests have in common and the passing ones lack.

use std::collections::{HashMap, HashSet};

use crate::sort::Sort;
use crate::spec::SharedFunction;

/// Those that tie with the first are named too, since nothing tells them apart.
const USUALLY_NAMED: usize = 3;
const MOST_NAMED: usize = 10;
/// One failed test has its traceback.
const FEWEST_FAILURES: usize = 2;

/// Which tests called each function. Tests are numbered, since a suite makes millions of such pairs.
#[derive(Default)]
pub(super) struct Calls {
    tests: HashMap<String, usize>,
    callers: HashMap<String, HashSet<usize>>,
}

/// Ochiai's coefficient, apart from a factor that all functions share. It is highest for a function that every
/// failed test calls, and no other.
fn suspicion(function: &SharedFunction) -> f64 {
    function.failed as f64 / ((function.failed + function.passed) as f64).sqrt()
}

impl Calls {
    pub fn add(&mut self, test: String, functions: Vec<String>) {
        let next = self.tests.len();
        let test = *self.tests.entry(test).or_insert(next);
        for function in functions {
            self.callers.entry(function).or_default().insert(test);
        }
    }

    /// The most suspicious first. None is called more often by the tests that passed than by the others.
    pub fn shared_by<'a>(&self, failed_tests: impl Iterator<Item = &'a String>) -> Vec<SharedFunction> {
        let failures: HashSet<_> = failed_tests.filter_map(|test| self.tests.get(test)).copied().collect();
        let passes = self.tests.len() - failures.len();
        let mut shared = Vec::new();
        for (function, callers) in &self.callers {
            let failed = callers.intersection(&failures).count();
            let passed = callers.len() - failed;
            if failed >= FEWEST_FAILURES && failed * passes > passed * failures.len() {
                shared.push(SharedFunction { function: function.clone(), failed, passed });
            }
        }
        shared.order_by(|left, right| {
            suspicion(right).total_cmp(&suspicion(left)).then(left.function.cmp(&right.function))
        });
        let tied = shared.iter().take_while(|function| suspicion(function) == suspicion(&shared[0])).count();
        shared.truncate(tied.clamp(USUALLY_NAMED, MOST_NAMED));
        shared
    }
}
