//! Several capture folders as one, such as a laptop's and CI's.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::assess;
use super::experiment::answer_all;
use crate::analysis::diagnosis::Diagnosis;
use crate::engine::DetailedReport;
use crate::error::Result;
use crate::format::some_of;
use crate::load::{Collection, Comparison, Loader};
use crate::spec::{Missed, Origin, Recording, TestCommand};
use crate::store::capture::{Capture, Invocation, Run, find};
use crate::text::{counted, joined};

pub(crate) struct Pool {
    /// With several folders, each name starts with its folder's.
    pub captures: Vec<Capture>,
    /// For each capture, the folder that the user named, if there are several.
    folders: Vec<Option<String>>,
    pub recording: Recording,
}

fn command_of(invocation: &Invocation) -> TestCommand {
    TestCommand {
        command: invocation.command.clone(),
        commit: invocation.commit.clone(),
        platform: invocation.platform.describe(),
        tests: invocation.tests,
        functions: invocation.functions.clone(),
    }
}

/// The failures of a command that none of `captures` shows.
fn missed_by(invocation: &Arc<Invocation>, captures: &[Capture]) -> Vec<Missed> {
    let is_its_own =
        |capture: &&Capture| capture.invocation.as_ref().is_some_and(|own| Arc::ptr_eq(own, invocation));
    let mut runs = captures.iter().filter(is_its_own).flat_map(|capture| &capture.runs);
    if invocation.exit_code != 0 && invocation.failed.is_empty() && !runs.any(|run| run.failed == Some(true))
    {
        let reason = format!("it exited with {}, and named no failed test", invocation.exit_code);
        return vec![Missed { test: invocation.command.join(" "), place: None, reason }];
    }
    let missed = invocation.missed().map(|test| Missed {
        test: test.test.clone(),
        place: test.place.clone(),
        reason: test.missed.clone().unwrap_or_default(),
    });
    missed.collect()
}

