//! Criteria resolved for one pair of tensors: everything that a verdict depends on.

use super::{Band, Custom, Envelope, Form, Preset, Rule, Ruling, Threshold, Thresholds, Tolerances, Types};
use crate::tensor::{FloatFormat, Value};
use crate::text::joined;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ResolvedCriteria {
    pub rule: Rule,
    pub custom: Option<Custom>,
    pub preset: Option<Preset>,
    pub types: Types,
    pub thresholds: Thresholds,
    pub equal_nan: Option<bool>,
    pub exact: bool,
    /// Why a captured assertion failed, where the values do not show it.
    pub objection: Option<String>,
    /// Set when a captured assertion failed under these very thresholds although the rule passes it.
    pub is_disputed: bool,
    /// Set when atol is each element's own quantisation step, to the smallest of them.
    /// The atol threshold then holds the largest.
    pub smallest_step: Option<f64>,
}

impl ResolvedCriteria {
    /// A threshold's value, or 0 where it has none.
    pub fn get(&self, threshold: Threshold) -> f64 {
        self.thresholds[threshold].unwrap_or(0.0)
    }

    pub fn atol(&self) -> f64 {
        self.get(Threshold::Atol)
    }

    pub fn rtol(&self) -> f64 {
        self.get(Threshold::Rtol)
    }

    pub fn with(&self, threshold: Threshold, value: f64) -> Self {
        let smallest_step = self.smallest_step.filter(|_| threshold != Threshold::Atol);
        Self {
            thresholds: self.thresholds.with(threshold, value),
            smallest_step,
            is_disputed: false,
            ..self.clone()
        }
    }

    pub fn with_all(&self, thresholds: Thresholds) -> Self {
        thresholds.given().fold(self.clone(), |criteria, (threshold, value)| criteria.with(threshold, value))
    }

    /// Whether atol and rtol decide which elements mismatch.
    pub fn has_tolerances(&self) -> bool {
        self.thresholds[Threshold::Atol].is_some() && !self.types.are_boolean()
    }

    /// Only what decides which elements mismatch, so that equal criteria can share a scan.
    pub fn element_test(&self) -> Self {
        let mut thresholds = Thresholds::default();
        for threshold in Threshold::ALL.into_iter().filter(|threshold| threshold.judges_elements()) {
            thresholds[threshold] = self.thresholds[threshold];
        }
        Self { thresholds, exact: false, preset: None, objection: None, is_disputed: false, ..self.clone() }
    }

    pub fn rule_name(&self) -> String {
        self.custom.as_ref().map_or_else(|| self.rule.to_string(), |custom| custom.0.name().into())
    }

    pub fn formula(&self) -> &'static str {
        if self.types.are_boolean() { "a and e have the same truth" } else { self.rule.harness().formula() }
    }

    /// `atol 1e-5, rtol 1.6e-2`: the thresholds that bear on the verdict.
    pub fn describe_thresholds(&self) -> String {
        let shown = self.thresholds.given().filter(|&(threshold, value)| match threshold {
            Threshold::Ratio => value > 0.0 || self.types.are_boolean(),
            Threshold::MaxMismatches => value > 0.0,
            _ => !(threshold.judges_elements() && self.types.are_boolean()),
        });
        let shown = shown.map(|(threshold, value)| match threshold {
            Threshold::Atol if self.smallest_step.is_some() => "atol one step".into(),
            _ => format!("{threshold} {}", threshold.show(value)),
        });
        joined(shown, ", ")
    }

    /// What the harness judges by.
    pub fn tolerances(&self) -> Tolerances {
        Tolerances {
            types: self.types,
            atol: self.atol(),
            rtol: self.rtol(),
            ulps: self.get(Threshold::Ulps),
            ratio: self.get(Threshold::Ratio),
            lanes: self.types.lane_format(),
        }
    }

    /// The atol of an element whose quantisation step, if it has one, is `step`.
    fn atol_at(&self, step: Option<f64>) -> f64 {
        step.filter(|_| self.smallest_step.is_some()).unwrap_or(self.atol())
    }

    /// Judges one element. `step` is its quantisation step, if it has one.
    pub fn judge(&self, expected: Value, actual: Value, step: Option<f64>) -> Ruling {
        if let Some(equal_nan) = self.equal_nan
            && expected.is_nan()
            && actual.is_nan()
        {
            return Ruling::matching(equal_nan);
        }
        if let Some(custom) = &self.custom {
            return custom.judge(expected, actual);
        }
        if self.types.are_boolean() {
            return Ruling::matching(expected == actual);
        }
        let tolerances = Tolerances { atol: self.atol_at(step), ..self.tolerances() };
        self.rule.harness().judge(&tolerances, expected, actual)
    }

    /// The envelope for the pair's usual lanes.
    pub fn envelope(&self) -> Option<Envelope> {
        self.envelope_in(self.types.lane_format())
    }

    pub fn envelope_in(&self, lanes: FloatFormat) -> Option<Envelope> {
        if self.custom.is_some() {
            return None;
        }
        let tolerances = Tolerances { lanes, ..self.tolerances() };
        if self.types.are_boolean() {
            return Band::new(Form::Sum, 0.0, 0.0).envelope(&tolerances);
        }
        let envelope = self.rule.harness().envelope(&tolerances)?;
        let Some(smallest) = self.smallest_step else { return Some(envelope) };
        let strictest = self.rule.harness().envelope(&Tolerances { atol: smallest, ..tolerances })?;
        Some(Envelope { inner: strictest.inner, ..envelope })
    }

    /// The envelope for the stand-ins of large 64-bit integers.
    pub fn integer_envelope(&self) -> Option<Envelope> {
        let is_covered =
            self.types.are_long_integers() && self.rule.harness().envelope_covers_large_integers();
        self.envelope().filter(|_| is_covered)?.for_large_integers()
    }

    /// The error that an element may have, to within the rule's rounding. For display, never for a verdict.
    pub fn allowed_error(&self, expected: f64, actual: f64, step: Option<f64>) -> f64 {
        match self.form() {
            _ if self.types.are_boolean() => 0.0,
            _ if self.rule == Rule::None => f64::INFINITY,
            Form::Steps => self.get(Threshold::Ulps) * self.types.narrower().step_at(expected),
            form => form.bound(self.atol_at(step), self.rtol(), form.size(expected, actual)),
        }
    }

    pub fn form(&self) -> Form {
        if self.types.are_boolean() { Form::Sum } else { self.rule.harness().form() }
    }

    /// The most mismatches that the budget lets `elements` have.
    pub fn allowed_mismatches(&self, elements: u64) -> u64 {
        // Each harness rounds the ratio in its own way, so the limit is found by asking it.
        let mut allowed = 0;
        let mut refused = elements + 1;
        while refused - allowed > 1 {
            let middle = allowed.midpoint(refused);
            if self.rule.harness().within_ratio(&self.tolerances(), middle, elements) {
                allowed = middle;
            } else {
                refused = middle;
            }
        }
        allowed.max(self.get(Threshold::MaxMismatches) as u64)
    }
}
