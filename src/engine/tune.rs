//! `tune` for every name of a comparison.

use std::ops::Range;

use super::ScannedPair;
use super::examine::NAMES_AT_A_TIME;
use super::whole::{assemble, report_of};
use crate::analysis::tuning::{Advice, PooledNames, TuneOptions, Tuned};
use crate::check::{Report, Role, TensorReport, Warning, WarningKind};
use crate::error::Result;
use crate::load::{Comparison, Status};
use crate::parallel::Parallel;
use crate::progress::Progress;

/// What every name is tuned with.
#[derive(Clone, Copy)]
pub(crate) struct Tuner<'a> {
    pub options: TuneOptions,
    pub pooled: &'a PooledNames,
    pub progress: &'a Progress,
}

/// Whether any of a name's runs has `role`. The error is traced in one run, which may not be the worst.
fn has_role(runs: &[TensorReport], role: Role) -> bool {
    runs.iter().any(|tensor| tensor.role == role)
}

/// A layer that carries an earlier one's error is tuned only once that has been settled.
fn mind_entry(tuned: &mut Tuned, entry: &str, advice_at_entry: Advice) {
    match advice_at_entry {
        Advice::Fix => tuned.inherit_bug(entry),
        _ => tuned.doubt(format!("it inherits the error that enters at {entry}; settle that first")),
    }
}

impl Tuner<'_> {
    /// Tunes the runs of one name. There must be one.
    fn tune_runs(self, runs: &[ScannedPair<'static>]) -> Result<Tuned> {
        let first = &runs[0];
        // The audit's figures hold under the test's own criteria only.
        let pooled = self.pooled.get(&first.entry.name).filter(|_| first.criteria == *first.entry.own);
        let uncompared =
            runs.iter().enumerate().filter_map(|(run, pair)| Some((run, pair.outcome.as_ref().err()?)));
        // An unreadable run decides the exit code, so it is the one to report.
        if let Some((worst, uncompared)) =
            uncompared.max_by_key(|(_, uncompared)| uncompared.status == Status::Unreadable)
        {
            let tuned = Tuned::impossible(uncompared.reason.clone(), runs.len());
            return Ok(Tuned { worst, pooled: pooled.cloned(), ..tuned });
        }
        let judged: Vec<_> = runs.iter().filter_map(ScannedPair::judged).cloned().collect();
        let changes_in = |run: usize| runs[run].operand_changes(self.progress);
        let mut tuned = Tuned::of(&judged, changes_in, pooled, self.options, self.progress)?;
        let objection =
            changes_in(tuned.worst)?.and_then(|changes| changes.objection(judged[0].pair.shape()));
        tuned.warnings.extend(objection.map(|text| Warning::new(WarningKind::Operands, text)));
        tuned.warnings.extend(runs[tuned.worst].too_few_digits());
        Ok(tuned)
    }

    /// The report on each run of a name, and its tuning. A read that fails partway costs only that name.
    fn check_and_tune(self, runs: &[ScannedPair<'static>]) -> Result<(Vec<TensorReport>, Tuned)> {
        let mut reports: Vec<_> = runs.iter().map(ScannedPair::report).collect();
        let tuned = self.tune_runs(runs).or_else(|error| -> Result<_> {
            reports[0] = runs[0].failed(error)?.report();
            Ok(Tuned::impossible(reports[0].reason.clone().unwrap_or_default(), runs.len()))
        })?;
        Ok((reports, tuned))
    }

    /// Tunes the nth name, as [`Self::tune_all`] would. `pairs` are those of the comparison's entries.
    pub fn tune_name(
        self,
        comparison: &Comparison,
        pairs: &[ScannedPair<'static>],
        nth: usize,
    ) -> Result<Tuned> {
        let checked = report_of(comparison, pairs);
        let names = comparison.names();
        let tune = |runs: &Range<usize>| self.check_and_tune(&pairs[runs.clone()]).map(|(_, tuned)| tuned);
        let has = |runs: &Range<usize>, role| has_role(&checked.tensors[runs.clone()], role);
        let mut tuned = tune(&names[nth])?;
        if has(&names[nth], Role::Inherits)
            && let Some(entry) = names.iter().find(|runs| has(runs, Role::Entry))
        {
            mind_entry(&mut tuned, &checked.tensors[entry.start].name, tune(entry)?.advice());
        }
        Ok(tuned)
    }

    /// Tunes every name. The report has the worst run of each. `pair_at` gives the pair of the nth entry, which
    /// is dropped once its name is done.
    pub fn tune_all(
        self,
        comparison: &Comparison,
        pair_at: impl Fn(usize) -> Result<ScannedPair<'static>> + Sync,
    ) -> Result<(Report, Vec<Tuned>)> {
        let names = comparison.names();
        let mut tensors = Vec::with_capacity(comparison.entries.len());
        let mut all_tuned = Vec::with_capacity(names.len());
        for batch in names.chunks(NAMES_AT_A_TIME) {
            let results = batch.iter().try_parallel_map(|runs| {
                let runs = runs.clone().try_parallel_map(&pair_at)?;
                self.check_and_tune(&runs)
            });
            for (reports, tuned) in results? {
                tensors.extend(reports);
                all_tuned.push(tuned);
            }
        }
        let mut report = assemble(comparison, tensors);

        let has = |runs: &Range<usize>, role| has_role(&report.tensors[runs.clone()], role);
        if let Some(entry) = names.iter().position(|runs| has(runs, Role::Entry)) {
            let advice = all_tuned[entry].advice();
            for (_, tuned) in names.iter().zip(&mut all_tuned).filter(|(runs, _)| has(runs, Role::Inherits)) {
                mind_entry(tuned, &report.tensors[names[entry].start].name, advice);
            }
        }
        for (nth, (runs, tuned)) in names.iter().zip(&all_tuned).enumerate() {
            // Its place is no later than that of its first run, so no run that is still needed moves.
            report.tensors.swap(nth, runs.start + tuned.worst);
            let tensor = &mut report.tensors[nth];
            tensor.versus_first_run = None;
            if tuned.tuning.suggestion.is_ok() {
                tensor.warnings.clear();
            }
            tensor.warnings.reserve_exact(tuned.warnings.len());
            let further = tuned.warnings.iter().filter(|warning| !tensor.warnings.contains(warning));
            tensor.warnings.extend(further.cloned().collect::<Vec<_>>());
        }
        report.tensors.truncate(names.len());
        Ok((report, all_tuned))
    }
}
