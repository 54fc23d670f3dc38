//! A capture with the figures of each of its runs.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::assess::{self, Judgement};
use super::pool::Pool;
use super::row::{RunFigures, Share, Source};
use crate::analysis::tuning::TIGHT_ABOVE;
use crate::analysis::{Bound, Usage};
use crate::error::Result;
use crate::progress::Progress;
use crate::rule::{ResolvedCriteria, Types};
use crate::store::capture::{Capture, Run};
use crate::tensor::DType;

/// One run, with its figures.
pub(super) struct Outcome<'a> {
    run: &'a Run,
    pub test: &'a str,
    pub usage: Option<Cow<'a, Usage>>,
    pub failed: bool,
}

impl<'a> Outcome<'a> {
    fn of(capture: &'a Capture, run: &'a Run, progress: &Progress) -> Result<Self> {
        let manifest = &capture.manifest;
        let usage = match &run.usage {
            Some(usage) => Some(Cow::Borrowed(usage)),
            None => assess::measure(capture, run, progress)?.map(Cow::Owned),
        };
        let is_disputed = run.number.is_some_and(|number| manifest.disputed.contains(&number));
        let is_upheld = is_disputed || capture.objection_to(run).is_some();
        let failed = match &usage {
            // An assertion on a container may have failed over another member.
            Some(usage) => {
                usage.used > 1.0 || is_upheld || (run.failed == Some(true) && manifest.member.is_none())
            }
            None => run.failed != Some(false),
        };
        Ok(Self { run, test: run.test.as_ref().unwrap_or(&manifest.test), usage, failed })
    }

    pub fn used(&self) -> f64 {
        self.usage.as_ref().map_or(if self.failed { f64::INFINITY } else { 0.0 }, |usage| usage.used)
    }

    fn is_at_risk(&self) -> bool {
        self.failed || self.used() > TIGHT_ABOVE
    }

    /// The bits of a float that is not negative have the order of its value.
    pub fn badness(&self) -> (bool, u64) {
        (self.failed, self.used().to_bits())
    }
}

/// A capture whose runs all have their figures.
pub(super) struct Measured<'a> {
    pub capture: &'a Capture,
    pub platform: Option<String>,
    pub criteria: ResolvedCriteria,
    pub outcomes: Vec<Outcome<'a>>,
}

impl<'a> Measured<'a> {
    pub fn of(pool: &'a Pool, nth: usize, progress: &Progress) -> Result<Self> {
        let capture = &pool.captures[nth];
        let outcomes: Vec<_> =
            capture.runs.iter().map(|run| Outcome::of(capture, run, progress)).collect::<Result<_>>()?;
        let types = outcomes.iter().find_map(|outcome| Some(outcome.usage.as_ref()?.types()));
        let types = types.unwrap_or(Types { expected: DType::F64, actual: DType::F64 });
        let criteria = capture.criteria.resolved(types, None);
        Ok(Self { capture, platform: pool.platform_of(nth), criteria, outcomes })
    }

    pub fn is_exact(&self) -> bool {
        Bound::of(&self.criteria).is_exact() && Bound::decides(&self.criteria)
    }

    /// What the captures of one row have in common.
    pub fn key(&self) -> (&'a str, u32, Option<String>) {
        let manifest = &self.capture.manifest;
        (&manifest.file, manifest.line, (!self.is_exact()).then(|| self.criteria.describe_thresholds()))
    }

    pub fn worst(&self) -> Option<&Outcome<'a>> {
        self.outcomes.iter().rev().max_by_key(|outcome| outcome.badness())
    }

    /// The members of one assertion share it.
    pub fn assertion_folder(&self) -> &'a Path {
        let folder = &self.capture.folder;
        folder.parent().filter(|_| self.capture.manifest.member.is_some()).unwrap_or(folder)
    }

    /// The runs of each test and pass of a loop. A seed shows where the passes start again.
    pub fn cases(&self) -> Vec<Vec<&Usage>> {
        let mut passes: HashMap<_, usize> = HashMap::new();
        let mut cases: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for outcome in &self.outcomes {
            let pass = passes.entry((outcome.test, outcome.run.seed)).or_default();
            *pass += usize::from(outcome.run.seed.is_some());
            cases.entry((outcome.test, *pass)).or_default().extend(outcome.usage.as_deref());
        }
        cases.into_values().collect()
    }

    pub fn share(&self) -> Share {
        let failures = self.outcomes.iter().filter(|outcome| outcome.failed).count();
        let figures = self.outcomes.iter().map(|outcome| RunFigures {
            seed: outcome.run.seed,
            number: outcome.run.number,
            failed: outcome.failed,
            usage: outcome.usage.as_deref().cloned(),
        });
        Share {
            name: self.capture.name.clone(),
            runs: self.outcomes.len(),
            failures,
            assertion: self.assertion_folder().into(),
            figures: figures.collect(),
        }
    }

    pub fn source(&self) -> Source {
        let Capture { manifest, invocation, .. } = self.capture;
        Source {
            hash: manifest.source_hash.clone(),
            root: invocation.as_ref().map(|invocation| invocation.root.clone()),
            call: manifest.call.clone(),
        }
    }

    /// Judges the worst run, and that with the largest error: a rare fault hides there, while noise decides
    /// which run uses most.
    pub fn judge(&self, progress: &Progress) -> Result<Option<Judgement>> {
        if !self.outcomes.iter().any(Outcome::is_at_risk) {
            return Ok(None);
        }
        let kept = || self.outcomes.iter().filter(|outcome| outcome.run.number.is_some());
        let error =
            |outcome: &&Outcome| outcome.usage.as_ref().map(|usage| usage.errors.largest_error().to_bits());
        let worst = kept().max_by_key(|outcome| outcome.badness()).or(self.worst());
        let mut runs: Vec<_> =
            worst.into_iter().chain(kept().max_by_key(error)).map(|outcome| outcome.run).collect();
        runs.dedup_by_key(|run| run.number);
        let mut judgements = Vec::new();
        for run in runs {
            judgements.push(assess::judge(self.capture, run, assess::diagnose(self.capture, run, progress)?));
        }
        Ok(assess::gravest(judgements, |judgement| judgement))
    }

    /// Whether the runs show all that the line was held to, so that its tolerance may be tightened.
    pub fn is_complete(&self) -> bool {
        let manifest = &self.capture.manifest;
        let has_figures = self.outcomes.iter().all(|outcome| outcome.usage.is_some() && !outcome.failed);
        has_figures && !manifest.guess && manifest.lost_passing + manifest.lost_failing == 0
    }
}
