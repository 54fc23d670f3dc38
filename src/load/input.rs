//! An input that has been opened: one run's tensors, by name.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::decode::Decoding;
use crate::error::Result;
use crate::format::{self, Contents, Member, Spill};
use crate::spec::Criteria;

pub(super) struct Input {
    pub label: String,
    pub contents: Result<Contents>,
    by_name: HashMap<String, usize>,
    /// Whether some member must be on both sides.
    has_tensors: bool,
}

impl Input {
    /// The runs that `path` holds. There is one at least, and most formats hold no more.
    pub fn open(path: &Path, _decoding: &Decoding, spill: &Arc<Spill>) -> Vec<Self> {
        vec![Self::new(path.display().to_string(), format::open(path, spill))]
    }

    fn new(label: String, contents: Result<Contents>) -> Self {
        let members = contents.iter().flat_map(|contents| &contents.members);
        let has_tensors = members.clone().any(|member| !member.optional);
        let by_name = members.enumerate().map(|(at, member)| (member.name.clone(), at)).collect();
        Self { label, contents, by_name, has_tensors }
    }

    /// An input that could not be opened has none.
    pub fn members(&self) -> &[Member] {
        self.contents.as_ref().map_or(&[], |contents| &contents.members)
    }

    /// Whether `member` only accompanies the input's tensors, as a checkpoint's loss does.
    pub fn is_aside(&self, member: &Member) -> bool {
        member.optional && self.has_tensors
    }

    /// The members that are no asides.
    pub fn tensors(&self) -> impl Iterator<Item = &Member> {
        self.members().iter().filter(|member| !self.is_aside(member))
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        Some(&self.members()[self.position(name)?])
    }

    /// What the format itself demands of a tensor. The user's criteria beat it.
    pub fn criteria_for(&self, _name: &str) -> Criteria {
        Criteria::new()
    }

    /// Whether the members are in an order that their writer chose.
    pub fn is_ordered(&self) -> bool {
        self.contents.as_ref().is_ok_and(|contents| contents.ordered)
    }
}
