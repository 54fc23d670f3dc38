//! The thresholds that pass: their frontier, and the one point to recommend.

use super::edge::{Edge, element_threshold};
use super::frontier::{Frontier, FrontierPoint, rtols_to_try};
use super::options::TuneOptions;
use super::suggestion::{Basis, Draft, Suggestion, is_tunable};
use crate::analysis::Sample;
use crate::check::{CheckKind, JudgedPair, fixed_checks};
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::{ResolvedCriteria, Thresholds};
use crate::scan::BoundsPlan;
use crate::text::counted;

pub(crate) struct Tuning {
    pub frontier: Vec<FrontierPoint>,
    /// Or why no tolerance can pass.
    pub suggestion: Result<Suggestion, String>,
}

/// A failed check that no tolerance can mend.
fn unmendable_check(run: &JudgedPair) -> Option<String> {
    let is_mendable = |kind| matches!(kind, CheckKind::Limited(limit) if is_tunable(limit, &run.criteria));
    let mut checks = fixed_checks(run, &run.criteria).into_iter();
    let failed = checks.find(|check| !check.passed && !is_mendable(check.kind))?;
    Some(format!("the {} check fails under any tolerance ({})", failed.name, failed.text))
}

/// Why the mismatches do not fit the budget under any tolerance.
fn why_none_passes(runs: &[JudgedPair]) -> String {
    match runs.iter().map(|run| run.stats.non_finite()).max().unwrap_or(0) {
        0 if runs.iter().all(JudgedPair::is_all_finite) => {
            "the errors are too large for any tolerance".into()
        }
        0 => format!(
            "the {} rule fails a NaN or an Inf even where both sides have it; for NaN, try --equal-nan",
            runs[0].criteria.rule
        ),
        count => format!("NaN or Inf disagrees in {}, which no tolerance covers", counted(count, "element")),
    }
}

fn counted_under(
    runs: &[JudgedPair],
    thresholds: Thresholds,
    progress: &Progress,
) -> Result<Vec<JudgedPair>> {
    runs.iter().map(|run| run.under(run.criteria.with_all(thresholds), progress)).collect()
}

/// The baseline in actual's place, if there is one.
fn baseline_run(run: &JudgedPair, options: TuneOptions, progress: &Progress) -> Result<Option<JudgedPair>> {
    let Some(baseline) = &run.pair.baseline else { return Ok(None) };
    let pair = Pair { actual: baseline.clone(), ..run.pair.clone() };
    let criteria = ResolvedCriteria { types: pair.types(), ..run.criteria.clone() };
    let plan = BoundsPlan::new(criteria.form(), rtols_to_try(&criteria, options), pair.len());
    JudgedPair::measure(pair, criteria, Some(plan), progress).map(Some)
}

impl Tuning {
    pub fn impossible(reason: String) -> Self {
        Self { frontier: Vec::new(), suggestion: Err(reason) }
    }

    /// Thresholds that every one of `runs` passes or, if they have a baseline, that it passes. There
    /// must be a run. `sample` is that of the first run.
    pub(super) fn of(
        runs: &[JudgedPair],
        sample: &Sample,
        options: TuneOptions,
        progress: &Progress,
    ) -> Result<Self> {
        if let Some(reason) = runs.iter().find_map(unmendable_check) {
            return Ok(Self::impossible(reason));
        }
        let threshold = element_threshold(&runs[0].criteria);
        if runs.iter().any(|run| element_threshold(&run.criteria) != threshold) {
            return Ok(Self::impossible(
                "some runs hold booleans and others numbers; tune them apart".into(),
            ));
        }
        match baseline_run(&runs[0], options, progress)? {
            Some(baseline) => Self::by_baseline(runs, baseline, options, progress),
            None => Self::covering(runs, sample, Basis::Runs, options, progress),
        }
    }

    /// A baseline's error is what honest arithmetic leaves, so the runs' own errors play no part.
    fn by_baseline(
        runs: &[JudgedPair],
        baseline: JudgedPair,
        options: TuneOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let sample = Sample::of(&baseline.pair, progress)?;
        let basis = Basis::Baseline { failing_runs: 0 };
        let Self { frontier, suggestion } = Self::covering(&[baseline], &sample, basis, options, progress)?;
        let suggestion = match suggestion {
            Ok(suggestion) => suggestion,
            Err(reason) => return Ok(Self::impossible(format!("in the baseline, {reason}"))),
        };
        let recounted = counted_under(runs, suggestion.thresholds, progress)?;
        let failing_runs = recounted.iter().filter(|run| !run.report().passed).count();
        let basis = Basis::Baseline { failing_runs };
        Ok(Self {
            frontier,
            suggestion: Ok(Suggestion {
                criteria: recounted[0].criteria.clone(),
                is_all_finite: runs[0].is_all_finite(),
                basis,
                ..suggestion
            }),
        })
    }

    fn covering(
        runs: &[JudgedPair],
        sample: &Sample,
        basis: Basis,
        options: TuneOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let mut draft = Draft::new(runs, options, basis);
        let mut frontier = Vec::new();
        if let Some(threshold) = element_threshold(&runs[0].criteria) {
            let (needs, rtol) = if runs[0].criteria.has_tolerances() {
                let Frontier { points, rtol, needs } = Frontier::of(runs, sample, options, progress)?;
                frontier = points;
                (needs, Some(rtol))
            } else {
                (Edge::along(threshold, runs, progress)?.needs, None)
            };
            let Some(needs) = needs.into_iter().collect::<Option<Vec<_>>>() else {
                return Ok(Self { frontier, suggestion: Err(why_none_passes(runs)) });
            };
            draft.cover_elements(threshold, &needs, rtol);
        } else if runs.iter().any(|run| run.mismatches() > run.allowed()) {
            return Ok(Self::impossible(why_none_passes(runs)));
        }
        draft.cover_limits();

        let mut recounted = counted_under(runs, draft.thresholds, progress)?;
        let failed = recounted.iter().flat_map(|run| run.report().checks).find(|check| !check.passed);
        let suggestion = match failed {
            Some(check) => {
                Err(format!("the {} check still fails under tuned thresholds ({})", check.name, check.text))
            }
            None => Ok(draft.finish(recounted.swap_remove(0))),
        };
        Ok(Self { frontier, suggestion })
    }
}
