//! Changes to the rule and its thresholds. They act as flags would, so the command on exit can say them.

use std::sync::Arc;

use super::assertions::change_row;
use crate::check::limited_check;
use crate::load::{Decision, Derivation};
use crate::report::snippet::line_to_paste;
use crate::rule::{Form, Preset, ResolvedCriteria, Rule, Threshold};
use crate::spec::{Criteria, Policy};
use crate::tui::action::{Action, View};
use crate::tui::app::App;
use crate::tui::cycle::cycled;
use crate::tui::rule_choices::rule_choices;
use crate::tui::stops::{fixed_stops, has_keys};

/// Keys can raise a threshold this many decades past the end of its slider.
const DECADES_PAST_SLIDER: i32 = 12;
/// From 0, atol's first step goes to about this part of the errors' size. Lower ones would change nothing.
const FIRST_STEP: f64 = 0.01;

/// No terminal says whether it took a copy.
const OFFERED: &str = "Offered to the clipboard. Some terminals decline, as tmux does without `set-clipboard on`: \
                       then hold Shift and select the line.";

fn switch_rule(criteria: &mut Criteria, rule: Rule, preset: Option<Preset>) {
    // A preset is chosen for its thresholds, which those set earlier would hide.
    if preset.is_some() {
        for threshold in [Threshold::Atol, Threshold::Rtol, Threshold::Bias, Threshold::Mse] {
            criteria.thresholds[threshold] = None;
        }
    }
    criteria.rule = Some(rule);
    criteria.preset = preset;
}

impl App {
    /// The policy after `change`. It goes to the tensor's override if that `has` the setting, since a
    /// flag would lose to it. In a suite it is for the row in focus alone.
    fn edited(&self, has: impl Fn(&Criteria) -> bool, change: impl Fn(&mut Criteria)) -> Policy {
        let mut policy = Policy::clone(&self.policy);
        if let Some(row) = self.row_to_change() {
            change_row(&mut policy, row, change);
            return policy;
        }
        let name = self.shown_entry().map_or("", |entry| &entry.name);
        let own = policy.overrides.iter_mut().rfind(|each| each.pattern.matches(name) && has(&each.criteria));
        change(own.map_or(&mut policy.flags, |each| &mut each.criteria));
        policy
    }

    pub fn edit(&mut self, has: impl Fn(&Criteria) -> bool, change: impl Fn(&mut Criteria)) {
        let policy = self.edited(has, change);
        if policy.overrides != self.policy.overrides && self.row_to_change().is_none() {
            self.tell("That changed this tensor's override, not the others' thresholds.");
        }
        if policy != *self.policy {
            self.policy = Arc::new(policy);
        }
    }

    pub fn set_threshold(&mut self, threshold: Threshold, value: Option<f64>) {
        let Some(criteria) = self.criteria() else { return };
        if !criteria.rule.has(threshold) {
            return self.complain(format!("{threshold} means nothing under the {} rule", criteria.rule));
        }
        if let Some(flags) = self.lacks_for(threshold).filter(|_| value.is_some()) {
            return self.complain(format!("{threshold} needs {flags} on the command line"));
        }
        if !has_keys(threshold) {
            self.last_limit = Some(threshold);
        }
        let has_it = |own: &Criteria| own.thresholds[threshold].is_some();
        self.edit(has_it, |own| own.thresholds[threshold] = value);
        // A limit that comes from the rule or a file cannot be unset here, only made infinite.
        let is_still_set = self.criteria().is_some_and(|criteria| criteria.thresholds[threshold].is_some());
        if value.is_none() && is_still_set {
            self.edit(has_it, |own| own.thresholds[threshold] = Some(f64::INFINITY));
        }
    }

