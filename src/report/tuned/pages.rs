//! The text and the Markdown of `closeup tune`.

use std::io::{self, Write};

use super::name::{TunedName, TunedReport, describe_catches};
use crate::analysis::Bound;
use crate::analysis::tuning::{Advice, Basis, Direction, Force, Suggestion, Tuned, Withheld};
use crate::report::document::Document;
use crate::report::markdown::add_command;
use crate::report::text::{Detail, Ink};
use crate::rule::Rule;
use crate::sort::Sort;
use crate::text::{counted, exact, grouped, joined};

/// More names than this get their reasons and frontiers only when asked.
const MOST_IN_DETAIL: usize = 3;
/// Of a suite's lines that pass, only the most urgent are shown. The audit has them all.
const MOST_PASSING_LINES: usize = 5;

const RULE_HINT: &str =
    "For your own harness's verdict and syntax, add --rule numpy, torch, kleidiai or another.";
const DETAIL_HINT: &str = "-v shows the reasons for each. `check --config` reads what --write saves.";
const FORCE_HINT: &str =
    "No tolerance is offered for a bug. `closeup explain` says more, and --force offers one all the same.";

/// What is said of one name.
struct Section<'a> {
    document: &'a mut Document,
    name: TunedName<'a>,
    detail: Detail,
}

impl Section<'_> {
    /// What the other runs and the baseline say.
    fn comparisons(&mut self) {
        let tuned = self.name.tuned;
        let is_notable = self.detail == Detail::Full || tuned.advice() != Advice::Loosen;
        if let Some(text) = tuned.across_runs().filter(|_| is_notable) {
            self.document.item("runs", text);
        }
        if let Some(text) = self.name.describe_baseline() {
            self.document.item("baseline", text);
        }
    }

    fn frontier(&mut self, basis: Basis) {
        let whose = match basis {
            Basis::Runs => "",
            Basis::Baseline { .. } => "the baseline ",
            // It is that of a few of the line's runs.
            Basis::Line { .. } => return,
        };
        for (nth, point) in self.name.tuned.tuning.frontier.iter().enumerate() {
            let text = format!("rtol {:<7} {whose}passes from atol {}", exact(point.rtol), exact(point.atol));
            self.document.item(if nth == 0 { "frontier" } else { "" }, text);
        }
    }

    fn bug(&mut self) {
        let tuned = self.name.tuned;
        self.document.verdict(false, "fix", format!("systematic, {}", tuned.describe_bug()));
        if let Some(finding) = tuned.first_finding().filter(|_| self.detail == Detail::Full) {
            self.document.item("", &finding.evidence);
            self.document.item("next", &finding.next);
        }
        self.comparisons();
    }

    fn refusal(&mut self, label: &str, reason: &str) {
        self.name.tensor.add_warnings(self.document);
        self.comparisons();
        self.document.verdict(false, label, reason);
    }

    fn suggestion(&mut self, suggestion: &Suggestion) {
        self.name.tensor.add_warnings(self.document);
        self.comparisons();
        if self.detail == Detail::Full {
            self.frontier(suggestion.basis);
        }
        let advice = self.name.tuned.advice();
        let caution = match (advice, suggestion.direction) {
            (Advice::Loosen, Direction::Looser) => "",
            (Advice::Loosen, Direction::Tighter) => ", which is tighter",
            (Advice::Loosen, Direction::Same) => ", as it is now",
            (Advice::Doubtful, _) => ", but it is doubtful: read the warning first",
            (Advice::Fix, _) => ", but find the bug first",
        };
        let thresholds = suggestion.criteria.describe_thresholds();
        self.document.verdict(advice == Advice::Loosen, "suggested", format!("{thresholds}{caution}"));
        if self.detail == Detail::Full {
            suggestion.reasons.iter().for_each(|reason| self.document.item("", reason));
        }
        if let Some(catches) = suggestion.catches {
            self.document.item("catches", describe_catches(catches, Bound::of(&suggestion.criteria)));
        }
        if let Some(line) = self.name.line_for(suggestion) {
            self.document.code("paste", line);
        }
    }

    fn add(&mut self, label: &str, force: Force) {
        let TunedName { tensor, tuned, .. } = self.name;
        self.document.heading(None, label, self.name.describe_now());
        tensor.add_origin(self.document, self.detail);
        match (&tuned.tuning.suggestion, tuned.withheld(force)) {
            (Err(reason), _) => self.refusal("no tolerance can pass:", reason),
            (Ok(_), Some(Withheld::Bug)) => self.bug(),
            (Ok(_), Some(why)) => {
                self.refusal("withheld", &format!("{why}; --force offers one all the same"))
            }
            (Ok(suggestion), None) => self.suggestion(suggestion),
        }
    }
}

/// The word under which the last line counts a name.
fn outcome(tuned: &Tuned) -> &'static str {
    let direction = tuned.tuning.suggestion.as_ref().ok().map(|suggestion| suggestion.direction);
    match (tuned.advice(), direction) {
        (Advice::Loosen, Some(Direction::Same)) if tuned.pooled.is_some() => "to keep",
        (Advice::Loosen, Some(Direction::Tighter)) if tuned.pooled.is_some() => "to tighten",
        (Advice::Loosen, _) => "noise",
        (Advice::Doubtful, _) => "doubtful",
        (Advice::Fix, _) => "to fix",
    }
}

