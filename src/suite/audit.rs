//! Pools the runs of a suite into rows, and ranks them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::assess::{self, Judgement};
use super::measured::{Measured, Outcome};
use super::pool::Pool;
use super::row::{PlatformUse, Row, Status};
use crate::analysis::tuning::{
    Advice, Assessment, Direction, History, Pooled, PooledLine, PooledNames, Proposal, TIGHT_ABOVE, Written,
};
use crate::analysis::{Bound, Usage, quantile};
use crate::error::Result;
use crate::parallel::Parallel;
use crate::progress::Progress;
use crate::sort::Sort;
use crate::spec::Recording;

/// The need depends on the platform where a typical run on one uses this many times what any does on another.
const PLATFORM_GAP: f64 = 2.0;

pub(crate) struct Audit {
    /// By status, and within it from the worst.
    pub rows: Vec<Row>,
    pub recording: Recording,
    pub notes: Vec<String>,
}

/// The gravest judgement, with the place of its capture. The proposal may add a doubt of its own.
fn judge(
    captures: &[Measured],
    proposal: Option<&Proposal>,
    progress: &Progress,
) -> Result<Option<(usize, Judgement)>> {
    let judgements = captures.iter().try_parallel_map(|each| each.judge(progress))?;
    let judgements =
        judgements.into_iter().enumerate().filter_map(|(nth, judgement)| Some((nth, judgement?)));
    let mut gravest = assess::gravest(judgements.collect(), |(_, judgement)| judgement);
    if let Some((_, judgement)) = &mut gravest
        && judgement.assessment.advice == Advice::Loosen
        && let Some(doubt) = proposal.and_then(Proposal::doubt)
    {
        judgement.assessment = Assessment { advice: Advice::Doubtful, warning: Some(doubt) };
    }
    Ok(gravest)
}

/// What each platform uses, if they differ by more than chance. `captures` start with the worst.
fn platforms(captures: &[Measured], worst_test: &str) -> Vec<PlatformUse> {
    let mut shares: BTreeMap<&String, Vec<f64>> = BTreeMap::new();
    for each in captures {
        let Some(platform) = &each.platform else { continue };
        for outcome in each.outcomes.iter().filter(|outcome| outcome.test == worst_test) {
            shares.entry(platform).or_default().push(outcome.used());
        }
    }
    let at = |share: f64| shares.values().map(move |shares| quantile(shares.iter().copied(), share));
    if at(0.5).fold(0.0, f64::max) <= PLATFORM_GAP * at(1.0).fold(f64::INFINITY, f64::min) {
        return Vec::new();
    }
    let uses =
        shares.keys().zip(at(1.0)).map(|(&platform, used)| PlatformUse { platform: platform.clone(), used });
    let mut uses: Vec<_> = uses.collect();
    uses.order_by(|left, right| right.used.total_cmp(&left.used));
    uses
}

/// Counts each assertion once, however many members it has.
fn total(captures: &[Measured], count: impl Fn(&Measured) -> usize) -> usize {
    let mut by_assertion: HashMap<_, usize> = HashMap::new();
    for each in captures {
        let most = by_assertion.entry(each.assertion_folder()).or_default();
        *most = count(each).max(*most);
    }
    by_assertion.values().sum()
}

