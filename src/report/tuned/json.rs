//! The fields that `tune --json` adds to each tensor.

use serde::Serialize;
use serde_json::{Map, Value};

use super::name::{TunedName, TunedReport};
use crate::analysis::runs::Recurrence;
use crate::analysis::tuning::{Advice, Basis, FrontierPoint, Suggestion};
use crate::report::json::Document;
use crate::rule::Threshold;
use crate::tensor;

#[derive(Serialize)]
struct Json<'a> {
    runs: usize,
    failing_runs: usize,
    advice: Advice,
    suggested: Option<Map<String, Value>>,
    margin: Option<f64>,
    frontier: &'a [FrontierPoint],
    snippet: Option<String>,
    rationale: &'a [String],
    /// Why nothing is suggested.
    #[serde(skip_serializing_if = "Option::is_none")]
    impossible: Option<&'a String>,
    /// Whether every run passes the thresholds that come from the baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    meets_baseline: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    across_runs: Option<&'a Recurrence>,
}

/// Each threshold that the rule has, so that they can all be given to `check`.
fn suggested(suggestion: &Suggestion) -> Map<String, Value> {
    let criteria = &suggestion.judged.criteria;
    let mut values = Map::new();
    for (threshold, value) in criteria.thresholds.given() {
        let value = match value {
            0.0 if threshold == Threshold::MaxMismatches => continue,
            _ if threshold.is_whole() => (value as u64).into(),
            // This spells out an infinite limit, as the rest of the JSON does.
            _ => serde_json::json!(tensor::Value::Float(value)),
        };
        values.insert(threshold.identifier(), value);
    }
    values
}

fn json_of(name: &TunedName) -> Json<'_> {
    let tuned = &name.tuned;
    let suggestion = tuned.tuning.suggestion.as_ref().ok();
    Json {
        runs: tuned.runs,
        failing_runs: tuned.failing_runs,
        advice: tuned.advice(),
        suggested: suggestion.map(suggested),
        margin: suggestion.map(|suggestion| suggestion.margin),
        frontier: &tuned.tuning.frontier,
        snippet: suggestion.map(|suggestion| name.line_for(suggestion)),
        rationale: suggestion.map_or(&[], |suggestion| &suggestion.reasons),
        impossible: tuned.tuning.suggestion.as_ref().err(),
        meets_baseline: suggestion.and_then(|suggestion| match suggestion.basis {
            Basis::Baseline { failing_runs } => Some(failing_runs == 0),
            Basis::Runs => None,
        }),
        across_runs: tuned.recurrence.as_ref(),
    }
}

impl TunedReport {
    pub fn to_json(&self) -> String {
        Document::new(&self.report, self.names.iter().map(json_of)).to_json()
    }
}
