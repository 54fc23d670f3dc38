//! Chooses the experiments of `flaky`: which failing seeds to replay, and how hard to shake them.

use std::collections::HashMap;

use super::assertions::Assertion;
use super::recorded_run::RecordedRun;
use super::request::Seeds;
use super::trial::{Plan, Trial, Trials};
use crate::store::capture::Purpose;
use crate::suite::experiment::Shakes;

/// A loop in a test can fail at many passes, each on seeds of its own.
const MOST_SEEDS_FOR_A_TEST: usize = 6;
/// A race that spoils one run in three shows in six with a chance of nine in ten. One that is rarer shows in
/// the failing run itself.
const REPLAYS: u32 = 6;
const COARSE_SHAKES: u32 = 12;
/// For each size of fine shake.
const FINE_SHAKES: u32 = 6;

/// The worst failure and its seed, unless a seed that is `chosen` already will do.
fn failure_to_examine<'a>(assertion: &'a Assertion, chosen: &[u64]) -> Option<(u64, &'a RecordedRun)> {
    let failures = assertion.failures_with_tensors().into_iter().map(|place| &assertion.runs[place]);
    let comparable = failures.filter(|run| run.usages.iter().any(Option::is_some));
    let seeds: Vec<_> = comparable.filter_map(|run| Some((run.trial.seed?, run))).collect();
    let shared = seeds.iter().find(|(seed, _)| chosen.contains(seed));
    shared.or(seeds.first().filter(|_| chosen.len() < MOST_SEEDS_FOR_A_TEST)).copied()
}

/// The replays come first, since the hook learns from them which line to watch. The shakes come in rounds that
/// have each size, so that an interrupted or a crowded capture has some of each.
fn purposes(failure: &RecordedRun) -> Vec<(Purpose, u32)> {
    let shakes = Shakes::new(failure.usages.iter().flatten(), failure.input_step);
    let mut purposes: Vec<_> = (0..REPLAYS).map(|nth| (Purpose::Replay, nth)).collect();
    for round in 0..COARSE_SHAKES {
        // An odd pattern is the opposite of the one before, which finds an edge, but is no independent draw.
        purposes.push((Purpose::Shake(shakes.coarse), 2 * round));
        if round < FINE_SHAKES {
            purposes.extend(shakes.fine.iter().map(|&share| (Purpose::Shake(share), round)));
        }
    }
    purposes
}

/// Notes in each failed assertion which seed it is examined on.
pub(super) fn plan(assertions: &mut [Assertion], seeds: Seeds, trials: &mut Trials) -> Plan {
    let mut chosen: HashMap<String, Vec<u64>> = HashMap::new();
    // Tests share a trial where they can, since a command that ignores the plan is started for each.
    let mut made: HashMap<(u64, String), Trial> = HashMap::new();
    let mut plan = Plan::default();
    for assertion in assertions.iter_mut().filter(|assertion| assertion.has_failed()) {
        let test = &assertion.example.test;
        let chosen = chosen.entry(test.clone()).or_default();
        let Some((seed, failure)) = failure_to_examine(assertion, chosen) else { continue };
        if !chosen.contains(&seed) {
            chosen.push(seed);
        }
        let planned = plan.tests.entry(test.clone()).or_default();
        for (purpose, pattern) in purposes(failure) {
            let key = (seed, format!("{purpose:?} {pattern}"));
            let trial = *made.entry(key).or_insert_with(|| trials.add(Some(seed), purpose, pattern));
            if planned.iter().all(|known| known.run != trial.run) {
                planned.push(trial);
            }
        }
        assertion.experiment_seed = Some(seed);
    }

    let unseen = (seeds.range().end..).take(seeds.count.div_ceil(2) as usize);
    let held_out: Vec<_> = unseen.map(|seed| trials.add(Some(seed), Purpose::HeldOut, 0)).collect();
    for planned in plan.tests.values_mut() {
        planned.extend(&held_out);
    }
    plan
}
