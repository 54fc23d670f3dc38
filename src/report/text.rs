//! The text of `closeup check`.

use std::fmt::{self, Display, Write};

use crate::check::{CheckKind, Peak, Report, Side, TensorReport};
use crate::text::{bracketed, counted, figure, grouped, joined, near_one, percent, printable, rounded};

/// Whether to colour. The colours are ANSI's own, which every theme keeps readable.
#[derive(Clone, Copy)]
pub(crate) struct Ink(pub bool);

impl Ink {
    fn paint(self, code: &str, text: impl Display) -> String {
        if self.0 { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_string() }
    }

    pub fn verdict(self, passed: bool, text: impl Display) -> String {
        self.paint(if passed { "1;32" } else { "1;31" }, text)
    }

    pub fn strong(self, text: impl Display) -> String {
        self.paint("1", text)
    }

    /// An indented line with a label. `text` may come from a file.
    pub fn line(self, out: &mut String, label: &str, text: &str) {
        let code = if label == "warning" { "1;33" } else { "2" };
        _ = writeln!(out, "  {} {}", self.paint(code, format_args!("{label:<10}")), printable(text));
    }
}

pub(crate) fn verdict_word(passed: bool) -> &'static str {
    if passed { "PASS" } else { "FAIL" }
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
        let (expected, actual) = (
            peak.expected?.show(self.expected.as_ref()?.dtype),
            peak.actual?.show(self.actual.as_ref()?.dtype),
        );
        Some(format!(
            "{} at {}: expected {expected}, actual {actual}",
            peak.value.rounded(6),
            bracketed(peak.index.as_ref()?)
        ))
    }

    /// Each figure, with its label.
    pub(crate) fn figures(&self) -> Vec<(&'static str, String)> {
        let numeric = self.flips.is_none() && self.max_abs.value.to_f64() > 0.0;
        let (mean, rms, sqnr) = (figure(self.mean_error), figure(self.rms_error), rounded(self.sqnr_db, 3));
        let (nan, inf) = (self.nan_disagreements, self.inf_disagreements);
        let unit = if self.max_steps.is_some() && self.max_abs.value.integer().is_some() {
            ", all of the raw codes"
        } else {
            ""
        };
        let figures = [
            ("tensors", Some(self.describe_sides())),
            ("criteria", self.criteria.as_ref().map(|criteria| criteria.text.clone())),
            (
                "flips",
                self.flips.map(|flips| {
                    format!(
                        "{} true to false, {} false to true",
                        grouped(flips.true_to_false),
                        grouped(flips.false_to_true)
                    )
                }),
            ),
            (
                "max abs",
                if numeric {
                    self.describe_peak(&self.max_abs)
                } else {
                    self.flips.is_none().then(|| "0".into())
                },
            ),
            ("max rel", self.describe_peak(&self.max_rel).filter(|_| numeric)),
            (
                "max steps",
                self.max_steps.map(|steps| {
                    format!("{} quantisation steps", rounded(steps, 2.max(1 + steps.log10() as usize)))
                }),
            ),
            (
                "error",
                numeric.then(|| {
                    format!("mean {mean}, RMS {rms}, SQNR {sqnr} dB, cosine {}{unit}", near_one(self.cosine))
                }),
            ),
            (
                "NaN, Inf",
                (nan + inf > 0).then(|| format!("{} NaN and {} Inf disagree", grouped(nan), grouped(inf))),
            ),
        ];
        figures
            .into_iter()
            .filter_map(|(label, text)| Some((label, text.filter(|_| self.reason.is_none())?)))
            .collect()
    }

    fn brief_figures(&self) -> String {
        let steps = joined(self.max_steps.map(|steps| format!(" ({} steps)", rounded(steps, 2))), "");
        match self.versus_first_run {
            _ if self.flips.is_some() || self.reason.is_some() => String::new(),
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
    fn name_count(&self) -> usize {
        self.tensors.chunk_by(|left, right| left.name == right.name).count()
    }

    /// What tells each entry from the others.
    pub(crate) fn labels(&self) -> Vec<String> {
        let names = self.name_count();
        let label = |tensor: &TensorReport| match names {
            _ if self.is_unnamed => printable(&tensor.run),
            _ if names == self.tensors.len() => printable(&tensor.name),
            1 => printable(&tensor.run),
            _ => printable(&format!("{} in {}", tensor.name, tensor.run)),
        };
        self.tensors.iter().map(label).collect()
    }

    /// `6 of 11 tensors fail`, or for a lone tensor its count.
    pub(crate) fn describe_count(&self) -> String {
        let (total, failed) =
            (self.tensors.len(), self.tensors.iter().filter(|tensor| !tensor.passed).count());
        let noun = match self.name_count() {
            _ if total == 1 => return self.tensors[0].describe_count(),
            1 => "run",
            names if names == total => "tensor",
            _ => "comparison",
        };
        match failed {
            0 => format!("all {} pass", counted(total, noun)),
            _ => format!("{} of {} fail", grouped(failed), counted(total, noun)),
        }
    }

    /// The verdict and its reason, in a line.
    pub(crate) fn summary(&self, ink: Ink) -> String {
        let first = self.tensors.iter().position(|tensor| !tensor.passed);
        let detail = match (first, &self.tensors[..]) {
            (_, [only]) => joined(only.other_failures().map(|check| format!("; {} fails", check.name)), ""),
            (Some(first), _) => format!("; the first is {}", self.labels()[first]),
            (None, _) => String::new(),
        };
        format!(
            "{}: {}{detail}",
            ink.verdict(self.passed, verdict_word(self.passed)),
            printable(&self.describe_count())
        )
    }

    /// A line per entry, then its figures if it is alone or `detailed`, and then what `more` adds for it.
    pub(crate) fn to_text(&self, ink: Ink, detailed: bool, more: impl Fn(&mut String, usize)) -> String {
        let (mut out, labels, detailed) = (String::new(), self.labels(), detailed || self.tensors.len() == 1);
        self.notes.iter().for_each(|note| _ = writeln!(out, "note: {}", printable(note)));
        let width = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0).min(48);
        for (nth, (tensor, label)) in self.tensors.iter().zip(labels).enumerate() {
            let word = ink.verdict(tensor.passed, if tensor.passed { "MATCHED  " } else { "UNMATCHED" });
            let rest = match tensor.mismatches {
                _ if !detailed => tensor.brief_figures(),
                0 => String::new(),
                mismatches => format!(" ({})", percent(mismatches, tensor.elements)),
            };
            let label = ink.strong(format_args!("{label:<width$}"));
            _ = writeln!(out, "{word}  {label}  {}{rest}", printable(&tensor.describe_count()));
            tensor
                .figures()
                .iter()
                .filter(|_| detailed)
                .for_each(|(label, text)| ink.line(&mut out, label, text));
            for check in tensor
                .checks
                .iter()
                .filter(|check| detailed || !check.passed && check.kind != CheckKind::Budget)
            {
                let outcome =
                    ink.verdict(check.passed, if check.passed { "passes    " } else { "fails     " });
                _ = writeln!(out, "  {outcome} {}", printable(&format!("{}: {}", check.name, check.text)));
            }
            for warning in &tensor.warnings {
                ink.line(&mut out, "warning", &format!("{}: {}", warning.kind, warning.text));
            }
            more(&mut out, nth);
        }
        _ = writeln!(out, "{}", self.summary(ink));
        out
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text(Ink(false), false, |_, _| {}))
    }
}
