//! The command line that gives a result again.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory};

use super::args::Cli;
use crate::load::Derivation;
use crate::rule::Threshold;
use crate::spec::Criteria;
use crate::spec::Policy;
use crate::store::{tolerances, write_text};
use crate::text::{is_unprintable, joined};

/// One shell word, with no control character in it.
pub(super) fn quoted(word: &OsStr) -> String {
    match word.to_str().filter(|text| !text.chars().any(is_unprintable)) {
        Some(text)
            if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./:,+%@".contains(c)) =>
        {
            text.into()
        }
        Some(text) => format!("'{}'", text.replace('\'', r"'\''")),
        None => format!("$'{}'", word.as_bytes().escape_ascii()),
    }
}

pub(super) struct Reproducer {
    /// Each flag that was given, with its words. The inputs have no flag.
    given: Vec<(String, String)>,
}

impl Reproducer {
    pub fn new(matches: &ArgMatches) -> Self {
        let (command, mut given) = (Cli::command(), Vec::new());
        for arg in command.get_arguments().filter(|arg| arg.get_help_heading() != Some("Output")) {
            let id = arg.get_id().as_str();
            if matches.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            for values in matches.get_raw_occurrences(id).into_iter().flatten() {
                let values =
                    values.filter(|_| arg.get_action().takes_values()).map(|value| match value.as_bytes() {
                        [b'-', ..] if arg.is_positional() => format!("./{}", quoted(value)),
                        _ => quoted(value),
                    });
                let words = arg.get_long().map(|long| format!("--{long}")).into_iter().chain(values);
                given.push((arg.get_long().unwrap_or_default().into(), joined(words, " ")));
            }
        }
        Self { given }
    }

    pub fn command(&self, subcommand: &str) -> String {
        format!("closeup {subcommand} {}", joined(self.given.iter().map(|(_, words)| words), " "))
    }

    /// The `check` command for thresholds that were changed on the screen.
    pub fn live(&self, start: &Policy, now: &Policy, derivation: Option<Derivation>) -> String {
        let Criteria { rule, preset, thresholds, equal_nan, .. } =
            now.flags.rule.into_iter().fold(now.flags.clone(), Criteria::restricted_to);
        let mut flags: Vec<_> = rule.iter().map(|rule| format!("--rule {rule}")).collect();
        flags.extend(preset.map(|preset| format!("--preset {preset}")));
        flags.extend(
            thresholds.given().map(|(threshold, value)| format!("--{threshold} {}", threshold.show(value))),
        );
        flags.extend(equal_nan.map(|equal| if equal { "--equal-nan" } else { "--no-equal-nan" }.into()));
        flags.extend(derivation.map(|derivation| format!("--{derivation}")));
        // No flag can say that a tolerance file was edited.
        let edited = (&start.overrides, &start.defaults) != (&now.overrides, &now.defaults);
        if edited {
            let file = Policy { flags: Criteria::new(), exact: Vec::new(), ..now.clone() };
            let path = tempfile::Builder::new()
                .prefix("closeup-")
                .suffix(".toml")
                .tempfile()
                .ok()
                .and_then(|file| file.keep().ok());
            let saved = path.filter(|(_, path)| write_text(path, &tolerances::to_text(&file)).is_ok());
            flags.push(format!(
                "--config {}",
                saved.map_or("EDITED-TOLERANCES.toml".into(), |(_, path)| quoted(path.as_os_str()))
            ));
        }
        let replaced = |flag: &str| {
            matches!(flag, "rule" | "preset" | "equal-nan" | "no-equal-nan" | "threshold" | "argmax")
                || flag == "config" && edited
                || derivation.is_some() && matches!(flag, "operands" | "op" | "lhs-quant" | "rhs-quant")
                || Threshold::ALL.iter().any(|threshold| threshold.to_string() == flag)
        };
        let kept = self.given.iter().filter(|(flag, _)| !replaced(flag)).map(|(_, words)| words);
        format!("closeup check {}", joined(kept.chain(&flags), " "))
    }
}
