//! Changes to the rule and its thresholds. They act as flags would, so the command on exit can say them.

use std::sync::Arc;

use super::cycled;
use crate::analysis::round_values::stops;
use crate::load::{Decision, Derivation};
use crate::report::snippet::snippet;
use crate::rule::{Form, Preset, ResolvedCriteria, Rule, Threshold};
use crate::spec::Criteria;
use crate::spec::Policy;
use crate::tensor::DType;
use crate::tui::action::{Action, View};
use crate::tui::app::App;
use crate::tui::questions::rule_choices;

/// The powers of ten between which a threshold's slider runs. Below them is 0.
pub(in crate::tui) fn decades(
    threshold: Threshold,
    criteria: &ResolvedCriteria,
    elements: usize,
) -> (i32, i32) {
    let (digits, wide) = (elements.max(10).ilog10() as i32, criteria.types.narrower() == DType::F64);
    match threshold {
        Threshold::Atol | Threshold::MaxError
            if criteria.types.are_whole() && !criteria.types.are_boolean() =>
        {
            (0, 4)
        }
        Threshold::Atol | Threshold::MaxError | Threshold::Bias => (if wide { -16 } else { -9 }, 2),
        Threshold::Rtol => (if wide { -16 } else { -7 }, 0),
        Threshold::Mse => (if wide { -32 } else { -16 }, 2),
        Threshold::Ulps => (0, 7),
        Threshold::Ratio => (-digits - 1, 0),
        Threshold::MaxMismatches => (0, digits + 1),
        _ => (-16, 2),
    }
}

fn switch_rule(criteria: &mut Criteria, rule: Rule, preset: Option<Preset>) {
    // A preset is chosen for its thresholds, which those set earlier would hide.
    if preset.is_some() {
        [Threshold::Atol, Threshold::Rtol, Threshold::Bias, Threshold::Mse]
            .into_iter()
            .for_each(|threshold| criteria.thresholds[threshold] = None);
    }
    (criteria.rule, criteria.preset) = (Some(rule), preset);
}

impl App {
    /// The policy after `change`. It goes to the tensor's override if that `has` the setting, since a
    /// flag would lose to it.
    fn edited(&self, has: impl Fn(&Criteria) -> bool, change: impl Fn(&mut Criteria)) -> Policy {
        let (mut policy, name) =
            (Policy::clone(&self.policy), self.steering_entry().map_or("", |entry| &entry.name));
        let own = policy.overrides.iter_mut().rfind(|each| each.pattern.matches(name) && has(&each.criteria));
        change(own.map_or(&mut policy.flags, |each| &mut each.criteria));
        policy
    }

    pub(super) fn edit(&mut self, has: impl Fn(&Criteria) -> bool, change: impl Fn(&mut Criteria)) {
        let policy = self.edited(has, change);
        if policy.overrides != self.policy.overrides {
            self.update(Action::Tell(
                "That changed this tensor's override, not the others' thresholds.".into(),
            ));
        }
        if policy != *self.policy {
            self.policy = Arc::new(policy);
        }
    }

    pub(in crate::tui) fn slider_decades(
        &self,
        threshold: Threshold,
        criteria: &ResolvedCriteria,
    ) -> (i32, i32) {
        decades(
            threshold,
            criteria,
            self.steering_entry().and_then(|entry| entry.pair.as_ref().ok()).map_or(0, |pair| pair.len()),
        )
    }

    pub(super) fn set_threshold(&mut self, threshold: Threshold, value: Option<f64>) {
        let Some(criteria) = self.criteria() else { return };
        if !criteria.rule.has(threshold) {
            return self.update(Action::Complain(format!(
                "{threshold} means nothing under the {} rule",
                criteria.rule
            )));
        }
        self.edit(|own| own.thresholds[threshold].is_some(), |own| own.thresholds[threshold] = value);
        if value.is_none() && self.criteria().is_some_and(|criteria| criteria.thresholds[threshold].is_some())
        {
            self.edit(
                |own| own.thresholds[threshold].is_some(),
                |own| own.thresholds[threshold] = Some(f64::INFINITY),
            );
        }
    }

