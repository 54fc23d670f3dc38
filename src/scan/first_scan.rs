//! The scans behind a verdict: the first, which measures everything, and the recounts after it.

use super::bounds::Recorder;
use super::kernel::{Summary, summarise_halves};
use super::{BLOCK, Block, Bounds, BoundsPlan, Judge, Scan, Stats, Tally};
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::{Envelope, ResolvedCriteria, Threshold};
use crate::simd::dispatch_widest;
use crate::tensor::unravel;

/// A block that has no summary is mostly followed by more of its kind, so this many go without trying.
const PAUSE_BLOCKS: u32 = 15;

/// What one pass over a pair found.
pub(crate) struct FirstScan {
    pub stats: Stats,
    pub tally: Tally,
    pub bounds: Option<Bounds>,
}

/// What one part of the first scan has gathered.
struct Gathered {
    stats: Stats,
    tally: Tally,
    /// One for each part that has been merged into this one.
    recorders: Vec<Recorder>,
    /// The blocks to go before a summary is tried again.
    pause: u32,
}

impl Gathered {
    /// The figures and the count of a usual block of 16-bit floats, from one pass.
    fn summarise(&mut self, block: &Block, judge: &Judge) -> Option<Summary> {
        let (dtype, sides) = block.halves()?;
        if self.pause > 0 {
            self.pause -= 1;
            return None;
        }
        let relative = self.stats.relative_to_reach();
        let envelope = judge.envelope.as_ref();
        let summary =
            dispatch_widest!(block.level, simd => summarise_halves(simd, dtype, sides, relative, envelope));
        let summary =
            summary.filter(|summary| summary.moments.is_within(Envelope::lane_reach(block.pair.types())));
        if summary.is_none() {
            self.pause = PAUSE_BLOCKS;
        }
        summary
    }

    fn add_block(&mut self, block: &Block, judge: &Judge) {
        let summary = self.summarise(block, judge);
        let largest_error = self.stats.add_block(block, summary.as_ref());
        if largest_error.is_some_and(|error| judge.clears(error, self.stats.sums.max_expected)) {
            return;
        }
        match summary.and_then(|summary| summary.mismatches) {
            Some(count) => judge.count_with(block, Some(count), &mut self.tally),
            None => judge.count(block, &mut self.tally),
        }
    }

    fn merge(&mut self, later: Self) {
        self.stats.merge(later.stats);
        self.tally.merge(later.tally);
        self.recorders.extend(later.recorders);
    }
}

pub(crate) fn needs_residuals(criteria: &ResolvedCriteria) -> bool {
    criteria.thresholds[Threshold::Bias].or(criteria.thresholds[Threshold::Mse]).is_some()
}

pub(crate) fn first_scan(
    pair: &Pair,
    criteria: &ResolvedCriteria,
    plan: Option<BoundsPlan>,
    progress: &Progress,
) -> Result<FirstScan> {
    let judge = Judge::new(criteria);
    let scan = Scan::new(pair, progress).spans(plan.as_ref().map_or(BLOCK, |plan| plan.span_len));
    let start = || Gathered {
        stats: Stats::new(needs_residuals(criteria)),
        tally: Tally::default(),
        recorders: vec![Recorder::default()],
        pause: 0,
    };
    let visit = |gathered: &mut Gathered, block: &Block| {
        gathered.add_block(block, &judge);
        if let Some(plan) = &plan {
            gathered.recorders[0].add_block(plan, &judge, block);
        }
    };
    let Gathered { mut stats, tally, recorders, .. } = scan.fold(start, visit, Gathered::merge)?;
    for tensor in [&pair.expected, &pair.actual].into_iter().chain(&pair.mask) {
        tensor.verify()?;
    }

    // Where no finite pair differs, the first one has the largest error.
    if let (None, Some(first)) = (&stats.max_abs, stats.finite.first) {
        stats.max_abs = Some(pair.point(&unravel(first, pair.shape()))?);
    }
    stats.max_rel = stats.max_rel.or_else(|| stats.max_abs.clone());
    if let Some(mask) = &pair.mask {
        mask.remember_true_count(pair.len() - stats.masked as usize);
    }
    Ok(FirstScan { stats, tally, bounds: plan.map(|plan| Bounds::new(plan, scan.span_count(), recorders)) })
}

/// A scan's view of which spans a judge has to look at.
pub(crate) struct SpansToJudge {
    spans: Option<Vec<bool>>,
    pub span_len: usize,
}

impl SpansToJudge {
    pub fn new(bounds: Option<&Bounds>, judge: &Judge) -> Self {
        let spans = bounds.and_then(|bounds| bounds.spans_to_judge(judge));
        Self { spans, span_len: bounds.map_or(BLOCK, Bounds::span_len) }
    }

    pub fn include(&self, span: usize) -> bool {
        self.spans.as_ref().is_none_or(|spans| spans[span])
    }
}

/// Counts under each of `criteria`, exactly, in one pass that reads only the spans that may mismatch.
pub(crate) fn recount(
    pair: &Pair,
    criteria: &[ResolvedCriteria],
    bounds: Option<&Bounds>,
    progress: &Progress,
) -> Result<Vec<Tally>> {
    let judges: Vec<_> = criteria.iter().map(Judge::new).collect();
    let to_judge: Vec<_> = judges.iter().map(|judge| SpansToJudge::new(bounds, judge)).collect();
    let wanted = |span| to_judge.iter().any(|to_judge| to_judge.include(span));
    Scan::new(pair, progress).spans(bounds.map_or(BLOCK, Bounds::span_len)).only(&wanted).fold(
        || vec![Tally::default(); judges.len()],
        |tallies, block| {
            for ((judge, to_judge), tally) in judges.iter().zip(&to_judge).zip(tallies) {
                if to_judge.include(block.span) {
                    judge.count(block, tally);
                }
            }
        },
        |tallies, later| {
            for (tally, later) in tallies.iter_mut().zip(later) {
                tally.merge(later);
            }
        },
    )
}
