//! The text of `closeup check`.

use std::fmt::{self, Display};

use super::document::Document;
pub(crate) use super::ink::Ink;
use crate::check::{Logits, Peak, Report, Role, Side, TensorReport};
use crate::spec::Experiment;
use crate::text::{
    as_percent, bracketed, counted, figure, grouped, joined, near_one, percent, printable, rounded, sentence,
};

/// How much to say about one tensor.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    /// Its line, its failed checks and its warnings.
    Brief,
    /// Its figures and its other checks too.
    Full,
}

pub(crate) fn verdict_word(passed: bool) -> &'static str {
    if passed { "PASS" } else { "FAIL" }
}

/// `6 of 11 tensors fail`
pub(crate) fn describe_failures(failed: usize, total: usize, noun: &str) -> String {
    match (failed, total) {
        (0, 1) => format!("the only {noun} passes"),
        (0, _) => format!("all {} pass", counted(total, noun)),
        (_, 1) => format!("the only {noun} fails"),
        _ => format!("{} of {} fail", grouped(failed), counted(total, noun)),
    }
}

/// The worst positions that a line has room for.
const WORST_POSITIONS_SHOWN: usize = 3;
/// Longer names push their own line out, and not every other one.
const MAX_NAME_WIDTH: usize = 56;
/// A longer list of tests that were not captured would bury those that were.
const MOST_MISSED: usize = 10;

impl Logits {
    fn describe(&self) -> String {
        format!(
            "KL mean {}, max {}; top-1 agrees in {} of {}, top-5 in {}",
            figure(self.kl_mean),
            figure(self.kl_max),
            as_percent(self.top1),
            counted(self.positions, "position"),
            as_percent(self.top5)
        )
    }

    fn describe_worst(&self) -> Option<String> {
        let worst = self.worst.iter().take(WORST_POSITIONS_SHOWN).map(|position| {
            let text = format!("{} at {}", rounded(position.kl, 3), bracketed(&position.index));
            if position.expected_top == position.actual_top {
                return text;
            }
            format!("{text} (argmax {} became {})", position.expected_top, position.actual_top)
        });
        (self.positions > 1 && !self.worst.is_empty()).then(|| joined(worst, ", "))
    }
}

impl TensorReport {
    /// `f32 against bf16, [2, 3]`
    pub(crate) fn describe_sides(&self) -> String {
        let one = |side: &Side| format!("{} {}", side.dtype, bracketed(&side.shape));
        match (&self.expected, &self.actual) {
            (Some(expected), Some(actual)) if expected == actual => one(actual),
            (Some(expected), Some(actual)) if expected.shape == actual.shape => {
                format!("{} against {}", expected.dtype, one(actual))
            }
            (expected, actual) => joined(expected.iter().chain(actual).map(one), " against "),
        }
    }

    /// `3,058 of 73,728 mismatch`, or why they were not compared.
    pub(crate) fn describe_count(&self) -> String {
        self.reason
            .clone()
            .unwrap_or_else(|| format!("{} of {} mismatch", grouped(self.mismatches), grouped(self.elements)))
    }

    fn describe_peak(&self, peak: &Peak) -> Option<String> {
        let expected = peak.expected?.show(self.expected.as_ref()?.dtype);
        let actual = peak.actual?.show(self.actual.as_ref()?.dtype);
        Some(format!(
            "{} at {}: expected {expected}, actual {actual}",
            peak.value.rounded(6),
            bracketed(peak.index.as_ref()?)
        ))
    }

    /// Which of actual's tensors it was held to, where that is not obvious.
    pub(super) fn describe_pairing(&self) -> Option<String> {
        let other_name = self.actual_name.as_ref().filter(|&name| *name != self.name);
        if self.pairing_is_guess {
            return Some(format!("with none; its neighbours suggest {}", self.actual_name.as_ref()?));
        }
        let reordered =
            self.reordered.map(|lines| format!("the same values, with the {lines} in another order"));
        if other_name.is_none() && self.paired_views.is_none() && reordered.is_none() {
            return None;
        }
        Some(joined([&self.actual_name, &self.paired_views, &reordered].into_iter().flatten(), ", "))
    }

