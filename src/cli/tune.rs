//! `closeup tune`.

use std::path::Path;

use super::args::{Output, TuneFlags};
use super::check::{report_unreadable, save_png};
use super::console::{TROUBLE, ink, print, print_with, say};
use super::options::Options;
use super::progress::with_progress;
use crate::analysis::tuning::{Basis, Placement, TuneOptions, advised_policy};
use crate::engine::{self, Recounts, Tuner};
use crate::error::Result;
use crate::load::Selection;
use crate::progress::Progress;
use crate::report::tuned::TunedReport;
use crate::rule::Threshold;
use crate::spec::Policy;
use crate::store::output::OutputKind;
use crate::store::tolerances::ToleranceFile;
use crate::suite::Audit;
use crate::text::{counted, printable};

/// Writes the tolerance file, and returns whether `check` will pass under it.
fn write(path: &Path, tuned: &TunedReport, policy: &Policy) -> Result<bool> {
    let names = tuned.by_name();
    let shown = printable(&path.to_string_lossy());
    if names.iter().all(|(_, name)| name.tuning.suggestion.is_err()) {
        say(format_args!("{shown} was not written: there is no tolerance to save"));
        return Ok(false);
    }
    let placement = if tuned.report.is_unnamed { Placement::Defaults } else { Placement::Overrides };
    let file = ToleranceFile::open(path)?;
    file.save(&advised_policy(&file.merged_with(policy)?, &names, placement, tuned.force))?;

    let offered: Vec<_> = names.iter().filter_map(|(_, name)| name.offered(tuned.force)).collect();
    match names.len() - offered.len() {
        0 => say(format_args!("wrote {shown}; use it with --config")),
        kept => say(format_args!(
            "wrote {shown}, and left the thresholds of {} as they were; its comments say why",
            counted(kept, "tensor")
        )),
    }
    let is_met = |basis| !matches!(basis, Basis::Baseline { failing_runs: 1.. });
    Ok(offered.len() == names.len() && offered.iter().all(|suggestion| is_met(suggestion.basis)))
}

pub(super) fn run(options: &Options, output: &Output, flags: &TuneFlags) -> Result<u8> {
    let policy = &options.policy;
    // A line's suggestion rests on all its captures, selected or not.
    let pool = options.pool(&Selection::default())?;
    let comparison = options.load(pool.as_ref())?;
    options.refuse_to_destroy(output.png.as_deref(), OutputKind::Png)?;
    options.refuse_to_destroy(flags.write.as_deref(), OutputKind::Tolerances)?;
    let tune_options = TuneOptions { rtol: policy.flags.thresholds[Threshold::Rtol], margin: flags.margin };
    let recounts = Recounts::Tuning(tune_options);
    let tuned = with_progress(comparison.elements(), |progress| -> Result<_> {
        let audit = pool.map(|pool| Audit::of(&pool, flags.margin, progress)).transpose()?;
        let pooled = audit.map(|audit| audit.by_name()).unwrap_or_default();
        let tuner = Tuner { options: tune_options, pooled: &pooled, progress };
        let scan = engine::scanner(&comparison, policy, recounts, progress);
        let (report, tuned) = tuner.tune_all(&comparison, |nth| scan(&comparison.entries[nth]))?;
        Ok(TunedReport::new(&comparison, report, tuned, flags.force()))
    })?;
    let has_unreadable = report_unreadable(&tuned.report);
    match output {
        Output { json: true, .. } => print(&tuned.to_json())?,
        Output { markdown: true, .. } => print(&tuned.to_markdown(&options.reproducer.command("tune")))?,
        _ => print_with(|out| tuned.write_text(out, ink(), output.is_verbose()))?,
    }
    if let Some(path) = &output.png {
        let progress = Progress::default();
        let scan = engine::scanner(&comparison, policy, Recounts::Few, &progress);
        let worst_run = |nth: usize| comparison.names()[nth].start + tuned.tuned[nth].worst;
        save_png(path, &tuned.report, |nth| Ok((scan(&comparison.entries[worst_run(nth)])?, None)))?;
    }
    let succeeded = match &flags.write {
        Some(path) => write(path, &tuned, &comparison.with_pairing(policy))?,
        None => tuned.tuned.iter().all(|name| name.tuning.suggestion.is_ok()),
    };
    Ok(if has_unreadable { TROUBLE } else { u8::from(!succeeded) })
}
