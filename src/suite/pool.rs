//! Several capture folders as one, such as a laptop's and CI's.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::experiment::answer_selected;
use super::{assess, notes};
use crate::analysis::diagnosis::Diagnosis;
use crate::analysis::tuning::Conclusion;
use crate::engine::DetailedReport;
use crate::error::Result;
use crate::load::{Collection, Comparison, Loader, Selection};
use crate::spec::{Origin, Recording, TestCommand};
use crate::store::capture::{Capture, Invocation, find};
use crate::text::counted;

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

impl Pool {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        Self::open_selected(paths, &Selection::default())
    }

    /// Judges only the experiments of the selected captures, since each reads dozens of runs. An audit needs all.
    pub fn open_selected(paths: &[PathBuf], selection: &Selection) -> Result<Self> {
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
                    pool.recording.missed.extend(notes::missed_by(invocation, &folder.captures));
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
        answer_selected(&mut pool.captures, selection)?;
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
        let capture = &self.captures[nth];
        let Capture { manifest, runs, .. } = capture;
        let run = &runs[nth_run];
        Origin {
            place_in_pool: (nth, nth_run),
            test: capture.test_of(run).into(),
            file: manifest.file.clone(),
            line: manifest.line,
            seed: run.seed,
            experiment: capture.experiment.clone(),
            member: manifest.member.clone(),
            run: run.number.filter(|_| runs.iter().filter(|run| run.number.is_some()).nth(1).is_some()),
            folder: self.folders[nth].clone(),
            function: manifest.function.clone(),
            helper: manifest.helper.clone(),
            is_guess: manifest.guess,
        }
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
            recording.missed.extend(notes::failure_without_tensors(capture).filter(|_| is_selected(capture)));
        }
        let mut comparison = if recorded.is_empty() {
            Comparison { collection: Collection::Captures, ..Comparison::default() }
        } else {
            loader.load_recorded(&recorded)?
        };
        for entry in &mut comparison.entries {
            entry.origin = origins.remove(&entry.run);
        }
        comparison
            .notes
            .extend(notes::lost_runs(self.captures.iter().filter(|capture| is_selected(capture))));
        if runs_without_tensors > 0 && !recorded.is_empty() {
            let runs = counted(runs_without_tensors, "other run");
            comparison
                .notes
                .push(format!("only figures were kept of {runs}; `closeup audit` counts those too"));
        }
        comparison.recording = Some(recording);
        Ok(comparison)
    }

    /// The diagnosis of a run that [`Self::load`] gave, corrected by the rest of its capture.
    pub fn judge(&self, origin: &Origin, diagnosis: Diagnosis) -> Conclusion {
        let (nth, nth_run) = origin.place_in_pool;
        let capture = &self.captures[nth];
        assess::judge(capture, &capture.runs[nth_run], Some(diagnosis))
    }

    /// The same for every run of a report.
    pub fn judge_all(&self, detailed: &mut DetailedReport) {
        for (tensor, extra) in detailed.report.tensors.iter().zip(&mut detailed.extras) {
            let Some(origin) = &tensor.origin else { continue };
            let judged =
                extra.diagnosis.take().and_then(|diagnosis| self.judge(origin, *diagnosis).diagnosis);
            extra.diagnosis = judged.map(Box::new);
        }
    }
}
