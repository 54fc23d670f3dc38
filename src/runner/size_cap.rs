//! Decides which runs keep their tensors when not all of them fit under the size cap.

use super::assertions::Assertion;
use super::recorded_run::{RecordedRun, TensorState};
use crate::sort::Sort;

/// The manifest, the tolerance file and the arrays' headers of one member.
const BYTES_BESIDE_ARRAYS: u64 = 1536;
/// One member's line in `runs.json`.
const BYTES_OF_FIGURES: u64 = 400;

/// From the most needed.
#[derive(PartialEq, PartialOrd)]
enum Priority {
    /// The one run without which a failure would have no folder.
    WorstFailure,
    /// Each seed's experiments are in such an order that the first few are of use alone.
    Experiment {
        nth: usize,
    },
    Failure,
    Passing {
        unused: f64,
    },
}

fn bytes_of(run: &RecordedRun) -> u64 {
    run.bytes + run.usages.len() as u64 * BYTES_BESIDE_ARRAYS
}

fn priorities(assertion: &Assertion) -> Vec<(Priority, usize)> {
    let is_examined = |&place: &usize| assertion.runs[place].trial.seed == assertion.experiment_seed;
    let failures = assertion.failures_with_tensors();
    let worst = failures.iter().copied().find(is_examined).or(failures.first().copied());
    let mut priorities = Vec::new();
    let mut experiments = 0;
    for (place, run) in assertion.runs.iter().enumerate().filter(|(_, run)| run.has_tensors()) {
        let priority = match (run.is_ordinary(), run.failed) {
            (false, _) => {
                experiments += 1;
                Priority::Experiment { nth: experiments }
            }
            (true, true) if worst == Some(place) => Priority::WorstFailure,
            (true, true) => Priority::Failure,
            (true, false) => Priority::Passing { unused: 1.0 - run.used() },
        };
        priorities.push((priority, place));
    }
    priorities
}

/// Discards the least needed tensors until the rest take no more than `room` bytes.
pub(super) fn fit(assertions: &mut [Assertion], room: u64) {
    let runs = || assertions.iter().flat_map(|assertion| &assertion.runs);
    let figures: u64 = runs().map(|run| run.usages.len() as u64 * BYTES_OF_FIGURES).sum();
    let mut left = room.saturating_sub(figures);
    if runs().filter(|run| run.has_tensors()).map(bytes_of).sum::<u64>() <= left {
        return;
    }
    let mut wanted = Vec::new();
    for (index, assertion) in assertions.iter().enumerate() {
        wanted.extend(priorities(assertion).into_iter().map(|(priority, place)| (priority, index, place)));
    }
    wanted.order_by(|one, other| one.0.partial_cmp(&other.0).unwrap_or(std::cmp::Ordering::Equal));
    for (_, index, place) in wanted {
        let run = &mut assertions[index].runs[place];
        match left.checked_sub(bytes_of(run)) {
            Some(rest) => left = rest,
            None => run.discard_tensors(TensorState::Lost { problem: None }),
        }
    }
}
