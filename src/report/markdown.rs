//! A report for a pull request or a CI job summary.

use std::fmt::Write;

use super::text::{Detail, verdict_word};
use crate::check::{Report, Role, TensorReport};
use crate::engine::{DetailedReport, Extra};
use crate::text::{figure, grouped, joined, printable, rounded, sentence};

/// A comment on GitHub holds 65,536 characters.
const MAX_ROWS: usize = 100;
const MAX_SECTIONS: usize = 20;

/// Text that no renderer will take for markup, a link or a mention.
pub(super) fn escaped(text: &str) -> String {
    let mut out = String::new();
    for c in printable(text).chars() {
        match c {
            '<' => out.push_str("&lt;"),
            '&' => out.push_str("&amp;"),
            // A zero-width space breaks up a mention here, and a link below.
            '@' => out.push_str("@&#8203;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' | '>' | '!' => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out.replace("://", ":&#8203;//")
}

pub(super) fn code_block(out: &mut String, code: &str) {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    _ = writeln!(out, "\n{fence}\n{code}\n{fence}");
}

fn write_table(out: &mut String, report: &Report) {
    out.push_str(
        "\n| Tensor | Verdict | Mismatches | Max abs | RMS | SQNR |\n| --- | --- | --: | --: | --: | --: |\n",
    );
    let mut rows: Vec<_> = report.tensors.iter().zip(report.labels()).collect();
    if rows.len() > MAX_ROWS {
        rows.sort_by_key(|(tensor, _)| tensor.passed);
    }
    for (tensor, label) in rows.iter().take(MAX_ROWS) {
        let figures = match tensor.reason {
            Some(_) => "not compared | | |".into(),
            None => format!(
                "{} of {} | {} | {} | {} dB",
                grouped(tensor.mismatches),
                grouped(tensor.elements),
                tensor.max_abs.value.rounded(4),
                figure(tensor.rms_error),
                rounded(tensor.sqnr_db, 3)
            ),
        };
        let verdict = if tensor.passed { "pass" } else { "**FAIL**" };
        _ = writeln!(out, "| {} | {verdict} | {figures} |", escaped(label));
    }
    if rows.len() > MAX_ROWS {
        _ = writeln!(out, "\n{} more are not listed.", grouped(rows.len() - MAX_ROWS));
    }
}

fn write_section(out: &mut String, label: &str, tensor: &TensorReport, extra: &Extra) {
    _ = writeln!(out, "\n### {}\n", escaped(label));
    let mut item = |label: &str, text: &str| _ = writeln!(out, "- **{}:** {}", escaped(label), escaped(text));
    if let Some(reason) = &tensor.reason {
        item("not compared", reason);
    }
    if let Some(pairing) = tensor.describe_pairing() {
        item("paired", &pairing);
    }
    for (label, text) in tensor.figures() {
        item(label, &text);
    }
    for check in &tensor.checks {
        item(&format!("{} check {}", check.name, if check.passed { "passes" } else { "fails" }), &check.text);
    }
    if let Some(decisions) = &extra.decisions {
        item("decisions", &decisions.describe());
    }
    for warning in &tensor.warnings {
        item(&format!("warning, {}", warning.kind), &warning.text);
    }
    if let Some(diagnosis) = &extra.diagnosis {
        item("nature", &joined([&diagnosis.nature.to_string()].into_iter().chain(&diagnosis.summary), ". "));
        for finding in &diagnosis.findings {
            item(
                &format!("finding, {}", finding.kind),
                &joined([&finding.text, &finding.evidence, &finding.next], " "),
            );
        }
    }
    if let Some(across_runs) = &extra.across_runs {
        item("all runs", &across_runs.text);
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
        let is_spoken_for = folded[nth] || tensor.role == Role::Victim;
        detailed.report.usual_detail(tensor) == Detail::Full || (has_news && !is_spoken_for)
    };
    let mut places: Vec<_> = (0..tensors.len()).filter(is_notable).collect();
    places.sort_by_key(|&nth| tensors[nth].role != Role::Entry);
    places.truncate(MAX_SECTIONS);
    places
}

/// `command` reproduces the report.
pub(crate) fn render(detailed: &DetailedReport, command: &str) -> String {
    let report = &detailed.report;
    let mut out = format!("## {}: {}\n", verdict_word(report.passed), escaped(&report.describe_count()));
    if let Some(lead) = &report.lead {
        _ = writeln!(out, "\n**{}**", escaped(&sentence(lead)));
    }
    for phrase in report.left_out.iter().take(MAX_SECTIONS) {
        _ = writeln!(out, "\n**Left out:** {}", escaped(phrase));
    }
    if let Some(causes) = &detailed.causes {
        out.push('\n');
        for cause in causes.iter().take(MAX_SECTIONS) {
            _ = writeln!(out, "- {}", escaped(&cause.describe()));
        }
    }
    if report.tensors.len() > 1 {
        write_table(&mut out, report);
    }
    let labels = report.labels();
    for nth in notable(detailed) {
        write_section(&mut out, &labels[nth], &report.tensors[nth], &detailed.extras[nth]);
    }
    for note in report.notes.iter().take(MAX_SECTIONS) {
        _ = writeln!(out, "\nNote: {}", escaped(note));
    }
    out.push_str("\nTo reproduce:\n");
    code_block(&mut out, command);
    out
}
