//! A row's figures, in as few characters as a table allows.

use crate::analysis::tuning::{Advice, Direction};
use crate::analysis::{Bound, describe_used};
use crate::rule::Form;
use crate::suite::Row;
use crate::text::{counted, exact, grouped, joined, rounded, to_digits};

/// No factor changes an expected of zeros, and a budget has no such figure.
pub(super) fn catches(catches: Option<f64>) -> String {
    catches.filter(|catches| catches.is_finite()).map_or("-".into(), |catches| rounded(catches, 2))
}

pub(super) fn before_and_after(old: String, new: String) -> String {
    if old == new { old } else { format!("{old} → {new}") }
}

/// A tolerance that was computed has 16 digits, and one that was typed seldom over three.
fn short(tolerance: f64) -> String {
    exact(to_digits(tolerance, 3))
}

/// The cells for atol and rtol, each with its suggestion.
pub(super) fn tolerance(row: &Row) -> [String; 2] {
    let old = row.bound();
    let new = row.suggested().map_or(old, |proposal| proposal.bound);
    let atol = before_and_after(short(old.atol), short(new.atol));
    match old.form {
        _ if !Bound::decides(&row.criteria) => [row.criteria.describe_thresholds(), String::new()],
        Form::Steps => [format!("{atol} steps"), String::new()],
        _ => [atol, before_and_after(short(old.rtol), short(new.rtol))],
    }
}

/// `atol 1e-5 → 2e-4, rtol 0.001`
pub(crate) fn describe_bounds(old: Bound, new: Bound) -> String {
    let atol = before_and_after(exact(old.atol), exact(new.atol));
    match old.form {
        Form::Steps => format!("{atol} steps"),
        _ => format!("atol {atol}, rtol {}", before_and_after(exact(old.rtol), exact(new.rtol))),
    }
}

/// The id of the worst run's test, without the file that stands beside it.
pub(crate) fn short_test(row: &Row) -> &str {
    let test = &row.tests[0];
    test.strip_prefix(&row.file).and_then(|rest| rest.strip_prefix("::")).unwrap_or(test)
}

/// How often it fails, and why it has no suggestion.
pub(super) fn remarks(row: &Row) -> Vec<String> {
    let failures = (row.failures > 0 && row.runs > 1)
        .then(|| format!("fails {} of {}", grouped(row.failures), counted(row.runs, "run")));
    let is_vacuous = row.proposal.is_some_and(|new| new.direction == Direction::Looser && new.passes_zeros);
    let advice = match row.advice() {
        Some(Advice::Fix) if row.failures > 0 => Some("looks like a bug"),
        // As that of a rounded constant is, which its tolerance was chosen for.
        Some(Advice::Fix) => Some("the error is systematic"),
        _ if is_vacuous => Some("a tolerance that holds would pass zeros"),
        Some(Advice::Doubtful) => Some("may not be noise"),
        _ => None,
    };
    failures.into_iter().chain(advice.map(String::from)).collect()
}

/// `62% on A; 4% on B`
pub(super) fn platforms(row: &Row) -> String {
    joined(
        row.platforms.iter().map(|each| format!("{} on {}", describe_used(each.used), each.platform)),
        "; ",
    )
}
