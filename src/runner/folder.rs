//! Turns runs of one assertion into a capture folder, in which a run that failed cannot open as a pass.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::read::{Tensors, read};
use super::record::Record;
use super::recorded_run::{RecordedRun, TensorState};
use crate::analysis::Usage;
use crate::error::{Result, bail};
use crate::format::npy;
use crate::store::capture::{Batch, Manifest, Run, describe, member_folder, run_files, write_runs};

const NOT_THE_VALUES: &str =
    "the test failed over something other than the values, such as a type or a zero's sign";
const NO_ROOM: &str = "the folder would pass its size cap; delete old captures or raise --max-size";

/// What goes into one folder.
pub(super) struct Folder<'a> {
    pub example: &'a Record,
    pub source_hash: Option<String>,
    /// Each with its test. The ordinary runs come first.
    pub runs: Vec<(&'a str, &'a RecordedRun)>,
}

/// What closeup makes of a pair under the test's own criteria.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Fails,
    Passes,
    Equal,
}

fn verdict(usage: &Option<Usage>) -> Verdict {
    match usage {
        Some(usage) if usage.used <= 1.0 && usage.errors.largest_error() == 0.0 => Verdict::Equal,
        Some(usage) if usage.used <= 1.0 => Verdict::Passes,
        _ => Verdict::Fails,
    }
}

/// Notes in the members' manifests whatever it takes for a failed run to fail in closeup too.
fn note_failure(record: &Record, run: &RecordedRun, number: usize, manifests: &mut [Manifest]) -> Result<()> {
    let verdicts: Vec<_> = run.usages.iter().map(verdict).collect();
    let fails_anyway = verdicts.contains(&Verdict::Fails);
    if record.guess && !fails_anyway {
        bail!("the two arrays that it names do not show why it failed");
    }
    for ((member, verdict), manifest) in record.members.iter().zip(verdicts).zip(manifests) {
        // Where it is not known which member failed, one that fails here explains it. Otherwise all must.
        let must_fail = member.failed.unwrap_or(!fails_anyway);
        let other_cause = (must_fail && verdict == Verdict::Equal).then(|| NOT_THE_VALUES.to_string());
        if let Some(objection) = member.objection.clone().or(other_cause) {
            manifest.objection = Some(objection);
            manifest.objected.push(number);
        } else if must_fail && verdict == Verdict::Passes {
            manifest.disputed.push(number);
        }
    }
    Ok(())
}

/// The folder is still a draft, so its files need no care of their own.
fn write_tensors(tensors: &Tensors, folders: &[PathBuf], number: usize) -> Result<()> {
    for (sides, folder) in tensors.iter().zip(folders) {
        for (side, path) in sides.iter().zip(run_files(folder, number)) {
            let mut out = BufWriter::new(File::create(path)?);
            npy::write(side, &mut out)?;
            out.flush()?;
        }
    }
    Ok(())
}

impl Folder<'_> {
    fn ordinary(&self) -> impl Iterator<Item = &RecordedRun> {
        self.runs.iter().map(|(_, run)| *run).filter(|run| run.is_ordinary())
    }

    fn lost(&self, failed: bool) -> usize {
        self.ordinary()
            .filter(|run| run.failed == failed && matches!(run.tensors, TensorState::Lost { .. }))
            .count()
    }

    /// Without a failing run, the folder of an assertion that failed would say that all is well.
    fn check_has_evidence(&self) -> Result<()> {
        let like_example = || self.ordinary().filter(|run| run.failed == self.example.failed);
        let has_figures = |run: &RecordedRun| !run.failed && run.usages.iter().any(Option::is_some);
        if like_example().any(|run| run.has_tensors() || has_figures(run)) {
            return Ok(());
        }
        let problem = like_example().find_map(|run| match &run.tensors {
            TensorState::Lost { problem } => problem.as_deref(),
            _ => None,
        });
        bail!("{}", problem.unwrap_or(NO_ROOM))
    }

    fn runs_of_member(&self, member: usize) -> Vec<Run> {
        let mut numbers = 1..;
        let describe = |&(test, run): &(&str, &RecordedRun)| {
            let verdicts: Vec<_> = run.usages.iter().map(verdict).collect();
            let another_member_fails =
                verdicts[member] != Verdict::Fails && verdicts.contains(&Verdict::Fails);
            Run {
                test: (test != self.example.test).then(|| test.into()),
                seed: run.trial.seed,
                purpose: run.trial.purpose,
                failed: Some(run.failed && !another_member_fails),
                number: if run.has_tensors() { numbers.next() } else { None },
                usage: run.usages[member].clone(),
                shaken: run.shaken,
                pattern: run.trial.pattern,
                input_step: run.input_step,
            }
        };
        self.runs.iter().map(describe).collect()
    }

    fn fill(&self, assertion: &Path, shared: &Manifest) -> Result<()> {
        let mut manifests = Vec::new();
        let mut folders = Vec::new();
        for member in &self.example.members {
            manifests.push(Manifest {
                member: member.member.clone(),
                call: member.call.clone(),
                ..shared.clone()
            });
            folders.push(match &member.member {
                Some(member) => member_folder(assertion, member)?,
                None => assertion.into(),
            });
        }

        let staged = self.runs.iter().filter_map(|(_, run)| match &run.tensors {
            TensorState::Staged(path) => Some((run, path)),
            _ => None,
        });
        for (number, (run, path)) in (1..).zip(staged) {
            let (record, tensors) = read(path)?;
            if run.failed && run.is_ordinary() {
                note_failure(&record, run, number, &mut manifests)?;
            }
            write_tensors(&tensors, &folders, number)?;
            // So the disk never holds more than one record twice.
            std::fs::remove_file(path)?;
        }

        let stored = self.ordinary().filter(|run| run.has_tensors()).count();
        for (index, member) in self.example.members.iter().enumerate() {
            describe(&folders[index], &manifests[index], &member.criteria()?, stored)?;
            write_runs(&folders[index], &self.runs_of_member(index))?;
        }
        Ok(())
    }

    pub fn save(&self, batch: &Batch) -> Result<PathBuf> {
        self.check_has_evidence()?;
        let shared = Manifest {
            lost_failing: self.lost(true),
            lost_passing: self.lost(false),
            source_hash: self.source_hash.clone(),
            ..self.example.manifest()
        };
        batch.save(&shared, &|assertion| self.fill(assertion, &shared))
    }

    pub fn lost_runs(&self) -> usize {
        self.lost(true) + self.lost(false)
    }
}
