//! Turns the runs of one assertion into a capture folder, in which a run that failed cannot open as a pass.

use std::path::{Path, PathBuf};

use super::records::Record;
use crate::api::compare_files;
use crate::error::{Result, bail};
use crate::spec::Criteria;
use crate::store::capture::{Batch, Manifest, describe, member_folder, run_files};

const UNSEEN: &str = "the test failed over something other than the values, such as a type or a zero's sign";

/// What closeup makes of a pair under the test's own criteria.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Fails,
    Passes,
    Equal,
}

fn verdict(run: &Record, member: usize, criteria: &Criteria) -> Result<Verdict> {
    let [expected, actual] = run.files(member);
    let report = compare_files(expected, actual, criteria)?;
    let is_equal = report.tensors.iter().all(|tensor| tensor.max_abs.value.to_f64() == 0.0);
    Ok(match (report.passed, is_equal) {
        (false, _) => Verdict::Fails,
        (true, false) => Verdict::Passes,
        (true, true) => Verdict::Equal,
    })
}

/// Notes in the members' manifests whatever it takes for a failed run to fail in closeup too.
fn uphold(run: &Record, number: usize, criteria: &[Criteria], manifests: &mut [Manifest]) -> Result<()> {
    let verdicts = criteria.iter().enumerate().map(|(member, criteria)| verdict(run, member, criteria));
    let verdicts = verdicts.collect::<Result<Vec<_>>>()?;
    let fails_anyway = verdicts.contains(&Verdict::Fails);
    if run.origin.guess && !fails_anyway {
        bail!("the two arrays that it names do not show why it failed");
    }
    for ((member, verdict), manifest) in run.members.iter().zip(verdicts).zip(manifests) {
        // Where it is not known which member failed, one that fails here explains it. Otherwise all must.
        let must_fail = member.failed.unwrap_or(!fails_anyway);
        let unseen = (must_fail && verdict == Verdict::Equal).then(|| UNSEEN.to_string());
        if let Some(objection) = member.objection.clone().or(unseen) {
            manifest.objection = Some(objection);
            manifest.objected.push(number);
        } else if must_fail && verdict == Verdict::Passes {
            manifest.disputed.push(number);
        }
    }
    Ok(())
}

/// Moves one member's arrays out of each run's record.
fn move_tensors(runs: &[&Record], member: usize, folder: &Path) -> Result<()> {
    for (number, run) in (1..).zip(runs) {
        for (from, to) in run.files(member).iter().zip(run_files(folder, number)) {
            std::fs::rename(from, to)?;
        }
    }
    Ok(())
}

/// `all` are the runs of one assertion, with or without their tensors.
pub(super) fn save(batch: &Batch, all: &[Record]) -> Result<PathBuf> {
    let (runs, lost): (Vec<_>, Vec<_>) = all.iter().partition(|run| run.has_tensors());
    let ever_failed = all.iter().any(|run| run.failed);
    // Without a failing run, the folder of an assertion that failed would say that all is well.
    let Some(lead) = runs.iter().find(|run| run.failed == ever_failed) else {
        let problem =
            lost.iter().filter(|run| run.failed == ever_failed).find_map(|run| run.problem.as_deref());
        bail!("{}", problem.unwrap_or("the folder would pass its size cap"));
    };

    let lost_failing = lost.iter().filter(|run| run.failed).count();
    let shared = Manifest { lost_failing, lost_passing: lost.len() - lost_failing, ..lead.origin.clone() };
    let mut manifests = Vec::new();
    let mut criteria = Vec::new();
    for member in &lead.members {
        manifests.push(Manifest {
            member: member.member.clone(),
            call: member.call.clone(),
            ..shared.clone()
        });
        criteria.push(member.criteria()?);
    }
    for (number, run) in (1..).zip(&runs).filter(|(_, run)| run.failed) {
        uphold(run, number, &criteria, &mut manifests)?;
    }

    batch.save(&shared, |assertion| {
        for (index, (manifest, criteria)) in manifests.iter().zip(&criteria).enumerate() {
            let folder = match &manifest.member {
                Some(member) => member_folder(assertion, member)?,
                None => assertion.into(),
            };
            move_tensors(&runs, index, &folder)?;
            describe(&folder, manifest, criteria, runs.len())?;
        }
        Ok(())
    })
}
