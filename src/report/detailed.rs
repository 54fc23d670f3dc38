//! A report, with what the command line adds to each entry: listed mismatches, decisions, a diagnosis.

use std::fmt::Write;

use serde::Serialize;

use super::text::Ink;
use crate::analysis::diagnosis::{Diagnosis, Nature};
use crate::analysis::flips::Changes;
use crate::check::outcome::number;
use crate::check::{Report, TensorReport};
use crate::load::Decision;
use crate::tensor::Value;
use crate::text::{bracketed, counted, exact, figure, grouped, is_unprintable, joined, rounded};

/// Without `-v`, the text lists this many changed decisions.
const BRIEF_FLIPS: usize = 10;

/// One mismatch of `-v`.
#[derive(Serialize)]
pub(crate) struct Listed {
    pub offset: usize,
    pub index: Vec<usize>,
    pub expected: Value,
    pub actual: Value,
    pub abs: Value,
    /// Under nnfw, its symmetric relative difference.
    #[serde(serialize_with = "number")]
    pub rel: f64,
}

#[derive(Serialize)]
pub(crate) struct Decisions {
    /// How they were made, such as `argmax over axis 1`.
    pub source: String,
    #[serde(flatten)]
    pub changes: Changes,
}

impl Decisions {
    pub fn source_of(decision: &Decision) -> String {
        match decision {
            Decision::Operands(operands) => format!("LHS {} RHS", operands.operator),
            Decision::Threshold { threshold, .. } => format!("above {}", exact(*threshold)),
            Decision::Argmax { axis, .. } => format!("argmax over axis {axis}"),
        }
    }

    pub fn describe(&self) -> String {
        let (changed, all) = (grouped(self.changes.changed), counted(self.changes.decisions, "decision"));
        let margins = joined(self.changes.describe_margins().map(|margins| format!(": {margins}")), "");
        format!("{changed} of {all} changed ({}){margins}", self.source)
    }
}

#[derive(Default, Serialize)]
pub(crate) struct Extra {
    #[serde(flatten)]
    pub diagnosis: Option<Diagnosis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decisions: Option<Decisions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listed: Option<Vec<Listed>>,
}

pub(crate) struct DetailedReport {
    pub report: Report,
    /// One for each entry.
    pub extras: Vec<Extra>,
}

/// The frame of every JSON report.
#[derive(Serialize)]
pub(super) struct Document<'a, T> {
    schema: u32,
    passed: bool,
    tensors: Vec<Extended<'a, T>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Extended<'a, T> {
    #[serde(flatten)]
    tensor: &'a TensorReport,
    #[serde(flatten)]
    extra: T,
}

impl<'a, T: Serialize> Document<'a, T> {
    pub fn new(report: &'a Report, extras: impl IntoIterator<Item = T>) -> Self {
        let tensors =
            report.tensors.iter().zip(extras).map(|(tensor, extra)| Extended { tensor, extra }).collect();
        Self { schema: report.schema, passed: report.passed, tensors, notes: &report.notes }
    }

    /// JSON lets some controls through as they are, and a terminal would obey them.
    pub fn to_json(&self) -> String {
        let json = serde_json::to_string_pretty(self).expect("reports have only text for keys");
        let mut out = String::with_capacity(json.len() + 1);
        for c in json.chars() {
            match c != '\n' && is_unprintable(c) {
                true => _ = write!(out, "\\u{:04x}", u32::from(c)),
                false => out.push(c),
            }
        }
        out + "\n"
    }
}

fn write_table(out: &mut String, rows: &[Vec<String>]) {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    for row in rows {
        let cells = joined(row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:<width$}")), "  ");
        _ = writeln!(out, "    {}", cells.trim_end());
    }
}

fn header(titles: &[&str]) -> Vec<Vec<String>> {
    vec![titles.iter().map(|&title| title.into()).collect()]
}

impl Extra {
    fn write_listed(&self, out: &mut String, tensor: &TensorReport) {
        let (Some(listed @ [_, ..]), Some(expected), Some(actual)) =
            (self.listed.as_deref(), &tensor.expected, &tensor.actual)
        else {
            return;
        };
        let symmetric = tensor.criteria.as_ref().is_some_and(|criteria| criteria.rule == "nnfw");
        let mut rows = header(&[
            "offset",
            "index",
            "expected",
            "actual",
            "abs",
            if symmetric { "symmetric rel" } else { "rel" },
        ]);
        rows.extend(listed.iter().map(|each| {
            let (e, a) = (each.expected.show(expected.dtype), each.actual.show(actual.dtype));
            vec![
                each.offset.to_string(),
                bracketed(&each.index),
                e,
                a,
                each.abs.rounded(6),
                rounded(each.rel, 6),
            ]
        }));
        write_table(out, &rows);
        if let more @ 1.. = tensor.mismatches.saturating_sub(listed.len() as u64) {
            _ = writeln!(out, "    and {} more; --limit 0 lists all", grouped(more));
        }
    }

    fn write_decisions(&self, out: &mut String, ink: Ink, verbose: bool) {
        let Some(decisions) = &self.decisions else { return };
        ink.line(out, "decisions", &decisions.describe());
        let shown = decisions.changes.flips.iter().take(if verbose { usize::MAX } else { BRIEF_FLIPS });
        let mut rows = header(&["index", "expected", "actual", "margin", ""]);
        rows.extend(shown.filter_map(|flip| {
            Some(vec![
                bracketed(&flip.index),
                flip.expected.to_string(),
                flip.actual.to_string(),
                figure(flip.margin?),
                flip.label(),
            ])
        }));
        if rows.len() > 1 {
            write_table(out, &rows);
            if let more @ 1.. = decisions.changes.changed + 1 - rows.len() as u64 {
                _ = writeln!(out, "    and {} with narrower margins; -v --limit 0 lists all", grouped(more));
            }
        }
    }

    /// The diagnosis, unless it would only say that a passing tensor among many is fine.
    pub(super) fn notable_diagnosis(&self, tensor: &TensorReport, alone: bool) -> Option<&Diagnosis> {
        self.diagnosis
            .as_ref()
            .filter(|diagnosis| alone || !tensor.passed || diagnosis.nature == Nature::Systematic)
    }
}

impl DetailedReport {
    pub fn to_json(&self) -> String {
        Document::new(&self.report, &self.extras).to_json()
    }

    pub fn to_text(&self, ink: Ink, verbose: bool) -> String {
        let alone = verbose || self.extras.len() == 1;
        self.report.to_text(ink, verbose, |out, nth| {
            let (extra, tensor) = (&self.extras[nth], &self.report.tensors[nth]);
            extra.write_listed(out, tensor);
            extra.write_decisions(out, ink, verbose);
            let Some(diagnosis) = extra.notable_diagnosis(tensor, alone) else { return };
            let summary = diagnosis.summary.iter().filter(|_| alone || diagnosis.nature == Nature::Unknown);
            ink.line(
                out,
                "nature",
                &joined([&diagnosis.nature.to_string()].into_iter().chain(summary), ". "),
            );
            for (rank, finding) in diagnosis.findings.iter().enumerate() {
                ink.line(
                    out,
                    &format!("finding {}", rank + 1),
                    &format!("{}: {}", finding.kind, finding.text),
                );
                if alone || diagnosis.nature == Nature::Systematic {
                    ink.line(out, "  evidence", &finding.evidence);
                    ink.line(out, "  next", &finding.next);
                }
            }
        })
    }
}
