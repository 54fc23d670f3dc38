//! `closeup tune`.

use std::path::PathBuf;

use rayon::prelude::*;

use super::args::Output;
use super::check::{report_unreadable, save_png};
use super::options::Options;
use super::progress::with_progress;
use super::{TROUBLE, print, say};
use crate::analysis::tuning::{TuneOptions, tuned_policy};
use crate::check::Report;
use crate::choice::finite;
use crate::engine::{self, Recounts};
use crate::error::{Result, bail};
use crate::progress::Progress;
use crate::report::text::Ink;
use crate::report::tuned::{Tuned, TunedReport};
use crate::rule::Threshold;
use crate::store::tolerances;
use crate::text::printable;

fn margin(text: &str) -> Result<f64> {
    let factor = match text.trim().strip_suffix('%') {
        Some(percentage) => 1.0 + finite(percentage)? / 100.0,
        None => finite(text.trim().trim_end_matches(['x', 'X', '×']))?,
    };
    if (1.0..=1e6).contains(&factor) {
        Ok(factor)
    } else {
        bail!("give a factor of 1 or more, such as 1.5, or a percentage such as 50%")
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Tuning")]
pub(super) struct TuneFlags {
    /// Headroom above what the runs need, as 1.5 or 50% [default: from the spread between runs]
    #[arg(long, value_name = "FACTOR", value_parser = margin, allow_hyphen_values = true)]
    pub margin: Option<f64>,
    /// Save the suggestions as a tolerance file, for --config
    #[arg(long, value_name = "FILE")]
    pub write: Option<PathBuf>,
}

pub(super) fn run(options: &Options, output: &Output, flags: &TuneFlags) -> Result<u8> {
    let policy = &options.policy;
    let comparison = options.load()?;
    options.protect_inputs(output.png.as_deref())?;
    options.protect_inputs(flags.write.as_deref())?;
    let tune_options = TuneOptions { rtol: policy.flags.thresholds[Threshold::Rtol], margin: flags.margin };
    let tuned: Vec<_> = with_progress(comparison.elements(), |progress| {
        let tuned = comparison.names().into_par_iter().map(|runs| {
            let entries = &comparison.entries[runs];
            let (report, tuning, failing_runs) = engine::tune_name(entries, policy, tune_options, progress)?;
            Ok((report, Tuned { tuning, runs: entries.len(), failing_runs }))
        });
        tuned.collect::<Result<_>>()
    })?;
    let (tensors, names) = tuned.into_iter().unzip();
    let mut report = Report::new(tensors, comparison.notes.clone(), comparison.is_unnamed);
    report.left_out = comparison.left_out.clone();
    let tuned = TunedReport { report, names };
    let unreadable = report_unreadable(&tuned.report);
    print(&match output {
        Output { json: true, .. } => tuned.to_json(),
        Output { markdown: true, .. } => tuned.to_markdown(&options.reproducer.command("tune")),
        _ => tuned.to_text(Ink(true), output.is_verbose()),
    })?;
    if let Some(path) = &output.png {
        let pairs = engine::scan_all(&comparison, policy, Recounts::None, &Progress::default())?;
        save_png(path, &pairs, &engine::report_of(&comparison, &pairs))?;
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
            tolerances::write(
                path,
                &tuned_policy(&comparison.with_pairing(policy), &found, comparison.is_unnamed),
            )?;
            say(format_args!("wrote {shown}; use it with --config"));
        }
    }
    Ok(if unreadable { TROUBLE } else { u8::from(!tuned.found_all()) })
}
