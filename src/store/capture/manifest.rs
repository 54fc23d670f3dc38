//! `capture.toml`: where an assertion came from, and what its arrays cannot show.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, bail, error};
use crate::spec::Call;

/// Version 1 lacks `helper`, `guess`, `objected`, the lost runs and `call`. Version 2 lacks `source_hash`,
/// `runs.json` and the command's file. Both are read too.
pub(super) const VERSION: i64 = 3;
/// The most runs that `--repeat` makes, and that a folder may claim.
pub(crate) const MAX_RUNS: usize = 100_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub test: String,
    pub function: String,
    pub file: String,
    pub line: u32,
    /// The [`source_hash`] of `file` when the test ran.
    pub source_hash: Option<String>,
    /// `FILE:LINE` of the assertion itself, where the test reached it through a helper.
    pub helper: Option<String>,
    /// The tensor's place in a sequence or a mapping.
    pub member: Option<String>,
    /// Whether the arrays and the tolerance were inferred from the failing line.
    #[serde(default, skip_serializing_if = "is_default")]
    pub guess: bool,
    /// Why the assertion failed, where the values do not show it.
    pub objection: Option<String>,
    /// The runs, from 1, that the objection applies to. Empty means all of them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub objected: Vec<usize>,
    /// The runs, from 1, that failed in the test and pass under its rule here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub disputed: Vec<usize>,
    /// The runs that took place but are not in the folder.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost_passing: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost_failing: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub call: Call,
}

/// Tells whether a source file is still the one that ran.
pub(crate) fn source_hash(source: &[u8]) -> String {
    format!("{:08x}-{}", crc32fast::hash(source), source.len())
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Manifest {
    pub(super) fn to_text(&self, runs: usize) -> Result<String> {
        Ok(format!("version = {VERSION}\nruns = {runs}\n{}", toml::to_string(self).map_err(Error::new)?))
    }

    pub(super) fn objection_to(&self, run: usize) -> Option<String> {
        self.objection.clone().filter(|_| self.objected.is_empty() || self.objected.contains(&run))
    }
}

pub(super) fn damaged(cause: toml::de::Error) -> Error {
    error!("damaged ({}); capture it again", cause.message())
}

/// The version and the keys of one of a capture folder's TOML files, if this release knows that version.
pub(super) fn parse_versioned(text: &str) -> Result<(i64, toml::Table)> {
    let table: toml::Table = text.parse().map_err(damaged)?;
    match table.get("version").and_then(toml::Value::as_integer) {
        Some(version @ 1..=VERSION) => Ok((version, table)),
        _ => bail!("this closeup reads versions 1 to {VERSION} only; upgrade it"),
    }
}

/// The number of runs that have their tensors, and the rest.
pub(crate) fn parse_manifest(text: &str) -> Result<(usize, Manifest)> {
    let (version, table) = parse_versioned(text)?;
    let Some(runs) = table.get("runs").and_then(toml::Value::as_integer) else {
        bail!("damaged (missing field `runs`); capture it again");
    };
    // From version 3 on, a passing assertion may have only its figures.
    let fewest = i64::from(version < 3);
    if !(fewest..=MAX_RUNS as i64).contains(&runs) {
        bail!("it claims {runs} runs, and the limit is 1 to 100,000; capture it again");
    }
    Ok((runs as usize, table.try_into().map_err(damaged)?))
}
