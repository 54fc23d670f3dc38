//! What every form of the output says about one name.

use crate::analysis::Bound;
use crate::analysis::tuning::{Basis, Force, Suggestion, Tuned};
use crate::check::{Report, TensorReport};
use crate::load::{Comparison, Entry};
use crate::report::snippet::line_for_pair;
use crate::text::{counted, exact, grouped, rounded};

pub(crate) struct TunedReport<'a> {
    /// For each name, its worst run under the thresholds given, with the suggestion's warnings.
    pub report: Report,
    pub tuned: Vec<Tuned>,
    pub force: Force,
    /// The first run of each name.
    entries: Vec<&'a Entry<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct TunedName<'a> {
    pub tensor: &'a TensorReport,
    pub tuned: &'a Tuned,
    entry: &'a Entry<'a>,
}

impl TunedName<'_> {
    pub fn line_for(self, suggestion: &Suggestion) -> Option<String> {
        let pair = self.entry.pair.as_ref().ok()?;
        Some(line_for_pair(&suggestion.criteria, pair, suggestion.is_all_finite, &self.entry.own))
    }

    /// `fails 4 of 20 runs under numpy, atol 0.02, rtol 1e-3`. A captured line counts all its tests.
    pub fn describe_now(self) -> String {
        let line = self.tuned.pooled.as_ref().map(|pooled| &pooled.line);
        let counts =
            line.map_or((self.tuned.failing_runs, self.tuned.runs), |line| (line.failures, line.runs));
        let mut outcome = match counts {
            (0, 1) => "passes".into(),
            (_, 1) => "fails".into(),
            (failing, runs) => format!("fails {} of {}", grouped(failing), counted(runs, "run")),
        };
        if let Some(line) = line.filter(|line| line.tests > 1) {
            outcome += &format!(" of this line's {}", counted(line.tests, "test"));
        }
        match &self.tensor.criteria {
            Some(criteria) => format!("{outcome} under {}", criteria.text),
            None => outcome,
        }
    }

    /// The tolerance that the baseline's error gives, and whether actual meets it.
    pub fn describe_baseline(self) -> Option<String> {
        let suggestion = self.tuned.tuning.suggestion.as_ref().ok()?;
        let Basis::Baseline { failing_runs } = suggestion.basis else { return None };
        let outcome = match (failing_runs, self.tuned.runs) {
            (0, 1) => "actual meets that".into(),
            (0, runs) => format!("all {runs} runs meet that"),
            (_, 1) => "actual does not meet that".into(),
            (failing, runs) => format!("that is not met in {} of {}", grouped(failing), counted(runs, "run")),
        };
        Some(format!("its error gives {}; {outcome}", suggestion.criteria.describe_thresholds()))
    }
}

/// The smallest error that still fails under `bound`.
pub(crate) fn describe_catches(catches: f64, bound: Bound) -> String {
    match catches {
        0.0 => "any error".into(),
        f64::INFINITY => format!("an error above {}", exact(bound.atol)),
        catches => format!("a relative error of {} or more in the whole output", rounded(catches, 2)),
    }
}

impl<'a> TunedReport<'a> {
    /// `report` and `tuned` have one item for each name of `comparison`.
    pub fn new(comparison: &'a Comparison<'a>, report: Report, tuned: Vec<Tuned>, force: Force) -> Self {
        let entries = comparison.names().into_iter().map(|runs| &comparison.entries[runs.start]).collect();
        Self { report, tuned, force, entries }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = TunedName<'_>> {
        let all = self.report.tensors.iter().zip(&self.tuned).zip(&self.entries);
        all.map(|((tensor, tuned), entry)| TunedName { tensor, tuned, entry })
    }

    pub fn by_name(&self) -> Vec<(&str, &Tuned)> {
        self.names().map(|name| (name.tensor.name.as_str(), name.tuned)).collect()
    }
}
