//! Folders of tensor files, to any reasonable depth. A name is a relative path without its extension.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{Contents, MAX_TENSORS, Member, Spill, ends_with, read_file, recognise, sharded};
use crate::error::{Error, Result, bail};
use crate::tensor::InputFile;
use crate::text::{grouped, natural_order};

const MAX_DEPTH: usize = 64;

/// Every file under `folder`, in natural order. Links are followed, but not in circles.
pub(crate) fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    fn collect(
        folder: &Path,
        parents: &mut Vec<PathBuf>,
        seen: &mut usize,
        files: &mut Vec<PathBuf>,
    ) -> Result<()> {
        let real = folder.canonicalize()?;
        if parents.contains(&real) {
            return Ok(());
        }
        parents.push(real);
        for entry in folder.read_dir().map_err(|error| Error::io(folder, error))? {
            let path = entry?.path();
            *seen += 1;
            if parents.len() > MAX_DEPTH || *seen > 2 * MAX_TENSORS {
                bail!("past the limit of {MAX_DEPTH} nested folders or {} files", grouped(2 * MAX_TENSORS));
            }
            match path.is_dir() {
                true if path.ends_with(".git") => {}
                true => collect(&path, parents, seen, files)?,
                false => files.push(path),
            }
        }
        parents.pop();
        Ok(())
    }
    let mut files = Vec::new();
    collect(folder, &mut Vec::new(), &mut 0, &mut files)?;
    files.sort_by(|left, right| natural_order(&left.to_string_lossy(), &right.to_string_lossy()));
    Ok(files)
}

/// A file's tensors, or `None` if it is unrelated.
fn read_entry(path: &Path, spill: &Arc<Spill>) -> Result<Option<Contents>> {
    // macOS leaves a `._name` beside each file that it copies to a foreign disk.
    let is_sidecar = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    if is_sidecar || ends_with(path, ".onnx") || path.exists() && !path.is_file() {
        return Ok(None);
    }
    let file = InputFile::new(path)?;
    let format = recognise(&file)?;
    if format.is_none() && !ends_with(path, ".bin") && !ends_with(path, ".raw") {
        return Ok(None);
    }
    Ok(Some(read_file(&file, format, spill)?).filter(|contents| !contents.members.is_empty()))
}

pub(super) fn read(folder: &Path, spill: &Arc<Spill>) -> Result<Contents> {
    let mut files = files_under(folder)?;
    let indexes = files.iter().filter(|path| ends_with(path, sharded::ENDING));
    let maps = indexes.filter_map(|path| sharded::weight_map(&InputFile::new(path).ok()?).ok());
    let shards: HashSet<_> = maps.flat_map(|map| map.into_values()).collect();
    files.retain(|path| !shards.contains(path));

    let opened: Vec<_> = files.par_iter().map(|path| read_entry(path, spill)).collect();
    let (mut contents, mut unrelated, mut owners) = (Contents::default(), Vec::new(), HashMap::new());
    for (path, opened) in files.iter().zip(opened) {
        let relative = path.strip_prefix(folder).unwrap_or(path);
        let extensions = if ends_with(path, sharded::ENDING) { 3 } else { 1 };
        let stem = (0..extensions).fold(relative.to_owned(), |path, _| path.with_extension(""));
        let stem = stem.to_string_lossy().into_owned();
        let members = match opened {
            Ok(None) => {
                unrelated.push(relative.display().to_string());
                continue;
            }
            Ok(Some(inner)) => {
                contents.notes.extend(inner.notes);
                inner.members
            }
            Err(error) => vec![Member::new("", Err(Error::io(path, error)))],
        };
        if let Some(other) = owners.insert(stem.clone(), relative) {
            bail!(
                "{} and {} are both named `{stem}`; remove or rename one",
                other.display(),
                relative.display()
            );
        }
        contents.members.extend(members.into_iter().map(|member| Member {
            name: if member.name.is_empty() { stem.clone() } else { format!("{stem}/{}", member.name) },
            ..member
        }));
        contents.check_count()?;
    }
    contents.note_skipped(folder, "unrelated files", &unrelated);
    Ok(contents)
}
