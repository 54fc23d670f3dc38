//! Lines for closeup's own libraries, in Rust, Python and C.

use super::line::{Line, python_value};
use crate::rule::{Rule, Threshold};
use crate::spec::Language;
use crate::text::{exact, float_literal};

/// The thresholds that bear on the verdict.
fn thresholds(line: &Line) -> Vec<(Threshold, f64)> {
    let criteria = line.criteria;
    let matters = |&(threshold, value): &(Threshold, f64)| match threshold {
        Threshold::Ratio | Threshold::MaxMismatches => value > 0.0,
        _ => !(threshold.judges_elements() && criteria.types.are_boolean()),
    };
    criteria.thresholds.given().filter(matters).collect()
}

fn rust_value(threshold: Threshold, value: f64) -> String {
    match value {
        _ if threshold.is_whole() => (value as u64).to_string(),
        f64::INFINITY => "f64::INFINITY".into(),
        f64::NEG_INFINITY => "f64::NEG_INFINITY".into(),
        _ => float_literal(value),
    }
}

fn rust(line: &Line) -> String {
    let criteria = line.criteria;
    let mut arguments = vec![line.actual.clone(), line.expected.clone()];
    if criteria.rule != Rule::Standard {
        arguments.push(format!("rule = closeup::Rule::{:?}", criteria.rule));
    }
    for (threshold, value) in thresholds(line) {
        arguments.push(format!("{} = {}", threshold.identifier(), rust_value(threshold, value)));
    }
    if let Some(axis) = line.pair.logits {
        arguments.push(format!("logits = {axis}"));
    }
    if let Some(equal) = criteria.equal_nan {
        arguments.push(format!("equal_nan = {equal}"));
    }
    format!("closeup::assert_close!({});", arguments.join(", "))
}

/// The further arrays that a check needs, as keyword arguments.
fn companions(line: &Line) -> Vec<&'static str> {
    let needs_references = line
        .limits()
        .iter()
        .any(|(limit, _)| matches!(limit, Threshold::MaxRmsRatio | Threshold::MaxPeakRatio));
    let pair = line.pair;
    let companions = [
        (pair.mask.is_some(), "mask=mask"),
        (pair.truth.is_some() && needs_references, "truth=truth"),
        (pair.baseline.is_some() && needs_references, "baseline=baseline"),
    ];
    companions.into_iter().filter_map(|(is_needed, argument)| is_needed.then_some(argument)).collect()
}

/// A call of the Python package, under `rule` and `thresholds` alone.
pub(super) fn python_call(line: &Line, rule: Rule, thresholds: &[(Threshold, f64)]) -> String {
    let mut arguments = vec![line.actual.clone(), line.expected.clone()];
    if rule != Rule::Standard {
        arguments.push(format!("rule=\"{rule}\""));
    }
    for &(threshold, value) in thresholds {
        arguments.push(format!("{}={}", threshold.identifier(), python_value(threshold, value)));
    }
    if let Some(axis) = line.pair.logits {
        arguments.push(format!("logits={axis}"));
    }
    if let Some(equal) = line.criteria.equal_nan {
        arguments.push(format!("equal_nan={}", if equal { "True" } else { "False" }));
    }
    arguments.extend(companions(line).into_iter().map(Into::into));
    format!("closeup.assert_close({})", arguments.join(", "))
}

/// For a harness that makes its own comparison, and tells closeup.h what that was.
fn c(line: &Line) -> String {
    let criteria = line.criteria;
    let mut flags = format!("--rule {}", criteria.rule);
    for (threshold, value) in thresholds(line) {
        flags += &format!(" --{threshold} {}", exact(value));
    }
    if let Some(equal) = criteria.equal_nan {
        flags += if equal { " --equal-nan" } else { " --no-equal-nan" };
    }
    format!(
        "CLOSEUP_RECORD(name, passed, {}, {}, \"{flags}\"); /* your own comparison must apply these */",
        line.actual, line.expected
    )
}

/// In the test's language. Without a test it is in Rust, unless only the Python package takes its arrays.
pub(super) fn line(line: &Line) -> String {
    let needs_python = line.criteria.types.are_complex() || !companions(line).is_empty();
    match line.language().unwrap_or(if needs_python { Language::Python } else { Language::Rust }) {
        Language::Python => python_call(line, line.criteria.rule, &thresholds(line)),
        Language::Cpp => c(line),
        Language::Rust => rust(line),
    }
}
