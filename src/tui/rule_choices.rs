//! The rules that the screen can switch between.

use crate::rule::{Preset, Rule};

/// Every rule, and each preset of the one that has them.
pub(super) fn rule_choices() -> Vec<(Rule, Option<Preset>)> {
    let presets =
        |rule| if rule == Rule::Nnapi { Preset::ALL.iter().copied().map(Some).collect() } else { vec![None] };
    Rule::ALL.iter().flat_map(|&rule| presets(rule).into_iter().map(move |preset| (rule, preset))).collect()
}

/// `torch`, or `nnapi strict`.
pub(super) fn describe_rule(rule: Rule, preset: Option<Preset>) -> String {
    preset.map_or(rule.to_string(), |preset| format!("{rule} {preset}"))
}
