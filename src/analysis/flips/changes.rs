//! All the decisions that changed between the two sides: counts, and a list.

use std::collections::BTreeMap;

use serde::Serialize;

use super::flip::Flip;
use super::margin::{Allowance, Margin, OperandTotals, margins};
use crate::analysis::shortlist::Shortlist;
use crate::error::Result;
use crate::load::{Decision, Pair};
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::scan::{Block, Judge, Scan};
use crate::spec::Criteria;
use crate::tensor::{Value, unravel};
use crate::text::{bracketed, counted, figure, grouped};

/// The places of the two counts in a bin of the histogram.
const NEAR_TIES: usize = 0;
const UNEXPLAINED: usize = 1;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Changes {
    pub decisions: u64,
    pub changed: u64,
    /// Whether the flips have margins.
    #[serde(skip)]
    pub has_margins: bool,
    /// Whether it is known what error the values may have. Without that, no flip is unexplained.
    #[serde(skip)]
    pub has_stated_error: bool,
    /// The thresholds of a near tie, in words.
    #[serde(skip)]
    tie_thresholds: String,
    pub near_ties: u64,
    pub unexplained: u64,
    pub widest: Option<Flip>,
    /// The widest margins first, or without margins the first in order.
    pub flips: Vec<Flip>,
    /// Near ties and unexplained flips, by [`Self::bin_of`] their margin.
    #[serde(skip)]
    pub histogram: BTreeMap<i32, [u64; 2]>,
    #[serde(skip)]
    operands: OperandTotals,
}

/// A flip that may be listed.
struct Candidate {
    expected: Value,
    actual: Value,
    margin: Option<Margin>,
}

/// The bits of floats without a sign are in the order of their values, with NaN above all.
fn rank(margin: Option<Margin>) -> u64 {
    margin.map_or(0, |margin| margin.width.abs().to_bits())
}

/// What one part of a scan has found.
struct Collector {
    changed: u64,
    histogram: BTreeMap<i32, [u64; 2]>,
    operands: OperandTotals,
    widest: Shortlist<Candidate>,
}

impl Collector {
    fn new(limit: usize) -> Self {
        Self {
            changed: 0,
            histogram: BTreeMap::new(),
            operands: OperandTotals::default(),
            widest: Shortlist::new(limit),
        }
    }

    fn scan(
        pair: &Pair,
        judge: &Judge,
        decision: Option<&Decision>,
        allowance: &Allowance,
        limit: usize,
        progress: &Progress,
    ) -> Result<Self> {
        Scan::new(pair, progress).fold(
            || Ok(Self::new(limit)),
            |part, block| {
                if let Ok(collector) = part
                    && let Err(error) = collector.add_block(block, judge, decision, allowance)
                {
                    *part = Err(error);
                }
            },
            |part, later| match (part.as_mut(), later) {
                (Ok(collector), Ok(later)) => collector.merge(later),
                (Ok(_), Err(error)) => *part = Err(error),
                (Err(_), _) => {}
            },
        )?
    }

    fn offer(&mut self, block: &Block, at: usize, offset: usize, margin: Option<Margin>) {
        if self.widest.may_keep(rank(margin), offset) {
            let (expected, actual) = block.values(at);
            self.widest.add(rank(margin), offset, Candidate { expected, actual, margin });
        }
    }

    fn add_block(
        &mut self,
        block: &Block,
        judge: &Judge,
        decision: Option<&Decision>,
        allowance: &Allowance,
    ) -> Result<()> {
        let flipped = judge.failures(block);
        self.changed += flipped.count();
        let Some(decision) = decision else {
            if self.widest.may_keep(rank(None), block.offset(0)) {
                block.each_offset(flipped, |at, offset| self.offer(block, at, offset, None));
            }
            return Ok(());
        };
        let mut margins = margins(decision, block, flipped, &mut self.operands)?.into_iter();
        block.each_offset(flipped, |at, offset| {
            let Some(margin) = margins.next() else { return };
            let kind = if allowance.covers(margin) { NEAR_TIES } else { UNEXPLAINED };
            self.histogram.entry(Changes::bin_of(margin.width)).or_default()[kind] += 1;
            self.offer(block, at, offset, Some(margin));
        });
        Ok(())
    }

