//! A report for a pull request or a CI job summary.

use super::document::Document;
use super::text::{Detail, verdict_word};
use crate::check::{Role, TensorReport};
use crate::engine::DetailedReport;
use crate::sort::Sort;
use crate::text::{figure, grouped, rounded, sentence};

/// A comment on GitHub holds 65,536 characters.
const MAX_ROWS: usize = 100;
const MAX_SECTIONS: usize = 20;

fn row(label: &str, tensor: &TensorReport) -> [String; 6] {
    let verdict = if tensor.passed { "pass" } else { "FAIL" };
    if tensor.reason.is_some() {
        return [label, verdict, "not compared", "", "", ""].map(String::from);
    }
    [
        label.into(),
        verdict.into(),
        format!("{} of {}", grouped(tensor.mismatches), grouped(tensor.elements)),
        tensor.max_abs.value.rounded(4),
        figure(tensor.rms_error),
        format!("{} dB", rounded(tensor.sqnr_db, 3)),
    ]
}

fn add_table(document: &mut Document, detailed: &DetailedReport, labels: &[String]) {
    let mut rows: Vec<_> = labels.iter().zip(&detailed.report.tensors).collect();
    if detailed.explains_captures() {
        rows.retain(|(_, tensor)| !tensor.passed);
    }
    if rows.len() > MAX_ROWS {
        rows.order_by_key(|(_, tensor)| tensor.passed);
    }
    let subject = if detailed.report.recording.is_some() { "Test" } else { "Tensor" };
    let titles = [subject, "Verdict", "Mismatches", "Max abs", "RMS", "SQNR"];
    document.table(titles, rows.iter().take(MAX_ROWS).map(|(label, tensor)| row(label, tensor)));
    if rows.len() > MAX_ROWS {
        document.line(format!("{} more are not listed.", grouped(rows.len() - MAX_ROWS)));
    }
}

/// The places of the tensors that get a section, with the entry first.
fn notable(detailed: &DetailedReport) -> Vec<usize> {
    let tensors = &detailed.report.tensors;
    let folded = detailed.folded();
    let is_notable = |&nth: &usize| {
        let tensor = &tensors[nth];
        let has_diagnosis = detailed.extras[nth].notable_diagnosis(tensor, Detail::Brief).is_some();
        let has_news = !tensor.passed || !tensor.warnings.is_empty() || has_diagnosis;
        let is_spoken_for = folded[nth] || tensor.role == Role::Inherits;
        detailed.report.usual_detail(tensor) == Detail::Full || (has_news && !is_spoken_for)
    };
    let mut places: Vec<_> = (0..tensors.len()).filter(is_notable).collect();
    places.order_by_key(|&nth| tensors[nth].role != Role::Entry);
    places.truncate(MAX_SECTIONS);
    places
}

pub(super) fn add_command(document: &mut Document, command: &str) {
    document.line("To reproduce:");
    document.code("command", command);
}

/// `command` reproduces the report.
pub(crate) fn render(detailed: &DetailedReport, command: &str) -> String {
    let report = &detailed.report;
    let mut document = Document::default();
    document.title(format!("{}: {}", verdict_word(report.passed), report.describe_outcome()));
    if let Some(lead) = report.lead.as_ref().filter(|_| report.entry.is_none()) {
        document.strong_line(sentence(lead));
    }
    report.add_preface(&mut document, MAX_SECTIONS);
    detailed.add_causes(&mut document, MAX_SECTIONS);
    let labels = report.labels();
    if report.tensors.len() > 1 {
        add_table(&mut document, detailed, &labels);
    }
    for nth in notable(detailed) {
        let tensor = &report.tensors[nth];
        tensor.add_to(&mut document, &labels[nth], Detail::Full);
        detailed.extras[nth].add_to(&mut document, tensor, Detail::Full, false);
    }
    add_command(&mut document, command);
    document.to_markdown()
}
