//! The text of a report with what an inquiry adds: listed mismatches, decisions, the diagnosis.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::io::{self, Write};

use rayon::prelude::*;

use super::text::{Detail, Ink};
use crate::analysis::diagnosis::{Diagnosis, Nature};
use crate::check::{Role, TensorReport};
use crate::engine::{Cause, DetailedReport, Extra, Listed, Listing};
use crate::format::some_of;
use crate::rule::Rule;
use crate::text::{bracketed, counted, figure, grouped, joined, printable, rounded};

/// Without `-v`, the text lists this many changed decisions.
const BRIEF_FLIPS: usize = 10;
/// Of the captures that share a cause, this many are shown in full.
const EXAMPLES_OF_A_CAUSE: usize = 1;

/// Columns that grow to fit, so that a long table can be written in pieces.
struct Table<const N: usize> {
    widths: [usize; N],
}

impl<const N: usize> Table<N> {
    fn new() -> Self {
        Self { widths: [0; N] }
    }

    fn write(&mut self, out: &mut String, rows: &[[String; N]]) {
        for row in rows {
            for (width, cell) in self.widths.iter_mut().zip(row) {
                *width = cell.chars().count().max(*width);
            }
        }
        for row in rows {
            out.push_str("  ");
            for (cell, width) in row.iter().zip(self.widths) {
                _ = write!(out, "  {cell:<width$}");
            }
            out.truncate(out.trim_end().len());
            out.push('\n');
        }
    }
}

fn write_listing(out: &mut dyn Write, listing: &Listing, tensor: &TensorReport) -> io::Result<()> {
    let Some((expected, actual)) = tensor.expected.as_ref().zip(tensor.actual.as_ref()) else {
        return Ok(());
    };
    let is_symmetric =
        tensor.criteria.as_ref().is_some_and(|criteria| criteria.rule == Rule::Nnfw.to_string());
    let titles =
        ["offset", "index", "expected", "actual", "abs", if is_symmetric { "symmetric rel" } else { "rel" }];
    let row = |each: Listed| {
        [
            each.offset.to_string(),
            bracketed(&each.index),
            each.expected.show(expected.dtype),
            each.actual.show(actual.dtype),
            each.abs.rounded(6),
            rounded(each.rel, 6),
        ]
    };
    let mut table = Table::new();
    let mut rows = vec![titles.map(String::from)];
    for page in listing.pages() {
        rows.par_extend(page.map_err(io::Error::other)?.into_par_iter().map(row));
        let mut text = String::new();
        table.write(&mut text, &rows);
        out.write_all(text.as_bytes())?;
        rows.clear();
    }
    if let more @ 1.. = tensor.mismatches.saturating_sub(listing.len as u64) {
        writeln!(out, "    and {} more; --limit 0 lists all", grouped(more))?;
    }
    Ok(())
}

impl Extra {
    fn write_decisions(&self, out: &mut String, ink: Ink, most_flips: usize) {
        let Some(decisions) = &self.decisions else { return };
        ink.line(out, "decisions", &decisions.describe());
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
        rows.insert(0, ["index", "expected", "actual", "margin", ""].map(String::from));
        Table::new().write(out, &rows);
        if unlisted > 0 {
            _ = writeln!(out, "    and {} with narrower margins; -v --limit 0 lists all", grouped(unlisted));
        }
    }

    /// The diagnosis, unless it would only say that a passing tensor among many is fine.
    pub(super) fn notable_diagnosis(&self, tensor: &TensorReport, detail: Detail) -> Option<&Diagnosis> {
        let is_notable = |diagnosis: &&Diagnosis| {
            detail == Detail::Full || !tensor.passed || diagnosis.nature == Nature::Systematic
        };
        self.diagnosis.as_ref().filter(is_notable)
    }

