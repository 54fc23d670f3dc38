//! Opens what a user names: a file, a folder, a pipe or `FILE:NAME`.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::contents::{Contents, Member, Stored, some_of};
use super::definition::has_ending;
use super::skipped::{Skipped, SkippedKind};
use super::spill::Spill;
use super::{folder, onnx, raw, registry, sharded, stream};
use crate::error::{Error, Result, bail};
use crate::tensor::{InputFile, Tensor};

/// What a file's own tensor is called beside its attributes.
const MAIN_TENSOR: &str = "data";

fn exists(path: &Path) -> bool {
    stream::is_standard_input(path) || path.exists()
}

/// Splits `FILE:NAME`. A path that exists is never split, so file names may hold colons.
pub(crate) fn split_input(input: &Path) -> (&Path, Option<&OsStr>) {
    if exists(input) {
        return (input, None);
    }
    let bytes = input.as_os_str().as_bytes();
    for colon in (0..bytes.len()).rev().filter(|&at| bytes[at] == b':') {
        let path = Path::new(OsStr::from_bytes(&bytes[..colon]));
        if exists(path) {
            return (path, Some(OsStr::from_bytes(&bytes[colon + 1..])));
        }
    }
    (input, None)
}

/// A file, and the others that hold its data: an index's shards, or an ONNX tensor's external data.
pub(crate) fn with_shards(path: &Path) -> Vec<PathBuf> {
    let mut paths = BTreeSet::from([path.to_owned()]);
    if let Ok(file) = InputFile::new(path) {
        if has_ending(path, sharded::FORMAT.endings) {
            paths.extend(sharded::weight_map(&file).unwrap_or_default().into_values());
        } else if has_ending(path, onnx::FORMAT.endings) {
            paths.extend(onnx::external_file(&file));
        }
    }
    paths.into_iter().collect()
}

/// Opens a file, a folder, a pipe or `FILE:NAME`.
pub(crate) fn open(input: &Path, spill: &Arc<Spill>) -> Result<Contents> {
    let (path, wanted) = split_input(input);
    let contents = read(path, spill).and_then(|contents| match wanted {
        Some(wanted) => pick(contents, &wanted.to_string_lossy()),
        None => Ok(contents),
    });
    contents.map_err(|error| Error::io(path, error))
}

fn read(path: &Path, spill: &Arc<Spill>) -> Result<Contents> {
    let mut contents = if path.is_dir() && !stream::is_standard_input(path) {
        folder::read(path, spill)?
    } else {
        let file = stream::decompressed(stream::open(path, spill)?, spill)?;
        registry::read(&file, registry::recognise(&file)?, spill)?
    };
    name_main_tensor(&mut contents.members);
    settle_shared_names(&mut contents, path)?;
    if contents.members.is_empty() {
        let skipped = contents.skipped.iter().map(|part| format!("{}: {}", part.place, part.why));
        let reasons: Vec<_> = skipped.chain(contents.notes).collect();
        if reasons.is_empty() {
            bail!("holds no tensors");
        }
        bail!("holds no tensors ({})", some_of(&reasons));
    }
    Ok(contents)
}

/// A tensor may go without a name only where no other has one.
fn name_main_tensor(members: &mut [Member]) {
    if members.iter().any(|member| !member.name.is_empty()) {
        for member in members.iter_mut().filter(|member| member.name.is_empty()) {
            member.name = MAIN_TENSOR.into();
        }
    }
}

/// Refuses two tensors of one name. An optional one gives way instead, and is left out.
fn settle_shared_names(contents: &mut Contents, path: &Path) -> Result<()> {
    let mut taken = HashSet::new();
    for member in contents.members.iter().filter(|member| !member.optional) {
        if !taken.insert((&member.name, &member.run)) {
            bail!("two tensors are named `{}`; rename one", member.name);
        }
    }
    let members = contents.members.iter();
    let gives_way: Vec<_> =
        members.map(|member| member.optional && !taken.insert((&member.name, &member.run))).collect();
    let mut gives_way = gives_way.into_iter();
    for member in contents.members.extract_if(.., |_| gives_way.next() == Some(true)) {
        let place = format!("{}:{}", path.display(), member.name);
        let why = "the second of that name";
        contents.skipped.push(Skipped::new(SkippedKind::Accompanying, &member.name, place, why));
    }
    Ok(())
}

/// Keeps the tensor named `wanted`, or else the runs of the runner whose name starts so.
fn pick(contents: Contents, wanted: &str) -> Result<Contents> {
    let all = contents.members;
    let mut members: Vec<_> = all.iter().filter(|member| member.name == wanted).cloned().collect();
    if members.is_empty() {
        let is_of_runner =
            |member: &&Member| member.run.as_ref().is_some_and(|run| run.runner.starts_with(wanted));
        members = all.iter().filter(is_of_runner).cloned().collect();
    }
    if members.is_empty() {
        let mut seen = HashSet::new();
        let names: Vec<_> =
            all.iter().map(|member| member.name.as_str()).filter(|name| seen.insert(*name)).collect();
        match names[..] {
            [""] => bail!("holds one unnamed tensor; leave out `:{wanted}`"),
            _ => bail!("has no tensor named `{wanted}`; it has {}", some_of(&names)),
        }
    }
    for member in &mut members {
        member.optional = false;
    }
    Ok(Contents { members, ordered: contents.ordered, ..Contents::default() })
}

/// Opens an input that must be one tensor with a dtype of its own, such as an operand or a list of scales.
pub(crate) fn open_one(input: &Path, spill: &Arc<Spill>) -> Result<Tensor<'static>> {
    let mut members = open(input, spill)?.members;
    if members.iter().any(|member| !member.optional) {
        members.retain(|member| !member.optional);
    }
    let [member] = &members[..] else {
        bail!("{0}: holds {1} tensors; pick one with {0}:NAME", input.display(), members.len());
    };
    match member.tensor.clone()? {
        Stored::Typed(tensor) => Ok(tensor),
        Stored::Text(printed) => Ok(printed.tensor),
        Stored::Raw(file) if raw::DumpName::of(file.path()).is_some() => {
            raw::read(&file, raw::Given::default(), None, &mut Vec::new())
        }
        _ => bail!("{}: the file does not say its dtype; save it as .npy", input.display()),
    }
}
