//! The command line that gives a result again.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory};

use super::args::Cli;
use crate::load::Derivation;
use crate::rule::Threshold;
use crate::spec::{Criteria, Policy};
use crate::store::tolerances;
use crate::text::{is_unprintable, joined};

/// One shell word, with no control character in it.
pub(super) fn quoted(word: &OsStr) -> String {
    let Some(text) = word.to_str().filter(|text| !text.chars().any(is_unprintable)) else {
        return format!("$'{}'", word.as_bytes().escape_ascii());
    };
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:,+%@".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A flag as it was given. The inputs have no name.
struct Given {
    name: String,
    words: String,
}

/// One use of `arg`, in words that clap reads as it did the first time.
fn words_of<'a>(arg: &Arg, values: impl Iterator<Item = &'a OsStr>) -> String {
    let values: Vec<_> = values.filter(|_| arg.get_action().takes_values()).collect();
    let has_dash = |value: &OsStr| value.len() > 1 && value.as_bytes().starts_with(b"-");
    let Some(name) = arg.get_long() else {
        let path = |value: &&OsStr| format!("{}{}", if has_dash(value) { "./" } else { "" }, quoted(value));
        return joined(values.iter().map(path), " ");
    };
    match values[..] {
        [] => format!("--{name}"),
        [value] if has_dash(value) && !arg.is_allow_hyphen_values_set() => {
            format!("--{name}={}", quoted(value))
        }
        _ => format!("--{name} {}", joined(values.into_iter().map(quoted), " ")),
    }
}

/// The flags that the screen can change, as `criteria` have them.
fn criteria_flags(criteria: &Criteria) -> Vec<String> {
    let mut flags = Vec::new();
    flags.extend(criteria.rule.map(|rule| format!("--rule {rule}")));
    flags.extend(criteria.preset.map(|preset| format!("--preset {preset}")));
    for (threshold, value) in criteria.thresholds.given() {
        flags.push(format!("--{threshold} {}", threshold.show(value)));
    }
    flags.extend(criteria.equal_nan.map(|equal| if equal { "--equal-nan" } else { "--no-equal-nan" }.into()));
    flags
}

/// Saves the tolerance file's part of `policy` under a new name, and returns that as a shell word.
fn snapshot(policy: &Policy) -> String {
    let file = Policy { flags: Criteria::new(), exact: Vec::new(), ..policy.clone() };
    let kept = tempfile::Builder::new()
        .prefix("closeup-")
        .suffix(".toml")
        .tempfile()
        .ok()
        .and_then(|file| file.keep().ok());
    match kept {
        Some((_, path)) if tolerances::write(&path, &file).is_ok() => quoted(path.as_os_str()),
        _ => "EDITED-TOLERANCES.toml".into(),
    }
}

pub(super) struct Reproducer {
    given: Vec<Given>,
    config: Option<PathBuf>,
}

impl Reproducer {
    /// `matches` are those of the subcommand, if there is one.
    pub fn new(matches: &ArgMatches, config: Option<PathBuf>) -> Self {
        let command = Cli::command();
        // `tune` has every flag that bears on a result.
        let tune = command.find_subcommand("tune").expect("tune is a subcommand");
        let bears_on_result =
            |arg: &&Arg| arg.get_help_heading() != Some("Output") && arg.get_long() != Some("write");
        let mut given = Vec::new();
        for arg in tune.get_arguments().filter(bears_on_result) {
            let id = arg.get_id().as_str();
            // clap panics when asked about an id that the subcommand lacks.
            let is_present = matches.ids().any(|known| known == id);
            if !is_present || matches.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            for values in matches.get_raw_occurrences(id).into_iter().flatten() {
                given.push(Given {
                    name: arg.get_long().unwrap_or_default().into(),
                    words: words_of(arg, values),
                });
            }
        }
        Self { given, config }
    }

    pub fn command(&self, subcommand: &str) -> String {
        format!("closeup {subcommand} {}", joined(self.given.iter().map(|flag| &flag.words), " "))
    }

    /// Whether the tolerance file, as it is on disk now, still says what `policy` does.
    fn config_holds(&self, policy: &Policy) -> bool {
        let Ok(file) = self.config.as_deref().map_or_else(|| Ok(Policy::default()), tolerances::read) else {
            return false;
        };
        let pairs_alike = file.pair_by == policy.pair_by || self.given.iter().any(|flag| flag.name == "pair");
        file.defaults == policy.defaults && file.overrides == policy.overrides && pairs_alike
    }

    /// The `check` command for the policy on screen.
    pub fn live(&self, policy: &Policy, derivation: Option<Derivation>) -> String {
        let mut flags = match policy.flags.rule {
            Some(rule) => criteria_flags(&policy.flags.clone().restricted_to(rule)),
            None => criteria_flags(&policy.flags),
        };
        let mut replaced = vec!["rule", "preset", "equal-nan", "no-equal-nan", "threshold", "argmax"];
        replaced.extend(Threshold::ALL.map(Threshold::name));
        replaced.push("reshape");
        let reshape = policy.flags.setup.given().into_iter().find(|(key, _)| *key == "reshape");
        flags.extend(reshape.map(|(key, shape)| format!("--{key}={}", quoted(shape.as_ref()))));
        if let Some(derivation) = derivation {
            flags.push(format!("--{derivation}"));
            replaced.extend(["operands", "op", "lhs-quant", "rhs-quant"]);
        }
        if !self.config_holds(policy) {
            flags.push(format!("--config {}", snapshot(policy)));
            replaced.push("config");
        }
        let kept = self.given.iter().filter(|flag| !replaced.contains(&flag.name.as_str()));
        format!("closeup check {}", joined(kept.map(|flag| &flag.words).chain(&flags), " "))
    }
}
