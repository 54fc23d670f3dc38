//! What concerns all the tensors and runs of a comparison.

use super::{ScannedPair, origin, ranking};
#[cfg(feature = "cli")]
use crate::analysis::tuning::{TuneOptions, rtols_to_try};
use crate::check::{Ratios, Report, TensorReport, limited_check};
use crate::error::{Result, bail};
use crate::load::{Collection, Comparison, Entry};
use crate::parallel::Parallel;
use crate::progress::Progress;
use crate::rule::{ResolvedCriteria, Threshold};
use crate::scan::BoundsPlan;
use crate::spec::Policy;

/// The recounts that a first scan should prepare for.
#[derive(Clone, Copy)]
pub(crate) enum Recounts {
    None,
    /// Under the same rtol, as the diagnosis makes them.
    Few,
    /// At each rtol that tuning tries.
    #[cfg(feature = "cli")]
    Tuning(TuneOptions),
    /// Under any thresholds, as the screen makes them.
    Live,
}

/// Refuses a limit on a figure that no tensor has.
pub(crate) fn require_figures(comparison: &Comparison, policy: &Policy) -> Result<()> {
    for &threshold in Threshold::LIMITS {
        let Some(requirement) = limited_check(threshold).and_then(|check| check.requires()) else { continue };
        if policy.layers().all(|criteria| criteria.thresholds[threshold].is_none()) {
            continue;
        }
        let limited = comparison
            .entries
            .iter()
            .filter(|entry| policy.criteria(&entry.name, &entry.own).thresholds[threshold].is_some());
        let mut pairs = limited.flat_map(|entry| &entry.pair).peekable();
        if pairs.peek().is_some() && !pairs.any(|pair| requirement.is_met_by(pair)) {
            bail!("--{threshold} needs {}", requirement.flags());
        }
    }
    Ok(())
}

/// Gives the function that scans any of the comparison's entries.
pub(crate) fn scanner<'a, 'p>(
    comparison: &Comparison<'a>,
    policy: &'p Policy,
    recounts: Recounts,
    progress: &'p Progress,
) -> impl Fn(&Entry<'a>) -> Result<ScannedPair<'a>> + Sync + use<'a, 'p> {
    let is_model = comparison.is_model();
    let elements = comparison.elements();
    let plan = move |criteria: &ResolvedCriteria| match recounts {
        Recounts::None => None,
        Recounts::Few => Some(BoundsPlan::new(criteria.form(), [criteria.rtol()], elements)),
        #[cfg(feature = "cli")]
        Recounts::Tuning(options) => {
            Some(BoundsPlan::new(criteria.form(), rtols_to_try(criteria, options), elements))
        }
        Recounts::Live => Some(BoundsPlan::live(criteria, elements)),
    };
    move |entry| {
        let scanned = ScannedPair::scan(entry, policy, plan, progress)?;
        if is_model { scanned.with_baseline_measured(progress) } else { Ok(scanned) }
    }
}

/// One scanned pair for each entry.
pub(crate) fn scan_all<'a>(
    comparison: &Comparison<'a>,
    policy: &Policy,
    recounts: Recounts,
    progress: &Progress,
) -> Result<Vec<ScannedPair<'a>>> {
    let scan = scanner(comparison, policy, recounts, progress);
    comparison.entries.iter().try_parallel_map(scan)
}

/// `pairs` are those of the comparison's entries.
pub(crate) fn report_of(comparison: &Comparison, pairs: &[ScannedPair]) -> Report {
    assemble(comparison, pairs.iter().parallel_map(ScannedPair::report))
}

/// Adds what the tensors say together. There is one for each entry, and the entries themselves are not needed.
pub(super) fn assemble(comparison: &Comparison, mut tensors: Vec<TensorReport>) -> Report {
    for runs in tensors.chunk_by_mut(|left, right| left.name == right.name).filter(|runs| runs.len() > 1) {
        for run in 0..runs.len() {
            runs[run].versus_first_run = Ratios::of(&runs[run], &runs[0]);
        }
    }
    let mut report = Report::new(tensors, comparison.notes.clone(), comparison.is_unnamed);
    report.left_out = comparison.left_out.clone();
    report.recording = comparison.recording.clone();
    report.passed &= report.recording.as_ref().is_none_or(|recording| recording.missed.is_empty());
    if comparison.few_names_match {
        report.lead = Some("few names match; try --pair values".into());
    } else if comparison.collection == Collection::Model && report.name_count() > 1 {
        origin::trace(&mut report);
    } else if comparison.collection == Collection::Weights {
        report.lead = ranking::describe(&report);
    }
    report
}

pub(crate) fn check(comparison: &Comparison, policy: &Policy, progress: &Progress) -> Result<Report> {
    require_figures(comparison, policy)?;
    let scan = scanner(comparison, policy, Recounts::None, progress);
    let tensors = comparison.entries.iter().try_parallel_map(|entry| Ok(scan(entry)?.report()))?;
    Ok(assemble(comparison, tensors))
}
