//! The text of a report with what an questions adds: listed mismatches, decisions, the diagnosis.

use std::io::{self, Write};

use super::document::Document;
use super::listing::write_listing;
use super::text::{Detail, Ink};
use crate::analysis::diagnosis::{Diagnosis, Nature};
use crate::check::{Role, TensorReport};
use crate::engine::{DetailedReport, Extra};
use crate::text::{bracketed, counted, figure, grouped, joined};

/// Without `-v`, the text lists this many changed decisions.
const BRIEF_FLIPS: usize = 10;
/// Of the captures that share a cause, this many are named.
const TESTS_OF_A_CAUSE: usize = 3;

impl Extra {
    fn add_decisions(&self, document: &mut Document, most_flips: usize) {
        let Some(decisions) = &self.decisions else { return };
        document.item("decisions", decisions.describe());
        let mut rows = Vec::new();
        for flip in decisions.changes.flips.iter().take(most_flips) {
            let Some(margin) = flip.margin else { continue };
            let index = bracketed(&flip.index);
            rows.push([
                index,
                flip.expected.to_string(),
                flip.actual.to_string(),
                figure(margin),
                flip.label(),
            ]);
        }
        if rows.is_empty() {
            return;
        }
        let unlisted = decisions.changes.changed - rows.len() as u64;
        document.table(["index", "expected", "actual", "margin", ""], rows);
        if unlisted > 0 {
            document
                .line(format!("    and {} with narrower margins; -v --limit 0 lists all", grouped(unlisted)));
        }
    }

    /// The diagnosis, unless it would only say that a passing tensor among many is fine.
    pub(super) fn notable_diagnosis(&self, tensor: &TensorReport, detail: Detail) -> Option<&Diagnosis> {
        let is_notable = |diagnosis: &&Diagnosis| {
            detail == Detail::Full || !tensor.passed || diagnosis.nature == Nature::Systematic
        };
        self.diagnosis.as_deref().filter(is_notable)
    }

    fn add_diagnosis(&self, document: &mut Document, tensor: &TensorReport, detail: Detail) {
        let Some(diagnosis) = self.notable_diagnosis(tensor, detail) else { return };
        let in_full = detail == Detail::Full;
        let summary = diagnosis.summary.iter().filter(|_| in_full || diagnosis.nature == Nature::Unknown);
        document.item("nature", joined([&diagnosis.nature.to_string()].into_iter().chain(summary), ". "));
        for (rank, finding) in diagnosis.findings.iter().enumerate() {
            document.item(&format!("finding {}", rank + 1), format!("{}: {}", finding.kind, finding.text));
            if in_full || diagnosis.nature == Nature::Systematic {
                document.item("  evidence", &finding.evidence);
                document.item("  next", &finding.next);
            }
        }
    }

    pub(super) fn add_to(
        &self,
        document: &mut Document,
        tensor: &TensorReport,
        detail: Detail,
        verbose: bool,
    ) {
        self.add_decisions(document, if verbose { usize::MAX } else { BRIEF_FLIPS });
        self.add_diagnosis(document, tensor, detail);
        if let Some(across_runs) = &self.across_runs
            && (detail == Detail::Full || !tensor.passed)
            && tensor.origin.as_ref().is_none_or(|origin| origin.experiment.is_none())
        {
            document.item("all runs", &across_runs.text);
        }
    }
}

impl DetailedReport {
    /// For each tensor, whether another one speaks for it: the entry, or an example of its cause.
    pub(super) fn folded(&self) -> Vec<bool> {
        let tensors = &self.report.tensors;
        if !self.explains_captures() {
            let is_diagnosed = self.is_diagnosed();
            return tensors.iter().map(|tensor| is_diagnosed && tensor.role == Role::Inherits).collect();
        }
        let examples = match self.causes() {
            Some(causes) => causes.iter().map(|cause| cause.runs[0]).collect(),
            // Whoever names one assertion wants to see it, even if it passes.
            None => vec![self.failures_to_show().pop().unwrap_or_else(|| TensorReport::worst_of(tensors))],
        };
        let mut folded = vec![true; tensors.len()];
        examples.into_iter().for_each(|nth| folded[nth] = false);
        folded
    }

    /// The commonest causes, each with some of its tests, and the functions that the failures share.
    pub(super) fn add_causes(&self, document: &mut Document, most: usize) {
        for cause in self.causes().iter().flatten().take(most) {
            document.strong_line(format!("{}: {}", counted(cause.names.len(), "capture"), cause.cause));
            let origins = cause.runs.iter().filter_map(|&nth| self.report.tensors[nth].origin.as_ref());
            for origin in origins.take(TESTS_OF_A_CAUSE) {
                document.item("test", origin.describe_assertion());
            }
            if cause.runs.len() > TESTS_OF_A_CAUSE {
                document.item("", format!("and {} more", grouped(cause.runs.len() - TESTS_OF_A_CAUSE)));
            }
        }
        let commands = self.report.recording.iter().flat_map(|recording| &recording.commands);
        if let Some(latest) =
            commands.last().filter(|command| self.is_diagnosed() && !command.functions.is_empty())
        {
            document.strong_line("The functions that set the failed tests apart, from the likeliest cause:");
            latest.functions.iter().for_each(|function| document.item("function", function.describe()));
        }
    }

    /// One line for all the tensors that inherit the entry's error.
    fn add_inherited(&self, document: &mut Document) {
        let inherits = |tensor: &&TensorReport| tensor.role == Role::Inherits;
        let tensors: Vec<_> = self.report.tensors.iter().filter(inherits).collect();
        let span = match tensors[..] {
            [] => return,
            [only] => only.name.clone(),
            [first, .., last] => format!("{} to {}", first.name, last.name),
        };
        let count = counted(tensors.len(), "tensor");
        let failing = grouped(tensors.iter().filter(|tensor| !tensor.passed).count());
        document.heading(
            None,
            "INHERITED",
            format!("{count}, {span}; {failing} of them fail; -v shows each"),
        );
    }

    pub fn write_text(&self, out: &mut dyn Write, ink: Ink, verbose: bool) -> io::Result<()> {
        let report = &self.report;
        let folded = if verbose { vec![false; self.extras.len()] } else { self.folded() };
        let is_one_capture =
            self.explains_captures() && folded.iter().filter(|&&folded| !folded).count() == 1;
        let labels = report.padded_labels();
        let mut document = Document::default();
        report.add_preface(&mut document, usize::MAX);
        for (nth, (tensor, extra)) in report.tensors.iter().zip(&self.extras).enumerate() {
            if folded[nth] {
                continue;
            }
            let detail = if verbose || is_one_capture { Detail::Full } else { report.usual_detail(tensor) };
            tensor.add_to(&mut document, &labels[nth], detail);
            document.flush_text(out, ink)?;
            if let Some(listing) = &extra.listed {
                write_listing(out, listing, tensor)?;
            }
            extra.add_to(&mut document, tensor, detail, verbose);
        }
        if self.is_diagnosed() && !verbose {
            self.add_inherited(&mut document);
        }
        self.add_causes(&mut document, usize::MAX);
        document.flush_text(out, ink)?;
        writeln!(out, "{}", report.summary(ink))
    }
}
