//! `closeup check` and `closeup explain`.

use std::path::Path;

use rayon::prelude::*;

use super::args::Output;
use super::options::Options;
use super::progress::with_progress;
use super::{TROUBLE, print, say};
use crate::analysis::flips::Changes;
use crate::analysis::{Explanation, Metric};
use crate::check::JudgedPair;
use crate::check::{Report, TensorReport, Warning, WarningKind};
use crate::error::Result;
use crate::heatmap::Viewport;
use crate::heatmap::picture::{Marking, Picture};
use crate::load::Status;
use crate::load::{Comparison, Entry};
use crate::progress::Progress;
use crate::report::png::Figure;
use crate::report::text::Ink;
use crate::report::{Decisions, DetailedReport, Extra, Listed, markdown};
use crate::scan::{BoundsPlan, Search, locate};
use crate::spec::Policy;
use crate::tensor::{Tile, unravel};
use crate::text::printable;

fn list_mismatches(judged: &JudgedPair, limit: usize, progress: &Progress) -> Result<Vec<Listed>> {
    let JudgedPair { criteria, .. } = judged;
    let limit = limit.min((judged.mismatches() + judged.stats.strays.count) as usize);
    let search = Search { within: 0..judged.pair.len(), backward: false, limit };
    let listed =
        locate(&judged.pair, criteria, judged.bounds.as_ref(), &search, progress)?.into_iter().map(|point| {
            Listed {
                offset: point.offset,
                index: unravel(point.offset, judged.pair.shape()),
                expected: point.expected,
                actual: point.actual,
                abs: point.abs(),
                rel: Metric::relative_under(criteria).at(&point, criteria),
            }
        });
    Ok(listed.collect())
}

fn examine(
    entry: &Entry<'static>,
    policy: &Policy,
    output: &Output,
    explaining: bool,
    progress: &Progress,
) -> Result<(TensorReport, Extra)> {
    let (criteria, mut extra) = (policy.criteria(&entry.name, &entry.own), Extra::default());
    let pair = match &entry.pair {
        Ok(pair) => pair,
        Err(obstacle) => {
            extra.diagnosis = explaining
                .then(|| Explanation::of_obstacle(obstacle, &criteria, progress))
                .transpose()?
                .map(|found| found.diagnosis);
            return Ok((entry.blocked(obstacle), extra));
        }
    };
    let criteria = pair.resolve(&criteria);
    let plan = explaining.then(|| BoundsPlan::new(criteria.form(), [criteria.rtol()], pair.len()));
    let judged = JudgedPair::measure(pair.clone(), criteria, plan, progress)?;
    let mut report = entry.labelled(judged.report());
    if output.is_verbose() {
        extra.listed = Some(list_mismatches(&judged, output.limit(), progress)?);
    }
    if let Some(decision) = &entry.decision {
        let changes = Changes::of(pair, Some(decision), &judged.criteria, output.limit(), progress)?;
        report
            .warnings
            .extend(changes.objection(pair.shape()).map(|text| Warning::new(WarningKind::Operands, text)));
        extra.decisions = Some(Decisions { source: Decisions::source_of(decision), changes });
    }
    if explaining {
        let explanation =
            Explanation::of(&judged, extra.decisions.as_ref().map(|decisions| &decisions.changes), progress)?;
        report.warnings.extend(explanation.warnings);
        extra.diagnosis = Some(explanation.diagnosis);
    }
    Ok((report, extra))
}

/// Draws the first entry that was compared and fails, or else the first that was compared.
pub(super) fn save_png(
    path: &Path,
    comparison: &Comparison<'static>,
    report: &Report,
    policy: &Policy,
) -> Result<()> {
    let compared = comparison.entries.iter().zip(&report.tensors).filter_map(|(entry, tensor)| {
        Some((entry.pair.as_ref().ok().filter(|pair| pair.len() > 0)?, entry.criteria(policy)?, tensor))
    });
    let Some((pair, criteria, report)) = compared.min_by_key(|(.., tensor)| tensor.passed) else {
        say(format_args!(
            "{} was not written: no elements were compared",
            printable(&path.to_string_lossy())
        ));
        return Ok(());
    };
    let metrics = if criteria.types.are_boolean() {
        Picture::flip_metrics(pair)
    } else {
        [Metric::Absolute, Metric::relative_under(&criteria)]
    };
    with_progress(pair.len(), |progress| {
        let (runs, viewport) = (
            [JudgedPair::first_scan(pair.clone(), criteria, None, progress)?],
            Viewport::new(pair.shape(), None),
        );
        Figure {
            runs: &runs,
            report,
            viewport: &viewport,
            window: &Tile::whole(pair.shape()),
            metrics,
            marking: Marking::On,
        }
        .save(path, progress)
    })
}

/// Says on stderr what could not be read, and returns whether anything could not.
pub(super) fn report_unreadable(report: &Report) -> bool {
    let unreadable = report.tensors.iter().filter(|tensor| tensor.status == Status::Unreadable);
    let mut reasons: Vec<_> = unreadable.filter_map(|tensor| tensor.reason.as_ref()).collect();
    reasons.dedup();
    reasons.iter().take(10).for_each(say);
    !reasons.is_empty()
}

pub(super) fn run(options: &Options, output: &Output, explaining: bool) -> Result<u8> {
    options.protect_inputs(output.png.as_deref())?;
    let comparison = options.load()?;
    let (tensors, extras) = with_progress(comparison.elements(), |progress| {
        let examined = comparison.entries.par_iter().map(|entry| {
            examine(entry, &options.policy, output, explaining, progress)
                .unwrap_or_else(|error| (entry.failed(error), Extra::default()))
        });
        examined.unzip()
    });
    let detailed = DetailedReport { report: comparison.report(tensors), extras };
    let unreadable = report_unreadable(&detailed.report);
    if unreadable && detailed.extras.len() == 1 {
        return Ok(TROUBLE);
    }
    print(&match output {
        Output { json: true, .. } => detailed.to_json(),
        Output { markdown: true, .. } => markdown::render(
            &detailed,
            &options.reproducer.command(if explaining { "explain" } else { "check" }),
        ),
        _ => detailed.to_text(Ink(true), output.is_verbose()),
    })?;
    output.png.iter().try_for_each(|path| save_png(path, &comparison, &detailed.report, &options.policy))?;
    Ok(if unreadable { TROUBLE } else { u8::from(!detailed.report.passed) })
}
