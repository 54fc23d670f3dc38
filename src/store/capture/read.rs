//! Opens a capture folder, or a folder of them.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::find::{Capture, Folder, find};
use super::manifest::Manifest;
use crate::error::{Result, bail};
use crate::load::Recorded;
use crate::text::{counted, joined};

/// With more assertions than this, a note for each would bury the verdicts. Their names say enough.
const MOST_NOTES: usize = 3;

impl Capture {
    fn origin(&self) -> String {
        let Manifest { test, function, file, line, helper, guess, .. } = &self.manifest;
        let through = helper.as_ref().map(|helper| format!(", through {helper}")).unwrap_or_default();
        let origin = format!("{function} at {file}:{line}{through}, in {test}");
        if !guess {
            return origin;
        }
        format!("{origin}. It is a guess: the test's own limit may differ, and its passing runs are not here")
    }

    fn losses(&self) -> Option<String> {
        let counts =
            [(self.manifest.lost_failing, "failing run"), (self.manifest.lost_passing, "passing run")];
        let lost: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect();
        (!lost.is_empty()).then(|| format!("{} could not be saved", joined(lost, " and ")))
    }
}

fn notes(captures: &[Capture]) -> BTreeMap<String, String> {
    // The members of one assertion share a note.
    let mut seen = HashSet::new();
    let distinct: Vec<_> =
        captures.iter().filter(|capture| seen.insert((capture.origin(), capture.losses()))).collect();
    let mut notes = BTreeMap::new();
    if distinct.len() <= MOST_NOTES {
        for capture in distinct {
            let parts = [Some(capture.origin()), capture.losses()];
            notes.insert(capture.name.clone(), joined(parts.into_iter().flatten(), "; "));
        }
        return notes;
    }
    let lossy: Vec<_> = distinct.iter().filter_map(|each| Some((&each.name, each.losses()?))).collect();
    if let Some((name, losses)) = lossy.first() {
        let others = match lossy.len() - 1 {
            0 => String::new(),
            count => format!("; runs are missing from {} too", counted(count, "other capture")),
        };
        notes.insert(name.to_string(), format!("{losses}{others}"));
    }
    notes
}

/// The runs of every capture in or under `root`, and a few notes, each under the name that it is about.
pub(crate) fn open(root: &Path) -> Result<(Vec<Recorded>, BTreeMap<String, String>)> {
    let Folder { captures, .. } = find(root)?;
    let recorded: Vec<_> = captures.iter().flat_map(Capture::all_recorded).collect();
    if recorded.is_empty() {
        bail!("{}: no tensors were captured", root.display());
    }
    Ok((recorded, notes(&captures)))
}
