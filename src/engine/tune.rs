//! `tune` for every name of a comparison.

use std::ops::Range;

use rayon::prelude::*;

use super::ScannedPair;
use super::whole::{report_of, require_figures};
use crate::analysis::tuning::{Advice, TuneOptions, Tuned, rtols_to_try};
use crate::check::{Report, Role, TensorReport};
use crate::error::Result;
use crate::load::{Comparison, Decision, Status};
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::scan::BoundsPlan;
use crate::spec::Policy;

/// One scanned pair for each entry, with the bounds that make tuning quick.
pub(crate) fn scan_for_tuning<'a>(
    comparison: &Comparison<'a>,
    policy: &Policy,
    options: TuneOptions,
    progress: &Progress,
) -> Result<Vec<ScannedPair<'a>>> {
    require_figures(comparison, policy)?;
    let elements = comparison.elements();
    let is_model = comparison.is_model();
    let plan = |criteria: &ResolvedCriteria| {
        Some(BoundsPlan::new(criteria.form(), rtols_to_try(criteria, options), elements))
    };
    let scans = comparison.entries.par_iter().map(|entry| {
        let scanned = ScannedPair::scan(entry, policy, plan, progress)?;
        if is_model { scanned.with_baseline_measured(progress) } else { Ok(scanned) }
    });
    scans.collect()
}

/// Tunes the runs of one name. There must be one.
pub(crate) fn tune_name(
    runs: &[ScannedPair<'static>],
    options: TuneOptions,
    progress: &Progress,
) -> Result<Tuned> {
    let obstacles =
        runs.iter().enumerate().filter_map(|(run, pair)| Some((run, pair.outcome.as_ref().err()?)));
    // An unreadable run decides the exit code, so it is the one to report.
    if let Some((worst, obstacle)) =
        obstacles.max_by_key(|(_, obstacle)| obstacle.status == Status::Unreadable)
    {
        return Ok(Tuned { worst, ..Tuned::impossible(obstacle.reason.clone(), runs.len()) });
    }
    let judged: Vec<_> = runs.iter().filter_map(ScannedPair::judged).cloned().collect();
    let operands =
        runs[0].entry.decision.as_ref().filter(|decision| matches!(decision, Decision::Operands(_)));
    let mut tuned = Tuned::of(&judged, operands, options, progress)?;
    if runs.iter().any(|run| run.entry.is_guess) {
        tuned.doubt("its counterpart is only a guess, since no tensor of actual has its values".into());
    }
    Ok(tuned)
}

/// The tuning of one name, and the report on its worst run with the suggestion's warnings.
fn tune_and_report(
    pairs: &[ScannedPair<'static>],
    checked: &Report,
    runs: Range<usize>,
    options: TuneOptions,
    progress: &Progress,
) -> Result<(TensorReport, Tuned)> {
    let mut tuned = match tune_name(&pairs[runs.clone()], options, progress) {
        Ok(tuned) => tuned,
        Err(error) => {
            let report = pairs[runs.start].failed(error)?.report();
            let tuned = Tuned::impossible(report.reason.clone().unwrap_or_default(), runs.len());
            return Ok((report, tuned));
        }
    };
    let worst = runs.start + tuned.worst;
    let mut report = TensorReport { versus_first_run: None, ..checked.tensors[worst].clone() };
    if let Some(entry) = checked.entry.as_ref().filter(|_| report.role == Role::Victim) {
        tuned.doubt(format!("it inherits the error that enters at {}; settle that first", entry.name));
    }
    if tuned.tuning.suggestion.is_ok() {
        report = pairs[worst].labelled(TensorReport { warnings: tuned.warnings.clone(), ..report });
    }
    Ok((report, tuned))
}

/// Tunes every name. The report has one tensor for each. `pairs` are those of the comparison's entries.
pub(crate) fn tune_all(
    comparison: &Comparison,
    pairs: &[ScannedPair<'static>],
    options: TuneOptions,
    progress: &Progress,
) -> Result<(Report, Vec<Tuned>)> {
    let checked = report_of(comparison, pairs);
    let names = comparison.names().into_par_iter();
    let names = names.map(|runs| tune_and_report(pairs, &checked, runs, options, progress));
    let (mut tensors, mut tuned): (Vec<_>, Vec<_>) = names.collect::<Result<Vec<_>>>()?.into_iter().unzip();
    let is_bug = |(tensor, tuned): &(&TensorReport, &Tuned)| {
        tensor.role == Role::Entry && tuned.advice() == Advice::Fix
    };
    if let Some(entry) = tensors.iter().zip(&tuned).find(is_bug).map(|(tensor, _)| tensor.name.clone()) {
        for (tensor, tuned) in
            tensors.iter_mut().zip(&mut tuned).filter(|(tensor, _)| tensor.role == Role::Victim)
        {
            tuned.inherit_bug(&entry);
            tensor.warnings.splice(0..0, tuned.assessment.warning.clone());
        }
    }
    let passed = tensors.iter().all(|tensor| tensor.passed);
    Ok((Report { tensors, passed, ..checked }, tuned))
}
