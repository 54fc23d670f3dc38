//! One run of an assertion: its figures under its test's own criteria, and where its tensors are.

use std::path::{Path, PathBuf};

use super::read::read;
use super::record::{Member, Record};
use super::trial::{Trial, Trials};
use crate::analysis::Usage;
use crate::error::{Result, error};
use crate::load::Loader;
use crate::progress::Progress;
use crate::spec::Policy;
use crate::store::capture::Purpose;
use crate::tensor::Tensor;

/// What has become of a run's tensors.
pub(super) enum TensorState {
    /// They are in this file of the staging folder.
    Staged(PathBuf),
    /// They were wanted, and could not be written or had no room.
    Lost { problem: Option<String> },
    /// Its figures are enough.
    Unneeded,
}

/// One run of an assertion.
pub(super) struct RecordedRun {
    pub trial: Trial,
    pub failed: bool,
    pub shaken: u64,
    pub input_step: Option<f64>,
    /// For each member. Sides that cannot be compared, such as those of two shapes, have none.
    pub usages: Vec<Option<Usage>>,
    pub tensors: TensorState,
    /// Those of its tensors.
    pub bytes: u64,
}

impl RecordedRun {
    /// Its worst member's share of the tolerance.
    pub fn used(&self) -> f64 {
        self.usages.iter().flatten().map(|usage| usage.used).fold(0.0, f64::max)
    }

    /// Any error uses all of an exact assertion, so its size decides then. The bits of a float that is not
    /// negative have the order of its value.
    pub fn badness(&self) -> [u64; 2] {
        let errors = self.usages.iter().flatten().map(|usage| usage.errors.largest_error());
        [self.used(), errors.fold(0.0, f64::max)].map(f64::to_bits)
    }

    pub fn has_tensors(&self) -> bool {
        matches!(self.tensors, TensorState::Staged(_))
    }

    pub fn is_ordinary(&self) -> bool {
        self.trial.purpose == Purpose::Ordinary
    }

    /// Deletes its record's file, if that is still there.
    pub fn discard_tensors(&mut self, instead: TensorState) {
        if let TensorState::Staged(path) = &self.tensors {
            _ = std::fs::remove_file(path);
            self.tensors = instead;
        }
    }
}

fn usage_of(member: &Member, sides: [Tensor; 2]) -> Result<Option<Usage>> {
    let criteria = member.criteria()?;
    let policy = Policy { flags: criteria.clone(), ..Policy::default() };
    let comparison = Loader::with_defaults(&policy, |loader| loader.load_tensors("array", sides))?;
    let Some(pair) = comparison.pairs().next() else { return Ok(None) };
    Usage::measure(pair, &pair.resolve(&criteria), &Progress::default()).map(Some)
}

/// Reads the record at `path`, and measures its tensors.
pub(super) fn measure(path: &Path, trials: &Trials) -> Result<(Record, RecordedRun)> {
    let (record, tensors) = read(path)?;
    let trial = trials.get(record.run).ok_or_else(|| error!("it names no run of this capture"))?;
    let mut run = RecordedRun {
        trial: trial.with_seed(record.seed.or(trial.seed)),
        failed: record.failed,
        shaken: record.shaken,
        input_step: record.input_step,
        usages: vec![None; record.members.len()],
        tensors: TensorState::Staged(path.into()),
        bytes: tensors.iter().flatten().map(|side| (side.len() * side.dtype().size()) as u64).sum(),
    };
    let mut problem = record.problem.clone();
    if problem.is_none() {
        match record.members.iter().zip(tensors).map(|(member, sides)| usage_of(member, sides)).collect() {
            Ok(usages) => run.usages = usages,
            Err(error) => problem = Some(error.to_string()),
        }
    }
    if trial.purpose == Purpose::HeldOut {
        run.discard_tensors(TensorState::Unneeded);
    } else if problem.is_some() {
        run.discard_tensors(TensorState::Lost { problem });
    }
    Ok((record, run))
}
