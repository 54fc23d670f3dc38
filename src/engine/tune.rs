//! `tune` for one name.

use rayon::prelude::*;

use super::ScannedPair;
use crate::analysis::tuning::{TuneOptions, Tuning, rtols_to_try};
use crate::check::TensorReport;
use crate::error::Result;
use crate::load::{Entry, Status};
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::scan::BoundsPlan;
use crate::spec::Policy;

/// The report on the worst of a name's runs, and the tuning for them all.
pub(crate) fn tune_name(
    entries: &[Entry<'static>],
    policy: &Policy,
    options: TuneOptions,
    progress: &Progress,
) -> Result<(TensorReport, Tuning, usize)> {
    let elements = entries.iter().flat_map(|entry| &entry.pair).map(|pair| pair.len()).sum();
    let plan = |criteria: &ResolvedCriteria| {
        Some(BoundsPlan::new(criteria.form(), rtols_to_try(criteria, options), elements))
    };
    let pairs: Vec<_> = entries
        .par_iter()
        .map(|entry| ScannedPair::scan(entry, policy, plan, progress))
        .collect::<Result<_>>()?;
    let impossible = |report: TensorReport| {
        let tuning = Tuning::impossible(report.reason.clone().unwrap_or_default());
        Ok((report, tuning, entries.len()))
    };
    let mut reports: Vec<_> = pairs.iter().map(ScannedPair::report).collect();
    let blocked = reports.iter().filter(|report| report.reason.is_some());
    if let Some(report) = blocked.max_by_key(|report| report.status == Status::Unreadable) {
        return impossible(report.clone());
    }
    let failing_runs = reports.iter().filter(|report| !report.passed).count();
    let worst = TensorReport::worst_of(&reports);
    let mut report = reports.swap_remove(worst);
    let runs: Vec<_> = pairs.iter().filter_map(ScannedPair::judged).cloned().collect();
    let tuned = Tuning::of(&runs, options, progress).and_then(|tuning| {
        if let Ok(suggestion) = &tuning.suggestion {
            report.warnings = suggestion.warnings(&runs[worst], progress)?;
        }
        Ok(tuning)
    });
    match tuned {
        Ok(tuning) => Ok((report, tuning, failing_runs)),
        Err(error) => impossible(pairs[worst].failed(error)?.report()),
    }
}
