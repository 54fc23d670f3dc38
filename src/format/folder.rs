//! Folders of tensor files, to any reasonable depth. A name is a relative path without its extension.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::contents::{Contents, MAX_TENSORS, Member};
use super::definition::{GZIP_ENDING, has_ending};
use super::folder_file::{self, Found};
use super::raw::DumpName;
use super::sharded;
use super::skipped::{Skipped, SkippedKind, digest_of, digest_of_stream};
use super::spill::Spill;
use crate::error::{Error, Result, bail};
use crate::parallel::Parallel;
use crate::sort::Sort;
use crate::tensor::InputFile;
use crate::text::{grouped, natural_order};

const MAX_DEPTH: usize = 64;
const MAX_FILES: usize = 2 * MAX_TENSORS;
/// A folder with one of these files is a Zarr store, whose chunks have no mark or ending.
const ZARR_FILES: [&str; 3] = [".zarray", ".zgroup", "zarr.json"];

#[derive(Default)]
struct Listing {
    /// The real paths of the folders that are being listed, to notice a link that leads back to one.
    parents: Vec<PathBuf>,
    entries_seen: usize,
    files: Vec<PathBuf>,
}

impl Listing {
    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let real = folder.canonicalize()?;
        if self.parents.contains(&real) {
            return Ok(());
        }
        self.parents.push(real);
        for entry in folder.read_dir().map_err(|error| Error::io(folder, error))? {
            let path = entry?.path();
            self.entries_seen += 1;
            if self.parents.len() > MAX_DEPTH || self.entries_seen > MAX_FILES {
                bail!("past the limit of {MAX_DEPTH} nested folders or {} files", grouped(MAX_FILES));
            }
            if !path.is_dir() {
                self.files.push(path);
            } else if !path.ends_with(".git") {
                self.add_folder(&path)?;
            }
        }
        self.parents.pop();
        Ok(())
    }
}

/// Every file under `folder`, in natural order. Links are followed, but not in circles.
pub(crate) fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut listing = Listing::default();
    listing.add_folder(folder)?;
    listing.files.order_by(|left, right| natural_order(&left.to_string_lossy(), &right.to_string_lossy()));
    Ok(listing.files)
}

/// A file's path in the folder, without its extensions.
fn stem(relative: &Path) -> String {
    if let Some(dump) = DumpName::of(relative) {
        return relative.with_file_name(dump.tensor).to_string_lossy().into_owned();
    }
    // A shard index has three, as in `model.safetensors.index.json`.
    let own_extensions = if has_ending(relative, sharded::FORMAT.endings) { 3 } else { 1 };
    let extensions = own_extensions + usize::from(has_ending(relative, &[GZIP_ENDING]));
    let mut stem = relative.to_owned();
    for _ in 0..extensions {
        stem.set_extension("");
    }
    stem.to_string_lossy().into_owned()
}

/// A file of the folder that has been read.
struct Entry<'a> {
    path: &'a Path,
    relative: &'a Path,
    found: Found,
}

impl<'a> Entry<'a> {
    fn read(folder: &Path, path: &'a Path, spill: &Arc<Spill>) -> Self {
        let found = folder_file::read(path, spill).unwrap_or_else(|error| {
            let members = vec![Member::new("", Err(Error::io(path, error)))];
            Found::Tensors(Contents { members, ..Contents::default() })
        });
        Self { path, relative: path.strip_prefix(folder).unwrap_or(path), found }
    }

    fn tensors(&self) -> Option<&Contents> {
        match &self.found {
            Found::Tensors(contents) if !contents.members.is_empty() => Some(contents),
            _ => None,
        }
    }
}

/// Drops the shards and the external data, which are read through the file that refers to them.
fn drop_companions(entries: &mut Vec<Entry>) {
    let companions: HashSet<_> =
        entries.iter().filter_map(Entry::tensors).flat_map(|file| file.companions.clone()).collect();
    let has_companions = |entry: &Entry| entry.tensors().is_some_and(|file| !file.companions.is_empty());
    entries.retain(|entry| has_companions(entry) || !companions.contains(entry.path));
}