    fn add_error_figures(&self, figures: &mut Vec<(&'static str, String)>) {
        let has_error = self.max_abs.value.to_f64() > 0.0;
        if has_error {
            figures.extend(self.describe_peak(&self.max_abs).map(|text| ("max abs", text)));
            figures.extend(self.describe_peak(&self.max_rel).map(|text| ("max rel", text)));
        } else if self.max_abs.index.is_some() || self.elements == 0 {
            figures.push(("max abs", "0".into()));
        }
        if let Some(steps) = self.max_steps {
            // Whole steps are never rounded away.
            let digits = 2.max(1 + steps.log10() as usize);
            figures.push(("max steps", format!("{} quantisation steps", rounded(steps, digits))));
        }
        if has_error {
            let is_in_codes = self.max_steps.is_some() && self.max_abs.value.integer().is_some();
            let text = format!(
                "mean {}, RMS {}, SQNR {} dB, cosine {}{}",
                figure(self.mean_error),
                figure(self.rms_error),
                rounded(self.sqnr_db, 3),
                near_one(self.cosine),
                if is_in_codes { ", all of the raw codes" } else { "" }
            );
            figures.push(("error", text));
        }
    }

    /// Each figure, with its label.
    pub(crate) fn figures(&self) -> Vec<(&'static str, String)> {
        if self.reason.is_some() {
            return Vec::new();
        }
        let mut figures = vec![("tensors", self.describe_sides())];
        figures.extend(self.criteria.as_ref().map(|criteria| ("criteria", criteria.text.clone())));
        if self.masked > 0 {
            let share = percent(self.masked, self.masked + self.elements);
            figures.push(("masked", format!("{} ({share})", counted(self.masked, "element"))));
        }
        match self.flips {
            Some(flips) => {
                let text = format!(
                    "{} true to false, {} false to true",
                    grouped(flips.true_to_false),
                    grouped(flips.false_to_true)
                );
                figures.push(("flips", text));
            }
            None => self.add_error_figures(&mut figures),
        }
        if self.nan_disagreements + self.inf_disagreements > 0 {
            let text = format!(
                "{} NaN and {} Inf disagree",
                grouped(self.nan_disagreements),
                grouped(self.inf_disagreements)
            );
            figures.push(("NaN, Inf", text));
        }
        if let Some(ratios) = self.versus_baseline.filter(|ratios| !ratios.rms_error.is_nan()) {
            let text = format!(
                "against the truth, actual has {}× its RMS error and {}× its largest",
                rounded(ratios.rms_error, 3),
                rounded(ratios.max_abs, 3)
            );
            figures.push(("baseline", text));
        }
        if let Some(logits) = self.logits.as_ref().filter(|logits| logits.positions > 0) {
            figures.push(("logits", logits.describe()));
            figures.extend(logits.describe_worst().map(|text| ("worst KL", text)));
        }
        figures
    }

    pub(super) fn add_warnings(&self, document: &mut Document) {
        for warning in &self.warnings {
            document.warning(format!("{}: {}", warning.kind, warning.text));
        }
    }

    /// The assertion, if it was captured. A guess is always said to be one.
    pub(super) fn add_origin(&self, document: &mut Document, detail: Detail) {
        if let Some(origin) = self.origin.as_ref().filter(|origin| detail == Detail::Full || origin.is_guess)
        {
            document.item("assertion", origin.describe_call());
            document.item("folder", &self.name);
        }
        if let Some(experiment) = self.origin.as_ref().and_then(|origin| origin.experiment.as_ref()) {
            let Experiment { answer, evidence, remedy, .. } = experiment;
            document.item("experiment", format!("{answer}, failing on {}", experiment.describe_failures()));
            if detail == Detail::Full {
                [evidence.as_str()].into_iter().chain(*remedy).for_each(|text| document.item("", text));
            }
        }
    }

    pub(super) fn add_to(&self, document: &mut Document, label: &str, detail: Detail) {
        let in_full = detail == Detail::Full;
        let rest = match self.mismatches {
            _ if !in_full => self.brief_figures(),
            0 => String::new(),
            mismatches => format!(" ({})", percent(mismatches, self.elements)),
        };
        document.heading(Some(self.passed), label, format!("{}{rest}", self.describe_count()));
        self.add_origin(document, detail);
        if let Some(pairing) = self.describe_pairing() {
            document.item("paired", pairing);
        }
        if in_full {
            for (label, text) in self.figures() {
                document.item(label, text);
            }
        }
        let checks: Vec<_> = match detail {
            Detail::Brief => self.other_failures().collect(),
            Detail::Full => self.checks.iter().collect(),
        };
        for check in checks {
            let outcome = if check.passed { "passes" } else { "fails" };
            document.verdict(check.passed, outcome, format!("{}: {}", check.name, check.text));
        }
        self.add_warnings(document);
    }

    fn brief_figures(&self) -> String {
        if self.flips.is_some() || self.reason.is_some() {
            return String::new();
        }
        let steps = self.max_steps.map(|steps| format!(" ({} steps)", rounded(steps, 2))).unwrap_or_default();
        // A first run without any error gives no ratio worth printing.
        match self.versus_first_run.filter(|ratios| ratios.rms_error.is_finite()) {
            Some(ratios) => format!(
                ", max abs {} ({}× the first run's), RMS {} ({}×)",
                self.max_abs.value.rounded(4),
                rounded(ratios.max_abs, 3),
                figure(self.rms_error),
                rounded(ratios.rms_error, 3)
            ),
            None => format!(
                ", max abs {}{steps}, SQNR {} dB",
                self.max_abs.value.rounded(4),
                rounded(self.sqnr_db, 3)
            ),
        }
    }
}

impl Report {
    /// `6 of 11 tensors fail`, or for a lone tensor its count.
    pub(crate) fn describe_count(&self) -> String {
        if let [only] = &self.tensors[..] {
            return only.describe_count();
        }
        if let Some(recording) = self.recording.as_ref().filter(|_| self.tensors.is_empty()) {
            return recording.describe_nothing();
        }
        let total = self.tensors.len();
        let failed = self.tensors.iter().filter(|tensor| !tensor.passed).count();
        let noun = match self.name_count() {
            1 => "run",
            _ if self.recording.is_some() => "captured run",
            names if names == total => "tensor",
            _ => "comparison",
        };
        describe_failures(failed, total, noun)
    }

