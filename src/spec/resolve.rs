//! Fills in what the criteria leave open, from the rule and the dtypes.

use super::Criteria;
use crate::rule::{ResolvedCriteria, Rule, Threshold, Thresholds, Types};

impl Criteria {
    /// `steps` are the smallest and largest quantisation step, where one side was dequantised.
    pub(crate) fn resolved(&self, types: Types, steps: Option<(f64, f64)>) -> ResolvedCriteria {
        let rule = self.rule.unwrap_or_default();
        let preset = (rule == Rule::Nnapi).then(|| self.preset.unwrap_or_default());
        let mut defaults =
            Thresholds::default().with(Threshold::Ratio, 0.0).with(Threshold::MaxMismatches, 0.0);
        if self.custom.is_none() {
            defaults = rule.harness().defaults(types, preset.unwrap_or_default()).or(defaults);
        }
        let atol_is_open = defaults[Threshold::Atol].is_some() && self.thresholds[Threshold::Atol].is_none();
        let mut smallest_step = None;
        if let Some((smallest, largest)) = steps.filter(|_| atol_is_open) {
            defaults[Threshold::Atol] = Some(largest);
            smallest_step = (smallest < largest).then_some(smallest);
        }
        ResolvedCriteria {
            rule,
            custom: self.custom.clone(),
            preset,
            types,
            thresholds: self.clone().restricted_to(rule).thresholds.or(defaults),
            equal_nan: self.equal_nan,
            exact: self.exact == Some(true),
            objection: self.objection.clone(),
            is_disputed: self.is_disputed,
            smallest_step,
        }
    }
}