    fn merge(&mut self, later: Self) {
        self.changed += later.changed;
        self.operands.add(later.operands);
        self.widest.merge(later.widest);
        for (bin, counts) in later.histogram {
            let own = self.histogram.entry(bin).or_default();
            own[NEAR_TIES] += counts[NEAR_TIES];
            own[UNEXPLAINED] += counts[UNEXPLAINED];
        }
    }
}

impl Changes {
    pub const BINS_PER_DECADE: f64 = 8.0;

    /// A margin of 0 has the lowest bin, and one that is not finite the highest.
    pub fn bin_of(margin: f64) -> i32 {
        if margin.is_nan() { i32::MAX } else { (margin.log10() * Self::BINS_PER_DECADE).floor() as i32 }
    }

    /// The changes between the decisions of `output`, listing up to `limit`. `criteria` say what a near
    /// tie is.
    pub fn of(
        output: &Pair,
        decision: Option<&Decision>,
        criteria: &ResolvedCriteria,
        limit: usize,
        progress: &Progress,
    ) -> Result<Self> {
        let (pair, judge) = match decision {
            Some(decision) => {
                let pair = decision.decisions(output)?;
                // Decisions are booleans or indices, whose default is to be equal.
                let judge = Judge::new(&pair.resolve(&Criteria::new()));
                (pair, judge)
            }
            None => (output.clone(), Judge::new(criteria)),
        };
        let allowance = Allowance::of(output, decision, criteria, progress)?;
        let found = Collector::scan(&pair, &judge, decision, &allowance, limit, progress)?;

        // Margins from operands that are not this output's would mislead.
        let has_margins = decision.is_some() && found.operands.unreproduced.count == 0;
        let to_flip = |(offset, candidate): (usize, Candidate)| {
            let margin = candidate.margin.filter(|_| has_margins);
            Flip {
                index: unravel(offset, pair.shape()),
                expected: candidate.expected,
                actual: candidate.actual,
                margin: margin.map(|margin| margin.width),
                near_tie: margin.is_some_and(|margin| allowance.covers(margin)),
                is_unexplained: allowance.is_stated()
                    && margin.is_some_and(|margin| !allowance.covers(margin)),
                tie: margin.and_then(|margin| margin.tie),
            }
        };
        let flips: Vec<_> = found.widest.into_sorted().map(to_flip).collect();
        let count = |kind: usize| -> u64 {
            if has_margins { found.histogram.values().map(|counts| counts[kind]).sum() } else { 0 }
        };
        Ok(Self {
            decisions: pair.compared() as u64,
            changed: found.changed,
            has_margins,
            tie_thresholds: allowance.describe(),
            has_stated_error: allowance.is_stated(),
            near_ties: count(NEAR_TIES),
            unexplained: if allowance.is_stated() { count(UNEXPLAINED) } else { 0 },
            widest: flips.first().filter(|_| has_margins).cloned(),
            flips,
            histogram: found.histogram,
            operands: found.operands,
        })
    }

    /// The mean margin of all the decisions, for operands.
    pub fn typical_margin(&self) -> f64 {
        self.operands.margin / self.decisions.max(1) as f64
    }

    /// Why the operands cannot be this output's.
    pub fn objection(&self, shape: &[usize]) -> Option<String> {
        let unreproduced = self.operands.unreproduced;
        Some(format!(
            "the operands do not reproduce the expected output in {}, first at {}, so they explain no flip; \
             check --op, their order and their scales",
            counted(unreproduced.count, "element"),
            bracketed(&unravel(unreproduced.first?, shape))
        ))
    }

    /// `46 near ties, 0 unexplained; the widest margin is 0.0123 at [0, 1]`.
    pub fn describe_margins(&self) -> Option<String> {
        let widest = self.widest.as_ref()?;
        let margin =
            format!("the widest margin is {} at {}", figure(widest.margin?), bracketed(&widest.index));
        if !self.has_stated_error && self.near_ties < self.changed {
            return Some(format!("{margin}; give --precision or --atol to tell the near ties"));
        }
        let (near_ties, unexplained) = (counted(self.near_ties, "near tie"), grouped(self.unexplained));
        Some(format!("{near_ties}, {unexplained} unexplained{}; {margin}", self.tie_thresholds))
    }
}
