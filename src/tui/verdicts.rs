//! The three questions behind the verdict: load the inputs, scan them once, and count under the thresholds.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use rayon::prelude::*;

use super::events::{Stamps, stamps};
use super::scheduler::{Question, Same};
use super::session::{Open, Opened};
use super::suite::Suite;
use crate::check::{Report, TensorReport};
use crate::engine::{self, Recounts, ScannedPair};
use crate::error::Result;
use crate::load::Comparison;
use crate::progress::Progress;
use crate::report::text::describe_failures;
use crate::rule::{Rule, Threshold};
use crate::spec::{Criteria, NewShape, Policy};
use crate::suite::Share;

pub(super) struct Loaded {
    pub comparison: Comparison<'static>,
    /// The entries of each name.
    pub names: Vec<Range<usize>>,
    places: HashMap<String, usize>,
    pub elements: usize,
    pub suite: Option<Suite>,
    /// The state of the files just before they were opened.
    pub stamps: Stamps,
}

impl Loaded {
    pub fn new(comparison: Comparison<'static>) -> Self {
        let names = comparison.names();
        let places = names.iter().map(|runs| comparison.entries[runs.start].name.clone()).zip(0..).collect();
        let elements = comparison.elements();
        Self { comparison, names, places, elements, suite: None, stamps: Stamps::new() }
    }

    /// Its place among the names. A capture that has only figures has none.
    pub fn place_of(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    /// The verdicts on those of a capture's runs that have tensors.
    pub fn reports_of<'r>(&self, share: &Share, report: &'r Report) -> &'r [TensorReport] {
        self.place_of(&share.name).map_or(&[], |place| &report.tensors[self.names[place].clone()])
    }

    /// How many fail. A suite's runs are counted as its table counts them, with those that kept only figures.
    fn describe_count(&self, report: &Report, policy: &Policy) -> String {
        let Some(suite) = &self.suite else { return report.describe_count() };
        let reports_of = |share: &Share| self.reports_of(share, report);
        let failures: usize = suite.live_rows(policy).map(|live| live.failures(&reports_of)).sum();
        let failing_tensors = report.tensors.iter().filter(|tensor| !tensor.passed).count();
        // The verdict is that of the tensors alone, and the count beside it must not contradict it.
        if (failures == 0) != (failing_tensors == 0) {
            return describe_failures(failing_tensors, report.tensors.len(), "kept run");
        }
        describe_failures(failures, suite.audit.rows.iter().map(|row| row.runs).sum(), "run")
    }

    /// The name that an entry is a run of.
    pub fn name_of(&self, entry: usize) -> usize {
        self.names.partition_point(|runs| runs.end <= entry)
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Load {
    pub shape: Option<NewShape>,
    pub load: Same<Open>,
    pub paths: Vec<PathBuf>,
    /// Counts the changes on disk.
    pub version: u64,
}

impl Question for Load {
    type Answer = Loaded;

    fn answer(&self, progress: &Progress) -> Result<Loaded> {
        let stamps = stamps(&self.paths);
        let Opened { comparison, suite } = (self.load.0)(self.shape.clone(), progress)?;
        Ok(Loaded { stamps, suite, ..Loaded::new(comparison) })
    }
}

type ScannedPairs = Vec<ScannedPair<'static>>;

#[derive(Clone)]
pub(super) struct FirstScan {
    pub loaded: Same<Loaded>,
    pub policy: Same<Policy>,
}

/// What one layer of a policy asks of the first scan.
#[derive(PartialEq)]
struct ScanNeeds {
    rule: Option<Rule>,
    limits_bias_or_mse: bool,
}

fn scan_needs(policy: &Policy) -> impl Iterator<Item = ScanNeeds> {
    let overrides = policy.overrides.iter().map(|each| &each.criteria);
    let layers = [&policy.flags, &policy.defaults].into_iter().chain(overrides);
    let needs = layers.map(|Criteria { rule, thresholds, .. }| ScanNeeds {
        rule: *rule,
        limits_bias_or_mse: thresholds[Threshold::Bias].is_some() || thresholds[Threshold::Mse].is_some(),
    });
    needs.filter(|needs| needs.rule.is_some() || needs.limits_bias_or_mse)
}

/// New thresholds must not restart the first scan. Only a rule, or a first bias or MSE limit, needs another.
impl PartialEq for FirstScan {
    fn eq(&self, other: &Self) -> bool {
        self.loaded == other.loaded && scan_needs(&self.policy.0).eq(scan_needs(&other.policy.0))
    }
}

impl Question for FirstScan {
    type Answer = ScannedPairs;

    fn answer(&self, progress: &Progress) -> Result<ScannedPairs> {
        engine::scan_all(&self.loaded.0.comparison, &self.policy.0, Recounts::Live, progress)
    }
}

/// The whole comparison under one policy.
pub(super) struct Verdicts {
    pub loaded: Arc<Loaded>,
    first_scan: Same<ScannedPairs>,
    /// One for each entry.
    pub scanned: ScannedPairs,
    pub report: Report,
    /// `6 of 11 tensors fail`
    pub count: String,
}

impl Verdicts {
    /// The entry of a name to show: an incomparable run if there is one, or else the worst.
    pub fn worst_run(&self, name: usize) -> usize {
        let runs = self.loaded.names[name].clone();
        let reports = &self.report.tensors[runs.clone()];
        let worst = TensorReport::worst_of(reports);
        // The audit and the experiment speak of the run that used most, so the screen shows that one too.
        let is_as_bad =
            |run: &usize| reports.get(*run).is_some_and(|own| own.passed == reports[worst].passed);
        let audited = self.loaded.suite.as_ref().and_then(|suite| suite.worst_run(&reports[0].name));
        runs.start + audited.filter(is_as_bad).filter(|_| reports[worst].reason.is_none()).unwrap_or(worst)
    }
}

#[derive(Clone)]
pub(super) struct Recount {
    pub first_scan: FirstScan,
    pub scanned: Same<ScannedPairs>,
    /// Its counts spare a scan where only a budget or a limit has changed. The question outlives its
    /// answering, and must not keep them in memory.
    pub earlier: Weak<Verdicts>,
}

impl PartialEq for Recount {
    fn eq(&self, other: &Self) -> bool {
        self.scanned == other.scanned && self.first_scan.policy == other.first_scan.policy
    }
}

impl Question for Recount {
    type Answer = Verdicts;

    fn answer(&self, progress: &Progress) -> Result<Verdicts> {
        let loaded = &self.first_scan.loaded.0;
        let policy = &self.first_scan.policy.0;
        let earlier = self.earlier.upgrade().filter(|earlier| earlier.first_scan == self.scanned);
        let recounted = self.scanned.0.par_iter().enumerate().map(|(nth, first)| {
            first.under(policy, earlier.as_ref().map(|earlier| &earlier.scanned[nth]), progress)
        });
        // Collecting straight into a `Result` would hold every pair twice.
        let scanned = recounted.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
        let report = engine::report_of(&loaded.comparison, &scanned);
        let count = loaded.describe_count(&report, policy);
        Ok(Verdicts { loaded: loaded.clone(), first_scan: self.scanned.clone(), scanned, report, count })
    }
}
