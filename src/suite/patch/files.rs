//! Finds each test's source as it was captured, and gathers its edits.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::diff::{self, Edit};
use super::edits::{self, NOT_AT_THE_LINE, Refusal};
use super::template;
use crate::analysis::Bound;
use crate::sort::Sort;
use crate::store::capture::source_hash;
use crate::store::read_text;
use crate::suite::row::{Row, Source};
use crate::text::is_unprintable;

pub(crate) struct Patch {
    /// For `git apply` or `patch -p1`. It is empty where nothing changes.
    pub diff: String,
    /// For each change that was asked for, why the diff lacks it, if it does.
    pub left: Vec<Option<Refusal>>,
    /// Where to apply it, for files that are not under the current folder.
    pub folders: BTreeSet<PathBuf>,
}

/// A source file as it is now.
struct SourceFile {
    /// From `folder`, or else from the current one.
    path: String,
    folder: Option<PathBuf>,
    text: String,
    hash: String,
}

/// `name` starts from `root`, or else from the current folder, as after a copy from another machine.
fn open(name: &str, root: Option<&str>) -> Result<SourceFile, Refusal> {
    let root = root.and_then(|root| Path::new(root).canonicalize().ok());
    let candidates = root.iter().map(|root| root.join(name)).chain([name.into()]);
    let found =
        candidates.filter_map(|path| path.canonicalize().ok()).next().ok_or("its source is not here")?;
    let here = Path::new(".").canonicalize().ok();
    let below =
        |folder: &Option<PathBuf>| found.strip_prefix(folder.as_ref()?).ok()?.to_str().map(String::from);
    let (path, folder) = match (below(&here), below(&root)) {
        (Some(path), _) => (path, None),
        (None, Some(path)) => (path, root),
        (None, None) => return Err("its source is outside the project".into()),
    };
    if path.contains(is_unprintable) {
        return Err("a diff cannot hold its file's name".into());
    }
    let text = read_text(&found).map_err(|error| format!("its source cannot be read: {error}"))?;
    Ok(SourceFile { path, folder, hash: source_hash(text.as_bytes()), text })
}

/// The version of a row's source that is still there.
fn current<'a>(row: &'a Row, file: &SourceFile) -> Result<&'a Source, Refusal> {
    if row.sources.iter().all(|source| source.hash.is_none()) {
        return Err("its capture does not say which source ran; capture it again".into());
    }
    let source = row.sources.iter().find(|source| source.hash.as_ref() == Some(&file.hash));
    source.ok_or_else(|| "its source has changed since the capture".into())
}

fn edits_of(row: &Row, new: Bound, file: &SourceFile, lines: &[&str]) -> Result<Vec<Edit>, Refusal> {
    let call = &current(row, file)?.call;
    let arguments = match &call.template {
        Some(template) if !row.file.ends_with(".py") && call.arguments.is_empty() => {
            template::arguments(template, &file.text, row.line as usize).ok_or(NOT_AT_THE_LINE)?
        }
        _ => call.arguments.clone(),
    };
    let edits = edits::of(&arguments, row.bound(), new, lines)?;
    if row.shares_arguments {
        return Err("its number also sets another tolerance".into());
    }
    Ok(edits)
}

impl Patch {
    /// Gives each row its new bound, where the source allows.
    pub fn of(changes: &[(&Row, Bound)]) -> Self {
        let mut patch =
            Self { diff: String::new(), left: vec![None; changes.len()], folders: BTreeSet::new() };
        let file_of = |&nth: &usize| &changes[nth].0.file;
        let mut by_file: Vec<_> = (0..changes.len()).collect();
        by_file.order_by_key(file_of);
        for places in by_file.chunk_by(|one, other| file_of(one) == file_of(other)) {
            let root = changes[places[0]].0.sources[0].root.as_deref();
            match open(file_of(&places[0]), root) {
                Ok(file) => patch.add_file(&file, changes, places),
                Err(reason) => places.iter().for_each(|&nth| patch.left[nth] = Some(reason.clone())),
            }
        }
        patch
    }

    /// The new lines, without their indentation.
    pub fn added_lines(&self) -> impl Iterator<Item = &str> {
        let lines = self.diff.lines().filter(|line| !line.starts_with("+++ "));
        lines.filter_map(|line| line.strip_prefix('+')).map(str::trim)
    }

    /// `places` are those of the `changes` that are in `file`.
    fn add_file(&mut self, file: &SourceFile, changes: &[(&Row, Bound)], places: &[usize]) {
        let lines: Vec<_> = file.text.split_inclusive('\n').collect();
        let mut all: Vec<Edit> = Vec::new();
        for &nth in places {
            let (row, new) = changes[nth];
            let is_taken = |edit: &Edit| all.iter().any(|other| other.overlaps(edit));
            match edits_of(row, new, file, &lines) {
                Ok(edits) if edits.iter().any(is_taken) => {
                    self.left[nth] = Some("another row changes the same number".into());
                }
                Ok(edits) => all.extend(edits),
                Err(reason) => self.left[nth] = Some(reason),
            }
        }
        if !all.is_empty() {
            diff::write(&mut self.diff, &file.path, &lines, all);
            self.folders.extend(file.folder.clone());
        }
    }
}
