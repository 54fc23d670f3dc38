//! The JSON of `closeup audit`.

use serde::Serialize;
use serde_json::{Map, Value};

use super::review::{Change, Review};
use crate::analysis::tuning::{Advice, Direction};
use crate::check::outcome::{SCHEMA, number, optional_number};
use crate::report::json::{threshold_values, to_json};
use crate::rule::Threshold;
use crate::spec::Recording;
use crate::suite::{PlatformUse, Row, Status};

#[derive(Serialize)]
struct Json<'a> {
    schema: u32,
    passed: bool,
    capture: &'a Recording,
    assertions: Vec<Assertion<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Assertion<'a> {
    file: &'a str,
    line: u32,
    tests: &'a [String],
    runs: usize,
    failures: usize,
    #[serde(serialize_with = "optional_number")]
    atol: Option<f64>,
    #[serde(serialize_with = "optional_number")]
    rtol: Option<f64>,
    #[serde(serialize_with = "number")]
    used: f64,
    #[serde(serialize_with = "optional_number")]
    catches: Option<f64>,
    status: Status,
    advice: Option<Advice>,
    suggested: Option<Map<String, Value>>,
    direction: Direction,
    /// The test's own line with the suggestion.
    snippet: Option<String>,
    /// Why `--diff` lacks the suggestion.
    unpatched: Option<&'a str>,
    platforms: &'a [PlatformUse],
}

fn assertion<'a>(row: &'a Row, change: Option<Change<'a>>) -> Assertion<'a> {
    let proposal = change.as_ref().map(|change| change.proposal);
    let exact_or =
        |threshold| if row.status == Status::Exact { Some(0.0) } else { row.criteria.thresholds[threshold] };
    Assertion {
        file: &row.file,
        line: row.line,
        tests: &row.tests,
        runs: row.runs,
        failures: row.failures,
        atol: exact_or(Threshold::Atol),
        rtol: exact_or(Threshold::Rtol),
        used: row.used,
        catches: row.catches,
        status: row.status,
        advice: row.advice(),
        suggested: proposal.map(|proposal| threshold_values(proposal.bound.thresholds())),
        direction: proposal.map_or(Direction::Same, |proposal| proposal.direction),
        snippet: proposal.and_then(|proposal| row.statement_with(proposal.bound)),
        unpatched: change.and_then(|change| change.left),
        platforms: &row.platforms,
    }
}

impl Review<'_> {
    pub fn to_json(&self) -> String {
        let mut changes = self.changes();
        let assertions =
            self.audit.rows.iter().map(|row| assertion(row, row.suggested().and_then(|_| changes.next())));
        to_json(&Json {
            schema: SCHEMA,
            passed: self.passed(),
            capture: &self.audit.recording,
            assertions: assertions.collect(),
            notes: &self.audit.notes,
        })
    }
}
