//! The model: named tensors × runs. Two lone files are the case of one name and one run.

use std::ops::Range;

use rayon::prelude::*;

use super::{Decision, Obstacle, Pair};
use crate::check::{Judged, Ratios, Report, Side, TensorReport};
use crate::error::{Error, Result, bail};
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::spec::Criteria;
use crate::spec::Policy;

/// One tensor in one run.
#[derive(Clone)]
pub(crate) struct Entry<'a> {
    pub name: String,
    pub run: String,
    pub pair: Result<Pair<'a>, Box<Obstacle<'a>>>,
    /// The criteria that the tensor was captured with.
    pub own: Criteria,
    /// How the pair's decisions came about, where that is known.
    pub decision: Option<Decision<'a>>,
}

impl Entry<'_> {
    pub fn criteria(&self, policy: &Policy) -> Option<ResolvedCriteria> {
        self.pair.as_ref().ok().map(|pair| pair.resolve(&policy.criteria(&self.name, &self.own)))
    }

    pub fn labelled(&self, report: TensorReport) -> TensorReport {
        TensorReport { name: self.name.clone(), run: self.run.clone(), ..report }
    }

    pub fn blocked(&self, obstacle: &Obstacle) -> TensorReport {
        let [expected, actual] = obstacle.sides.each_ref().map(|side| side.as_ref().map(Side::of));
        let (status, reason) = (obstacle.status, Some(obstacle.reason.clone()));
        self.labelled(TensorReport { status, reason, expected, actual, ..TensorReport::default() })
    }

    /// The report for a read that failed partway.
    pub fn failed(&self, error: Error) -> TensorReport {
        self.blocked(&Box::<Obstacle>::from(error))
    }

    fn check(&self, policy: &Policy, progress: &Progress) -> TensorReport {
        let pair = match &self.pair {
            Ok(pair) => pair,
            Err(obstacle) => return self.blocked(obstacle),
        };
        let criteria = pair.resolve(&policy.criteria(&self.name, &self.own));
        match Judged::measure(pair.clone(), criteria, None, progress) {
            Ok(judged) => self.labelled(judged.report()),
            Err(error) => self.failed(error),
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Comparison<'a> {
    /// The runs of a name are adjacent.
    pub entries: Vec<Entry<'a>>,
    pub notes: Vec<String>,
    /// Whether the one name is only that of a file.
    pub is_unnamed: bool,
}

impl Comparison<'_> {
    /// The entries of each name.
    pub fn names(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let groups = self.entries.chunk_by(|left, right| left.name == right.name);
        groups
            .map(|runs| {
                end += runs.len();
                end - runs.len()..end
            })
            .collect()
    }

    pub fn elements(&self) -> usize {
        self.entries.iter().flat_map(|entry| &entry.pair).map(Pair::len).sum()
    }

    /// Refuses a flag that no tensor's rule has a use for, and an `--exact` that names nothing.
    pub fn validate(&self, policy: &Policy) -> Result<()> {
        let rules = self
            .entries
            .iter()
            .map(|entry| policy.criteria(&entry.name, &entry.own).rule.unwrap_or_default());
        rules.map(|rule| policy.flags.validate(rule)).reduce(Result::or).unwrap_or(Ok(()))?;
        match policy
            .exact
            .iter()
            .find(|pattern| !self.entries.iter().any(|entry| pattern.matches(&entry.name)))
        {
            Some(unused) => bail!("--exact `{}` matches no tensor's name", unused.text),
            None => Ok(()),
        }
    }

    /// Completes a report from one `TensorReport` per entry.
    pub fn report(&self, mut tensors: Vec<TensorReport>) -> Report {
        for runs in self.names().into_iter().filter(|runs| runs.len() > 1) {
            for run in runs.clone() {
                tensors[run].versus_first_run = Ratios::of(&tensors[run], &tensors[runs.start]);
            }
        }
        Report::new(tensors, self.notes.clone(), self.is_unnamed)
    }

    pub fn check(&self, policy: &Policy, progress: &Progress) -> Report {
        self.report(self.entries.par_iter().map(|entry| entry.check(policy, progress)).collect())
    }
}
