//! `closeup tune`.

use rayon::prelude::*;

use super::args::{self, Output};
use super::check::{report_unreadable, save_png};
use super::options::Options;
use super::progress::with_progress;
use super::{TROUBLE, print, say};
use crate::analysis::tuning::{TuneOptions, Tuning, rtols_to_try, tuned_policy};
use crate::check::JudgedPair;
use crate::check::{Report, TensorReport};
use crate::error::Result;
use crate::load::Entry;
use crate::load::Status;
use crate::progress::Progress;
use crate::report::text::Ink;
use crate::report::tuned::{Tuned, TunedReport};
use crate::rule::Threshold;
use crate::scan::BoundsPlan;
use crate::spec::Policy;
use crate::store::{tolerances, write_text};
use crate::text::printable;

fn impossible(report: TensorReport, runs: usize) -> (TensorReport, Tuned) {
    let tuning = Tuning::impossible(report.reason.clone().unwrap_or_default());
    (report, Tuned { tuning, runs, failing_runs: runs })
}

fn tune_name(
    entries: &[Entry<'static>],
    policy: &Policy,
    tune_options: TuneOptions,
    progress: &Progress,
) -> Result<(TensorReport, Tuned)> {
    let elements = entries.iter().flat_map(|entry| &entry.pair).map(|pair| pair.len()).sum();
    let obstacles = entries.iter().filter_map(|entry| Some(entry.blocked(entry.pair.as_ref().err()?)));
    if let Some(report) = obstacles.max_by_key(|report| report.status == Status::Unreadable) {
        return Ok(impossible(report, entries.len()));
    }
    let first_scan = |entry: &Entry<'static>| {
        let (pair, criteria) = (entry.pair.clone().ok()?, entry.criteria(policy)?);
        let plan = BoundsPlan::new(criteria.form(), rtols_to_try(&criteria, tune_options), elements);
        Some(JudgedPair::measure(pair, criteria, Some(plan), progress))
    };
    let runs = entries.par_iter().filter_map(first_scan).collect::<Result<Vec<_>>>()?;
    let (worst, tuning) = (JudgedPair::worst_of(&runs), Tuning::of(&runs, tune_options, progress)?);
    let mut report = entries[worst].labelled(runs[worst].report());
    if let Ok(suggestion) = &tuning.suggestion {
        report.warnings = suggestion.warnings(&runs[worst], progress)?;
    }
    Ok((
        report,
        Tuned {
            tuning,
            runs: runs.len(),
            failing_runs: runs.iter().filter(|run| !run.report().passed).count(),
        },
    ))
}

pub(super) fn run(options: &Options, output: &Output, flags: &args::Tuning) -> Result<u8> {
    [&output.png, &flags.write].into_iter().try_for_each(|path| options.protect_inputs(path.as_deref()))?;
    let (comparison, policy) = (options.load()?, &options.policy);
    let tune_options = TuneOptions { rtol: policy.flags.thresholds[Threshold::Rtol], margin: flags.margin };
    let (tensors, names) = with_progress(comparison.elements(), |progress| {
        let tuned = comparison.names().into_par_iter().map(|runs| {
            let entries = &comparison.entries[runs];
            tune_name(entries, policy, tune_options, progress)
                .unwrap_or_else(|error| impossible(entries[0].failed(error), entries.len()))
        });
        tuned.unzip()
    });
    let tuned =
        TunedReport { report: Report::new(tensors, comparison.notes.clone(), comparison.is_unnamed), names };
    let unreadable = report_unreadable(&tuned.report);
    print(&match output {
        Output { json: true, .. } => tuned.to_json(),
        Output { markdown: true, .. } => tuned.to_markdown(&options.reproducer.command("tune")),
        _ => tuned.to_text(Ink(true), output.is_verbose()),
    })?;
    if let Some(path) = &output.png {
        save_png(path, &comparison, &comparison.check(policy, &Progress::default()), policy)?;
    }
    if let Some(path) = &flags.write {
        let names = tuned.report.tensors.iter().zip(&tuned.names);
        let found: Vec<_> = names
            .filter_map(|(tensor, name)| Some((tensor.name.as_str(), name.tuning.suggestion.as_ref().ok()?)))
            .collect();
        let shown = printable(&path.to_string_lossy());
        if found.is_empty() {
            say(format_args!("{shown} was not written: there is no tolerance to save"));
        } else {
            write_text(path, &tolerances::to_text(&tuned_policy(policy, &found, comparison.is_unnamed)))?;
            say(format_args!("wrote {shown}; use it with --config"));
        }
    }
    Ok(if unreadable { TROUBLE } else { u8::from(!tuned.found_all()) })
}