    /// The count, and the failures that it lacks.
    pub(super) fn describe_outcome(&self) -> String {
        let missed = self.recording.as_ref().and_then(|recording| recording.describe_missed());
        joined([self.describe_count()].into_iter().chain(missed), "; ")
    }

    /// The verdict and its reason, in a line.
    pub(crate) fn summary(&self, ink: Ink) -> String {
        let mut clauses = vec![self.describe_outcome()];
        clauses.extend(self.lead.clone());
        if let [only] = &self.tensors[..] {
            clauses.extend(only.other_failures().map(|check| format!("{} fails", check.name)));
        } else if let Some(first) = self.tensors.iter().position(|tensor| !tensor.passed)
            && self.tensors[first].role != Role::Entry
            && self.recording.is_none()
        {
            let subject = if self.lead.is_some() { "the first failure" } else { "the first" };
            clauses.push(format!("{subject} is {}", self.labels()[first]));
        }
        if !self.left_out.is_empty() {
            clauses.push("some data was left out, as noted above".into());
        }
        format!(
            "{}: {}",
            ink.verdict(self.passed, verdict_word(self.passed)),
            printable(&joined(clauses, "; "))
        )
    }

    /// What stands above the tensors: where they came from, the notes, what was left out, and where the error
    /// enters. Each list ends after `most` lines.
    pub(super) fn add_preface(&self, document: &mut Document, most: usize) {
        if let Some(recording) = &self.recording {
            recording.add_to(document, MOST_MISSED);
        }
        for note in self.notes.iter().take(most) {
            document.line(format!("note: {note}"));
        }
        for phrase in self.left_out.iter().take(most) {
            document.line(format!("left out: {phrase}"));
        }
        if let Some(lead) = self.lead.as_ref().filter(|_| self.entry.is_some()) {
            document.strong_line(sentence(lead));
        }
    }

    /// How much to say about `tensor`, unless the user asks for more.
    pub(super) fn usual_detail(&self, tensor: &TensorReport) -> Detail {
        if self.tensors.len() == 1 || tensor.role == Role::Entry { Detail::Full } else { Detail::Brief }
    }

    /// The labels, all as wide as the widest.
    pub(crate) fn padded_labels(&self) -> Vec<String> {
        let labels = self.labels();
        let width = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0).min(MAX_NAME_WIDTH);
        labels.iter().map(|label| format!("{label:<width$}")).collect()
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut document = Document::default();
        self.add_preface(&mut document, usize::MAX);
        for (tensor, label) in self.tensors.iter().zip(self.padded_labels()) {
            tensor.add_to(&mut document, &label, self.usual_detail(tensor));
        }
        writeln!(f, "{}{}", document.to_text(Ink::PLAIN), self.summary(Ink::PLAIN))
    }
}
