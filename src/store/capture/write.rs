//! Writes capture folders, each of which appears whole or not at all.

use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::layout::{MANIFEST, TOLERANCES, UNFINISHED, number_of, run_files};
use super::manifest::Manifest;
use crate::error::{Error, Result, bail};
use crate::format::npy;
use crate::spec::{Criteria, Policy};
use crate::store::{tolerances, write_atomically, write_text};
use crate::tensor::Tensor;
use crate::text::joined;

/// The most that a folder of captures may hold, unless the user says otherwise.
pub(crate) const DEFAULT_CAP: u64 = 2 << 30;
/// These keep a name readable in a table, and far below any disk's limit.
const LONGEST_TEST: usize = 80;
const LONGEST_MEMBER: usize = 60;
/// That of any new folder, before the umask.
const FOLDER_MODE: u32 = 0o777;

/// A name that is safe in any shell and on any disk, whatever the text holds.
fn safe_name(text: &str, separator: &str, longest: usize) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    joined(words, separator).chars().take(longest).collect()
}

/// `name`, then `name-2`, `name-3` and so on.
fn candidates(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(name.to_string()).chain((2_u64..).map(move |copy| format!("{name}-{copy}")))
}

/// Makes the subfolder for one member of an assertion.
pub(crate) fn member_folder(assertion: &Path, member: &str) -> Result<PathBuf> {
    let mut name = safe_name(member, ".", LONGEST_MEMBER);
    if name.is_empty() {
        name = "member".into();
    }
    let mut folders = candidates(&name).map(|name| assertion.join(name));
    let folder = folders.find(|folder| !folder.exists()).expect("the candidates have no end");
    std::fs::create_dir(&folder)?;
    Ok(folder)
}

/// Writes all but the tensors.
pub(crate) fn describe(folder: &Path, manifest: &Manifest, criteria: &Criteria, runs: usize) -> Result<()> {
    let policy = Policy { defaults: criteria.clone(), ..Policy::default() };
    tolerances::write(&folder.join(TOLERANCES), &policy)?;
    write_text(&folder.join(MANIFEST), &manifest.to_text(runs)?)
}

/// The bytes of the finished captures. Files may come and go while it counts.
pub(crate) fn bytes_under(folder: &Path) -> u64 {
    let mut total = 0;
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let is_finished = !entry.file_name().to_string_lossy().starts_with(UNFINISHED);
        match entry.metadata() {
            Ok(metadata) if metadata.is_dir() && is_finished => total += bytes_under(&entry.path()),
            Ok(metadata) if metadata.is_file() => total += metadata.len(),
            _ => {}
        }
    }
    total
}

/// The captures of one command, whose names begin with one number.
pub(crate) struct Batch<'a> {
    pub parent: &'a Path,
    pub number: u64,
}

impl<'a> Batch<'a> {
    pub fn next_in(parent: &'a Path) -> Self {
        let names = parent.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        let last = names.filter_map(|name| number_of(&name)).max();
        Self { parent, number: last.map_or(1, |last| last + 1) }
    }

    fn name(&self, manifest: &Manifest) -> String {
        let test = manifest.test.split_once(".py::").map_or(manifest.test.as_str(), |(_, test)| test);
        let mark = if manifest.guess { "-guess" } else { "" };
        format!("{:03}-{}-L{}{mark}", self.number, safe_name(test, "-", LONGEST_TEST), manifest.line)
    }

    /// Makes the folder of one assertion, which `fill` writes under another name.
    pub fn save(&self, manifest: &Manifest, fill: &dyn Fn(&Path) -> Result<()>) -> Result<PathBuf> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(UNFINISHED).permissions(PermissionsExt::from_mode(FOLDER_MODE));
        let draft = builder.tempdir_in(self.parent)?;
        fill(draft.path())?;
        // A rename never replaces a folder that holds files, so two writers cannot take one name.
        for name in candidates(&self.name(manifest)) {
            let target = self.parent.join(name);
            match std::fs::rename(draft.path(), &target) {
                Ok(()) => return Ok(target),
                Err(_) if target.exists() => {}
                Err(error) => return Err(Error::io(&target, error)),
            }
        }
        unreachable!("the candidates have no end")
    }
}

/// Makes the capture folder of one pair under `parent`, and returns it.
pub(crate) fn save_tensors(
    parent: &Path,
    manifest: &Manifest,
    criteria: &Criteria,
    sides: &[Tensor; 2],
) -> Result<PathBuf> {
    std::fs::create_dir_all(parent).map_err(|error| Error::io(parent, error))?;
    // Tests that fail together take turns, or each would find room under the cap. A network disk may refuse
    // to lock a folder, which is no reason to lose the capture.
    let turn = File::open(parent)?;
    _ = turn.lock();
    let needed: usize = sides.iter().map(|side| side.len() * side.dtype().size()).sum();
    if bytes_under(parent) + needed as u64 > DEFAULT_CAP {
        bail!("{} would pass its cap of 2 GiB; delete old captures", parent.display());
    }
    Batch::next_in(parent).save(manifest, &|folder| {
        for (path, side) in run_files(folder, 1).iter().zip(sides) {
            write_atomically(path, |out| npy::write(side, out))?;
        }
        describe(folder, manifest, criteria, 1)
    })
}
