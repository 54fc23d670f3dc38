//! Criteria resolved for one pair of tensors: everything that a verdict depends on.

use super::custom::Custom;
use super::{Band, Criteria, Envelope, Form, Judgement, Knob, Knobs, Preset, Rule, Ruling};
use crate::tensor::{DType, Value};
use crate::text::joined;

/// The dtypes of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Types {
    pub expected: DType,
    pub actual: DType,
}

impl Types {
    pub fn both(self, test: impl Fn(DType) -> bool) -> bool {
        test(self.expected) && test(self.actual)
    }

    pub fn either(self, test: impl Fn(DType) -> bool) -> bool {
        test(self.expected) || test(self.actual)
    }

    pub fn are_boolean(self) -> bool {
        self.both(|dtype| dtype == DType::Bool)
    }

    /// Whether every difference is a whole number.
    pub fn are_whole(self) -> bool {
        !self.either(DType::is_float)
    }

    /// The type with fewer significand bits.
    pub fn narrower(self) -> DType {
        std::cmp::min_by_key(self.expected, self.actual, |dtype| (dtype.significand_bits(), dtype.is_float()))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Terms {
    pub rule: Rule,
    pub custom: Option<Custom>,
    pub preset: Option<Preset>,
    pub types: Types,
    pub knobs: Knobs,
    pub equal_nan: Option<bool>,
    pub exact: bool,
    pub objection: Option<String>,
    pub is_disputed: bool,
    /// Set when atol is each element's own quantisation step, to the smallest of them.
    /// The atol knob then holds the largest.
    pub smallest_step: Option<f64>,
}

impl Terms {
    /// `steps` are the smallest and largest quantisation step, where one side was dequantised.
    pub fn new(criteria: &Criteria, types: Types, steps: Option<(f64, f64)>) -> Self {
        let rule = criteria.rule.unwrap_or_default();
        let preset = (rule == Rule::Nnapi).then(|| criteria.preset.unwrap_or_default());
        let mut defaults = Knobs::default().with(Knob::Ratio, 0.0).with(Knob::MaxMismatches, 0.0);
        if criteria.custom.is_none() {
            defaults = rule.harness().defaults(types, preset.unwrap_or_default()).or(defaults);
        }
        let steps = steps.filter(|_| defaults[Knob::Atol].is_some() && criteria.knobs[Knob::Atol].is_none());
        if let Some((_, largest)) = steps {
            defaults[Knob::Atol] = Some(largest);
        }
        Self {
            rule,
            custom: criteria.custom.clone(),
            preset,
            types,
            knobs: criteria.clone().restricted_to(rule).knobs.or(defaults),
            equal_nan: criteria.equal_nan,
            exact: criteria.exact == Some(true),
            objection: criteria.objection.clone(),
            is_disputed: criteria.is_disputed,
            smallest_step: steps
                .filter(|(smallest, largest)| smallest < largest)
                .map(|(smallest, _)| smallest),
        }
    }

    /// A knob's value, or 0 where it has none.
    pub fn get(&self, knob: Knob) -> f64 {
        self.knobs[knob].unwrap_or(0.0)
    }

    pub fn atol(&self) -> f64 {
        self.get(Knob::Atol)
    }

    pub fn rtol(&self) -> f64 {
        self.get(Knob::Rtol)
    }

    pub fn with(&self, knob: Knob, value: f64) -> Self {
        let smallest_step = self.smallest_step.filter(|_| knob != Knob::Atol);
        Self { knobs: self.knobs.with(knob, value), smallest_step, is_disputed: false, ..self.clone() }
    }

    pub fn with_all(&self, knobs: Knobs) -> Self {
        knobs.given().fold(self.clone(), |terms, (knob, value)| terms.with(knob, value))
    }

    /// Whether atol and rtol decide which elements mismatch.
    pub fn has_tolerances(&self) -> bool {
        self.knobs[Knob::Atol].is_some() && !self.types.are_boolean()
    }

    /// Only what decides which elements mismatch, so that equal terms can share a scan.
    pub fn element_test(&self) -> Self {
        let mut knobs = Knobs::default();
        self.knobs
            .given()
            .filter(|(knob, _)| knob.judges_elements())
            .for_each(|(knob, v)| knobs[knob] = Some(v));
        Self { knobs, exact: false, preset: None, objection: None, is_disputed: false, ..self.clone() }
    }

    pub fn rule_name(&self) -> String {
        self.custom.as_ref().map_or_else(|| self.rule.to_string(), |custom| custom.0.name().into())
    }

    pub fn formula(&self) -> &'static str {
        if self.types.are_boolean() { "a and e have the same truth" } else { self.rule.harness().formula() }
    }

    /// `atol 1e-5, rtol 1.6e-2`: the thresholds that bear on the verdict.
    pub fn thresholds(&self) -> String {
        let shown = self.knobs.given().filter(|&(knob, value)| match knob {
            Knob::Ratio => value > 0.0 || self.types.are_boolean(),
            Knob::MaxMismatches => value > 0.0,
            _ => !(knob.judges_elements() && self.types.are_boolean()),
        });
        let shown = shown.map(|(knob, value)| match knob {
            Knob::Atol if self.smallest_step.is_some() => "atol one step".into(),
            _ => format!("{knob} {}", knob.show(value)),
        });
        joined(shown, ", ")
    }

    /// Judges one element. `step` is its quantisation step, if it has one.
    pub fn judge(&self, expected: Value, actual: Value, step: Option<f64>) -> Ruling {
        match (self.equal_nan, &self.custom, step.filter(|_| self.smallest_step.is_some())) {
            (Some(equal), ..) if expected.is_nan() && actual.is_nan() => Ruling::matching(equal),
            (_, Some(custom), _) => match custom.0.judge(expected, actual) {
                Judgement::Match => Ruling::Match,
                Judgement::Mismatch => Ruling::Mismatch,
                Judgement::HardFailure => Ruling::Hard,
            },
            _ if self.types.are_boolean() => Ruling::matching(expected == actual),
            (.., Some(step)) => self.rule.harness().judge(&self.with(Knob::Atol, step), expected, actual),
            _ => self.rule.harness().judge(self, expected, actual),
        }
    }

    pub fn envelope(&self) -> Option<Envelope> {
        match (&self.custom, self.smallest_step) {
            (Some(_), _) => None,
            _ if self.types.are_boolean() => Band::new(Form::Sum, 0.5, 0.0).envelope(self.types),
            (_, None) => self.rule.harness().envelope(self),
            (_, Some(smallest)) => {
                let strictest = self.with(Knob::Atol, smallest).envelope()?;
                Some(Envelope { inner: strictest.inner, ..self.rule.harness().envelope(self)? })
            }
        }
    }

    /// The error that an element may have, to within the rule's rounding. For display, never for a verdict.
    pub fn allowed_error(&self, expected: f64, actual: f64, step: Option<f64>) -> f64 {
        let atol = step.filter(|_| self.smallest_step.is_some()).unwrap_or(self.atol());
        match self.form() {
            _ if self.types.are_boolean() => 0.0,
            Form::Sum => atol + self.rtol() * expected.abs(),
            Form::Either => atol.max(self.rtol() * expected.abs()),
            Form::Symmetric => atol.max(self.rtol() * expected.abs().max(actual.abs())),
            Form::Steps => self.get(Knob::Ulps) * self.types.narrower().step_at(expected),
        }
    }

    pub fn form(&self) -> Form {
        if self.types.are_boolean() { Form::Sum } else { self.rule.harness().form() }
    }

    /// The most mismatches that the budget lets `elements` have.
    pub fn allowed_mismatches(&self, elements: u64) -> u64 {
        let (mut allowed, mut refused) = (0, elements + 1);
        while refused - allowed > 1 {
            let middle = allowed.midpoint(refused);
            if self.rule.harness().within_ratio(self, middle, elements) {
                allowed = middle;
            } else {
                refused = middle;
            }
        }
        allowed.max(self.get(Knob::MaxMismatches) as u64)
    }
}
