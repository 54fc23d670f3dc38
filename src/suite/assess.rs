//! Looks at the tensors of a captured run, under its test's own criteria, and says whether its errors are noise.

use crate::analysis::diagnosis::{Diagnosis, Finding, FindingKind, Nature};
use crate::analysis::tuning::{Assessment, Conclusion};
use crate::engine::ScannedPair;
use crate::error::{Result, bail};
use crate::load::{Entry, Loader, Pair, Status};
use crate::progress::Progress;
use crate::spec::{Answer, Experiment, Policy};
use crate::store::capture::{Capture, Run};

/// `None` where the run's tensors were not kept.
fn entry_of(capture: &Capture, run: &Run) -> Result<Option<Entry<'static>>> {
    let Some(recorded) = capture.recorded(run) else { return Ok(None) };
    let mut comparison =
        Loader::with_defaults(&Policy::default(), |loader| loader.load_recorded(&[recorded]))?;
    let entry = comparison.entries.swap_remove(0);
    match &entry.pair {
        Err(uncompared) if uncompared.status == Status::Unreadable => bail!("{}", uncompared.reason),
        _ => Ok(Some(entry)),
    }
}

/// `None` too where its sides cannot be compared.
pub(super) fn pair_of(capture: &Capture, run: &Run) -> Result<Option<Pair<'static>>> {
    Ok(entry_of(capture, run)?.and_then(|entry| entry.pair.ok()))
}

/// The run under its test's own criteria, if its tensors were kept.
pub(super) fn scan(
    capture: &Capture,
    run: &Run,
    progress: &Progress,
) -> Result<Option<ScannedPair<'static>>> {
    let Some(entry) = entry_of(capture, run)? else { return Ok(None) };
    ScannedPair::scan(&entry, &Policy::default(), |_| None, progress).map(Some)
}

/// `None` where the experiment leaves it to the diagnosis.
fn nature_and_advice_of(experiment: &Experiment) -> Option<(Nature, Assessment)> {
    let doubtful = |reason: &str| (Nature::Unknown, Assessment::doubtful(reason.into()));
    let bug = |reason: &str| (Nature::Systematic, Assessment::bug(reason.into()));
    Some(match experiment.answer {
        Answer::Noise => (Nature::Noise, Assessment::NOISE),
        Answer::Fragile => doubtful("the test is fragile"),
        Answer::Lossy => doubtful("the code loses more bits than its type does"),
        Answer::Bug => bug("a tolerance would cover the bug that the experiment found"),
        Answer::Race => bug("a tolerance would cover the race that the experiment found"),
        Answer::Unknown if experiment.is_doubtful => doubtful("the experiment shows more than plain noise"),
        Answer::Unknown => return None,
    })
}

/// An experiment sees what two tensors cannot, so it outranks their diagnosis.
fn judge_by(experiment: &Experiment, mut diagnosis: Option<Diagnosis>) -> Option<Conclusion> {
    let (nature, assessment) = nature_and_advice_of(experiment)?;
    if let Some(diagnosis) = &mut diagnosis {
        let agrees = diagnosis.nature == nature && nature != Nature::Unknown;
        let is_pattern =
            |finding: &Finding| !matches!(finding.kind, FindingKind::LostBits | FindingKind::Precision);
        match nature {
            Nature::Systematic => diagnosis.findings.retain(is_pattern),
            // A pattern in errors that a shake draws afresh is that of the inputs.
            _ if !agrees => diagnosis.findings.clear(),
            _ => {}
        }
        if !agrees {
            diagnosis.summary = Some("The experiment says more than the two tensors can.".into());
        }
        diagnosis.nature = nature;
        diagnosis.drop_rerun_advice();
    }
    Some(Conclusion { assessment, diagnosis, answer: Some(experiment.answer) })
}

/// A run's final nature and advice, for every front end. `diagnosis` is that of its tensors, which
/// the rest of the capture may outrank.
pub(super) fn judge(capture: &Capture, run: &Run, mut diagnosis: Option<Diagnosis>) -> Conclusion {
    if let Some(objection) = capture.objection_to(run) {
        if let Some(diagnosis) = diagnosis.as_mut().filter(|diagnosis| diagnosis.nature == Nature::Noise) {
            diagnosis.nature = Nature::Unknown;
            diagnosis.summary =
                Some("The values agree within rounding, but the assertion failed for another reason.".into());
        }
        return Conclusion { assessment: Assessment::bug(objection), diagnosis, answer: None };
    }
    let experiment = capture.experiment.as_ref();
    if let Some(judgement) = experiment.and_then(|experiment| judge_by(experiment, diagnosis.clone())) {
        return judgement;
    }
    let assessment = match &diagnosis {
        Some(diagnosis) => Assessment::of(diagnosis),
        None => Assessment::doubtful("no tensors were kept, so these errors may not be noise".into()),
    };
    Conclusion { assessment, diagnosis, answer: None }
}
