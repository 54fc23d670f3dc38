//! Puts a record through the core, under its test's own criteria.

use std::path::{Path, PathBuf};

use super::record::{Member, Record};
use crate::analysis::Usage;
use crate::error::Result;
use crate::load::Loader;
use crate::progress::Progress;
use crate::spec::Policy;
use crate::tensor::Tensor;

pub(super) struct Measured {
    pub record: Record,
    /// For each member. Sides that cannot be compared, such as those of two shapes, have none.
    pub usages: Vec<Option<Usage>>,
    pub path: PathBuf,
    /// Those of its arrays.
    pub bytes: u64,
}

fn usage_of(member: &Member, sides: [Tensor; 2]) -> Result<Option<Usage>> {
    let criteria = member.criteria()?;
    let policy = Policy { flags: criteria.clone(), ..Policy::default() };
    let comparison = Loader::with_defaults(&policy, |loader| loader.load_tensors("array", sides))?;
    let Some(pair) = comparison.pairs().next() else { return Ok(None) };
    Usage::measure(pair, &pair.resolve(&criteria), &Progress::default()).map(Some)
}

pub(super) fn measure(path: &Path) -> Result<Measured> {
    let (mut record, tensors) = Record::read(path)?;
    let bytes = tensors.iter().flatten().map(|side| (side.len() * side.dtype().size()) as u64).sum();
    let usages = record.members.iter().zip(tensors).map(|(member, sides)| usage_of(member, sides));
    let mut usages = usages.collect::<Result<Vec<_>>>().unwrap_or_else(|error| {
        record.problem = Some(error.to_string());
        Vec::new()
    });
    usages.resize(record.members.len(), None);
    Ok(Measured { record, usages, path: path.into(), bytes })
}
