//! The inputs that come with a pair: its mask, its truth and its baseline. Each is opened once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::decode::Decoding;
use super::input::Input;
use crate::error::{Result, bail};
use crate::format::{Spill, Stored};
use crate::spec::Criteria;

pub(super) struct Companions(HashMap<PathBuf, Input>);

impl Companions {
    /// Opens every input that `layers` name. A packed one is unpacked as the two sides are.
    pub fn open<'c>(
        layers: impl Iterator<Item = &'c Criteria>,
        decoding: &Decoding,
        spill: &Arc<Spill>,
    ) -> Result<Self> {
        let mut inputs = HashMap::new();
        for path in layers.flat_map(|criteria| criteria.setup.inputs()) {
            if inputs.contains_key(path) {
                continue;
            }
            let Ok([input]) = <[Input; 1]>::try_from(Input::open(path, decoding, spill)) else {
                bail!("{} holds several runs; a mask, a truth or a baseline is one", path.display());
            };
            input.contents.as_ref().map_err(Clone::clone)?;
            inputs.insert(path.clone(), input);
        }
        Ok(Self(inputs))
    }

    /// The tensor under the first of `names` that the input has. An input of one tensor needs no name.
    pub fn find(&self, path: &Path, names: &[&str]) -> Result<Stored> {
        let Some(input) = self.0.get(path) else { bail!("{} was not opened", path.display()) };
        let named = names.iter().find_map(|name| input.member(name));
        match (named, input.members()) {
            (Some(member), _) | (None, [member]) => member.tensor.clone(),
            _ => bail!("{0} has no tensor of that name; pick one with {0}:NAME", input.label),
        }
    }

    /// Whether the input has none of `names`.
    pub fn lacks_all(&self, path: &Path, names: &[&str]) -> bool {
        self.0.get(path).is_some_and(|input| names.iter().all(|name| input.member(name).is_none()))
    }
}
