//! The text of `closeup tune`.

use std::fmt::Write;

use super::name::{TunedName, TunedReport};
use crate::analysis::tuning::{Advice, Basis, Suggestion};
use crate::check::TensorReport;
use crate::report::text::Ink;
use crate::rule::Rule;
use crate::text::{counted, exact, grouped, printable};

/// More names than this get their reasons and frontiers only when asked.
const MOST_IN_DETAIL: usize = 3;

const RULE_HINT: &str =
    "For your own harness's verdict and syntax, add --rule numpy, torch, kleidiai or another.";
const DETAIL_HINT: &str =
    "-v shows each frontier and its reasons. `check --config` reads what --write saves.";
const FORCE_HINT: &str =
    "No tolerance is offered for a bug. `closeup explain` says more, and --force offers one all the same.";

struct Page {
    out: String,
    ink: Ink,
    is_detailed: bool,
}

impl Page {
    fn line(&mut self, label: &str, text: &str) {
        self.ink.line(&mut self.out, label, text);
    }

    fn verdict(&mut self, is_good: bool, label: &str, text: &str) {
        self.ink.verdict_line(&mut self.out, is_good, label, text);
    }

    fn warnings(&mut self, tensor: &TensorReport) {
        for warning in &tensor.warnings {
            self.line("warning", &format!("{}: {}", warning.kind, warning.text));
        }
    }

    /// What the other runs and the baseline say.
    fn comparisons(&mut self, name: &TunedName) {
        let tuned = &name.tuned;
        if let Some(text) =
            tuned.across_runs().filter(|_| self.is_detailed || tuned.advice() != Advice::Loosen)
        {
            self.line("runs", &text);
        }
        if let Some(text) = name.describe_baseline() {
            self.line("baseline", &text);
        }
    }

    fn frontier(&mut self, name: &TunedName) {
        let tuning = &name.tuned.tuning;
        let is_of_baseline =
            tuning.suggestion.as_ref().is_ok_and(|suggestion| suggestion.basis != Basis::Runs);
        let whose = if is_of_baseline { "the baseline " } else { "" };
        for (nth, point) in tuning.frontier.iter().enumerate() {
            let text = format!("rtol {:<7} {whose}passes from atol {}", exact(point.rtol), exact(point.atol));
            self.line(if nth == 0 { "frontier" } else { "" }, &text);
        }
    }

    fn bug(&mut self, name: &TunedName) {
        self.verdict(false, "fix", &format!("systematic, {}", name.tuned.describe_bug()));
        if let Some(finding) = name.tuned.first_finding().filter(|_| self.is_detailed) {
            self.line("", &finding.evidence);
            self.line("next", &finding.next);
        }
        self.comparisons(name);
    }

    fn suggestion(&mut self, tensor: &TensorReport, name: &TunedName, suggestion: &Suggestion) {
        self.warnings(tensor);
        self.comparisons(name);
        if self.is_detailed {
            self.frontier(name);
        }
        let advice = name.tuned.advice();
        let caution = match advice {
            Advice::Loosen => "",
            Advice::Doubtful => ", but it is doubtful: read the warning first",
            Advice::Fix => ", but find the bug first",
        };
        let thresholds = suggestion.judged.criteria.describe_thresholds();
        self.verdict(advice == Advice::Loosen, "suggested", &format!("{thresholds}{caution}"));
        if self.is_detailed {
            for reason in &suggestion.reasons {
                self.line("", reason);
            }
        }
        self.line("paste", &name.line_for(suggestion));
    }
}

impl TunedReport {
    fn label<'a>(&self, tensor: &'a TensorReport, name: &TunedName) -> &'a str {
        match name.tuned.runs {
            _ if !self.report.is_unnamed => &tensor.name,
            1 => &tensor.run,
            _ => "the tensor",
        }
    }

    /// `11 tensors: 9 noise, 1 doubtful, 1 to fix`
    fn describe_advice(&self) -> String {
        let count = |advice| grouped(self.names.iter().filter(|name| name.tuned.advice() == advice).count());
        format!(
            "{}: {} noise, {} doubtful, {} to fix",
            counted(self.names.len(), "tensor"),
            count(Advice::Loosen),
            count(Advice::Doubtful),
            count(Advice::Fix)
        )
    }

    fn closing_lines(&self, page: &Page) -> Vec<String> {
        let tuned = || self.names.iter().map(|name| &name.tuned);
        let mut offered = tuned().filter_map(|tuned| tuned.offered(self.force));
        let mut lines = Vec::new();
        if offered.any(|suggestion| suggestion.judged.criteria.rule == Rule::Standard) {
            lines.push(RULE_HINT.into());
        }
        if !page.is_detailed {
            lines.push(DETAIL_HINT.into());
        }
        if tuned().any(|tuned| tuned.tuning.suggestion.is_ok() && tuned.offered(self.force).is_none()) {
            lines.push(FORCE_HINT.into());
        }
        if self.names.len() > 1 {
            lines.push(self.describe_advice());
        }
        if !self.report.left_out.is_empty() {
            lines.push("Some data was left out, as noted above.".into());
        }
        lines
    }

    pub fn to_text(&self, ink: Ink, verbose: bool) -> String {
        let mut page = Page {
            out: self.report.heading(ink),
            ink,
            is_detailed: verbose || self.names.len() <= MOST_IN_DETAIL,
        };
        for (tensor, name) in self.each() {
            let label = ink.strong(printable(self.label(tensor, name)));
            _ = writeln!(page.out, "{label}  {}", name.describe_now(tensor));
            match (&name.tuned.tuning.suggestion, name.tuned.offered(self.force)) {
                (_, Some(suggestion)) => page.suggestion(tensor, name, suggestion),
                (Ok(_), None) => page.bug(name),
                (Err(reason), None) => {
                    page.warnings(tensor);
                    page.comparisons(name);
                    page.verdict(false, "no tolerance can pass:", reason);
                }
            }
        }
        for line in self.closing_lines(&page) {
            _ = writeln!(page.out, "{}", printable(&line));
        }
        page.out
    }
}
