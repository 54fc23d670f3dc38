//! `runs.json`: each time that an assertion ran, with or without its tensors.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::layout::RUNS;
use super::manifest::is_default;
use crate::analysis::Usage;
use crate::error::{Error, Result, bail, error};
use crate::store::write_atomically;
use crate::tensor::InputFile;

/// Room for a million runs.
const MAX_BYTES: u64 = 1 << 30;

/// Why a test was run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Purpose {
    /// As the user asked. The other purposes are the experiments of `flaky`.
    #[default]
    Ordinary,
    /// A failing seed again.
    Replay,
    /// A failing seed, with each random float moved by up to this share of itself.
    Shake(f64),
    /// A seed that plays no part in tuning, and so can test its result.
    HeldOut,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Run {
    /// Its test, where that is not the manifest's. A line that never failed has one folder for all its tests.
    #[serde(default, skip_serializing_if = "is_default")]
    pub test: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub seed: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub purpose: Purpose,
    /// Whether the assertion failed in the test. Folders before version 3 do not say.
    pub failed: Option<bool>,
    /// The number in the names of its two files, if its tensors were kept.
    #[serde(default, skip_serializing_if = "is_default")]
    pub number: Option<usize>,
    /// Its figures under the test's own criteria, if its sides could be compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// How many arrays had been shaken when the assertion ran.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shaken: u64,
    /// Shakes with one pattern moved each float the same way, and differ only in how far.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pattern: u32,
    /// One step at 1 of the narrowest float type among the inputs, for a seeded run that failed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub input_step: Option<f64>,
}

impl Run {
    /// Whether its test is known to have failed here.
    pub fn has_failed(&self) -> bool {
        self.failed == Some(true)
    }
}

pub(crate) fn write_runs(folder: &Path, runs: &[Run]) -> Result<()> {
    write_atomically(&folder.join(RUNS), |out| serde_json::to_writer(out, runs).map_err(Error::new))
}

fn parse(path: &Path, stored: usize) -> Result<Vec<Run>> {
    if InputFile::new(path)?.len() > MAX_BYTES {
        bail!("larger than the limit of 1 GiB; capture fewer seeds at a time");
    }
    let runs: Vec<Run> = serde_json::from_slice(&std::fs::read(path)?)
        .map_err(|cause| error!("damaged ({cause}); capture it again"))?;
    let ordinary = runs.iter().filter(|run| run.purpose == Purpose::Ordinary);
    if !ordinary.filter_map(|run| run.number).eq(1..=stored) {
        bail!("it does not list the runs that capture.toml counts; capture it again");
    }
    Ok(runs)
}

/// `stored` is the manifest's count of the runs that have their tensors.
pub(super) fn read_runs(folder: &Path, stored: usize) -> Result<Vec<Run>> {
    let path = folder.join(RUNS);
    if stored > 0 && !path.exists() {
        return Ok((1..=stored).map(|number| Run { number: Some(number), ..Run::default() }).collect());
    }
    parse(&path, stored).map_err(|error| Error::io(&path, error))
}
