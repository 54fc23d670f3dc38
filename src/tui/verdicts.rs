//! The three questions behind the verdict: load the inputs, scan them once, and count under the thresholds.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::scheduler::{Question, Same};
use crate::check::JudgedPair;
use crate::check::{Report, TensorReport};
use crate::error::Result;
use crate::load::{Comparison, Entry};
use crate::progress::Progress;
use crate::rule::{Rule, Threshold};
use crate::scan::BoundsPlan;
use crate::spec::Criteria;
use crate::spec::Policy;

pub(super) struct Loaded {
    pub comparison: Comparison<'static>,
    /// The entries of each name.
    pub names: Vec<Range<usize>>,
    pub elements: usize,
}

impl Loaded {
    pub fn new(comparison: Comparison<'static>) -> Self {
        Self { names: comparison.names(), elements: comparison.elements(), comparison }
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Load {
    pub load: Same<dyn Fn() -> Result<Comparison<'static>> + Send + Sync>,
    /// Counts the changes on disk.
    pub version: u64,
}

impl Question for Load {
    type Answer = Loaded;

    fn answer(&self, _: &Progress) -> Result<Loaded> {
        (self.load.0)().map(Loaded::new)
    }
}

/// Each entry as a pair, or the report on why it is none.
type JudgedPairs = Vec<Result<JudgedPair, Box<TensorReport>>>;

fn for_each_entry(
    loaded: &Loaded,
    progress: &Progress,
    work: impl Fn(usize, &Entry<'static>) -> Result<Result<JudgedPair, Box<TensorReport>>> + Sync,
) -> Result<JudgedPairs> {
    let entries = loaded.comparison.entries.par_iter().enumerate();
    let pairs = entries.map(|(nth, entry)| {
        progress.check()?;
        work(nth, entry).or_else(|error| {
            if error.is_cancelled() { Err(error) } else { Ok(Err(Box::new(entry.failed(error)))) }
        })
    });
    pairs.collect()
}

#[derive(Clone)]
pub(super) struct FirstScan {
    pub loaded: Same<Loaded>,
    pub policy: Same<Policy>,
}

/// New thresholds must not restart the first scan. Only a rule, or a first bias or MSE limit, needs another.
impl PartialEq for FirstScan {
    fn eq(&self, other: &Self) -> bool {
        fn needs(policy: &Policy) -> impl Iterator<Item = (Option<Rule>, bool)> {
            let layers = [&policy.flags, &policy.defaults]
                .into_iter()
                .chain(policy.overrides.iter().map(|each| &each.criteria));
            layers.map(|criteria: &Criteria| {
                (
                    criteria.rule,
                    criteria.thresholds[Threshold::Bias].or(criteria.thresholds[Threshold::Mse]).is_some(),
                )
            })
        }
        self.loaded == other.loaded && needs(&self.policy.0).eq(needs(&other.policy.0))
    }
}

impl Question for FirstScan {
    type Answer = JudgedPairs;

    fn answer(&self, progress: &Progress) -> Result<JudgedPairs> {
        for_each_entry(&self.loaded.0, progress, |_, entry| match &entry.pair {
            Err(obstacle) => Ok(Err(Box::new(entry.blocked(obstacle)))),
            Ok(pair) => {
                let criteria = pair.resolve(&self.policy.0.criteria(&entry.name, &entry.own));
                let plan = BoundsPlan::live(&criteria, self.loaded.0.elements);
                JudgedPair::measure(pair.clone(), criteria, Some(plan), progress).map(Ok)
            }
        })
    }
}

/// The whole comparison under one policy.
pub(super) struct Verdicts {
    pub loaded: Arc<Loaded>,
    scanned: Same<JudgedPairs>,
    pub pairs: JudgedPairs,
    pub report: Report,
}

impl Verdicts {
    /// The entry of a name to show: an incomparable run if there is one, or else the worst.
    pub fn worst_run(&self, name: usize) -> usize {
        let runs = self.loaded.names[name].clone();
        runs.start + TensorReport::worst_of(&self.report.tensors[runs])
    }
}

#[derive(Clone)]
pub(super) struct Recount {
    pub first_scan: FirstScan,
    pub scanned: Same<JudgedPairs>,
    /// Its counts spare a scan where only a budget or a limit has changed.
    pub earlier: Option<Arc<Verdicts>>,
}

impl PartialEq for Recount {
    fn eq(&self, other: &Self) -> bool {
        self.scanned == other.scanned && self.first_scan.policy == other.first_scan.policy
    }
}

impl Question for Recount {
    type Answer = Verdicts;

    fn answer(&self, progress: &Progress) -> Result<Verdicts> {
        let (loaded, policy) = (&self.first_scan.loaded.0, &self.first_scan.policy.0);
        let earlier = self.earlier.as_ref().filter(|earlier| earlier.scanned == self.scanned);
        let pairs = for_each_entry(loaded, progress, |nth, entry| {
            let first = match &self.scanned.0[nth] {
                Ok(first) => first,
                Err(report) => return Ok(Err(report.clone())),
            };
            let criteria = first.pair.resolve(&policy.criteria(&entry.name, &entry.own));

            let recent = earlier.and_then(|earlier| earlier.pairs[nth].as_ref().ok());
            let same_test = |recent: &&JudgedPair| recent.criteria.element_test() == criteria.element_test();
            recent.filter(same_test).unwrap_or(first).under(criteria, progress).map(Ok)
        })?;
        let entries = loaded.comparison.entries.par_iter().zip(&pairs);
        let tensors = entries.map(|(entry, judged)| {
            judged.as_ref().map_or_else(|report| (**report).clone(), |judged| entry.labelled(judged.report()))
        });
        let report = loaded.comparison.report(tensors.collect());
        Ok(Verdicts { loaded: loaded.clone(), scanned: self.scanned.clone(), pairs, report })
    }
}
