//! From a path to named tensors: one file per format. Headers are checked here; data stays on disk.

mod archive;
mod folder;
pub(crate) mod npy;
mod npz;
mod onnx;
mod pickle;
mod pytorch;
pub(crate) mod raw;
mod safetensors;
mod sharded;
mod spill;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use folder::files_under;
pub(crate) use spill::Spill;

use crate::error::{Error, Result, bail, error};
use crate::tensor::{InputFile, Tensor};
use crate::text::{grouped, joined};

const MAX_TENSORS: usize = 200_000;

/// What a file says about one tensor.
#[derive(Clone)]
pub(crate) enum Stored {
    Typed(Tensor<'static>),
    /// A shape and an element size, but no type: NumPy's `V1`.
    Untyped(Tensor<'static>),
    /// Bytes alone.
    Raw(InputFile),
}

#[derive(Clone)]
pub(crate) struct Member {
    /// Empty for a file's one unnamed tensor.
    pub name: String,
    pub tensor: Result<Stored>,
    /// Compared where both sides have it, and noted as left out otherwise.
    pub optional: bool,
    /// The significant digits that text printed, where it may have rounded its numbers.
    pub digits: Option<u32>,
}

impl Member {
    pub fn new(name: impl Into<String>, tensor: Result<Stored>) -> Self {
        Self { name: name.into(), tensor, optional: false, digits: None }
    }
}

/// The tensors of a file or a folder.
#[derive(Default)]
pub(crate) struct Contents {
    pub members: Vec<Member>,
    /// Whether the members are in an order that their writer chose.
    pub ordered: bool,
    pub notes: Vec<String>,
    /// One phrase for each numeric thing that is in the input, but not among the members.
    pub left_out: Vec<String>,
}

impl Contents {
    fn lone(tensor: Stored) -> Self {
        Self { members: vec![Member::new("", Ok(tensor))], ..Self::default() }
    }

    /// Adds a tensor. One that cannot be read keeps its place, so that it cannot go unnoticed.
    fn push(&mut self, file: &InputFile, name: &str, tensor: Result<Stored>) -> Result<()> {
        let tensor = tensor.map_err(|error| match name {
            "" => Error::io(file.path(), error),
            _ => error.about(format_args!("{}:{name}", file.path().display())),
        });
        self.members.push(Member::new(name, tensor));
        self.check_count()
    }

    fn check_count(&self) -> Result<()> {
        if self.members.len() > MAX_TENSORS {
            bail!("more than {} tensors, which is the limit; compare them in parts", grouped(MAX_TENSORS));
        }
        Ok(())
    }

    fn note_skipped(&mut self, place: &Path, what: &str, names: &[String]) {
        if !names.is_empty() {
            self.notes.push(format!("{}: skipped {what}: {}", place.display(), some_of(names)));
        }
    }
}

pub(crate) fn some_of<T: std::fmt::Display>(names: &[T]) -> String {
    match names.split_at_checked(6).filter(|(_, rest)| !rest.is_empty()) {
        Some((shown, rest)) => format!("{} and {} more", joined(shown, ", "), grouped(rest.len())),
        None => joined(names, ", "),
    }
}

/// A file format.
struct Format {
    name: &'static str,
    /// Endings that promise this format. Such a file is never taken for raw bytes.
    endings: &'static [&'static str],
    /// Whether a file's first bytes mark it as this format, where the format has a mark.
    marked: Option<fn(&[u8]) -> bool>,
    read: fn(&InputFile, &Arc<Spill>) -> Result<Contents>,
}

const FORMATS: &[Format] = &[
    npy::FORMAT,
    archive::FORMAT,
    pytorch::LEGACY_FORMAT,
    safetensors::FORMAT,
    sharded::FORMAT,
    onnx::FORMAT,
];

fn ends_with(path: &Path, ending: &str) -> bool {
    path.as_os_str().as_bytes().to_ascii_lowercase().ends_with(ending.as_bytes())
}

/// The format of a file, by content and then by name.
fn recognise(file: &InputFile) -> Result<Option<&'static Format>> {
    let head = file.bytes(0, file.len().min(32) as usize)?;
    if let Some(format) = FORMATS.iter().find(|format| format.marked.is_some_and(|marked| marked(&head))) {
        return Ok(Some(format));
    }
    match FORMATS.iter().find(|format| format.endings.iter().any(|ending| ends_with(file.path(), ending))) {
        Some(_) if head.is_empty() => bail!("the file is empty; did its writer finish?"),
        Some(_) if head.starts_with(b"version https://git-lfs") => {
            bail!("a Git LFS pointer; run `git lfs pull`")
        }
        Some(format) if format.marked.is_some() => {
            bail!("named as {} but does not start like one; it is damaged or misnamed", format.name)
        }
        format => Ok(format),
    }
}

