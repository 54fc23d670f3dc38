//! Reads all of one capture but its tensors.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::invocation::Invocation;
use super::layout::{MANIFEST, TOLERANCES, run_files};
use super::manifest::{Manifest, parse_manifest};
use super::runs::{Purpose, Run, read_runs};
use crate::error::{Error, Result};
use crate::load::Recorded;
use crate::spec::{Call, Criteria, Experiment};
use crate::store::{read_text, tolerances};

/// One pair of tensors of one assertion, over all its runs.
pub(crate) struct Capture {
    pub name: String,
    pub folder: PathBuf,
    pub manifest: Manifest,
    /// The test's own.
    pub criteria: Criteria,
    /// The runs that the user asked for.
    pub runs: Vec<Run>,
    /// The runs that `flaky` added.
    pub experiments: Vec<Run>,
    /// What those show. It is judged when the captures are pooled.
    pub experiment: Option<Experiment>,
    /// Folders before version 3 have none, nor has one that was copied alone.
    pub invocation: Option<Arc<Invocation>>,
}

impl Capture {
    pub(super) fn read(folder: &Path, name: String) -> Result<Self> {
        let path = folder.join(MANIFEST);
        let parsed = read_text(&path).and_then(|text| parse_manifest(&text));
        let (stored, manifest) = parsed.map_err(|error| Error::io(&path, error))?;
        let criteria = Criteria {
            call: Some(manifest.call.clone()).filter(|call| *call != Call::default()),
            ..tolerances::read(&folder.join(TOLERANCES))?.criteria(&name, &Criteria::new())
        };
        let (runs, experiments) =
            read_runs(folder, stored)?.into_iter().partition(|run| run.purpose == Purpose::Ordinary);
        Ok(Self {
            name,
            folder: folder.into(),
            manifest,
            criteria,
            runs,
            experiments,
            experiment: None,
            invocation: None,
        })
    }

    /// What to load for a run, if its tensors were kept.
    pub fn recorded(&self, run: &Run) -> Option<Recorded> {
        let number = run.number?;
        let criteria = Criteria {
            objection: self.manifest.objection_to(number),
            is_disputed: self.manifest.disputed.contains(&number),
            ..self.criteria.clone()
        };
        let [expected, actual] = run_files(&self.folder, number);
        let run = actual.display().to_string();
        Some(Recorded { name: self.name.clone(), run, files: [expected, actual], criteria })
    }

    /// The runs that the user asked for, and that failed.
    pub fn failures(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.has_failed())
    }

    /// The id of the test that made a run.
    pub fn test_of<'a>(&'a self, run: &'a Run) -> &'a str {
        run.test.as_ref().unwrap_or(&self.manifest.test)
    }

    /// Why the assertion failed in a run, where the values do not show it.
    pub fn objection_to(&self, run: &Run) -> Option<String> {
        self.manifest.objection_to(run.number?)
    }
}
