//! The output of `closeup tune`.

use std::fmt::Write;

use serde::Serialize;

use super::detailed::Document;
use super::markdown::{code_block, escaped};
use super::snippet::snippet;
use super::text::Ink;
use crate::analysis::tuning::{FrontierPoint, Suggestion, Tuning};
use crate::check::Report;
use crate::rule::{Rule, Threshold};
use crate::text::{counted, exact, grouped, joined, printable};

/// One name, tuned over all its runs.
pub(crate) struct Tuned {
    pub tuning: Tuning,
    pub runs: usize,
    /// The runs that fail under the thresholds given.
    pub failing_runs: usize,
}

pub(crate) struct TunedReport {
    /// For each name, its worst run under the thresholds given, with the suggestion's warnings.
    pub report: Report,
    pub names: Vec<Tuned>,
}

#[derive(Serialize)]
struct Json<'a> {
    runs: usize,
    failing_runs: usize,
    suggested: Option<serde_json::Map<String, serde_json::Value>>,
    margin: Option<f64>,
    frontier: &'a [FrontierPoint],
    snippet: Option<String>,
    rationale: &'a [String],
    /// Why nothing is suggested.
    #[serde(skip_serializing_if = "Option::is_none")]
    impossible: Option<&'a String>,
}

fn line_for(suggestion: &Suggestion) -> String {
    snippet(&suggestion.judged.criteria, suggestion.judged.pair.len())
}

impl Tuned {
    fn to_json(&self) -> Json<'_> {
        let suggestion = self.tuning.suggestion.as_ref().ok();
        let values = |suggestion: &Suggestion| {
            let criteria = &suggestion.judged.criteria;
            let shown = Threshold::ALL.into_iter().filter(|&threshold| match threshold {
                Threshold::Atol | Threshold::Rtol | Threshold::Ratio => true,
                Threshold::MaxMismatches => criteria.get(threshold) > 0.0,
                _ => criteria.thresholds[threshold].is_some(),
            });
            let value = |threshold: Threshold| {
                if threshold.is_whole() {
                    (criteria.get(threshold) as u64).into()
                } else {
                    criteria.get(threshold).into()
                }
            };
            shown.map(|threshold| (threshold.to_string().replace('-', "_"), value(threshold))).collect()
        };
        Json {
            runs: self.runs,
            failing_runs: self.failing_runs,
            suggested: suggestion.map(values),
            margin: suggestion.map(|suggestion| suggestion.margin),
            frontier: &self.tuning.frontier,
            snippet: suggestion.map(line_for),
            rationale: suggestion.map_or(&[], |suggestion| &suggestion.reasons),
            impossible: self.tuning.suggestion.as_ref().err(),
        }
    }

    fn describe_now(&self, thresholds: Option<&str>) -> String {
        let outcome = match (self.failing_runs, self.runs) {
            (0, 1) => "passes".into(),
            (_, 1) => "fails".into(),
            (failing, runs) => format!("fails {} of {}", grouped(failing), counted(runs, "run")),
        };
        joined([outcome].into_iter().chain(thresholds.map(|thresholds| format!("under {thresholds}"))), " ")
    }
}

impl TunedReport {
    pub fn found_all(&self) -> bool {
        self.names.iter().all(|name| name.tuning.suggestion.is_ok())
    }

    pub fn to_json(&self) -> String {
        Document::new(&self.report, self.names.iter().map(Tuned::to_json)).to_json()
    }

    /// Many names get their reasons and frontiers only when `verbose`.
    pub fn to_text(&self, ink: Ink, verbose: bool) -> String {
        let (mut out, detailed) = (String::new(), verbose || self.names.len() <= 3);
        self.report.notes.iter().for_each(|note| _ = writeln!(out, "note: {}", printable(note)));
        for (tensor, tuned) in self.report.tensors.iter().zip(&self.names) {
            let now = tuned.describe_now(tensor.criteria.as_ref().map(|criteria| criteria.text.as_str()));
            let label = match tuned.runs {
                1 if self.report.is_unnamed => &tensor.run,
                _ if self.report.is_unnamed => "the tensor",
                _ => &tensor.name,
            };
            _ = writeln!(out, "{}  {now}", ink.strong(printable(label)));
            tensor.warnings.iter().for_each(|warning| {
                ink.line(&mut out, "warning", &format!("{}: {}", warning.kind, warning.text))
            });
            for (nth, point) in tuned.tuning.frontier.iter().enumerate().filter(|_| detailed) {
                let text = format!("rtol {:<7} passes from atol {}", exact(point.rtol), exact(point.atol));
                ink.line(&mut out, if nth == 0 { "frontier" } else { "" }, &text);
            }
            match &tuned.tuning.suggestion {
                Err(reason) => {
                    _ = writeln!(
                        out,
                        "  {} {}",
                        ink.verdict(false, "no tolerance can pass:"),
                        printable(reason)
                    )
                }
                Ok(suggestion) => {
                    let is_safe = tensor.warnings.iter().all(|warning| warning.kind != "systematic");
                    let caution = if is_safe { "" } else { ", but find the bug first" };
                    _ = writeln!(
                        out,
                        "  {} {}{caution}",
                        ink.verdict(is_safe, "suggested "),
                        suggestion.judged.criteria.describe_thresholds()
                    );
                    suggestion
                        .reasons
                        .iter()
                        .filter(|_| detailed)
                        .for_each(|reason| ink.line(&mut out, "", reason));
                    ink.line(&mut out, "paste", &line_for(suggestion));
                }
            }
        }
        let mut suggestions = self.names.iter().flat_map(|name| &name.tuning.suggestion);
        if suggestions.any(|suggestion| suggestion.judged.criteria.rule == Rule::Standard) {
            out.push_str(
                "For your own harness's verdict and syntax, add --rule numpy, torch, kleidiai or another.\n",
            );
        }
        if !detailed {
            out.push_str("-v shows each frontier and its reasons. --write FILE saves them all for `check --config FILE`.\n");
        }
        out
    }

    pub fn to_markdown(&self, command: &str) -> String {
        let mut out = String::from("## Suggested tolerances\n");
        for (tensor, tuned) in self.report.tensors.iter().zip(&self.names) {
            let now = tuned.describe_now(tensor.criteria.as_ref().map(|criteria| criteria.text.as_str()));
            _ = writeln!(out, "\n### {}\n\n- **now:** {}", escaped(&tensor.name), escaped(&now));
            tensor.warnings.iter().for_each(|warning| {
                _ = writeln!(out, "- **warning, {}:** {}", warning.kind, escaped(&warning.text))
            });
            match &tuned.tuning.suggestion {
                Err(reason) => _ = writeln!(out, "- **no tolerance can pass:** {}", escaped(reason)),
                Ok(suggestion) => {
                    let reasons = escaped(&suggestion.reasons.join(" "));
                    _ = writeln!(
                        out,
                        "- **suggested:** {}. {reasons}",
                        suggestion.judged.criteria.describe_thresholds()
                    );
                    code_block(&mut out, &line_for(suggestion));
                }
            }
        }
        out.push_str("\nTo reproduce:\n");
        code_block(&mut out, command);
        out
    }
}
