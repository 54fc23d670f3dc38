//! Finds the captures in or under a folder.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::invocation::Invocation;
use super::layout::{INVOCATION_ENDING, MANIFEST, UNFINISHED, invocation_file, number_of};
use super::read::Capture;
use crate::error::{Error, Result, bail};
use crate::format::{files_under, split_input};
use crate::parallel::Parallel;

/// A capture is an assertion's folder, or that of a member within it.
const LEVELS_BELOW_COMMAND: usize = 2;
/// What people save beside their captures.
const REPORT_ENDINGS: [&str; 5] = ["md", "png", "toml", "diff", "patch"];

pub(crate) struct Folder {
    pub captures: Vec<Capture>,
    /// Every command that saved into it, even one that captured nothing.
    pub invocations: Vec<Arc<Invocation>>,
    /// Whether it holds all that those saved, and not just one assertion.
    pub is_whole: bool,
}

fn name_of(root: &Path, folder: &Path) -> Result<String> {
    let name = folder.strip_prefix(root).unwrap_or(folder).to_string_lossy();
    if name.is_empty() {
        return Ok(root.canonicalize()?.file_name().unwrap_or_default().display().to_string());
    }
    Ok(name.into_owned())
}

/// The commands' files that have been read.
#[derive(Default)]
struct Invocations {
    by_path: HashMap<PathBuf, Arc<Invocation>>,
    in_order: Vec<Arc<Invocation>>,
}

impl Invocations {
    fn read(&mut self, path: &Path) -> Result<Arc<Invocation>> {
        let path = path.canonicalize().map_err(|error| Error::io(path, error))?;
        if let Some(known) = self.by_path.get(&path) {
            return Ok(known.clone());
        }
        let invocation = Arc::new(Invocation::read(&path)?);
        self.by_path.insert(path, invocation.clone());
        self.in_order.push(invocation.clone());
        Ok(invocation)
    }

    /// The file that lies beside a capture's folder, which may be above the folder that the user named.
    fn beside(&mut self, capture: &Path) -> Result<Option<Arc<Invocation>>> {
        let capture = capture.canonicalize()?;
        let beside = |folder: &Path| Some(invocation_file(folder.parent()?, number_of(folder.file_name()?)?));
        let mut paths = capture.ancestors().take(LEVELS_BELOW_COMMAND).filter_map(beside);
        paths.find(|path| path.exists()).map(|path| self.read(&path)).transpose()
    }
}

fn is_invocation(path: &Path) -> bool {
    path.to_string_lossy().ends_with(INVOCATION_ENDING) && path.file_name().and_then(number_of).is_some()
}

/// Whether `root` is a capture folder with no other data in it, which pooling would skip.
pub(crate) fn holds_only_captures(root: &Path) -> bool {
    let Ok(files) = files_under(root) else { return false };
    let is_captured = |path: &PathBuf| is_invocation(path) || path.with_file_name(MANIFEST).exists();
    let is_no_data = |path: &PathBuf| {
        let is_hidden = |part: &OsStr| part.as_encoded_bytes().starts_with(b".");
        let is_report =
            path.extension().is_some_and(|ending| REPORT_ENDINGS.iter().any(|known| ending == *known));
        is_report || path.strip_prefix(root).is_ok_and(|inner| inner.iter().any(is_hidden))
    };
    files.iter().all(|path| is_no_data(path) || is_captured(path)) && files.iter().any(is_captured)
}

/// Gives an error for what is no capture folder. That of a green run may have no captures.
pub(crate) fn find(root: &Path) -> Result<Folder> {
    let mut files =
        if root.is_dir() { files_under(root).map_err(|error| Error::io(root, error))? } else { Vec::new() };
    files.retain(|path| !path.strip_prefix(root).unwrap_or(path).to_string_lossy().contains(UNFINISHED));

    let folders = files.iter().filter(|path| path.ends_with(MANIFEST)).filter_map(|path| path.parent());
    let mut captures = folders.try_parallel_map(|folder| Capture::read(folder, name_of(root, folder)?))?;

    let mut invocations = Invocations::default();
    for path in files.iter().filter(|path| is_invocation(path)) {
        invocations.read(path)?;
    }
    let is_whole = !invocations.in_order.is_empty();
    for capture in &mut captures {
        capture.invocation = invocations.beside(&capture.folder)?;
    }

    if captures.is_empty() && invocations.in_order.is_empty() {
        // A path that does not exist gets that as its error.
        std::fs::metadata(split_input(root).0).map_err(|error| Error::io(root, error))?;
        bail!(
            "{}: not a capture folder; give both EXPECTED and ACTUAL, or a folder from `closeup capture`",
            root.display()
        );
    }
    Ok(Folder { captures, invocations: invocations.in_order, is_whole })
}
