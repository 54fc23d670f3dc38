//! An input that has been opened: one run's tensors, by name.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::decode::{Decoding, PackedMatrix};
use crate::error::Result;
use crate::format::{self, Contents, Member, Role, Run, Skipped, Spill, Stored};
use crate::spec::Criteria;

pub(super) struct Input {
    pub label: String,
    pub contents: Result<Contents>,
    by_name: HashMap<String, usize>,
    skipped_by_name: HashMap<String, usize>,
    /// How many members must be on both sides.
    required: usize,
}

/// Replaces each raw member with the parts of its packed buffer.
fn unpacked(mut contents: Contents, matrix: &PackedMatrix) -> Result<Contents> {
    for member in std::mem::take(&mut contents.members) {
        let Ok(Stored::Raw(file)) = &member.tensor else {
            contents.members.push(member);
            continue;
        };
        let parts = matrix.packing.unpack(file, matrix.dtype, &matrix.shape)?;
        contents.ordered |= member.name.is_empty();
        contents.skipped.extend(parts.skipped);
        for mut part in parts.members {
            if !member.name.is_empty() {
                part.name = format!("{}/{}", member.name, part.name);
            }
            contents.members.push(part);
        }
    }
    Ok(contents)
}

/// Each run of a file, with its label. The members of a run are adjacent.
fn split_runs(label: &str, mut contents: Contents) -> impl Iterator<Item = (String, Contents)> {
    let mut members = std::mem::take(&mut contents.members);
    let mut runs = Vec::new();
    while let Some(before) = members.windows(2).rposition(|pair| pair[0].run != pair[1].run) {
        runs.push(members.split_off(before + 1));
    }
    runs.push(members);
    runs.reverse();
    let runner = |run: &[Member]| run[0].run.as_ref().map(|run| run.runner.clone());
    let has_one_runner = runs.iter().all(|run| runner(run) == runner(&runs[0]));
    runs.into_iter().map(move |members| {
        let label = match &members[0].run {
            None => label.to_owned(),
            Some(Run { iteration, .. }) if has_one_runner => format!("{label} (iteration {iteration})"),
            Some(Run { runner, iteration }) => format!("{label} ({runner}, iteration {iteration})"),
        };
        // What was noted of the whole file goes with its first run.
        let rest = Contents { ordered: contents.ordered, ..Contents::default() };
        (label, Contents { members, ..std::mem::replace(&mut contents, rest) })
    })
}

impl Input {
    /// The runs that `path` holds. There is one at least, and most formats hold no more.
    pub fn open(path: &Path, decoding: &Decoding, spill: &Arc<Spill>) -> Vec<Self> {
        let label = path.display().to_string();
        let contents = format::open(path, spill).and_then(|contents| match &decoding.packed {
            Some(matrix) => unpacked(contents, matrix),
            None => Ok(contents),
        });
        match contents {
            Ok(contents) => {
                split_runs(&label, contents).map(|(label, run)| Self::new(label, Ok(run))).collect()
            }
            Err(error) => vec![Self::new(label, Err(error))],
        }
    }

    fn new(label: String, contents: Result<Contents>) -> Self {
        let members = contents.iter().flat_map(|contents| &contents.members);
        let required = members.clone().filter(|member| !member.optional).count();
        let by_name = members.enumerate().map(|(at, member)| (member.name.clone(), at)).collect();
        let mut skipped_by_name = HashMap::new();
        for (at, part) in contents.iter().flat_map(|contents| &contents.skipped).enumerate() {
            skipped_by_name.extend(part.names().into_iter().map(|name| (name.into(), at)));
        }
        Self { label, contents, by_name, skipped_by_name, required }
    }

    /// An input that could not be opened has none.
    pub fn members(&self) -> &[Member] {
        self.contents.as_ref().map_or(&[], |contents| &contents.members)
    }

    pub fn skipped(&self) -> &[Skipped] {
        self.contents.as_ref().map_or(&[], |contents| &contents.skipped)
    }

    /// The skipped part that stands where a tensor called `name` would.
    pub fn skipped_as(&self, name: &str) -> Option<&Skipped> {
        Some(&self.skipped()[*self.skipped_by_name.get(name)?])
    }

    /// Whether `member` only accompanies the input's tensors, as a checkpoint's loss does.
    pub fn is_aside(&self, member: &Member) -> bool {
        member.optional && self.required > 0
    }

    /// The members that are no asides.
    pub fn tensors(&self) -> impl Iterator<Item = &Member> {
        self.members().iter().filter(|member| !self.is_aside(member))
    }

    /// How many [`Self::tensors`] there are.
    pub fn tensor_count(&self) -> usize {
        if self.required > 0 { self.required } else { self.members().len() }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        Some(&self.members()[self.position(name)?])
    }

    /// What the format itself demands of a tensor. The user's criteria beat it.
    pub fn criteria_for(&self, name: &str) -> Criteria {
        match self.member(name).map(|member| member.role) {
            Some(Role::PerRow) => Criteria::new().exact(true),
            _ => Criteria::new(),
        }
    }

    pub fn holds_weights(&self) -> bool {
        self.members().iter().any(|member| matches!(member.role, Role::Weight(_)))
    }

    /// Whether the members are in an order that their writer chose.
    pub fn is_ordered(&self) -> bool {
        self.contents.as_ref().is_ok_and(|contents| contents.ordered)
    }
}
