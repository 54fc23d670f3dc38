//! `closeup check` and `closeup explain`.

use std::path::Path;

use rayon::prelude::*;

use super::args::Output;
use super::options::Options;
use super::progress::with_progress;
use super::{TROUBLE, print, say};
use crate::analysis::flips::Changes;
use crate::analysis::map::Viewport;
use crate::analysis::{Explanation, Metric, Subject};
use crate::compare::{
    BoundsPlan, Comparison, Entry, Policy, Report, Search, Status, TensorReport, Warning, Watch, locate,
};
use crate::error::Result;
use crate::report::picture::{Marking, Picture};
use crate::report::png::Figure;
use crate::report::text::Ink;
use crate::report::{Decisions, Dossier, Extra, Listed, markdown};
use crate::tensor::{Tile, unravel};
use crate::text::printable;

fn list_mismatches(subject: &Subject, limit: usize, watch: &Watch) -> Result<Vec<Listed>> {
    let Subject { terms, .. } = subject;
    let limit = limit.min((subject.mismatches() + subject.stats.strays.count) as usize);
    let search = Search { within: 0..subject.pair.len(), backward: false, limit };
    let listed =
        locate(&subject.pair, terms, subject.bounds.as_ref(), &search, watch)?.into_iter().map(|point| {
            Listed {
                offset: point.offset,
                index: unravel(point.offset, subject.pair.shape()),
                expected: point.expected,
                actual: point.actual,
                abs: point.abs(),
                rel: Metric::relative_under(terms).at(&point, terms),
            }
        });
    Ok(listed.collect())
}

fn examine(
    entry: &Entry<'static>,
    policy: &Policy,
    output: &Output,
    explaining: bool,
    watch: &Watch,
) -> Result<(TensorReport, Extra)> {
    let (criteria, mut extra) = (policy.criteria(&entry.name, &entry.own), Extra::default());
    let pair = match &entry.pair {
        Ok(pair) => pair,
        Err(obstacle) => {
            extra.diagnosis = explaining
                .then(|| Explanation::of_obstacle(obstacle, &criteria, watch))
                .transpose()?
                .map(|found| found.diagnosis);
            return Ok((entry.blocked(obstacle), extra));
        }
    };
    let terms = pair.terms(&criteria);
    let plan = explaining.then(|| BoundsPlan::new(terms.form(), [terms.rtol()], pair.len()));
    let subject = Subject::survey(pair.clone(), terms, plan, watch)?;
    let mut report = entry.labelled(subject.report());
    if output.is_verbose() {
        extra.listed = Some(list_mismatches(&subject, output.limit(), watch)?);
    }
    if let Some(decision) = &entry.decision {
        let changes = Changes::of(pair, Some(decision), &subject.terms, output.limit(), watch)?;
        report
            .warnings
            .extend(changes.objection(pair.shape()).map(|text| Warning { kind: "operands", text }));
        extra.decisions = Some(Decisions { source: Decisions::source_of(decision), changes });
    }
    if explaining {
        let explanation =
            Explanation::of(&subject, extra.decisions.as_ref().map(|decisions| &decisions.changes), watch)?;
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
        Some((entry.pair.as_ref().ok().filter(|pair| pair.len() > 0)?, entry.terms(policy)?, tensor))
    });
    let Some((pair, terms, report)) = compared.min_by_key(|(.., tensor)| tensor.passed) else {
        say(format_args!(
            "{} was not written: no elements were compared",
            printable(&path.to_string_lossy())
        ));
        return Ok(());
    };
    let metrics = if terms.types.are_boolean() {
        Picture::flip_metrics(pair)
    } else {
        [Metric::Absolute, Metric::relative_under(&terms)]
    };
    with_progress(pair.len(), |watch| {
        let (runs, viewport) =
            ([Subject::survey(pair.clone(), terms, None, watch)?], Viewport::new(pair.shape(), None));
        Figure {
            runs: &runs,
            report,
            viewport: &viewport,
            window: &Tile::whole(pair.shape()),
            metrics,
            marking: Marking::On,
        }
        .save(path, watch)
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
    let (tensors, extras) = with_progress(comparison.elements(), |watch| {
        let examined = comparison.entries.par_iter().map(|entry| {
            examine(entry, &options.policy, output, explaining, watch)
                .unwrap_or_else(|error| (entry.failed(error), Extra::default()))
        });
        examined.unzip()
    });
    let dossier = Dossier { report: comparison.report(tensors), extras };
    let unreadable = report_unreadable(&dossier.report);
    if unreadable && dossier.extras.len() == 1 {
        return Ok(TROUBLE);
    }
    print(&match output {
        Output { json: true, .. } => dossier.to_json(),
        Output { markdown: true, .. } => markdown::render(
            &dossier,
            &options.reproducer.command(if explaining { "explain" } else { "check" }),
        ),
        _ => dossier.to_text(Ink(true), output.is_verbose()),
    })?;
    output.png.iter().try_for_each(|path| save_png(path, &comparison, &dossier.report, &options.policy))?;
    Ok(if unreadable { TROUBLE } else { u8::from(!dossier.report.passed) })
}
