//! The answer for one capture.

use std::collections::HashMap;

use super::evidence::Evidence;
use super::judge::judge;
use super::reason::{Figures, Reason};
use crate::error::Result;
use crate::load::Selection;
use crate::parallel::Parallel;
use crate::sort::Sort;
use crate::spec::Experiment;
use crate::store::capture::{Capture, Purpose, Run};

/// The failing run that was replayed and shaken.
pub(super) fn examined(capture: &Capture) -> Option<&Run> {
    let seed = capture.experiments.iter().find(|run| run.purpose != Purpose::HeldOut)?.seed;
    capture.failures().find(|run| run.seed == seed)
}

/// A guessed comparison is seen only when it fails, so its test knows better how often it ran.
fn run_count(capture: &Capture) -> usize {
    let mut failed = capture.invocation.iter().flat_map(|invocation| &invocation.failed);
    let of_test = failed.find(|test| capture.manifest.guess && test.test == capture.manifest.test);
    of_test.map_or(capture.runs.len(), |test| test.runs)
}

/// Whether several seeds all gave the same values, as when the test sets its own.
pub(crate) fn are_runs_one(capture: &Capture) -> bool {
    let mut by_seed: HashMap<_, Vec<_>> = HashMap::new();
    for run in &capture.runs {
        by_seed.entry(run.seed).or_default().push(&run.usage);
    }
    let mut seeds = by_seed.values();
    let first = seeds.next();
    // A guess that passed on some seeds has no run for those.
    let has_every_seed = run_count(capture) == capture.runs.len();
    has_every_seed && seeds.len() > 0 && seeds.all(|usages| Some(usages) == first)
}

/// Whether `flaky` made the capture, and the assertion failed.
fn has_experiment(capture: &Capture) -> bool {
    let is_of_flaky = capture.invocation.as_ref().is_some_and(|invocation| invocation.experiments);
    (is_of_flaky || !capture.experiments.is_empty()) && capture.failures().next().is_some()
}

/// The capture must have one.
fn experiment_of(capture: &Capture) -> Result<Experiment> {
    let failures: Vec<_> = capture.failures().collect();
    let first = examined(capture);
    let (reason, figures) = if capture.manifest.objection.is_some() {
        (Reason::NotAboutValues, Figures::default())
    } else if let Some(run) = first
        && let Some(evidence) = Evidence::read(capture, run)?
    {
        judge(&evidence)
    } else {
        (Reason::NotExamined, Figures::default())
    };
    Ok(Experiment {
        answer: reason.answer(),
        runs: run_count(capture),
        failures: failures.len(),
        failing_seeds: failures.iter().filter_map(|run| run.seed).collect(),
        seed: first.unwrap_or(failures[0]).seed,
        drift: figures.drift,
        evidence: reason.evidence(&figures),
        remedy: reason.remedy(),
        is_doubtful: reason.is_doubtful(),
    })
}

/// Whether `capture` holds nothing but failures of `examined` over again, as after `capture --seed`.
fn repeats(capture: &Capture, examined: &Capture) -> bool {
    let is_known =
        |run: &Run| examined.failures().any(|known| known.seed == run.seed && known.usage == run.usage);
    capture.manifest.line == examined.manifest.line
        && capture.manifest.test == examined.manifest.test
        && capture.failures().next().is_some()
        && capture.failures().all(is_known)
}

/// Gives each selected capture the answer of its own experiment, or of one whose failures it repeats.
pub(in crate::suite) fn answer_selected(captures: &mut [Capture], selection: &Selection) -> Result<()> {
    let with_experiments: Vec<_> =
        (0..captures.len()).filter(|&nth| has_experiment(&captures[nth])).collect();
    // The place of each capture that gets an answer, after that of the capture whose experiment gives it.
    let mut sources = Vec::new();
    for (nth, capture) in captures.iter().enumerate().filter(|(_, capture)| selection.includes(&capture.name))
    {
        if has_experiment(capture) {
            sources.push((nth, nth));
        } else if let Some(&other) =
            with_experiments.iter().find(|&&other| repeats(capture, &captures[other]))
        {
            sources.push((other, nth));
        }
    }
    sources.order_by(Ord::cmp);
    let groups: Vec<_> = sources.chunk_by(|one, other| one.0 == other.0).collect();
    let experiments = groups.iter().try_parallel_map(|group| experiment_of(&captures[group[0].0]))?;
    for (group, experiment) in groups.into_iter().zip(experiments) {
        for &(_, nth) in group {
            captures[nth].experiment = Some(experiment.clone());
        }
    }
    Ok(())
}
