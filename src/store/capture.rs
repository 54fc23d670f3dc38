//! Capture folders. Each holds one assertion: `capture.toml`, `tolerances.toml`, and for each run an
//! `expected.npy` and an `actual.npy`, numbered from the second run on as in `actual-2.npy`.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{read_text, tolerances, write_atomically, write_text};
use crate::error::{Error, Result, bail, error};
use crate::format::{files_under, npy, split_input};
use crate::load::Recorded;
use crate::spec::Criteria;
use crate::spec::Policy;
use crate::tensor::Tensor;
use crate::text::joined;

const VERSION: u32 = 1;
const MANIFEST: &str = "capture.toml";
const TOLERANCES: &str = "tolerances.toml";
/// Marks a folder that is still being written.
pub(crate) const UNFINISHED: &str = ".unfinished-";
/// The most that a folder of captures may hold, unless the user says otherwise.
pub(crate) const DEFAULT_CAP: u64 = 2 << 30;

/// Where an assertion came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub test: String,
    pub function: String,
    pub file: String,
    pub line: u32,
    /// The tensor's place in a sequence or a mapping.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    /// Why the assertion failed, where the values do not show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objection: Option<String>,
    /// The runs, from 1, that failed in the test and pass under its rule here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disputed: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    runs: usize,
    #[serde(flatten)]
    rest: T,
}

impl Manifest {
    /// A name that is safe in any shell and on any disk, whatever the test is called.
    fn folder_name(&self) -> String {
        let words = |text: &str, most| {
            let words =
                text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
            joined(words, "-").chars().take(most).collect::<String>()
        };
        let test = self.test.split_once(".py::").map_or(self.test.as_str(), |(_, test)| test);
        let member = self.member.as_deref().map(|member| words(member, 40));
        joined([words(test, 80), format!("L{}", self.line)].into_iter().chain(member), "-")
    }
}

fn run_files(folder: &Path, run: usize) -> [PathBuf; 2] {
    let suffix = if run == 1 { String::new() } else { format!("-{run}") };
    ["expected", "actual"].map(|side| folder.join(format!("{side}{suffix}.npy")))
}

/// The number that sets the next captures in `parent` apart from the earlier ones.
pub(crate) fn next_batch(parent: &Path) -> u64 {
    let names = parent.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
    let numbers = names.filter_map(|name| name.to_str()?.split_once('-')?.0.parse::<u32>().ok());
    numbers.max().map_or(1, |last| u64::from(last) + 1)
}

pub(crate) fn bytes_under(folder: &Path) -> Result<u64> {
    Ok(files_under(folder)?.iter().flat_map(std::fs::metadata).map(|file| file.len()).sum())
}

/// Makes a new capture folder, which appears whole or not at all. `fill` writes the files of one run,
/// counted from 0.
pub(crate) fn save(
    (parent, batch): (&Path, u64),
    manifest: &Manifest,
    criteria: &Criteria,
    runs: usize,
    fill: impl Fn(usize, &[PathBuf; 2]) -> Result<()>,
) -> Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    let draft =
        builder.prefix(UNFINISHED).permissions(PermissionsExt::from_mode(0o777)).tempdir_in(parent)?;
    (0..runs).try_for_each(|run| fill(run, &run_files(draft.path(), run + 1)))?;
    let policy = Policy { defaults: criteria.clone(), ..Policy::default() };
    write_text(&draft.path().join(TOLERANCES), &tolerances::to_text(&policy))?;
    let text = toml::to_string(&Versioned { version: VERSION, runs, rest: manifest }).map_err(Error::new)?;
    write_text(&draft.path().join(MANIFEST), &text)?;
    let name = format!("{batch:03}-{}", manifest.folder_name());
    let mut target = parent.join(&name);
    // A rename never replaces a folder that holds files, so two writers cannot take one name.
    for copy in 2_u64.. {
        match std::fs::rename(draft.path(), &target) {
            Ok(()) => break,
            Err(_) if target.exists() => target = parent.join(format!("{name}-{copy}")),
            Err(error) => return Err(Error::io(&target, error)),
        }
    }
    Ok(target)
}

pub(crate) fn save_tensors(
    parent: &Path,
    manifest: &Manifest,
    criteria: &Criteria,
    sides: &[Tensor; 2],
) -> Result<PathBuf> {
    std::fs::create_dir_all(parent).map_err(|error| Error::io(parent, error))?;
    let needed: usize = sides.iter().map(|side| side.len() * side.dtype().size()).sum();
    // Another test's draft may be renamed while it is being measured.
    if bytes_under(parent).unwrap_or(0) + needed as u64 > DEFAULT_CAP {
        bail!("{} would pass its cap of 2 GiB; delete old captures", parent.display());
    }
    save((parent, next_batch(parent)), manifest, criteria, 1, |_, files| {
        files
            .iter()
            .zip(sides)
            .try_for_each(|(path, side)| write_atomically(path, |out| npy::write(side, out)))
    })
}

/// The number of runs, and the rest.
pub(crate) fn parse_manifest(text: &str) -> Result<(usize, Manifest)> {
    let damaged = |cause: toml::de::Error| error!("damaged ({}); capture it again", cause.message());
    let table: toml::Table = text.parse().map_err(damaged)?;
    if table.get("version").and_then(toml::Value::as_integer) != Some(VERSION.into()) {
        bail!("this closeup reads version {VERSION} only; upgrade it");
    }
    match table.try_into().map_err(damaged)? {
        Versioned { runs: runs @ 1..=100_000, rest, .. } => Ok((runs, rest)),
        Versioned { runs, .. } => {
            bail!("it claims {runs} runs, and the limit is 1 to 100,000; capture it again")
        }
    }
}

/// The runs of every capture in or under `root`, and for each name a note on where it came from.
pub(crate) fn open(root: &Path) -> Result<(Vec<Recorded>, BTreeMap<String, String>)> {
    let (mut recorded, mut notes) = (Vec::new(), BTreeMap::new());
    let files =
        if root.is_dir() { files_under(root).map_err(|error| Error::io(root, error))? } else { Vec::new() };
    for path in files.iter().filter(|path| path.ends_with(MANIFEST)) {
        let folder = path.parent().unwrap_or(root);
        let name = match folder.strip_prefix(root).unwrap_or(folder).to_string_lossy() {
            name if name.contains(UNFINISHED) => continue,
            name if name.is_empty() => {
                root.canonicalize()?.file_name().unwrap_or_default().display().to_string()
            }
            name => name.into_owned(),
        };
        let (runs, manifest) =
            read_text(path).and_then(|text| parse_manifest(&text)).map_err(|error| Error::io(path, error))?;
        let own = tolerances::read(&folder.join(TOLERANCES))?.criteria(&name, &Criteria::new());
        let criteria = Criteria { objection: manifest.objection, ..own };
        let Manifest { test, function, file, line, disputed, .. } = manifest;
        notes.insert(name.clone(), format!("{function} at {file}:{line}, in {test}"));
        recorded.extend((1..=runs).map(|run| (run, run_files(folder, run))).map(|(run, files)| Recorded {
            name: name.clone(),
            run: files[1].display().to_string(),
            files,
            criteria: Criteria { is_disputed: disputed.contains(&run), ..criteria.clone() },
        }));
    }
    if recorded.is_empty() {
        std::fs::metadata(split_input(root).0).map_err(|error| Error::io(root, error))?;
        bail!("{}: not a capture folder; give both EXPECTED and ACTUAL", root.display());
    }
    Ok((recorded, notes))
}