impl TunedReport<'_> {
    fn label(&self, name: TunedName) -> String {
        match (&name.tensor.origin, name.tuned.runs) {
            (Some(origin), _) => origin.describe_assertion(),
            _ if !self.report.is_unnamed => name.tensor.name.clone(),
            (_, 1) => name.tensor.run.clone(),
            _ => "the tensor".into(),
        }
    }

    /// Each tensor, or one capture for each line of a suite, from the most urgent.
    fn subjects(&self) -> Vec<TunedName<'_>> {
        let place =
            |name: &TunedName| name.tuned.pooled.as_ref().map(|pooled| (pooled.line.rank, pooled.place));
        let mut names: Vec<_> = self.names().collect();
        names.order_by_key(place);
        names.dedup_by(|later, earlier| {
            place(later).zip(place(earlier)).is_some_and(|(one, other)| one.0 == other.0)
        });
        names
    }

    /// Those of `subjects` that get a section.
    fn shown<'a>(subjects: &[TunedName<'a>], verbose: bool) -> Vec<TunedName<'a>> {
        if verbose || subjects.len() == 1 {
            return subjects.to_vec();
        }
        let has_passed =
            |name: &&TunedName| name.tuned.pooled.as_ref().is_some_and(|pooled| pooled.line.failures == 0);
        let (passing, others): (Vec<&TunedName>, Vec<_>) = subjects.iter().partition(has_passed);
        let changed = passing.into_iter().filter(|name| !name.tuned.stays());
        others.into_iter().chain(changed.take(MOST_PASSING_LINES)).copied().collect()
    }

    /// `11 tensors: 9 noise, 1 doubtful, 1 to fix`
    fn describe_advice(&self, subjects: &[TunedName]) -> String {
        let count = |word| subjects.iter().filter(|name| outcome(name.tuned) == word).count();
        let always = ["noise", "doubtful", "to fix"].map(|word| (word, true));
        let if_any = ["to tighten", "to keep"].map(|word| (word, false));
        let words =
            always.into_iter().chain(if_any).filter(|&(word, is_always)| is_always || count(word) > 0);
        let noun = if self.report.recording.is_some() { "assertion" } else { "tensor" };
        let counts = words.map(|(word, _)| format!("{} {word}", grouped(count(word))));
        format!("{}: {}", counted(subjects.len(), noun), joined(counts, ", "))
    }

    fn add_hints(&self, document: &mut Document, shown: &[TunedName], detail: Detail) {
        let mut offered = shown.iter().filter_map(|name| name.tuned.offered(self.force));
        if self.report.recording.is_none()
            && offered.any(|suggestion| suggestion.criteria.rule == Rule::Standard)
        {
            document.line(RULE_HINT);
        }
        if detail == Detail::Brief {
            document.line(DETAIL_HINT);
        }
        if shown.iter().any(|name| name.tuned.withheld(self.force) == Some(Withheld::Bug)) {
            document.line(FORCE_HINT);
        }
    }

    fn add_summary(&self, document: &mut Document, subjects: &[TunedName], shown: usize) {
        if subjects.len() > shown {
            let hidden = counted(subjects.len() - shown, "assertion");
            document.line(format!(
                "Not shown: {hidden} without a failure. `closeup audit` ranks and patches them all."
            ));
        }
        match subjects.len() {
            0 => document.line(self.report.describe_outcome()),
            1 => {}
            _ => document.line(self.describe_advice(subjects)),
        }
        let missed = self.report.recording.as_ref().and_then(|recording| recording.describe_missed());
        if let Some(missed) = missed.filter(|_| !subjects.is_empty()) {
            document.line(format!("{missed}, as noted above."));
        }
        if !self.report.left_out.is_empty() {
            document.line("Some data was left out, as noted above.");
        }
    }

    pub fn write_text(&self, out: &mut dyn Write, ink: Ink, verbose: bool) -> io::Result<()> {
        let subjects = self.subjects();
        let shown = Self::shown(&subjects, verbose);
        let detail = if verbose || shown.len() <= MOST_IN_DETAIL { Detail::Full } else { Detail::Brief };
        let mut document = Document::default();
        self.report.add_preface(&mut document, usize::MAX);
        for &name in &shown {
            Section { document: &mut document, name, detail }.add(&self.label(name), self.force);
            document.flush_text(out, ink)?;
        }
        self.add_hints(&mut document, &shown, detail);
        self.add_summary(&mut document, &subjects, shown.len());
        document.flush_text(out, ink)
    }

    pub fn to_markdown(&self, command: &str) -> String {
        let subjects = self.subjects();
        let shown = Self::shown(&subjects, false);
        let mut document = Document::default();
        document.title("Suggested tolerances");
        self.report.add_preface(&mut document, usize::MAX);
        for &name in &shown {
            Section { document: &mut document, name, detail: Detail::Full }
                .add(&self.label(name), self.force);
        }
        self.add_summary(&mut document, &subjects, shown.len());
        add_command(&mut document, command);
        document.to_markdown()
    }
}
