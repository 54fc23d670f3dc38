//! Opens a capture folder, or a folder of them.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::layout::{MANIFEST, TOLERANCES, UNFINISHED, run_files};
use super::manifest::{Manifest, parse_manifest};
use crate::error::{Error, Result, bail};
use crate::format::{files_under, split_input};
use crate::load::Recorded;
use crate::spec::{Call, Criteria};
use crate::store::{read_text, tolerances};
use crate::text::{counted, joined};

/// With more assertions than this, a note for each would bury the verdicts. Their names say enough.
const MOST_NOTES: usize = 3;

struct Capture {
    name: String,
    manifest: Manifest,
}

impl Capture {
    /// One run, counted from 1. `own` are the criteria of the capture's tolerance file.
    fn recorded(&self, folder: &Path, run: usize, own: &Criteria) -> Recorded {
        let manifest = &self.manifest;
        let criteria = Criteria {
            objection: manifest.objection_to(run),
            is_disputed: manifest.disputed.contains(&run),
            call: Some(manifest.call.clone()).filter(|call| *call != Call::default()),
            ..own.clone()
        };
        let [expected, actual] = run_files(folder, run);
        Recorded {
            name: self.name.clone(),
            run: actual.display().to_string(),
            files: [expected, actual],
            criteria,
        }
    }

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

/// `None` for a folder that is still being written.
fn name_of(root: &Path, folder: &Path) -> Result<Option<String>> {
    let name = folder.strip_prefix(root).unwrap_or(folder).to_string_lossy();
    if name.is_empty() {
        return Ok(Some(root.canonicalize()?.file_name().unwrap_or_default().display().to_string()));
    }
    Ok((!name.contains(UNFINISHED)).then(|| name.into_owned()))
}

/// The runs of every capture in or under `root`, and a few notes, each under the name that it is about.
pub(crate) fn open(root: &Path) -> Result<(Vec<Recorded>, BTreeMap<String, String>)> {
    let files =
        if root.is_dir() { files_under(root).map_err(|error| Error::io(root, error))? } else { Vec::new() };
    let mut recorded = Vec::new();
    let mut captures = Vec::new();
    for path in files.iter().filter(|path| path.ends_with(MANIFEST)) {
        let folder = path.parent().unwrap_or(root);
        let Some(name) = name_of(root, folder)? else { continue };
        let (runs, manifest) =
            read_text(path).and_then(|text| parse_manifest(&text)).map_err(|error| Error::io(path, error))?;
        let own = tolerances::read(&folder.join(TOLERANCES))?.criteria(&name, &Criteria::new());
        let capture = Capture { name, manifest };
        recorded.extend((1..=runs).map(|run| capture.recorded(folder, run, &own)));
        captures.push(capture);
    }
    if recorded.is_empty() {
        // A path that does not exist gets that as its error.
        std::fs::metadata(split_input(root).0).map_err(|error| Error::io(root, error))?;
        bail!("{}: not a capture folder; give both EXPECTED and ACTUAL", root.display());
    }
    Ok((recorded, notes(&captures)))
}
