//! `tune` for every name of a comparison.

use std::ops::Range;

use rayon::prelude::*;

use super::ScannedPair;
use super::whole::report_of;
use crate::analysis::tuning::{Advice, TuneOptions, Tuned};
use crate::check::{Report, Role, TensorReport};
use crate::error::Result;
use crate::load::{Comparison, Decision, Status};
use crate::progress::Progress;

/// Tunes the runs of one name. There must be one.
fn tune_runs(runs: &[ScannedPair<'static>], options: TuneOptions, progress: &Progress) -> Result<Tuned> {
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
    Tuned::of(&judged, operands, options, progress)
}

/// A comparison that has been scanned and checked.
struct Tuner<'a> {
    /// One for each entry.
    pairs: &'a [ScannedPair<'static>],
    checked: Report,
    options: TuneOptions,
    progress: &'a Progress,
}

impl Tuner<'_> {
    /// Whether any of a name's runs has `role`. The error is traced in one run, which may not be the worst.
    fn has_role(&self, runs: &Range<usize>, role: Role) -> bool {
        self.checked.tensors[runs.clone()].iter().any(|tensor| tensor.role == role)
    }

    /// The name at which the error enters, if it looks like a bug there.
    fn bug_at_entry(&self, names: &[Range<usize>]) -> Result<Option<&str>> {
        let Some(runs) = names.iter().find(|runs| self.has_role(runs, Role::Entry)) else { return Ok(None) };
        let (_, tuned) = self.tune(runs.clone(), None)?;
        Ok((tuned.advice() == Advice::Fix).then(|| self.checked.tensors[runs.start].name.as_str()))
    }

    /// The report on a name's worst run, with the suggestion's warnings, and the name's tuning.
    fn tune(&self, runs: Range<usize>, bug_at_entry: Option<&str>) -> Result<(TensorReport, Tuned)> {
        let Self { pairs, checked, .. } = self;
        let mut tuned = match tune_runs(&pairs[runs.clone()], self.options, self.progress) {
            Ok(tuned) => tuned,
            Err(error) => {
                let report = pairs[runs.start].failed(error)?.report();
                let tuned = Tuned::impossible(report.reason.clone().unwrap_or_default(), runs.len());
                return Ok((report, tuned));
            }
        };
        if let Some(entry) = checked.entry.as_ref().filter(|_| self.has_role(&runs, Role::Victim)) {
            match bug_at_entry {
                Some(name) => tuned.inherit_bug(name),
                None => tuned
                    .doubt(format!("it inherits the error that enters at {}; settle that first", entry.name)),
            }
        }
        let worst = runs.start + tuned.worst;
        let mut report = TensorReport { versus_first_run: None, ..checked.tensors[worst].clone() };
        if tuned.tuning.suggestion.is_ok() {
            report = pairs[worst].labelled(TensorReport { warnings: tuned.warnings.clone(), ..report });
        }
        Ok((report, tuned))
    }
}

/// Tunes the nth name, as [`tune_all`] would. `pairs` are those of the comparison's entries.
pub(crate) fn tune_name(
    comparison: &Comparison,
    pairs: &[ScannedPair<'static>],
    nth: usize,
    options: TuneOptions,
    progress: &Progress,
) -> Result<Tuned> {
    let tuner = Tuner { pairs, checked: report_of(comparison, pairs), options, progress };
    let names = comparison.names();
    let is_victim = tuner.has_role(&names[nth], Role::Victim);
    let bug_at_entry = if is_victim { tuner.bug_at_entry(&names)? } else { None };
    Ok(tuner.tune(names[nth].clone(), bug_at_entry)?.1)
}

/// Tunes every name. The report has one tensor for each. `pairs` are those of the comparison's entries.
pub(crate) fn tune_all(
    comparison: &Comparison,
    pairs: &[ScannedPair<'static>],
    options: TuneOptions,
    progress: &Progress,
) -> Result<(Report, Vec<Tuned>)> {
    let tuner = Tuner { pairs, checked: report_of(comparison, pairs), options, progress };
    let names = comparison.names();
    let bug_at_entry = tuner.bug_at_entry(&names)?;
    let results = names.into_par_iter().map(|runs| tuner.tune(runs, bug_at_entry));
    let (tensors, tuned): (Vec<_>, Vec<_>) = results.collect::<Result<_>>()?;
    let passed = tensors.iter().all(|tensor| tensor.passed);
    Ok((Report { tensors, passed, ..tuner.checked }, tuned))
}
