//! Folders of tensor files, to any reasonable depth. A name is a relative path without its extension.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::contents::{Contents, MAX_TENSORS, Member};
use super::definition::{GZIP_ENDING, RAW_ENDINGS, has_ending};
use super::raw::DumpName;
use super::registry::{self, Kind};
use super::spill::Spill;
use super::{sharded, stream, text};
use crate::error::{Error, Result, bail};
use crate::tensor::InputFile;
use crate::text::{grouped, natural_order};

const MAX_DEPTH: usize = 64;
const MAX_FILES: usize = 2 * MAX_TENSORS;
/// Text under these endings is read too, if it looks like numbers. Sources and logs only mention numbers.
const DUMP_ENDINGS: &[&str] = &[".dat", ".data", ".out"];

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
    listing.files.sort_by(|left, right| natural_order(&left.to_string_lossy(), &right.to_string_lossy()));
    Ok(listing.files)
}

/// What one file of a folder holds.
enum Found {
    Tensors(Contents),
    /// Text that may be a dump, and may as well be a setting or a note.
    Text(Contents),
    /// Numbers that cannot be read, and why.
    LeftOut(String),
    Unrelated,
}

fn may_be_text_dump(path: &Path) -> bool {
    has_ending(path, text::ENDINGS) || has_ending(path, DUMP_ENDINGS) || path.extension().is_none()
}

fn read_file(path: &Path, spill: &Arc<Spill>) -> Result<Found> {
    // macOS leaves a `._name` beside each file that it copies to a foreign disk.
    let is_sidecar = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    if is_sidecar || path.exists() && !path.is_file() {
        return Ok(Found::Unrelated);
    }
    let mut file = InputFile::new(path)?;
    if registry::is_named_as_tensors(path) || has_ending(path, text::ENDINGS) {
        file = stream::decompressed(file, spill)?;
    }
    let kind = registry::recognise(&file)?;
    let read = || registry::read(&file, kind, spill);
    Ok(match kind {
        Kind::Binary(_) => Found::Tensors(read()?),
        Kind::Raw if has_ending(path, RAW_ENDINGS) => Found::Tensors(read()?),
        Kind::Raw if has_ending(path, DUMP_ENDINGS) && file.len() > 0 => {
            Found::LeftOut("raw bytes are read only from .bin and .raw files".into())
        }
        Kind::Unreadable(_) if registry::is_named_as_tensors(path) => Found::Tensors(read()?),
        Kind::Unreadable(known) if known.holds_numbers => Found::LeftOut(known.name.into()),
        Kind::Text if may_be_text_dump(path) => match read() {
            Ok(contents) => Found::Text(contents),
            Err(_) if text::looks_like_numbers(&file)? => Found::LeftOut("text that is not an array".into()),
            Err(_) => Found::Unrelated,
        },
        Kind::Raw | Kind::Unreadable(_) | Kind::Text => Found::Unrelated,
    })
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
        let found = read_file(path, spill).unwrap_or_else(|error| {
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

/// Makes every member optional, so that it is compared only where both sides have it.
fn optional(mut file: Contents) -> Contents {
    for member in &mut file.members {
        member.optional = true;
    }
    file
}

/// Adds a file's members under `stem`. A folder is one run, so a file's runs become parts of their names.
fn add_file(folder: &mut Contents, stem: &str, file: Contents) -> Result<()> {
    folder.notes.extend(file.notes);
    folder.left_out.extend(file.left_out);
    let mut run_numbers = HashMap::new();
    for mut member in file.members {
        let mut name = stem.to_owned();
        if let Some(run) = member.run.take() {
            let next = run_numbers.len();
            name += &format!("/{}", run_numbers.entry(run).or_insert(next));
        }
        if !member.name.is_empty() {
            name += &format!("/{}", member.name);
        }
        folder.push(Member { name, ..member })?;
    }
    Ok(())
}

pub(super) fn read(folder: &Path, spill: &Arc<Spill>) -> Result<Contents> {
    let files = files_under(folder)?;
    let mut entries: Vec<_> = files.par_iter().map(|path| Entry::read(folder, path, spill)).collect();
    drop_companions(&mut entries);

    let mut taken = tensor_stems(&entries)?;
    let mut contents = Contents::default();
    let mut unrelated = Vec::new();
    for Entry { path, relative, found } in entries {
        match found {
            Found::Tensors(file) | Found::Text(file)
                if file.members.is_empty() && file.left_out.is_empty() =>
            {
                unrelated.push(relative.display().to_string());
            }
            Found::Tensors(file) => {
                // trtexec dumps its inputs beside its outputs, and a reference seldom has them.
                let is_input = DumpName::of(path).is_some_and(|dump| dump.is_input);
                add_file(&mut contents, &stem(relative), if is_input { optional(file) } else { file })?;
            }
            Found::Text(file) => {
                // Text beside a tensor file of the same stem keeps its extension.
                let stem = stem(relative);
                let name = if taken.insert(stem.clone()) { stem } else { relative.display().to_string() };
                add_file(&mut contents, &name, optional(file))?;
            }
            Found::LeftOut(why) => contents.left_out.push(format!("{} ({why})", path.display())),
            Found::Unrelated => unrelated.push(relative.display().to_string()),
        }
    }
    contents.note_skipped(folder, "unrelated files", &unrelated);
    Ok(contents)
}
