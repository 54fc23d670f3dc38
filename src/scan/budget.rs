//! Whether several trial criteria each keep within their budget, in one pass.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::judge::StoredErrors;
use super::{BLOCK, Block, Bounds, Judge, Scan, SpansToJudge};
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::{Form, ResolvedCriteria};
use crate::tensor::Buffer;

/// A thread shares its count once that is past one such part of the budget. Sharing after every block would
/// make the threads contend.
const BUDGET_PARTS: u64 = 256;
/// For fewer trials, storing a block's errors costs more than it saves.
const MIN_TRIALS_TO_STORE: usize = 3;

struct Trial {
    judge: Judge,
    to_judge: SpansToJudge,
    allowed: u64,
    shared_count: AtomicU64,
}

impl Trial {
    fn new(pair: &Pair, criteria: &ResolvedCriteria, bounds: Option<&Bounds>) -> Self {
        let judge = Judge::new(criteria);
        let allowed = criteria.allowed_mismatches(pair.compared() as u64);
        Self { to_judge: SpansToJudge::new(bounds, &judge), judge, allowed, shared_count: AtomicU64::new(0) }
    }

    fn must_count(&self, span: usize) -> bool {
        self.to_judge.include(span) && self.shared_count.load(Relaxed) <= self.allowed
    }
}

/// What one part of the scan has counted.
struct Counts {
    /// For each trial, the mismatches that are not yet in its shared count.
    unshared: Vec<u64>,
    buffer: Buffer,
}

impl Counts {
    fn count(&mut self, trials: &[Trial], block: &Block) {
        let gains = |trial: &&Trial| {
            matches!(trial.judge.criteria.form(), Form::Sum | Form::Either) && trial.must_count(block.span)
        };
        let is_worth_storing = trials.iter().filter(gains).count() >= MIN_TRIALS_TO_STORE;
        let stored = if is_worth_storing { StoredErrors::of(block, &mut self.buffer) } else { None };
        for (trial, unshared) in trials.iter().zip(&mut self.unshared) {
            if !trial.must_count(block.span) {
                continue;
            }
            *unshared += match &stored {
                Some(stored) => trial.judge.failure_count_from(block, stored),
                None => trial.judge.failure_count(block),
            };
            if *unshared > trial.allowed / BUDGET_PARTS {
                trial.shared_count.fetch_add(std::mem::take(unshared), Relaxed);
            }
        }
    }

    fn merge(&mut self, later: Self) {
        for (count, later) in self.unshared.iter_mut().zip(later.unshared) {
            *count += later;
        }
    }
}

/// Whether the mismatches under each of `criteria` fit its budget. Unlike a [recount](super::recount), it
/// stops counting for those that have run over.
pub(crate) fn within_budget(
    pair: &Pair,
    criteria: &[ResolvedCriteria],
    bounds: Option<&Bounds>,
    progress: &Progress,
) -> Result<Vec<bool>> {
    let trials: Vec<_> = criteria.iter().map(|criteria| Trial::new(pair, criteria, bounds)).collect();
    let wanted = |span| trials.iter().any(|trial| trial.must_count(span));
    let rest = Scan::new(pair, progress).spans(bounds.map_or(BLOCK, Bounds::span_len)).only(&wanted).fold(
        || Counts { unshared: vec![0; trials.len()], buffer: Buffer::default() },
        |part, block| part.count(&trials, block),
        Counts::merge,
    )?;
    let fits =
        |(trial, unshared): (&Trial, u64)| trial.shared_count.load(Relaxed) + unshared <= trial.allowed;
    Ok(trials.iter().zip(rest.unshared).map(fits).collect())
}
