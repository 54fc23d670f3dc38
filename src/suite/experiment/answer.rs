//! The answer for one capture.

use std::collections::BTreeMap;

use super::evidence::Evidence;
use super::judge::judge;
use super::reason::{Figures, Reason};
use crate::analysis::Usage;
use crate::error::Result;
use crate::parallel::Parallel;
use crate::spec::Experiment;
use crate::store::capture::{Capture, Purpose, Run};

/// The failing run that was replayed and shaken.
pub(super) fn examined(capture: &Capture) -> Option<&Run> {
    let seed = capture.experiments.iter().find(|run| run.purpose != Purpose::HeldOut)?.seed;
    capture.runs.iter().find(|run| run.seed == seed && run.failed == Some(true))
}

/// A guessed comparison is seen only when it fails, so its test knows better how often it ran.
fn count_of_runs(capture: &Capture) -> usize {
    let mut failed = capture.invocation.iter().flat_map(|invocation| &invocation.failed);
    let of_test = failed.find(|test| capture.manifest.guess && test.test == capture.manifest.test);
    of_test.map_or(capture.runs.len(), |test| test.runs)
}

/// Whether several seeds all gave the same values, as when the test sets its own.
pub(crate) fn are_runs_one(capture: &Capture) -> bool {
    let mut by_seed: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for run in &capture.runs {
        by_seed.entry(run.seed).or_default().push(&run.usage);
    }
    let mut seeds = by_seed.values();
    let first = seeds.next();
    // A guess that passed on some seeds has no run for those.
    let has_every_seed = count_of_runs(capture) == capture.runs.len();
    has_every_seed && seeds.len() > 0 && seeds.all(|usages| Some(usages) == first)
}

/// `None` unless `flaky` made the capture, and the assertion failed.
fn experiment_of(capture: &Capture) -> Result<Option<Experiment>> {
    let failures: Vec<_> = capture.runs.iter().filter(|run| run.failed == Some(true)).collect();
    let is_of_flaky = capture.invocation.as_ref().is_some_and(|invocation| invocation.experiments);
    if failures.is_empty() || (!is_of_flaky && capture.experiments.is_empty()) {
        return Ok(None);
    }
    let first = examined(capture);
    let (reason, figures) = match first.map(|run| Evidence::read(capture, run)).transpose()?.flatten() {
        _ if capture.manifest.objection.is_some() => (Reason::NotAboutValues, Figures::default()),
        Some(evidence) => judge(&evidence),
        None => (Reason::NotExamined, Figures::default()),
    };
    Ok(Some(Experiment {
        answer: reason.answer(),
        runs: count_of_runs(capture),
        failures: failures.len(),
        failing_seeds: failures.iter().filter_map(|run| run.seed).collect(),
        seed: first.unwrap_or(failures[0]).seed,
        drift: figures.drift,
        evidence: reason.evidence(&figures),
        remedy: reason.remedy(),
        is_doubtful: matches!(reason, Reason::MayBeSampling | Reason::MayBeConstants | Reason::MayLoseBits),
    }))
}

fn failures_of(capture: &Capture) -> impl Iterator<Item = (Option<u64>, &Option<Usage>)> {
    capture.runs.iter().filter(|run| run.failed == Some(true)).map(|run| (run.seed, &run.usage))
}

/// Whether `capture` holds nothing but failures of `examined` over again, as after `capture --seed`.
fn repeats(capture: &Capture, examined: &Capture) -> bool {
    let place_of = |capture: &Capture| (capture.manifest.test.clone(), capture.manifest.line);
    let mut failures = failures_of(capture).peekable();
    failures.peek().is_some()
        && failures.all(|failure| failures_of(examined).any(|known| known == failure))
        && place_of(capture) == place_of(examined)
}

/// Gives each capture the answer of its experiment, if it has one.
pub(in crate::suite) fn answer_all(captures: &mut [Capture]) -> Result<()> {
    let experiments = captures.iter().try_parallel_map(experiment_of)?;
    let answered: Vec<_> =
        captures.iter().zip(&experiments).filter(|(_, experiment)| experiment.is_some()).collect();
    let answer_for = |(capture, own): (&Capture, &Option<Experiment>)| {
        own.clone().or_else(|| answered.iter().find(|(examined, _)| repeats(capture, examined))?.1.clone())
    };
    let answers: Vec<_> = captures.iter().zip(&experiments).map(answer_for).collect();
    for (capture, answer) in captures.iter_mut().zip(answers) {
        capture.experiment = answer;
    }
    Ok(())
}
