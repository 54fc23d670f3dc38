//! Looks at the tensors of a captured run, under its test's own criteria, and says whether its errors are noise.

use crate::analysis::Usage;
use crate::analysis::diagnosis::{Diagnosis, Nature};
use crate::analysis::tuning::Assessment;
use crate::engine::ScannedPair;
use crate::error::{Result, bail};
use crate::load::{Alignment, Entry, Loader, Selection, Status};
use crate::progress::Progress;
use crate::spec::Policy;
use crate::store::capture::{Capture, Run};

/// `None` where the run's tensors were not kept.
fn entry_of(capture: &Capture, run: &Run) -> Result<Option<Entry<'static>>> {
    let Some(recorded) = capture.recorded(run) else { return Ok(None) };
    let loader = Loader {
        alignment: &Alignment::default(),
        selection: &Selection::default(),
        policy: &Policy::default(),
        spill: Default::default(),
    };
    let entry = loader.load_recorded(&[recorded])?.entries.swap_remove(0);
    match &entry.pair {
        Err(obstacle) if obstacle.status == Status::Unreadable => bail!("{}", obstacle.reason),
        _ => Ok(Some(entry)),
    }
}

/// The usage of a run that stored none, as before version 3. Sides of unequal shapes have none.
pub(super) fn measure(capture: &Capture, run: &Run, progress: &Progress) -> Result<Option<Usage>> {
    let Some(Entry { pair: Ok(pair), .. }) = entry_of(capture, run)? else { return Ok(None) };
    Usage::measure(&pair, &pair.resolve(&capture.criteria), progress).map(Some)
}

/// What the run's two tensors show, if they were kept.
pub(super) fn diagnose(capture: &Capture, run: &Run, progress: &Progress) -> Result<Option<Diagnosis>> {
    let Some(entry) = entry_of(capture, run)? else { return Ok(None) };
    let pair = ScannedPair::scan(&entry, &Policy::default(), |_| None, progress)?;
    Ok(Some(pair.explain(progress)?.diagnosis))
}

/// Whether a capture's tolerance may be loosened, and why.
#[derive(Clone)]
pub(crate) struct Judgement {
    pub assessment: Assessment,
    /// It has the nature to report.
    pub diagnosis: Option<Diagnosis>,
}

/// The last word on a run's nature and advice, for every front end. `diagnosis` is that of its tensors, which
/// the rest of the capture may outrank.
pub(super) fn judge(capture: &Capture, run: &Run, mut diagnosis: Option<Diagnosis>) -> Judgement {
    if let Some(objection) = capture.objection_to(run) {
        if let Some(diagnosis) = diagnosis.as_mut().filter(|diagnosis| diagnosis.nature == Nature::Noise) {
            diagnosis.nature = Nature::Unknown;
            diagnosis.summary =
                Some("The values agree within rounding, but the assertion failed for another reason.".into());
        }
        return Judgement { assessment: Assessment::bug(objection), diagnosis };
    }
    let assessment = match &diagnosis {
        Some(diagnosis) => Assessment::of(diagnosis),
        None => Assessment::doubtful("no tensors were kept, so these errors may not be noise".into()),
    };
    Judgement { assessment, diagnosis }
}

/// The first of the gravest.
pub(super) fn gravest<T>(items: Vec<T>, judgement_of: impl Fn(&T) -> &Judgement) -> Option<T> {
    items.into_iter().rev().max_by_key(|item| judgement_of(item).assessment.advice)
}