    /// Where a step of `threshold` starts from.
    fn starting_value(&self, threshold: Threshold, criteria: &ResolvedCriteria, steps: isize) -> f64 {
        let Some(judged) = self.judged() else { return criteria.thresholds[threshold].unwrap_or(1.0) };
        // A first limit starts beside what it limits.
        let measured = || match threshold {
            Threshold::MaxError => judged.stats.max_error(),
            Threshold::Bias => judged.stats.mean_error().abs(),
            Threshold::Mse => judged.stats.rms_error().powi(2),
            _ => limited_check(threshold).and_then(|check| check.figure(judged)).unwrap_or(0.0),
        };
        let now = criteria.thresholds[threshold].filter(|value| value.is_finite()).unwrap_or_else(measured);
        let widest_margin = self.widest_flip_margin();
        let size = widest_margin.filter(|_| criteria.types.are_boolean()).unwrap_or(judged.stats.rms_error());
        let leaves_zero = threshold == Threshold::Atol && now == 0.0 && steps > 0 && size.is_finite();
        if leaves_zero {
            FIRST_STEP * size
        } else if now.is_finite() {
            now
        } else {
            0.0
        }
    }

    pub fn adjust(&mut self, threshold: Threshold, steps: isize) {
        let Some(criteria) = self.criteria() else { return };
        let counts_steps = threshold == Threshold::Atol && criteria.form() == Form::Steps;
        let threshold = if counts_steps { Threshold::Ulps } else { threshold };
        let now = self.starting_value(threshold, &criteria, steps);
        let mut decades = self.slider_decades(threshold, &criteria);
        // A value that was typed may lie below the slider, and must still move by one stop at a time.
        if now > 0.0 && decades.low < 0 {
            decades.low = decades.low.min(now.log10().floor() as i32);
        }
        if !matches!(threshold, Threshold::Ratio | Threshold::MaxMismatches) {
            decades.high += DECADES_PAST_SLIDER;
        }
        let all = fixed_stops(threshold).unwrap_or_else(|| decades.stops());
        let next = match steps {
            1.. => all.into_iter().filter(|&stop| stop > now).take(steps.unsigned_abs()).last(),
            _ => all.into_iter().rev().filter(|&stop| stop < now).take(steps.unsigned_abs()).last(),
        };
        self.set_threshold(threshold, next.or(Some(now)));
    }

    pub fn adjust_limit(&mut self, steps: isize) {
        match self.chosen_limit() {
            Some(threshold) => self.adjust(threshold, steps),
            None => self.tell("Set a limit first, such as :min-cosine 0.999 or :min-sqnr 40"),
        }
    }

    pub fn with_rule(&self, rule: Rule, preset: Option<Preset>) -> Policy {
        self.edited(|own| own.rule.is_some(), |own| switch_rule(own, rule, preset))
    }

    pub fn set_rule(&mut self, rule: Rule, preset: Option<Preset>) {
        self.policy = Arc::new(self.with_rule(rule, preset));
        self.rows[View::Rules as usize] = self.rule_row();
    }

    /// The row of the rule in force.
    pub fn rule_row(&self) -> usize {
        let now = self.criteria().map(|criteria| (criteria.rule, criteria.preset));
        rule_choices().into_iter().position(|choice| Some(choice) == now).unwrap_or(0)
    }

    pub fn step_rule(&mut self, step: isize) {
        let (rule, preset) = rule_choices()[cycled(self.rule_row(), step, rule_choices().len())];
        self.set_rule(rule, preset);
    }

    pub fn copy(&mut self) {
        let Some(criteria) = self.criteria() else { return };
        let line = match self.judged().zip(self.shown_entry()) {
            Some((judged, entry)) => Some(line_to_paste(&criteria, judged, &entry.own)),
            None => self.live_row().and_then(|live| live.row.statement_with(live.new_bound()?)),
        };
        let Some(line) = line else { return self.tell("There is no line to copy here.") };
        let mut text = vec![line.clone(), OFFERED.into()];
        if criteria.rule == Rule::Standard {
            text.push("For NumPy's or PyTorch's line, switch to its rule first: :rule numpy".into());
        }
        self.update(Action::Popup("Line to paste", text));
        self.to_copy = Some(line);
    }

    pub fn derive(&mut self, derivation: Option<Derivation>) {
        if let (Some(judged), Some(derivation)) = (self.judged(), derivation)
            && let Err(error) =
                Decision::derive(&judged.pair, derivation).and_then(|each| each.decisions(&judged.pair))
        {
            return self.complain(error.to_string());
        }
        self.derivation = derivation;
        self.details = Default::default();
        self.show(View::Flips);
    }
}
