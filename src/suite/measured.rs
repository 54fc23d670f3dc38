//! A capture with the figures of each of its runs.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use super::assess;
use super::pool::Pool;
use super::row::{RunFigures, Share, Source};
use crate::analysis::tuning::{Conclusion, TIGHT_ABOVE};
use crate::analysis::{Bound, Usage};
use crate::error::Result;
use crate::progress::Progress;
use crate::rule::{ResolvedCriteria, Types};
use crate::sort::Sort;
use crate::store::capture::{Capture, Run};
use crate::tensor::DType;

/// One run, with its figures.
pub(super) struct MeasuredRun<'a> {
    stored: &'a Run,
    pub test: &'a str,
    pub usage: Option<Cow<'a, Usage>>,
    pub failed: bool,
}

impl<'a> MeasuredRun<'a> {
    fn of(capture: &'a Capture, run: &'a Run, progress: &Progress) -> Result<Self> {
        let manifest = &capture.manifest;
        let usage = match &run.usage {
            Some(usage) => Some(Cow::Borrowed(usage)),
            // Folders before version 3 have no figures.
            None => match assess::pair_of(capture, run)? {
                Some(pair) => {
                    Some(Cow::Owned(Usage::measure(&pair, &pair.resolve(&capture.criteria), progress)?))
                }
                None => None,
            },
        };
        let is_disputed = run.number.is_some_and(|number| manifest.disputed.contains(&number));
        let fails_regardless = is_disputed || capture.objection_to(run).is_some();
        let failed = match &usage {
            // An assertion on a container may have failed over another member.
            Some(usage) => {
                usage.used > 1.0 || fails_regardless || (run.has_failed() && manifest.member.is_none())
            }
            None => run.failed != Some(false),
        };
        Ok(Self { stored: run, test: capture.test_of(run), usage, failed })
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
pub(super) struct MeasuredCapture<'a> {
    pub capture: &'a Capture,
    pub platform: Option<String>,
    pub criteria: ResolvedCriteria,
    pub runs: Vec<MeasuredRun<'a>>,
}

impl<'a> MeasuredCapture<'a> {
    pub fn of(pool: &'a Pool, nth: usize, progress: &Progress) -> Result<Self> {
        let capture = &pool.captures[nth];
        let runs: Vec<_> =
            capture.runs.iter().map(|run| MeasuredRun::of(capture, run, progress)).collect::<Result<_>>()?;
        let types = runs.iter().find_map(|run| Some(run.usage.as_ref()?.types()));
        let types = types.unwrap_or(Types { expected: DType::F64, actual: DType::F64 });
        let criteria = capture.criteria.resolved(types, None);
        Ok(Self { capture, platform: pool.platform_of(nth), criteria, runs })
    }

    pub fn is_exact(&self) -> bool {
        Bound::of(&self.criteria).is_exact() && Bound::decides(&self.criteria)
    }

    /// What the captures of one row have in common.
    pub fn key(&self) -> (&'a str, u32, Option<String>) {
        let manifest = &self.capture.manifest;
        (&manifest.file, manifest.line, (!self.is_exact()).then(|| self.criteria.describe_thresholds()))
    }

    pub fn worst(&self) -> Option<&MeasuredRun<'a>> {
        self.runs.iter().min_by_key(|run| Reverse(run.badness()))
    }

    /// The members of one assertion share it.
    pub fn assertion_folder(&self) -> &'a Path {
        let folder = &self.capture.folder;
        folder.parent().filter(|_| self.capture.manifest.member.is_some()).unwrap_or(folder)
    }

    /// The runs of each test and pass of a loop. A seed shows where the passes start again.
    pub fn cases(&self) -> Vec<Vec<&Usage>> {
        let mut passes: HashMap<_, usize> = HashMap::new();
        let mut cases: HashMap<_, Vec<_>> = HashMap::new();
        for run in &self.runs {
            let pass = passes.entry((run.test, run.stored.seed)).or_default();
            *pass += usize::from(run.stored.seed.is_some());
            cases.entry((run.test, *pass)).or_default().extend(run.usage.as_deref());
        }
        let mut cases: Vec<_> = cases.into_iter().collect();
        cases.order_by_key(|(case, _)| *case);
        cases.into_iter().map(|(_, usages)| usages).collect()
    }

    pub fn failures(&self) -> usize {
        self.runs.iter().filter(|run| run.failed).count()
    }

    pub fn share(&self) -> Share {
        let figures = self.runs.iter().map(|run| RunFigures {
            seed: run.stored.seed,
            number: run.stored.number,
            failed: run.failed,
            usage: run.usage.as_deref().cloned(),
        });
        Share {
            name: self.capture.name.clone(),
            runs: self.runs.len(),
            failures: self.failures(),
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
    pub fn judge(&self, progress: &Progress) -> Result<Option<Conclusion>> {
        if !self.runs.iter().any(MeasuredRun::is_at_risk) {
            return Ok(None);
        }
        let kept = || self.runs.iter().filter(|run| run.stored.number.is_some());
        let error =
            |run: &&MeasuredRun| run.usage.as_ref().map(|usage| usage.errors.largest_error().to_bits());
        let worst = kept().max_by_key(|run| run.badness()).or(self.worst());
        let mut chosen: Vec<_> =
            worst.into_iter().chain(kept().max_by_key(error)).map(|run| run.stored).collect();
        chosen.dedup_by_key(|run| run.number);
        let mut conclusions = Vec::new();
        for run in chosen {
            let diagnosis = match assess::scan(self.capture, run, progress)? {
                Some(pair) => Some(pair.explain(progress)?.diagnosis),
                None => None,
            };
            conclusions.push(assess::judge(self.capture, run, diagnosis));
        }
        Ok(conclusions.into_iter().min_by_key(|conclusion| Reverse(conclusion.assessment.advice)))
    }

    /// Whether the runs show all that the line was held to, so that its tolerance may be tightened.
    pub fn is_complete(&self) -> bool {
        let manifest = &self.capture.manifest;
        let has_figures = self.runs.iter().all(|run| run.usage.is_some() && !run.failed);
        has_figures && !manifest.guess && manifest.lost_passing + manifest.lost_failing == 0
    }
}
