//! What every line to paste is made from.

use crate::analysis::Bound;
use crate::analysis::tuning::restate;
use crate::load::Pair;
use crate::rule::{ResolvedCriteria, Threshold};
use crate::spec::{Criteria, Language};
use crate::text::{float_literal, printable};

pub(super) fn python_float(value: f64) -> String {
    if value.is_finite() { float_literal(value) } else { format!("float(\"{value}\")") }
}

pub(super) fn python_value(threshold: Threshold, value: f64) -> String {
    if threshold.is_whole() { (value as u64).to_string() } else { python_float(value) }
}

pub(super) struct Line<'a> {
    pub criteria: &'a ResolvedCriteria,
    pub pair: &'a Pair<'a>,
    pub is_all_finite: bool,
    captured: &'a Criteria,
    /// The test's own expressions for the two sides, or those words.
    pub actual: String,
    pub expected: String,
    /// The mismatches that the budget allows.
    pub allowed: u64,
}

impl<'a> Line<'a> {
    pub fn new(
        criteria: &'a ResolvedCriteria,
        pair: &'a Pair<'a>,
        is_all_finite: bool,
        captured: &'a Criteria,
    ) -> Self {
        let call = captured.call.as_ref();
        let name = |source: Option<&String>, word| printable(source.map_or(word, String::as_str));
        Self {
            criteria,
            pair,
            is_all_finite,
            captured,
            actual: name(call.and_then(|call| call.actual.as_ref()), "actual"),
            expected: name(call.and_then(|call| call.expected.as_ref()), "expected"),
            allowed: criteria.allowed_mismatches(pair.compared() as u64),
        }
    }

    /// That of the test, if one was captured.
    pub fn language(&self) -> Option<Language> {
        let call = self.captured.call.as_ref()?;
        (call.template.is_some() || call.actual.is_some()).then_some(call.language)
    }

    pub fn is_masked(&self) -> bool {
        self.pair.mask.is_some()
    }

    /// The ratio, if that is what allows the most mismatches. A line with it follows the tensor's size.
    pub fn deciding_ratio(&self) -> Option<f64> {
        let decides = self.allowed as f64 > self.criteria.get(Threshold::MaxMismatches);
        decides.then(|| self.criteria.get(Threshold::Ratio))
    }

    /// The checks that are on, with their limits.
    pub fn limits(&self) -> Vec<(Threshold, f64)> {
        self.criteria.thresholds.given().filter(|(threshold, _)| threshold.is_optional()).collect()
    }

    /// The test's own statement with new thresholds, if it can say all the criteria.
    pub fn as_captured(&self) -> Option<String> {
        let call = self.captured.call.as_ref()?;
        let criteria = self.criteria;
        let is_alike = self.captured.rule.unwrap_or_default() == criteria.rule
            && self.captured.equal_nan == criteria.equal_nan;
        if !is_alike || self.allowed > 0 || self.is_masked() || !self.limits().is_empty() {
            return None;
        }
        restate(call, Bound::of(&self.pair.resolve(self.captured)), Bound::of(criteria))
    }
}
