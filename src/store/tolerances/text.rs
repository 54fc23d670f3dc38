//! The text of a new tolerance file.

use std::fmt::Write;

use super::parse::VERSION;
use crate::spec::{Criteria, Override, PairBy, Pattern, Policy};
use crate::text::{exact, printable};

/// `policy` as a file holds it, with its flags among the defaults. Views that were given as flags stay flags:
/// a slice that was meant for one look must not narrow every later check.
pub(super) fn as_saved(policy: &Policy) -> Policy {
    let flags = Criteria { setup: policy.flags.setup.clone().without_views(), ..policy.flags.clone() };
    let defaults = flags.over(&policy.defaults);
    let rule = defaults.rule.unwrap_or_default();
    let is_saved = |pattern: &Pattern| {
        let last = policy.overrides.iter().rfind(|each| each.pattern == *pattern);
        last.is_some_and(|each| each.criteria.exact == Some(true))
    };
    let exact_names = policy
        .exact
        .iter()
        .filter(|pattern| !is_saved(pattern))
        .map(|pattern| Override { pattern: pattern.clone(), criteria: Criteria::new().exact(true) });
    let overrides =
        policy.overrides.iter().cloned().chain(exact_names).map(|Override { pattern, criteria }| {
            let own_rule = criteria.rule.unwrap_or(rule);
            Override { pattern, criteria: criteria.restricted_to(own_rule) }
        });
    Policy {
        defaults: defaults.restricted_to(rule),
        overrides: overrides.collect(),
        pair_by: policy.pair_by,
        ..Policy::default()
    }
}

/// A key, and its value in TOML.
pub(super) type KeyValue = (&'static str, String);

fn quoted(text: &str) -> String {
    toml::Value::String(text.into()).to_string()
}

fn settings(leading: KeyValue, criteria: &Criteria) -> Vec<KeyValue> {
    let mut keys = vec![leading];
    keys.extend(criteria.rule.map(|rule| ("rule", quoted(&rule.to_string()))));
    keys.extend(criteria.preset.map(|preset| ("preset", quoted(&preset.to_string()))));
    keys.extend(criteria.thresholds.given().map(|(threshold, value)| (threshold.name(), exact(value))));
    keys.extend(criteria.equal_nan.map(|equal| ("equal-nan", equal.to_string())));
    keys.extend(criteria.region.as_deref().map(|region| ("region", quoted(region))));
    keys.extend(criteria.exact.map(|exact| ("exact", exact.to_string())));
    keys.extend(criteria.setup.given().into_iter().map(|(key, text)| (key, quoted(&text))));
    keys
}

/// What stands above the first override.
pub(super) fn top_settings(policy: &Policy) -> Vec<KeyValue> {
    let mut keys = settings(("version", VERSION.into()), &policy.defaults);
    if policy.pair_by != PairBy::Names {
        keys.insert(1, ("pair", quoted(&policy.pair_by.to_string())));
    }
    keys
}

pub(super) fn override_settings(Override { pattern, criteria }: &Override) -> Vec<KeyValue> {
    settings((if pattern.is_glob() { "match" } else { "name" }, quoted(&pattern.text)), criteria)
}

/// The comment of `criteria` follows the first setting, which says what the table is about.
fn write_table(out: &mut String, settings: &[KeyValue], criteria: &Criteria) {
    for (place, (key, value)) in settings.iter().enumerate() {
        _ = writeln!(out, "{key} = {value}");
        for line in criteria.comment.iter().filter(|_| place == 0).flat_map(|comment| comment.lines()) {
            _ = writeln!(out, "# {}", printable(line));
        }
    }
}

/// A file that judges as `policy` does, flags included.
pub(crate) fn to_text(policy: &Policy) -> String {
    let policy = as_saved(policy);
    let mut out = String::new();
    write_table(&mut out, &top_settings(&policy), &policy.defaults);
    for each in policy.overrides.iter() {
        out += "\n[[override]]\n";
        write_table(&mut out, &override_settings(each), &each.criteria);
    }
    out
}
