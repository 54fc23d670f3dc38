//! `closeup check` and `closeup explain`.

use std::path::Path;

use super::args::Output;
use super::console::{TROUBLE, ink, print, print_with, say};
use super::options::Options;
use super::progress::with_progress;
use crate::analysis::diagnosis::Diagnosis;
use crate::check::Report;
use crate::engine::{self, Depth, DetailedReport, Examination, Recounts, ScannedPair};
use crate::error::{Error, Result};
use crate::load::Status;
use crate::progress::Progress;
use crate::report::{markdown, png};
use crate::store::output::OutputKind;
use crate::text::printable;

/// The most unreadable tensors to name on stderr. The report names them all.
const MAX_COMPLAINTS: usize = 10;

/// Draws the tensor to look at first. `pair_at` gives the pair of the report's nth tensor, and its diagnosis
/// if that is known.
pub(super) fn save_png(
    path: &Path,
    report: &Report,
    pair_at: impl FnOnce(usize) -> Result<(ScannedPair<'static>, Option<Diagnosis>)>,
) -> Result<()> {
    let Some(nth) = report.first_to_show(|tensor| tensor.elements > 0) else {
        let shown = printable(&path.to_string_lossy());
        say(format_args!("{shown} was not written: no elements were compared"));
        return Ok(());
    };
    let (pair, diagnosis) = pair_at(nth)?;
    let judged = pair.outcome.as_ref().map_err(|uncompared| Error::new(&uncompared.reason))?;
    with_progress(judged.pair.len(), |progress| {
        let diagnosis = match diagnosis {
            Some(diagnosis) => diagnosis,
            None => pair.explain(progress)?.diagnosis,
        };
        png::save_first(judged, &report.tensors[nth], &diagnosis, path, progress)
    })
}

/// Says on stderr what could not be read, and returns whether anything could not.
pub(super) fn report_unreadable(report: &Report) -> bool {
    let unreadable = report.tensors.iter().filter(|tensor| tensor.status == Status::Unreadable);
    let mut reasons: Vec<_> = unreadable.filter_map(|tensor| tensor.reason.as_ref()).collect();
    reasons.dedup();
    reasons.iter().take(MAX_COMPLAINTS).for_each(say);
    !reasons.is_empty()
}

pub(super) fn run(options: &Options, output: &Output, depth: Depth) -> Result<u8> {
    let pool = options.pool(&options.selection())?;
    let comparison = options.load(pool.as_ref())?;
    options.refuse_to_destroy(output.png.as_deref(), OutputKind::Png)?;
    let examination = Examination { depth, lists_mismatches: output.is_verbose(), limit: output.limit() };
    let subcommand = match depth {
        Depth::Verdict => "check",
        Depth::Diagnosis => "explain",
    };
    let picture = output.png.as_ref().map(|path| (path, comparison.clone()));
    let mut detailed = with_progress(comparison.elements(), |progress| {
        DetailedReport::scanning(comparison, &options.policy, examination, progress)
    })?;
    if let Some(pool) = &pool {
        pool.judge_all(&mut detailed);
    }
    let has_unreadable = report_unreadable(&detailed.report);
    if has_unreadable && detailed.report.tensors.len() == 1 {
        return Ok(TROUBLE);
    }
    if output.json {
        print_with(|out| detailed.write_json(out))?;
    } else if output.markdown {
        print(&markdown::render(&detailed, &options.reproducer.command(subcommand)))?;
    } else {
        print_with(|out| detailed.write_text(out, ink(), output.is_verbose()))?;
    }
    if let Some((path, comparison)) = picture {
        let progress = Progress::default();
        let scan = engine::scanner(&comparison, &options.policy, Recounts::Few, &progress);
        save_png(path, &detailed.report, |nth| {
            Ok((scan(&comparison.entries[nth])?, detailed.extras[nth].diagnosis.as_deref().cloned()))
        })?;
    }
    Ok(if has_unreadable { TROUBLE } else { u8::from(!detailed.report.passed) })
}
