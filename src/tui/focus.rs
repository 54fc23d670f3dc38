//! The tensor that the views are about.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::verdicts::Verdicts;
use crate::analysis::Metric;
use crate::check::{JudgedPair, TensorReport};
use crate::load::Entry;

/// One name of a judged comparison, and the runs of it that are on screen.
#[derive(Clone, Copy)]
pub(super) struct Focus<'a> {
    pub verdicts: &'a Arc<Verdicts>,
    pub name: usize,
    /// The selected run's entry, or the worst run's.
    pub entry: usize,
    /// Whether maps show the worst of all the runs.
    pub pools_runs: bool,
}

impl<'a> Focus<'a> {
    /// The entries of all the runs.
    pub fn entries(self) -> Range<usize> {
        self.verdicts.loaded.names[self.name].clone()
    }

    /// The place of the run in focus among all the runs.
    pub fn run(self) -> usize {
        self.entry - self.entries().start
    }

    pub fn loaded_entry(self) -> &'a Entry<'static> {
        &self.verdicts.loaded.comparison.entries[self.entry]
    }

    /// The verdict on each run.
    pub fn reports(self) -> &'a [TensorReport] {
        &self.verdicts.report.tensors[self.entries()]
    }

    pub fn judged(self) -> Option<&'a JudgedPair> {
        self.verdicts.scanned[self.entry].judged()
    }

    pub fn report(self) -> &'a TensorReport {
        &self.verdicts.report.tensors[self.entry]
    }

    /// The last part of the run's path.
    pub fn run_file_name(self) -> String {
        Path::new(&self.report().run).file_name().unwrap_or_default().display().to_string()
    }

    /// The runs of the same shape and kind as the one in focus, with their places among all the runs.
    pub fn alike(self) -> impl Iterator<Item = (usize, &'a JudgedPair)> {
        let kind = |run: &'a JudgedPair| (run.pair.shape(), run.criteria.types.are_boolean());
        let own = self.judged().map(kind);
        let runs = self.verdicts.scanned[self.entries()].iter().enumerate();
        runs.filter_map(move |(nth, run)| Some((nth, run.judged().filter(|&run| Some(kind(run)) == own)?)))
    }

    pub fn runs(self) -> Vec<JudgedPair> {
        self.alike().map(|(_, run)| run.clone()).collect()
    }

    /// The runs that a map of `metrics` pools, without their budgets.
    pub fn mapped(self, metrics: [Metric; 2]) -> Vec<JudgedPair> {
        match self.pools_runs || metrics[0] == Metric::FailRate {
            true => self.alike().map(|(_, run)| run.elementwise()).collect(),
            false => self.judged().map(JudgedPair::elementwise).into_iter().collect(),
        }
    }
}
