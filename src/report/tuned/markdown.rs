//! The Markdown of `closeup tune`.

use std::fmt::Write;

use super::name::{TunedName, TunedReport};
use crate::check::TensorReport;
use crate::report::markdown::{code_block, escaped};
use crate::report::text::Ink;

/// `text` may come from a file.
fn item(out: &mut String, label: &str, text: &str) {
    _ = writeln!(out, "- **{label}:** {}", escaped(text));
}

impl TunedReport {
    fn write_name(&self, out: &mut String, tensor: &TensorReport, name: &TunedName) {
        let tuned = &name.tuned;
        let offered = tuned.offered(self.force);
        _ = writeln!(out, "\n### {}\n", escaped(&tensor.name));
        item(out, "now", &name.describe_now(tensor));
        if tuned.tuning.suggestion.is_ok() && offered.is_none() {
            let next = tuned.first_finding().map_or("", |finding| &finding.next);
            item(out, "fix", &format!("systematic, {} {next}", tuned.describe_bug()));
        } else {
            for warning in &tensor.warnings {
                item(out, &format!("warning, {}", warning.kind), &warning.text);
            }
        }
        if let Some(text) = tuned.across_runs() {
            item(out, "runs", &text);
        }
        if let Some(text) = name.describe_baseline() {
            item(out, "baseline", &text);
        }
        if let Err(reason) = &tuned.tuning.suggestion {
            item(out, "no tolerance can pass", reason);
        }
        if let Some(suggestion) = offered {
            let thresholds = suggestion.judged.criteria.describe_thresholds();
            item(out, "suggested", &format!("{thresholds}. {}", suggestion.reasons.join(" ")));
            code_block(out, &name.line_for(suggestion));
        }
    }

    pub fn to_markdown(&self, command: &str) -> String {
        let mut out = String::from("## Suggested tolerances\n");
        for line in self.report.heading(Ink::PLAIN).lines() {
            _ = writeln!(out, "\n{}", escaped(line));
        }
        for (tensor, name) in self.each() {
            self.write_name(&mut out, tensor, name);
        }
        out.push_str("\nTo reproduce:\n");
        code_block(&mut out, command);
        out
    }
}