/// There must be a capture, and each must have a run.
fn row_of(mut captures: Vec<Measured>, margin: Option<f64>, progress: &Progress) -> Result<Row> {
    captures.order_by_key(|each| std::cmp::Reverse(each.worst().map(Outcome::badness)));
    let first = &captures[0];
    let worst = first.worst().expect("each capture has a run");
    let bound = Bound::of(&first.criteria);
    let history = History {
        bound,
        written: Written::of(first.capture.criteria.call.as_ref(), bound),
        cases: captures.iter().flat_map(Measured::cases).collect(),
    };
    let has_figures = Bound::decides(&first.criteria) && worst.usage.is_some();
    let proposal =
        history.proposal(margin).filter(|_| has_figures).map(|proposal| match proposal.direction {
            Direction::Tighter if !captures.iter().all(Measured::is_complete) => history.unchanged(),
            _ => proposal,
        });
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
    let mut shares: Vec<_> = captures.iter().map(Measured::share).collect();
    shares[..=example].rotate_right(1);

    let mut seen = HashSet::new();
    let tests = captures.iter().flat_map(|each| &each.outcomes).map(|outcome| outcome.test);
    let tests = captures[example]
        .worst()
        .map(|worst| worst.test)
        .into_iter()
        .chain(tests)
        .filter(|&test| seen.insert(test));
    let catches = history.catches_under(bound);
    let distance = |usage: &&Usage| (usage.catches_under(bound) - catches).abs().to_bits();
    let catching = history.cases.iter().flatten().copied().min_by_key(distance).cloned();
    let mut sources: Vec<_> = captures.iter().map(Measured::source).collect();
    sources.dedup();
    Ok(Row {
        file: first.capture.manifest.file.clone(),
        line: first.capture.manifest.line,
        tests: tests.map(String::from).collect(),
        captures: shares,
        runs: total(&captures, |each| each.outcomes.len()),
        failures: total(&captures, |each| each.share().failures),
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

/// A helper may make several tolerances from one number, which then cannot be changed for just one of them.
fn mark_shared_arguments(rows: &mut [Row]) {
    let spots_of = |row: &Row| -> HashSet<_> {
        let sources = row.sources.iter().filter(|_| row.status != Status::Exact);
        let spots = sources.flat_map(|source| {
            source.call.arguments.iter().filter_map(|argument| Some((source.hash.clone(), argument.at?)))
        });
        spots.map(|spot| (row.file.clone(), spot)).collect()
    };
    let mut users: HashMap<_, usize> = HashMap::new();
    for spot in rows.iter().flat_map(spots_of) {
        *users.entry(spot).or_default() += 1;
    }
    for row in rows {
        row.shares_arguments = spots_of(row).iter().any(|spot| users[spot] > 1);
    }
}

/// How bad a row is among those of its status.
fn risk(row: &Row) -> f64 {
    match (row.status, row.catches) {
        // A residual has no `catches`, so its atol stands in.
        (Status::Loose, Some(f64::INFINITY)) => row.bound().atol,
        (Status::Vacuous | Status::Loose, Some(catches)) => catches,
        _ => row.used,
    }
}

impl Audit {
    /// `margin` is the headroom that the user asked for.
    pub fn of(pool: &Pool, margin: Option<f64>, progress: &Progress) -> Result<Self> {
        let measured = (0..pool.captures.len()).try_parallel_map(|nth| Measured::of(pool, nth, progress))?;
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for each in measured.into_iter().filter(|each| !each.outcomes.is_empty()) {
            groups.entry(each.key()).or_default().push(each);
        }
        let mut rows =
            groups.into_values().try_parallel_map(|captures| row_of(captures, margin, progress))?;
        mark_shared_arguments(&mut rows);
        rows.order_by(|left, right| left.status.cmp(&right.status).then(risk(right).total_cmp(&risk(left))));
        let notes = Pool::losses(pool.captures.iter()).into_iter().chain(pool.changed_sources()).collect();
        Ok(Self { rows, recording: pool.recording.clone(), notes })
    }

    pub fn count(&self, status: Status) -> usize {
        self.rows.iter().filter(|row| row.status == status).count()
    }

    /// What `tune` starts from.
    pub fn by_name(&self) -> PooledNames {
        let mut names = PooledNames::new();
        for (rank, row) in self.rows.iter().enumerate() {
            let line = Arc::new(PooledLine {
                rank,
                tests: row.tests.len(),
                runs: row.runs,
                failures: row.failures,
                used: row.used,
                is_exact: row.bound().is_exact() && Bound::decides(&row.criteria),
                proposal: row.proposal,
                assessment: row.judgement.as_ref().map(|judgement| judgement.assessment.clone()),
                answer: row.judgement.as_ref().and_then(|judgement| judgement.answer),
                diagnosis: row.judgement.as_ref().and_then(|judgement| judgement.diagnosis.clone()),
            });
            for (place, share) in row.captures.iter().enumerate() {
                let pooled = Pooled { line: line.clone(), place, runs: share.runs, failures: share.failures };
                names.insert(share.name.clone(), pooled);
            }
        }
        names
    }
}
