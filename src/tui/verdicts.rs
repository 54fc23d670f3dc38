//! The three questions behind the verdict: load the inputs, scan them once, and count under the thresholds.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::desk::{Question, Same};
use crate::analysis::Subject;
use crate::compare::{BoundsPlan, Comparison, Entry, Policy, Report, TensorReport, Watch};
use crate::error::Result;
use crate::rule::{Criteria, Knob, Rule};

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

    fn answer(&self, _: &Watch) -> Result<Loaded> {
        (self.load.0)().map(Loaded::new)
    }
}

/// Each entry as a subject, or the report on why it is none.
type Subjects = Vec<Result<Subject, Box<TensorReport>>>;

fn for_each_entry(
    loaded: &Loaded,
    watch: &Watch,
    work: impl Fn(usize, &Entry<'static>) -> Result<Result<Subject, Box<TensorReport>>> + Sync,
) -> Result<Subjects> {
    let entries = loaded.comparison.entries.par_iter().enumerate();
    let subjects = entries.map(|(nth, entry)| {
        watch.check()?;
        work(nth, entry).or_else(|error| {
            if error.is_cancelled() { Err(error) } else { Ok(Err(Box::new(entry.failed(error)))) }
        })
    });
    subjects.collect()
}

#[derive(Clone)]
pub(super) struct Survey {
    pub loaded: Same<Loaded>,
    pub policy: Same<Policy>,
}

/// New thresholds must not restart the first scan. Only a rule, or a first bias or MSE limit, needs another.
impl PartialEq for Survey {
    fn eq(&self, other: &Self) -> bool {
        fn needs(policy: &Policy) -> impl Iterator<Item = (Option<Rule>, bool)> {
            let layers = [&policy.flags, &policy.defaults]
                .into_iter()
                .chain(policy.overrides.iter().map(|each| &each.criteria));
            layers.map(|criteria: &Criteria| {
                (criteria.rule, criteria.knobs[Knob::Bias].or(criteria.knobs[Knob::Mse]).is_some())
            })
        }
        self.loaded == other.loaded && needs(&self.policy.0).eq(needs(&other.policy.0))
    }
}

impl Question for Survey {
    type Answer = Subjects;

    fn answer(&self, watch: &Watch) -> Result<Subjects> {
        for_each_entry(&self.loaded.0, watch, |_, entry| match &entry.pair {
            Err(obstacle) => Ok(Err(Box::new(entry.blocked(obstacle)))),
            Ok(pair) => {
                let terms = pair.terms(&self.policy.0.criteria(&entry.name, &entry.own));
                let plan = BoundsPlan::live(&terms, self.loaded.0.elements);
                Subject::survey(pair.clone(), terms, Some(plan), watch).map(Ok)
            }
        })
    }
}

/// The whole comparison under one policy.
pub(super) struct Judged {
    pub loaded: Arc<Loaded>,
    surveyed: Same<Subjects>,
    pub subjects: Subjects,
    pub report: Report,
}

impl Judged {
    /// The entry of a name to show: an incomparable run if there is one, or else the worst.
    pub fn worst_run(&self, name: usize) -> usize {
        let badness = |&entry: &usize| {
            let tensor = &self.report.tensors[entry];
            (
                tensor.reason.is_some(),
                !tensor.passed,
                tensor.mismatches,
                tensor.max_abs.value.to_f64().to_bits(),
            )
        };
        self.loaded.names[name].clone().rev().max_by_key(badness).unwrap_or(0)
    }
}

#[derive(Clone)]
pub(super) struct Verdicts {
    pub survey: Survey,
    pub surveyed: Same<Subjects>,
    /// Its counts spare a scan where only a budget or a limit has changed.
    pub earlier: Option<Arc<Judged>>,
}

impl PartialEq for Verdicts {
    fn eq(&self, other: &Self) -> bool {
        self.surveyed == other.surveyed && self.survey.policy == other.survey.policy
    }
}

impl Question for Verdicts {
    type Answer = Judged;

    fn answer(&self, watch: &Watch) -> Result<Judged> {
        let (loaded, policy) = (&self.survey.loaded.0, &self.survey.policy.0);
        let earlier = self.earlier.as_ref().filter(|earlier| earlier.surveyed == self.surveyed);
        let subjects = for_each_entry(loaded, watch, |nth, entry| {
            let first = match &self.surveyed.0[nth] {
                Ok(first) => first,
                Err(report) => return Ok(Err(report.clone())),
            };
            let terms = first.pair.terms(&policy.criteria(&entry.name, &entry.own));

            let recent = earlier.and_then(|earlier| earlier.subjects[nth].as_ref().ok());
            let same_test = |recent: &&Subject| recent.terms.element_test() == terms.element_test();
            recent.filter(same_test).unwrap_or(first).under(terms, watch).map(Ok)
        })?;
        let entries = loaded.comparison.entries.par_iter().zip(&subjects);
        let tensors = entries.map(|(entry, subject)| {
            subject
                .as_ref()
                .map_or_else(|report| (**report).clone(), |subject| entry.labelled(subject.report()))
        });
        let report = loaded.comparison.report(tensors.collect());
        Ok(Judged { loaded: loaded.clone(), surveyed: self.surveyed.clone(), subjects, report })
    }
}