fn read_file(file: &InputFile, format: Option<&Format>, spill: &Arc<Spill>) -> Result<Contents> {
    match format {
        Some(format) => (format.read)(file, spill),
        None if file.len() == 0 => bail!("the file is empty; did its writer finish?"),
        None => Ok(Contents::lone(Stored::Raw(file.clone()))),
    }
}

/// Splits `FILE:NAME`. A path that exists is never split, so file names may hold colons.
pub(crate) fn split_input(input: &Path) -> (&Path, Option<&OsStr>) {
    let bytes = input.as_os_str().as_bytes();
    let colons = (0..bytes.len()).rev().filter(|&at| bytes[at] == b':' && !input.exists());
    let mut splits =
        colons.map(|at| (Path::new(OsStr::from_bytes(&bytes[..at])), OsStr::from_bytes(&bytes[at + 1..])));
    splits.find(|(path, _)| path.exists()).map_or((input, None), |(path, name)| (path, Some(name)))
}

/// A file, and the shards that it names if it is an index.
pub(crate) fn with_shards(path: &Path) -> Vec<PathBuf> {
    let index = InputFile::new(path).ok().filter(|_| ends_with(path, sharded::ENDING));
    let shards = index
        .and_then(|index| sharded::weight_map(&index).ok())
        .into_iter()
        .flat_map(|map| map.into_values());
    shards.chain([path.into()]).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// Opens a file, a folder or `FILE:NAME`.
pub(crate) fn open(input: &Path, spill: &Arc<Spill>) -> Result<Contents> {
    let (path, wanted) = split_input(input);
    let read = || {
        let mut contents = if path.is_dir() {
            folder::read(path, spill)?
        } else {
            let file = InputFile::new(path)?;
            read_file(&file, recognise(&file)?, spill)?
        };
        let names: Vec<_> = contents.members.iter().map(|member| member.name.as_str()).collect();
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
            bail!("two tensors are named `{name}`; rename one");
        }
        if names.is_empty() {
            bail!("holds no tensors{}", joined(contents.notes.iter().map(|note| format!(" ({note})")), ""));
        }
        if let Some(wanted) = wanted {
            let at = names.iter().position(|name| wanted == *name).ok_or_else(|| match names[..] {
                [""] => error!("holds one unnamed tensor; leave out `:{}`", wanted.display()),
                _ => error!("has no tensor named `{}`; it has {}", wanted.display(), some_of(&names)),
            })?;
            contents = Contents { members: vec![contents.members.swap_remove(at)], ..Contents::default() };
        }
        Ok(contents)
    };
    read().map_err(|error| Error::io(path, error))
}

/// Opens an input that must be one typed tensor, such as an operand or a list of scales.
pub(crate) fn open_one(input: &Path, spill: &Arc<Spill>) -> Result<Tensor<'static>> {
    match &open(input, spill)?.members[..] {
        [member] => match member.tensor.clone()? {
            Stored::Typed(tensor) => Ok(tensor),
            _ => bail!("{}: the file does not say its dtype; save it as .npy", input.display()),
        },
        several => bail!("{0}: holds {1} tensors; pick one with {0}:NAME", input.display(), several.len()),
    }
}
