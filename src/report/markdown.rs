//! A report for a pull request or a CI job summary.

use std::fmt::Write;

use super::DetailedReport;
use super::text::verdict_word;
use crate::check::Report;
use crate::text::{figure, grouped, joined, printable, rounded};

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
        _ = writeln!(
            out,
            "| {} | {} | {figures} |",
            escaped(label),
            if tensor.passed { "pass" } else { "**FAIL**" }
        );
    }
    if rows.len() > MAX_ROWS {
        _ = writeln!(out, "\n{} more are not listed.", grouped(rows.len() - MAX_ROWS));
    }
}

/// `command` reproduces the report.
pub(crate) fn render(detailed: &DetailedReport, command: &str) -> String {
    let (report, alone) = (&detailed.report, detailed.extras.len() == 1);
    let mut out = format!("## {}: {}\n", verdict_word(report.passed), escaped(&report.describe_count()));
    if !alone {
        write_table(&mut out, report);
    }
    let entries = report.tensors.iter().zip(&detailed.extras).zip(report.labels());
    let notable = entries.filter(|((tensor, extra), _)| {
        alone
            || !tensor.passed
            || !tensor.warnings.is_empty()
            || extra.notable_diagnosis(tensor, false).is_some()
    });
    for ((tensor, extra), label) in notable.take(MAX_SECTIONS) {
        _ = writeln!(out, "\n### {}\n", escaped(&label));
        let mut item =
            |label: &str, text: &str| _ = writeln!(out, "- **{}:** {}", escaped(label), escaped(text));
        tensor.reason.iter().for_each(|reason| item("not compared", reason));
        tensor.figures().iter().for_each(|(label, text)| item(label, text));
        for check in &tensor.checks {
            item(
                &format!("{} check {}", check.name, if check.passed { "passes" } else { "fails" }),
                &check.text,
            );
        }
        extra.decisions.iter().for_each(|decisions| item("decisions", &decisions.describe()));
        tensor.warnings.iter().for_each(|warning| item(&format!("warning, {}", warning.kind), &warning.text));
        if let Some(diagnosis) = &extra.diagnosis {
            item(
                "nature",
                &joined([&diagnosis.nature.to_string()].into_iter().chain(&diagnosis.summary), ". "),
            );
            for finding in &diagnosis.findings {
                item(
                    &format!("finding, {}", finding.kind),
                    &joined([&finding.text, &finding.evidence, &finding.next], " "),
                );
            }
        }
    }
    report.notes.iter().take(MAX_SECTIONS).for_each(|note| _ = writeln!(out, "\nNote: {}", escaped(note)));
    out.push_str("\nTo reproduce:\n");
    code_block(&mut out, command);
    out
}
