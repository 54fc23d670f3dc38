//! The fields that `tune --json` adds to each tensor.

use serde::Serialize;
use serde_json::{Map, Value};

use super::name::{TunedName, TunedReport};
use crate::analysis::runs::Recurrence;
use crate::analysis::tuning::{Advice, Basis, Direction, Force, FrontierPoint, Withheld};
use crate::check::outcome::optional_number;
use crate::report::json::{Frame, threshold_values, to_json};

#[derive(Serialize)]
struct Json<'a> {
    runs: usize,
    failing_runs: usize,
    advice: Advice,
    suggested: Option<Map<String, Value>>,
    direction: Option<Direction>,
    #[serde(serialize_with = "optional_number")]
    catches: Option<f64>,
    margin: Option<f64>,
    frontier: &'a [FrontierPoint],
    snippet: Option<String>,
    rationale: &'a [String],
    /// Why nothing is suggested.
    #[serde(skip_serializing_if = "Option::is_none")]
    impossible: Option<String>,
    /// Whether every run passes the thresholds that come from the baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    meets_baseline: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    across_runs: Option<&'a Recurrence>,
}

fn json_of(name: TunedName<'_>, force: Force) -> Json<'_> {
    let tuned = name.tuned;
    // For a bug, `advice` is what tells a program not to take the suggestion.
    let withheld = tuned.withheld(force).filter(|&why| why != Withheld::Bug);
    let suggestion = tuned.tuning.suggestion.as_ref().ok().filter(|_| withheld.is_none());
    let (runs, failing_runs) = tuned
        .pooled
        .as_ref()
        .map_or((tuned.runs, tuned.failing_runs), |pooled| (pooled.runs, pooled.failures));
    Json {
        runs,
        failing_runs,
        advice: tuned.advice(),
        suggested: suggestion.map(|suggestion| threshold_values(suggestion.criteria.thresholds)),
        direction: suggestion.map(|suggestion| suggestion.direction),
        catches: suggestion.and_then(|suggestion| suggestion.catches),
        margin: suggestion.map(|suggestion| suggestion.margin),
        frontier: &tuned.tuning.frontier,
        snippet: suggestion.and_then(|suggestion| name.line_for(suggestion)),
        rationale: suggestion.map_or(&[], |suggestion| &suggestion.reasons),
        impossible: tuned.tuning.suggestion.as_ref().err().cloned().or(withheld.map(|why| why.to_string())),
        meets_baseline: suggestion.and_then(|suggestion| match suggestion.basis {
            Basis::Baseline { failing_runs } => Some(failing_runs == 0),
            Basis::Runs | Basis::Line { .. } => None,
        }),
        across_runs: tuned.recurrence.as_ref(),
    }
}

impl TunedReport<'_> {
    pub fn to_json(&self) -> String {
        to_json(&Frame::new(&self.report, self.names().map(|name| json_of(name, self.force))))
    }
}
