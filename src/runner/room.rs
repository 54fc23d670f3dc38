//! Decides which runs keep their tensors when not all of them fit under the size cap.

use super::assertions::{Assertion, Held, Seen};
use crate::sort::Sort;

/// The manifest, the tolerance file and the arrays' headers of one member.
const BYTES_BESIDE_ARRAYS: u64 = 1536;
/// One member's line in `runs.json`.
const BYTES_OF_FIGURES: u64 = 400;

/// From the most needed.
#[derive(PartialEq, PartialOrd)]
enum Need {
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

fn size_of(run: &Seen) -> u64 {
    run.bytes + run.usages.len() as u64 * BYTES_BESIDE_ARRAYS
}

fn needs(assertion: &Assertion) -> Vec<(Need, usize)> {
    let is_examined = |&place: &usize| assertion.runs[place].trial.seed == assertion.experiment_seed;
    let failures = assertion.held_failures();
    let worst = failures.iter().copied().find(is_examined).or(failures.first().copied());
    let mut needs = Vec::new();
    let mut experiments = 0;
    for (place, run) in assertion.runs.iter().enumerate().filter(|(_, run)| run.is_held()) {
        let need = match (run.is_ordinary(), run.failed) {
            (false, _) => {
                experiments += 1;
                Need::Experiment { nth: experiments }
            }
            (true, true) if worst == Some(place) => Need::WorstFailure,
            (true, true) => Need::Failure,
            (true, false) => Need::Passing { unused: 1.0 - run.used() },
        };
        needs.push((need, place));
    }
    needs
}

/// Lets go of the least needed tensors until the rest take no more than `room` bytes.
pub(super) fn fit(assertions: &mut [Assertion], room: u64) {
    let runs = || assertions.iter().flat_map(|assertion| &assertion.runs);
    let figures: u64 = runs().map(|run| run.usages.len() as u64 * BYTES_OF_FIGURES).sum();
    let mut left = room.saturating_sub(figures);
    if runs().filter(|run| run.is_held()).map(size_of).sum::<u64>() <= left {
        return;
    }
    let mut wanted = Vec::new();
    for (index, assertion) in assertions.iter().enumerate() {
        wanted.extend(needs(assertion).into_iter().map(|(need, place)| (need, index, place)));
    }
    wanted.order_by(|one, other| one.0.partial_cmp(&other.0).unwrap_or(std::cmp::Ordering::Equal));
    for (_, index, place) in wanted {
        let run = &mut assertions[index].runs[place];
        match left.checked_sub(size_of(run)) {
            Some(rest) => left = rest,
            None => run.let_go(Held::Lost { problem: None }),
        }
    }
}