    pub(super) fn adjust(&mut self, threshold: Threshold, steps: isize) {
        let Some(criteria) = self.criteria() else { return };
        let threshold = if threshold == Threshold::Atol && criteria.form() == Form::Steps {
            Threshold::Ulps
        } else {
            threshold
        };
        let (low, high) = self.slider_decades(threshold, &criteria);
        // A first limit starts beside what it limits.
        let measured = self.judged().map_or(1.0, |judged| match threshold {
            Threshold::MaxError => judged.stats.max_error(),
            Threshold::Bias => judged.stats.mean_error().abs(),
            _ => judged.stats.rms_error().powi(2),
        });
        let now = criteria.thresholds[threshold].filter(|value| value.is_finite()).unwrap_or(measured);
        let low = if now > 0.0 && !threshold.is_whole() && low < 0 {
            low.min(now.log10().floor() as i32)
        } else {
            low
        };
        let high =
            if matches!(threshold, Threshold::Ratio | Threshold::MaxMismatches) { high } else { high + 12 };
        // From 0, the first step skips the decades in which nothing would happen.
        let details = &self.known.details;
        let widest = details.flips.latest().and_then(|found| found.1.widest.as_ref()?.margin);
        let telling = widest
            .filter(|_| criteria.types.are_boolean())
            .or(self.judged().map(|judged| judged.stats.rms_error()));
        let now = telling
            .filter(|size| threshold == Threshold::Atol && now == 0.0 && steps > 0 && size.is_finite())
            .map_or(now, |size| size / 100.0);
        let mut rungs = [0.0].into_iter().chain(stops(low, high));
        let next = match steps {
            1.. => rungs.filter(|&stop| stop > now).take(steps as usize).last(),
            _ => rungs.by_ref().rev().filter(|&stop| stop < now).take(steps.unsigned_abs()).last(),
        };
        self.set_threshold(threshold, next.or(Some(now)));
    }

    fn with_rule(&self, rule: Rule, preset: Option<Preset>) -> Policy {
        self.edited(|own| own.rule.is_some(), |own| switch_rule(own, rule, preset))
    }

    pub(super) fn set_rule(&mut self, rule: Rule, preset: Option<Preset>) {
        self.policy = Arc::new(self.with_rule(rule, preset));
        self.rows[View::Rules as usize] = self.rule_row();
    }

    /// The row of the rule in force.
    pub(in crate::tui) fn rule_row(&self) -> usize {
        let now = self.criteria().map(|criteria| (criteria.rule, criteria.preset));
        rule_choices().into_iter().position(|choice| Some(choice) == now).unwrap_or(0)
    }

    pub(super) fn step_rule(&mut self, step: isize) {
        let (rule, preset) = rule_choices()[cycled(self.rule_row(), step, rule_choices().len())];
        self.set_rule(rule, preset);
    }

    /// What switching to each rule would judge by.
    pub(in crate::tui) fn criteria_under_each_rule(&self) -> Vec<Criteria> {
        let (Some(entry), now) = (self.steering_entry(), self.rule_row()) else { return Vec::new() };
        let under = |(row, (rule, preset))| match row == now {
            true => self.policy.criteria(&entry.name, &entry.own),
            false => self.with_rule(rule, preset).criteria(&entry.name, &entry.own),
        };
        rule_choices().into_iter().enumerate().map(under).collect()
    }

    pub(super) fn copy(&mut self) {
        let Some((entry, criteria)) = self.steering_entry().zip(self.criteria()) else { return };
        let line = snippet(&criteria, entry.pair.as_ref().map_or(0, |pair| pair.len()));
        let advice = match criteria.rule {
            Rule::Standard => "For NumPy's or PyTorch's line, switch to its rule first: :rule numpy",
            _ => "If your terminal does not take copies, hold Shift and select the line.",
        };
        self.update(Action::Popup("Copied", vec![line.clone(), advice.into()]));
        self.to_copy = Some(line);
    }

    pub(super) fn derive(&mut self, derivation: Option<Derivation>) {
        let attempt = self
            .judged()
            .zip(derivation)
            .map(|(judged, derivation)| Decision::derive(&judged.pair, derivation)?.decisions(&judged.pair));
        if let Some(Err(error)) = attempt {
            return self.update(Action::Complain(error.to_string()));
        }
        self.derivation = derivation;
        self.known.details = Default::default();
        self.show(View::Flips);
    }
}