impl Pool {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let mut pool = Self { captures: Vec::new(), folders: Vec::new(), recording: Recording::default() };
        let mut seen = HashSet::new();
        for path in paths {
            let folder = find(path)?;
            if !seen.insert(path.canonicalize()?) {
                continue;
            }
            for invocation in &folder.invocations {
                pool.recording.commands.push(command_of(invocation));
                // Whoever opens one assertion asks about that alone.
                if folder.is_whole {
                    pool.recording.missed.extend(missed_by(invocation, &folder.captures));
                }
            }
            let label = (paths.len() > 1).then(|| path.components().as_path().display().to_string());
            for mut capture in folder.captures {
                if label.is_some() {
                    capture.name = capture.folder.display().to_string();
                }
                pool.captures.push(capture);
                pool.folders.push(label.clone());
            }
        }
        answer_all(&mut pool.captures)?;
        Ok(pool)
    }

    /// What to call the machine that made the nth capture.
    pub(super) fn platform_of(&self, nth: usize) -> Option<String> {
        let described =
            self.captures[nth].invocation.as_ref().map(|invocation| invocation.platform.describe());
        match (&self.folders[nth], described) {
            (Some(folder), Some(described)) => Some(format!("{folder} ({described})")),
            (folder, described) => described.or(folder.clone()),
        }
    }

    fn origin(&self, nth: usize, nth_run: usize) -> Origin {
        let Capture { manifest, runs, .. } = &self.captures[nth];
        let run = &runs[nth_run];
        Origin {
            place_in_pool: (nth, nth_run),
            test: run.test.as_ref().unwrap_or(&manifest.test).clone(),
            file: manifest.file.clone(),
            line: manifest.line,
            seed: run.seed,
            experiment: self.captures[nth].experiment.clone(),
            member: manifest.member.clone(),
            run: run.number.filter(|_| runs.iter().filter(|run| run.number.is_some()).nth(1).is_some()),
            folder: self.folders[nth].clone(),
            function: manifest.function.clone(),
            helper: manifest.helper.clone(),
            is_guess: manifest.guess,
        }
    }

    /// Says which runs the size cap has cost.
    pub(super) fn losses<'a>(captures: impl Iterator<Item = &'a Capture>) -> Option<String> {
        let lost_of = |capture: &Capture| {
            [(capture.manifest.lost_failing, "failing run"), (capture.manifest.lost_passing, "passing run")]
        };
        let mut lossy = captures.filter(|capture| lost_of(capture).iter().any(|(count, _)| *count > 0));
        let first = lossy.next()?;
        let lost = lost_of(first).into_iter().filter(|(count, _)| *count > 0);
        let lost = joined(lost.map(|(count, noun)| counted(count, noun)), " and ");
        let others = match lossy.count() {
            0 => String::new(),
            count => format!("; runs are missing from {} too", counted(count, "other capture")),
        };
        Some(format!("{}: {lost} could not be saved{others}", first.manifest.test))
    }

    /// Says which sources changed between captures. Rows pool by line number, which a change may have moved.
    pub(super) fn changed_sources(&self) -> Option<String> {
        let manifests = self.captures.iter().map(|capture| &capture.manifest);
        let versions: BTreeSet<_> =
            manifests.filter_map(|manifest| Some((&manifest.file, manifest.source_hash.as_ref()?))).collect();
        let mut seen = HashSet::new();
        let mut changed: Vec<_> =
            versions.into_iter().map(|(file, _)| file).filter(|&file| !seen.insert(file)).collect();
        changed.dedup();
        (!changed.is_empty()).then(|| {
            format!(
                "{} changed between captures, so some rows are out of date; delete the older captures",
                some_of(&changed)
            )
        })
    }

    /// The failures of the nth capture, if none of them has its tensors.
    fn failure_without_tensors(&self, nth: usize) -> Option<Missed> {
        let runs = &self.captures[nth].runs;
        let has_failed = |run: &Run| run.failed == Some(true);
        if runs.iter().any(|run| has_failed(run) && run.number.is_some()) {
            return None;
        }
        let Origin { test, file, line, .. } = self.origin(nth, runs.iter().position(has_failed)?);
        Some(Missed {
            test,
            place: Some(format!("{file}:{line}")),
            reason: "its tensors were not kept".into(),
        })
    }

    /// The runs whose tensors were kept. A green run may have none.
    pub fn load(&self, loader: &Loader) -> Result<Comparison<'static>> {
        let mut recorded = Vec::new();
        let mut origins = HashMap::new();
        let mut recording = self.recording.clone();
        // Whoever selects some captures asks about those alone.
        if !loader.selection.only.is_empty() {
            recording.missed.clear();
        }
        let mut runs_without_tensors = 0_usize;
        let is_selected = |capture: &Capture| loader.selection.includes(&capture.name);
        for (nth, capture) in self.captures.iter().enumerate() {
            for (nth_run, run) in capture.runs.iter().enumerate() {
                let Some(record) = capture.recorded(run) else {
                    runs_without_tensors += usize::from(is_selected(capture));
                    continue;
                };
                origins.insert(record.run.clone(), Box::new(self.origin(nth, nth_run)));
                recorded.push(record);
            }
            recording.missed.extend(self.failure_without_tensors(nth).filter(|_| is_selected(capture)));
        }
        let mut comparison = if recorded.is_empty() {
            Comparison { collection: Collection::Captures, ..Comparison::default() }
        } else {
            loader.load_recorded(&recorded)?
        };
        for entry in &mut comparison.entries {
            entry.origin = origins.remove(&entry.run);
        }
        comparison.notes.extend(Self::losses(self.captures.iter().filter(|capture| is_selected(capture))));
        if runs_without_tensors > 0 && !recorded.is_empty() {
            let runs = counted(runs_without_tensors, "other run");
            comparison
                .notes
                .push(format!("only figures were kept of {runs}; `closeup audit` counts those too"));
        }
        comparison.recording = Some(recording);
        Ok(comparison)
    }

    /// The diagnosis of a run that [`Self::load`] gave, once the rest of its capture has had its say.
    pub fn judge(&self, origin: &Origin, diagnosis: Diagnosis) -> assess::Judgement {
        let (nth, nth_run) = origin.place_in_pool;
        let capture = &self.captures[nth];
        assess::judge(capture, &capture.runs[nth_run], Some(diagnosis))
    }

    /// The same for every run of a report.
    pub fn judge_all(&self, detailed: &mut DetailedReport) {
        for (tensor, extra) in detailed.report.tensors.iter().zip(&mut detailed.extras) {
            let Some(origin) = &tensor.origin else { continue };
            extra.diagnosis =
                extra.diagnosis.take().and_then(|diagnosis| self.judge(origin, diagnosis).diagnosis);
        }
    }
}
