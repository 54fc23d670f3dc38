//! What every form of the output says about one name.

use std::ops::Range;

use crate::analysis::tuning::{Basis, Force, Suggestion, Tuned};
use crate::check::{Report, TensorReport};
use crate::load::Comparison;
use crate::report::snippet::line_to_paste;
use crate::spec::Criteria;
use crate::text::{counted, grouped};

pub(crate) struct TunedName {
    pub tuned: Tuned,
    /// The criteria that the tensor was captured with, which say how its test is written.
    pub captured: Criteria,
}

pub(crate) struct TunedReport {
    /// For each name, its worst run under the thresholds given, with the suggestion's warnings.
    pub report: Report,
    pub names: Vec<TunedName>,
    pub force: Force,
}

impl TunedName {
    pub(super) fn line_for(&self, suggestion: &Suggestion) -> String {
        line_to_paste(&suggestion.judged.criteria, &suggestion.judged, &self.captured)
    }

    /// `fails 4 of 20 runs under numpy, atol 0.02, rtol 1e-3`
    pub(super) fn describe_now(&self, tensor: &TensorReport) -> String {
        let outcome = match (self.tuned.failing_runs, self.tuned.runs) {
            (0, 1) => "passes".into(),
            (_, 1) => "fails".into(),
            (failing, runs) => format!("fails {} of {}", grouped(failing), counted(runs, "run")),
        };
        match &tensor.criteria {
            Some(criteria) => format!("{outcome} under {}", criteria.text),
            None => outcome,
        }
    }

    /// The tolerance that the baseline's error gives, and whether actual meets it.
    pub(super) fn describe_baseline(&self) -> Option<String> {
        let suggestion = self.tuned.tuning.suggestion.as_ref().ok()?;
        let Basis::Baseline { failing_runs } = suggestion.basis else { return None };
        let outcome = match (failing_runs, self.tuned.runs) {
            (0, 1) => "actual meets that".into(),
            (0, runs) => format!("all {runs} runs meet that"),
            (_, 1) => "actual does not meet that".into(),
            (failing, runs) => format!("that is not met in {} of {}", grouped(failing), counted(runs, "run")),
        };
        Some(format!("its error gives {}; {outcome}", suggestion.judged.criteria.describe_thresholds()))
    }
}

impl TunedReport {
    /// `report` and `tuned` have one item for each name of `comparison`.
    pub fn new(comparison: &Comparison, report: Report, tuned: Vec<Tuned>, force: Force) -> Self {
        let name = |(runs, tuned): (Range<usize>, _)| TunedName {
            tuned,
            captured: comparison.entries[runs.start].own.clone(),
        };
        Self { report, names: comparison.names().into_iter().zip(tuned).map(name).collect(), force }
    }

    pub(super) fn each(&self) -> impl Iterator<Item = (&TensorReport, &TunedName)> {
        self.report.tensors.iter().zip(&self.names)
    }

    pub fn by_name(&self) -> Vec<(&str, &Tuned)> {
        self.each().map(|(tensor, name)| (tensor.name.as_str(), &name.tuned)).collect()
    }
}
