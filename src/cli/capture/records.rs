//! From the plugin's records to capture folders: one for each assertion, with all its runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::api::compare_files;
use crate::error::{Error, Result};
use crate::format::files_under;
use crate::rule::Threshold;
use crate::spec::Criteria;
use crate::store::capture::{self, Manifest};
use crate::text::counted;

/// One pair of tensors, from one call in one run.
#[derive(Deserialize)]
struct Record {
    #[serde(flatten)]
    manifest: Manifest,
    /// How many times the test had reached this line before.
    occurrence: u32,
    run: u32,
    failed: bool,
    rule: String,
    /// As text, which can hold `inf`. `None` leaves the rule's default.
    atol: Option<String>,
    rtol: Option<String>,
    equal_nan: bool,
    /// Expected and actual.
    files: [PathBuf; 2],
}

impl Record {
    fn criteria(&self) -> Result<Criteria> {
        let mut criteria = Criteria::new().rule(self.rule.parse()?).equal_nan(self.equal_nan);
        for (threshold, text) in [(Threshold::Atol, &self.atol), (Threshold::Rtol, &self.rtol)] {
            criteria.thresholds[threshold] = text.as_deref().map(|text| threshold.parse(text)).transpose()?;
        }
        Ok(criteria)
    }
}

pub(super) struct Finished {
    pub folders: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

fn save(target: (&Path, u64), runs: &[Record]) -> Result<PathBuf> {
    let lead = runs.iter().find(|run| run.failed).unwrap_or(&runs[0]);
    let criteria = lead.criteria()?;
    // A failed test must never open as PASS. The members of a sequence are spared, since one fails for all.
    let is_disputed = |Record { failed, manifest, files, .. }: &Record| {
        *failed
            && manifest.member.is_none()
            && manifest.objection.is_none()
            && compare_files(&files[0], &files[1], &criteria).is_ok_and(|report| report.passed)
    };
    let disputed = (1..).zip(runs).filter(|(_, run)| is_disputed(run)).map(|(number, _)| number).collect();
    capture::save(
        target,
        &Manifest { disputed, ..lead.manifest.clone() },
        &criteria,
        runs.len(),
        |run, files| {
            Ok(runs[run].files.iter().zip(files).try_for_each(|(from, to)| std::fs::rename(from, to))?)
        },
    )
}

/// `None` means that the plugin never ran.
pub(super) fn finish(staging: &Path, target: (&Path, u64)) -> Result<Option<Finished>> {
    let Ok(log) = std::fs::read_to_string(staging.join("warnings")) else { return Ok(None) };
    let mut warnings: Vec<String> = log.lines().map(Into::into).collect();
    let mut assertions: BTreeMap<_, Vec<Record>> = BTreeMap::new();
    for path in
        files_under(staging)?.iter().filter(|path| path.extension().is_some_and(|ending| ending == "json"))
    {
        let record: Record = serde_json::from_slice(&std::fs::read(path)?).map_err(Error::new)?;
        let Manifest { test, file, line, function, member, .. } = record.manifest.clone();
        // Runs under other thresholds are not runs of the same assertion.
        let thresholds = (record.atol.clone(), record.rtol.clone());
        assertions
            .entry((test, file, line, record.occurrence, function, member, thresholds))
            .or_default()
            .push(record);
    }
    let (total, failed) = (assertions.len(), |runs: &[Record]| runs.iter().any(|run| run.failed));
    if assertions.values().any(|runs| failed(runs)) {
        assertions.retain(|_, runs| failed(runs));
    }
    let mut folders = Vec::new();
    for runs in assertions.values_mut() {
        runs.sort_by_key(|record| record.run);
        match save(target, runs) {
            Ok(folder) => folders.push(folder),
            Err(error) => warnings.push(format!("{} was not saved: {error}", runs[0].manifest.test)),
        }
    }
    warnings.sort();
    warnings.dedup();
    if warnings.len() > 10 {
        let more = warnings.split_off(10).len();
        warnings.push(format!("and {more} more"));
    }
    if total > assertions.len() {
        crate::cli::say(format_args!(
            "left out {} that never failed",
            counted(total - assertions.len(), "assertion")
        ));
    }
    Ok(Some(Finished { folders, warnings }))
}
