//! The two numbers of a test's tolerance.

use crate::rule::{Form, ResolvedCriteria, Rule, Threshold, Thresholds, Types};

/// The error that an element may have. A bound in steps keeps their count in `atol`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bound {
    pub form: Form,
    pub atol: f64,
    pub rtol: f64,
}

impl Bound {
    /// The element test of `criteria`, whatever else they check.
    pub fn of(criteria: &ResolvedCriteria) -> Self {
        let form = criteria.form();
        let (atol, rtol) = match form {
            _ if criteria.types.are_boolean() || criteria.exact => (0.0, 0.0),
            _ if criteria.rule == Rule::None => (f64::INFINITY, 0.0),
            Form::Steps => (criteria.get(Threshold::Ulps), 0.0),
            _ => (criteria.atol(), criteria.rtol()),
        };
        Self { form, atol, rtol }
    }

    /// Whether the bound is all that `criteria` ask: they have no budget and no further check.
    pub fn decides(criteria: &ResolvedCriteria) -> bool {
        let is_idle = |(threshold, value): (Threshold, f64)| {
            threshold.judges_elements() || (value == 0.0 && !threshold.is_optional())
        };
        criteria.rule != Rule::None && criteria.custom.is_none() && criteria.thresholds.given().all(is_idle)
    }

    pub fn thresholds(self) -> Thresholds {
        match self.form {
            Form::Steps => Thresholds::default().with(Threshold::Ulps, self.atol),
            _ => Thresholds::tolerances(self.atol, self.rtol),
        }
    }

    pub fn is_exact(self) -> bool {
        self.atol == 0.0 && self.rtol == 0.0
    }

    /// The error that a value of this size may have.
    pub fn at(self, size: f64) -> f64 {
        // An infinite rtol times 0 is NaN.
        if size == 0.0 { self.atol } else { self.form.bound(self.atol, self.rtol, size) }
    }

    /// The smallest x for which 1 + x times the whole output fails, where the largest `|e|` is `largest`.
    /// From 1 up, zeros pass. No factor changes an output that is all zeros.
    pub fn catches(self, largest: f64, types: Types) -> f64 {
        match self.form {
            _ if self.is_exact() => 0.0,
            _ if largest == 0.0 => f64::INFINITY,
            Form::Steps => self.atol * types.narrower().step_at(largest) / largest,
            _ => self.at(largest) / largest,
        }
    }
}
