//! A model split over several files, through its `*.index.json`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::contents::{Contents, Member};
use super::definition::{Format, HEAD_BYTES};
use super::safetensors::MAX_HEADER_BYTES;
use super::skipped::{Skipped, SkippedKind};
use super::spill::Spill;
use super::{archive, safetensors, unreadable};
use crate::error::{Error, Result, bail, error};
use crate::sort::Sort;
use crate::tensor::InputFile;
use crate::text::natural_order;

pub(super) const FORMAT: Format =
    Format { name: "a shard index", endings: &[".index.json"], marked: None, read };

#[derive(serde::Deserialize)]
struct Index {
    weight_map: BTreeMap<String, PathBuf>,
}

/// Each tensor's name, with the file that holds it.
pub(super) fn weight_map(file: &InputFile) -> Result<BTreeMap<String, PathBuf>> {
    if file.len() > MAX_HEADER_BYTES {
        bail!("the shard index is past the limit of 100 MB");
    }
    let bytes = file.bytes(0, file.len() as usize)?;
    let index: Index = serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))
        .map_err(|cause| error!("not a shard index with a weight_map ({cause})"))?;
    let folder = file.path().parent().unwrap_or(Path::new(""));
    Ok(index.weight_map.into_iter().map(|(name, shard)| (name, folder.join(shard))).collect())
}

fn read_shard(path: &Path, spill: &Arc<Spill>) -> Result<Contents> {
    let file = InputFile::new(path)?;
    let head = file.head(HEAD_BYTES)?;
    unreadable::refuse_lfs_pointer(&head)?;
    match [safetensors::FORMAT, archive::FORMAT].iter().find(|format| format.marks(&head)) {
        Some(format) => (format.read)(&file, spill),
        None => bail!("the shard is neither safetensors nor a PyTorch file"),
    }
}

fn read(file: &InputFile, spill: &Arc<Spill>) -> Result<Contents> {
    let map = weight_map(file)?;
    let mut contents = Contents::default();
    let mut failures = BTreeMap::new();
    let mut found = HashSet::new();
    for path in map.values().collect::<BTreeSet<_>>() {
        contents.companions.push(path.clone());
        let shard = match read_shard(path, spill) {
            Ok(shard) => shard,
            Err(error) => {
                failures.insert(path, Error::io(path, error));
                continue;
            }
        };
        contents.skipped.extend(shard.skipped);
        // A tensor that the index does not list is compared like any other.
        for member in shard.members {
            let belongs_here = map.get(&member.name).is_none_or(|listed| listed == path);
            if belongs_here && found.insert(member.name.clone()) {
                contents.push(member)?;
            } else {
                let place = format!("{}:{}", path.display(), member.name);
                let why = "another shard holds that name";
                contents.skipped.push(Skipped::new(SkippedKind::Accompanying, &member.name, place, why));
            }
        }
    }
    for (name, path) in map.iter().filter(|(name, _)| !found.contains(*name)) {
        let lacking = || error!("{}: lacks `{name}`, which the index places there", path.display());
        contents.push(Member::new(name, Err(failures.get(path).cloned().unwrap_or_else(lacking))))?;
    }
    contents.members.order_by(|left, right| natural_order(&left.name, &right.name));
    Ok(contents)
}