/// The stems of the tensor files, of which no two may be the same.
fn tensor_stems(entries: &[Entry]) -> Result<HashSet<String>> {
    let mut owners = HashMap::new();
    for entry in entries.iter().filter(|entry| entry.tensors().is_some()) {
        let stem = stem(entry.relative);
        if let Some(other) = owners.insert(stem.clone(), entry.relative) {
            let names = format!("{} and {}", other.display(), entry.relative.display());
            bail!("{names} are both named `{stem}`; remove or rename one");
        }
    }
    Ok(owners.into_keys().collect())
}

/// `stem/name`, or the stem alone for what has no name.
fn under(stem: &str, name: &str) -> String {
    if name.is_empty() { stem.into() } else { format!("{stem}/{name}") }
}

/// Adds a file's members under `stem`. A folder is one run, so a file's runs become parts of their names.
fn add_file(folder: &mut Contents, stem: &str, file: Contents) -> Result<()> {
    folder.notes.extend(file.notes);
    for mut part in file.skipped {
        part.name = under(stem, &part.name);
        part.stem = Some(stem.into());
        folder.skipped.push(part);
    }
    let mut run_numbers = HashMap::new();
    for mut member in file.members {
        let mut name = stem.to_owned();
        if let Some(run) = member.run.take() {
            let next = run_numbers.len();
            name += &format!("/{}", run_numbers.entry(run).or_insert(next));
        }
        folder.push(Member { name: under(&name, &member.name), ..member })?;
    }
    Ok(())
}

/// Adds a file that has no tensors. It goes by its whole name, since a tensor file may have its stem.
fn add_skipped_file(folder: &mut Contents, path: &Path, relative: &Path, mut parts: Vec<Skipped>) {
    let name = relative.display().to_string();
    if parts.is_empty() {
        parts.push(Skipped::new(SkippedKind::Prose, "", path.display(), "it holds no numbers"));
    }
    for mut part in parts {
        part.name = name.clone();
        part.stem = Some(stem(relative));
        folder.skipped.push(part);
    }
}

/// Takes the files of each Zarr store out of `files`, and gives the store as one skipped part.
fn take_zarr_stores(folder: &Path, files: &mut Vec<PathBuf>) -> Vec<Skipped> {
    let marks = files.iter().filter(|path| ZARR_FILES.iter().any(|name| path.ends_with(name)));
    let roots: HashSet<_> = marks.filter_map(|path| path.parent()).map(Path::to_owned).collect();
    let mut stores: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
    files.retain(|path| {
        let outermost = path.ancestors().filter(|parent| roots.contains(*parent)).last();
        outermost.map(|root| stores.entry(root.into()).or_default().push(path.clone())).is_none()
    });
    let skipped = |(root, files): (PathBuf, Vec<PathBuf>)| {
        let name = root.strip_prefix(folder).unwrap_or(&root).display().to_string();
        let why = "a Zarr store, which closeup cannot read; load it in Python and save it with np.savez";
        Skipped::new(SkippedKind::Data, &name, root.display(), why).with_digest(move || {
            let digest = |path: &PathBuf| {
                let bytes = InputFile::new(path)?.with(|reader| digest_of_stream(reader))?;
                Ok(digest_of((path.strip_prefix(&root).ok(), bytes)))
            };
            Ok(digest_of(files.iter().map(digest).collect::<Result<Vec<_>>>()?))
        })
    };
    stores.into_iter().map(skipped).collect()
}

pub(super) fn read(folder: &Path, spill: &Arc<Spill>) -> Result<Contents> {
    let mut files = files_under(folder)?;
    let mut contents = Contents { skipped: take_zarr_stores(folder, &mut files), ..Contents::default() };
    let mut entries = files.iter().parallel_map(|path| Entry::read(folder, path, spill));
    drop_companions(&mut entries);

    let mut taken = tensor_stems(&entries)?;
    for Entry { path, relative, found } in entries {
        match found {
            Found::Skipped(parts) => add_skipped_file(&mut contents, path, relative, parts),
            Found::Tensors(file) | Found::Text(file) if file.members.is_empty() => {
                add_skipped_file(&mut contents, path, relative, file.skipped);
            }
            Found::Tensors(file) => add_file(&mut contents, &stem(relative), file)?,
            Found::Text(file) => {
                // Text beside a tensor file of the same stem keeps its extension.
                let stem = stem(relative);
                let name = if taken.insert(stem.clone()) { stem } else { relative.display().to_string() };
                add_file(&mut contents, &name, file)?;
            }
        }
    }
    Ok(contents)
}
