//! A model split over several files, through its `*.index.json`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::safetensors::MAX_HEADER_BYTES;
use super::{Contents, Format, Member, Spill, recognise};
use crate::error::{Error, Result, bail, error};
use crate::tensor::InputFile;
use crate::text::natural_order;

pub(super) const ENDING: &str = ".index.json";

pub(super) const FORMAT: Format = Format { name: "a shard index", endings: &[ENDING], marked: None, read };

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

fn read_shard(path: &Path, spill: &Arc<Spill>) -> Result<HashMap<String, Member>> {
    let file = InputFile::new(path)?;
    let Some(format) = recognise(&file)?.filter(|format| format.marked.is_some()) else {
        bail!("the shard is neither safetensors nor a PyTorch file");
    };
    Ok((format.read)(&file, spill)?.members.into_iter().map(|member| (member.name.clone(), member)).collect())
}

fn read(file: &InputFile, spill: &Arc<Spill>) -> Result<Contents> {
    let map = weight_map(file)?;
    let paths: BTreeSet<_> = map.values().collect();
    let shards: HashMap<_, _> = paths.into_iter().map(|path| (path, read_shard(path, spill))).collect();
    let mut contents = Contents::default();
    for (name, path) in &map {
        let tensor = match shards[path].as_ref().map(|members| members.get(name)) {
            Ok(Some(member)) => member.tensor.clone(),
            Ok(None) => Err(error!("{}: lacks `{name}`, which the index places there", path.display())),
            Err(error) => Err(Error::io(path, error.clone())),
        };
        contents.members.push(Member::new(name, tensor));
        contents.check_count()?;
    }
    contents.members.sort_by(|left, right| natural_order(&left.name, &right.name));
    Ok(contents)
}
