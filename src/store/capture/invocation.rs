//! `001-command.toml`: where the captures of one command came from, and which of its tests failed.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::layout::invocation_file;
use super::manifest::{VERSION, damaged, is_default, parse_versioned};
use super::write::Batch;
use crate::error::{Error, Result};
use crate::spec::SharedFunction;
use crate::store::{read_text, write_text};
use crate::text::{counted, joined};

/// What may change a test's rounding. It holds none of the environment's other variables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Platform {
    /// The operating system and the architecture, as in `linux x86_64`.
    pub system: String,
    pub processor: Option<String>,
    /// The accelerator that the tests used.
    pub device: Option<String>,
    pub threads: Option<u32>,
    /// The version of each library that the tests loaded.
    pub libraries: BTreeMap<String, String>,
    /// The instruction set that a library chose for its kernels, where it says.
    pub kernels: BTreeMap<String, String>,
}

impl Platform {
    /// `AMD EPYC, 2 threads, numpy 2.4.6`
    pub fn describe(&self) -> String {
        let machine = self.device.as_ref().or(self.processor.as_ref()).unwrap_or(&self.system);
        let mut parts = vec![machine.clone()];
        parts.extend(self.threads.map(|threads| counted(threads, "thread")));
        for (library, version) in &self.libraries {
            let kernels = self.kernels.get(library).map(|kernels| format!(" ({kernels})"));
            parts.push(format!("{library} {version}{}", kernels.unwrap_or_default()));
        }
        joined(parts, ", ")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FailedTest {
    pub test: String,
    /// `FILE:LINE` of its first failure.
    pub place: Option<String>,
    /// Why a failure of it has no capture folder.
    pub missed: Option<String>,
    pub runs: usize,
    pub failures: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub failing_seeds: Vec<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Invocation {
    /// The words of the command that ran the tests.
    pub command: Vec<String>,
    pub exit_code: u8,
    /// Whether a signal ended it early.
    #[serde(default, skip_serializing_if = "is_default")]
    pub interrupted: bool,
    /// Whether `flaky` ran it, with experiments.
    #[serde(default, skip_serializing_if = "is_default")]
    pub experiments: bool,
    /// The first seed, and how many were asked for.
    pub seed: Option<u64>,
    pub seeds: Option<u32>,
    /// The Git commit, followed by `-dirty` if files had been changed.
    pub commit: Option<String>,
    /// The folder that the captures' file names start from, as seen from where the command was run.
    pub root: String,
    /// How many tests ran.
    pub tests: usize,
    pub platform: Platform,
    #[serde(default, skip_serializing_if = "is_default")]
    pub failed: Vec<FailedTest>,
    /// What the failed tests have in common, under `--functions`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub functions: Vec<SharedFunction>,
}

impl Invocation {
    /// The failed tests that have no capture folder.
    pub fn missed(&self) -> impl Iterator<Item = &FailedTest> {
        self.failed.iter().filter(|test| test.missed.is_some())
    }

    pub fn write(&self, batch: &Batch) -> Result<()> {
        let text = format!("version = {VERSION}\n{}", toml::to_string(self).map_err(Error::new)?);
        write_text(&invocation_file(batch.parent, batch.number), &text)
    }

    pub(super) fn read(path: &Path) -> Result<Self> {
        let read = || {
            let (_version, table) = parse_versioned(&read_text(path)?)?;
            table.try_into().map_err(damaged)
        };
        read().map_err(|error| Error::io(path, error))
    }
}
