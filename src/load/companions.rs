//! The inputs that come with a pair: its mask, its truth and its baseline. Each is opened once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::decode::Decoding;
use super::input::Input;
use crate::error::{Result, bail};
use crate::format::{Spill, Stored, split_input};
use crate::spec::Criteria;

pub(super) struct Companions {
    inputs: HashMap<PathBuf, Input>,
    /// The inputs whose one tensor is named after a tensor under comparison, and so belongs to that alone.
    owned: HashSet<PathBuf>,
}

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
        Ok(Self { inputs, owned: HashSet::new() })
    }

    /// Notes which inputs are named for one of the tensors of `compared`. `FILE:NAME` is meant for any.
    pub fn find_owners(&mut self, compared: &[&Input]) {
        for (path, input) in &self.inputs {
            let ([member], (_, None)) = (input.members(), split_input(path)) else { continue };
            if !member.name.is_empty() && compared.iter().any(|side| side.member(&member.name).is_some()) {
                self.owned.insert(path.clone());
            }
        }
    }

    /// The tensor under the first of `names` that the input has. An input of one tensor serves any
    /// name, unless it is named for another tensor.
    pub fn find(&self, path: &Path, names: &[&str]) -> Result<Stored> {
        let Some(input) = self.inputs.get(path) else { bail!("{} was not opened", path.display()) };
        let named = names.iter().find_map(|name| input.member(name));
        match (named, input.members()) {
            (Some(member), _) => member.tensor.clone(),
            (None, [member]) if !self.owned.contains(path) => member.tensor.clone(),
            _ => bail!("{0} has no tensor of that name; pick one with {0}:NAME", input.label),
        }
    }

    /// Whether the input has none of `names`.
    pub fn lacks_all(&self, path: &Path, names: &[&str]) -> bool {
        self.inputs.get(path).is_some_and(|input| names.iter().all(|name| input.member(name).is_none()))
    }
}