    fn write_diagnosis(&self, out: &mut String, ink: Ink, tensor: &TensorReport, detail: Detail) {
        let Some(diagnosis) = self.notable_diagnosis(tensor, detail) else { return };
        let in_full = detail == Detail::Full;
        let summary = diagnosis.summary.iter().filter(|_| in_full || diagnosis.nature == Nature::Unknown);
        ink.line(out, "nature", &joined([&diagnosis.nature.to_string()].into_iter().chain(summary), ". "));
        for (rank, finding) in diagnosis.findings.iter().enumerate() {
            ink.line(out, &format!("finding {}", rank + 1), &format!("{}: {}", finding.kind, finding.text));
            if in_full || diagnosis.nature == Nature::Systematic {
                ink.line(out, "  evidence", &finding.evidence);
                ink.line(out, "  next", &finding.next);
            }
        }
    }
}

impl Cause {
    /// `592 captures: 1.001 × expected`
    pub(super) fn describe(&self) -> String {
        format!("{}: {}", counted(self.names.len(), "capture"), self.cause)
    }
}

fn write_causes(out: &mut String, ink: Ink, causes: &[Cause]) {
    for cause in causes {
        let names = printable(&some_of(&cause.names));
        _ = writeln!(out, "{} ({names})", ink.strong(printable(&cause.describe())));
    }
}

/// One line for all the tensors that inherit the entry's error.
fn write_victims(out: &mut String, ink: Ink, victims: &[&TensorReport]) {
    let span = match victims {
        [] => return,
        [only] => only.name.clone(),
        [first, .., last] => format!("{} to {}", first.name, last.name),
    };
    let count = counted(victims.len(), "tensor");
    let failing = grouped(victims.iter().filter(|tensor| !tensor.passed).count());
    let text = format!("{count}, {span}; {failing} of them fail; -v shows each");
    _ = writeln!(out, "{}  {}", ink.strong("INHERITED"), printable(&text));
}

impl DetailedReport {
    fn is_diagnosed(&self) -> bool {
        self.extras.iter().any(|extra| extra.diagnosis.is_some())
    }

    /// For each tensor, whether another one speaks for it: the entry, or an example of its cause.
    pub(super) fn folded(&self) -> Vec<bool> {
        let tensors = self.report.tensors.iter();
        let Some(causes) = &self.causes else {
            let is_diagnosed = self.is_diagnosed();
            return tensors.map(|tensor| is_diagnosed && tensor.role == Role::Victim).collect();
        };
        let examples: HashSet<_> =
            causes.iter().flat_map(|cause| cause.names.iter().take(EXAMPLES_OF_A_CAUSE)).collect();
        tensors.map(|tensor| !examples.contains(&tensor.name)).collect()
    }

    /// The lines that stand for the folded tensors.
    fn write_folded(&self, out: &mut String, ink: Ink, folded: &[bool]) {
        if let Some(causes) = &self.causes {
            return write_causes(out, ink, causes);
        }
        let tensors = self.report.tensors.iter().zip(folded);
        let victims: Vec<_> = tensors.filter(|(_, folded)| **folded).map(|(tensor, _)| tensor).collect();
        write_victims(out, ink, &victims);
    }

    pub fn write_text(&self, out: &mut dyn Write, ink: Ink, verbose: bool) -> io::Result<()> {
        let report = &self.report;
        let folded = if verbose { vec![false; self.extras.len()] } else { self.folded() };
        let labels = report.padded_labels();
        let mut text = report.heading(ink);
        let most_flips = if verbose { usize::MAX } else { BRIEF_FLIPS };
        for (nth, (tensor, extra)) in report.tensors.iter().zip(&self.extras).enumerate() {
            if folded[nth] {
                continue;
            }
            let detail = if verbose { Detail::Full } else { report.usual_detail(tensor) };
            tensor.write_text(&mut text, ink, &labels[nth], detail);
            if let Some(listing) = &extra.listed {
                out.write_all(std::mem::take(&mut text).as_bytes())?;
                write_listing(out, listing, tensor)?;
            }
            extra.write_decisions(&mut text, ink, most_flips);
            extra.write_diagnosis(&mut text, ink, tensor, detail);
            if let Some(across_runs) = &extra.across_runs
                && (detail == Detail::Full || !tensor.passed)
            {
                ink.line(&mut text, "all runs", &across_runs.text);
            }
        }
        self.write_folded(&mut text, ink, &folded);
        writeln!(out, "{text}{}", report.summary(ink))
    }
}
