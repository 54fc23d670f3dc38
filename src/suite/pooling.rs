//! Makes one row of the captures that share a line and a tolerance.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::measured::{MeasuredCapture, MeasuredRun};
use super::row::{PlatformUse, Row, Status};
use crate::analysis::tuning::{
    Advice, Assessment, Conclusion, Direction, History, Proposal, TIGHT_ABOVE, Written,
};
use crate::analysis::{Bound, Usage, quantile};
use crate::error::Result;
use crate::parallel::Parallel;
use crate::progress::Progress;
use crate::sort::Sort;

/// The need depends on the platform where a typical run on one uses this many times what any does on another.
const PLATFORM_GAP: f64 = 2.0;

/// The gravest conclusion, with the place of its capture. The proposal may add a doubt of its own.
fn judge(
    captures: &[MeasuredCapture],
    proposal: Option<&Proposal>,
    progress: &Progress,
) -> Result<Option<(usize, Conclusion)>> {
    let conclusions = captures.iter().try_parallel_map(|each| each.judge(progress))?;
    let numbered =
        conclusions.into_iter().enumerate().filter_map(|(nth, conclusion)| Some((nth, conclusion?)));
    let mut gravest = numbered.min_by_key(|(_, conclusion)| Reverse(conclusion.assessment.advice));
    if let Some((_, conclusion)) = &mut gravest
        && conclusion.assessment.advice == Advice::Loosen
        && let Some(doubt) = proposal.and_then(Proposal::doubt)
    {
        conclusion.assessment = Assessment { advice: Advice::Doubtful, warning: Some(doubt) };
    }
    Ok(gravest)
}

/// What each platform uses, if they differ by more than chance. `captures` start with the worst.
fn platforms(captures: &[MeasuredCapture], worst_test: &str) -> Vec<PlatformUse> {
    let mut shares: HashMap<&String, Vec<f64>> = HashMap::new();
    for each in captures {
        let Some(platform) = &each.platform else { continue };
        for run in each.runs.iter().filter(|run| run.test == worst_test) {
            shares.entry(platform).or_default().push(run.used());
        }
    }
    let at = |share: f64| shares.values().map(move |shares| quantile(shares.iter().copied(), share));
    if at(0.5).fold(0.0, f64::max) <= PLATFORM_GAP * at(1.0).fold(f64::INFINITY, f64::min) {
        return Vec::new();
    }
    let uses =
        shares.keys().zip(at(1.0)).map(|(&platform, used)| PlatformUse { platform: platform.clone(), used });
    let mut uses: Vec<_> = uses.collect();
    uses.order_by(|left, right| right.used.total_cmp(&left.used).then(left.platform.cmp(&right.platform)));
    uses
}

/// Counts each assertion once, however many members it has.
fn total(captures: &[MeasuredCapture], count: fn(&MeasuredCapture) -> usize) -> usize {
    let mut by_assertion: HashMap<_, usize> = HashMap::new();
    for each in captures {
        let most = by_assertion.entry(each.assertion_folder()).or_default();
        *most = count(each).max(*most);
    }
    by_assertion.values().sum()
}

/// The id of each test once, starting with that of the worst run of `first`.
fn tests_of(first: &MeasuredCapture, captures: &[MeasuredCapture]) -> Vec<String> {
    let runs = first.worst().into_iter().chain(captures.iter().flat_map(|each| &each.runs));
    let mut seen = HashSet::new();
    runs.map(|run| run.test).filter(|&test| seen.insert(test)).map(String::from).collect()
}

/// There must be a capture, and each must have a run.
pub(super) fn row_of(
    mut captures: Vec<MeasuredCapture>,
    margin: Option<f64>,
    progress: &Progress,
) -> Result<Row> {
    captures.order_by_key(|each| Reverse(each.worst().map(MeasuredRun::badness)));
    let first = &captures[0];
    let worst = first.worst().expect("each capture has a run");
    let bound = Bound::of(&first.criteria);
    let history = History {
        bound,
        written: Written::of(first.capture.criteria.call.as_ref(), bound),
        cases: captures.iter().flat_map(MeasuredCapture::cases).collect(),
    };
    let has_figures = Bound::decides(&first.criteria) && worst.usage.is_some();
    let mut proposal = if has_figures { history.proposal(margin) } else { None };
    let is_tighter = proposal.is_some_and(|proposal| proposal.direction == Direction::Tighter);
    if is_tighter && !captures.iter().all(MeasuredCapture::is_complete) {
        proposal = Some(history.unchanged());
    }
    let status = match &proposal {
        _ if worst.failed => Status::Failing,
        _ if first.is_exact() => Status::Exact,
        _ if has_figures && history.passes_zeros(bound) => Status::Vacuous,
        _ if worst.used() > TIGHT_ABOVE => Status::Tight,
        Some(proposal) if proposal.direction == Direction::Tighter => Status::Loose,
        _ => Status::Ok,
    };

    // The capture that the advice rests on speaks for the row.
    let (example, judgement) = judge(&captures, proposal.as_ref(), progress)?.unzip();
    let example = example.unwrap_or(0);
    let mut shares: Vec<_> = captures.iter().map(MeasuredCapture::share).collect();
    shares[..=example].rotate_right(1);

    let catches = history.catches_under(bound);
    let distance = |usage: &&Usage| (usage.catches_under(bound) - catches).abs().to_bits();
    let catching = history.cases.iter().flatten().copied().min_by_key(distance).cloned();
    let mut sources: Vec<_> = captures.iter().map(MeasuredCapture::source).collect();
    sources.dedup();
    Ok(Row {
        file: first.capture.manifest.file.clone(),
        line: first.capture.manifest.line,
        tests: tests_of(&captures[example], &captures),
        captures: shares,
        runs: total(&captures, |each| each.runs.len()),
        failures: total(&captures, |each| each.failures()),
        criteria: first.criteria.clone(),
        used: history.used().max(worst.used()),
        catches: has_figures.then_some(catches),
        status,
        judgement,
        proposal,
        platforms: platforms(&captures, worst.test),
        catching,
        sources,
        shares_arguments: false,
    })
}
