//! Decisions that changed, and the margin by which the reference made each.
//!
//! A decision flips when its operands were nearly tied. A flip with a wide margin is a bug.

use serde::Serialize;

use crate::check::outcome::optional_number;
use crate::error::Result;
use crate::load::{Decision, Pair};
use crate::progress::Progress;
use crate::rule::{ResolvedCriteria, Threshold};
use crate::scan::{Block, BlockBits, Found, Judge, Scan};
use crate::spec::Criteria;
use crate::tensor::{Tensor, Value, unravel};
use crate::text::{bracketed, counted, exact, figure, grouped};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Flip {
    pub index: Vec<usize>,
    pub expected: Value,
    pub actual: Value,
    /// How far the reference was from deciding otherwise.
    #[serde(serialize_with = "optional_number")]
    pub margin: Option<f64>,
    /// Whether the thresholds cover the margin.
    pub near_tie: bool,
    /// The side whose values were exactly tied, if one was.
    pub tie: Option<&'static str>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Changes {
    pub decisions: u64,
    pub changed: u64,
    /// Whether the flips have margins.
    #[serde(skip)]
    pub has_margins: bool,
    /// The thresholds of a near tie, in words.
    #[serde(skip)]
    tie_terms: String,
    pub near_ties: u64,
    pub unexplained: u64,
    pub widest: Option<Flip>,
    /// The widest margins first, or without margins the first in order.
    pub flips: Vec<Flip>,
    /// Near ties and unexplained flips, by [`Self::bin_of`] their margin.
    #[serde(skip)]
    pub histogram: std::collections::BTreeMap<i32, [u64; 2]>,
    /// The sum of the finite margins of all decisions, for operands.
    #[serde(skip)]
    total_margin: f64,
    /// The expected decisions that the operands do not give, and the first.
    #[serde(skip)]
    unreproduced: Found,
}

/// The margin, the size of the values that it separates, and the side that was tied.
type Margin = (f64, f64, Option<&'static str>);

fn margin_between(left: f64, right: f64) -> Margin {
    let margin = if left == right { 0.0 } else { (left - right).abs() };
    (margin, left.abs().max(right.abs()), (margin == 0.0).then_some("expected"))
}

impl Changes {
    pub const BINS_PER_DECADE: f64 = 8.0;

    /// A margin of 0 has the lowest bin, and one that is not finite the highest.
    pub fn bin_of(margin: f64) -> i32 {
        if margin.is_nan() { i32::MAX } else { (margin.log10() * Self::BINS_PER_DECADE).floor() as i32 }
    }

    fn trim(&mut self, limit: usize) {
        let margin = |flip: &Flip| flip.margin.unwrap_or(0.0).abs();
        self.flips
            .sort_by(|left, right| margin(right).total_cmp(&margin(left)).then(left.index.cmp(&right.index)));
        self.flips.truncate(limit);
    }

    fn merge(&mut self, later: Self, limit: usize) {
        self.changed += later.changed;
        self.total_margin += later.total_margin;
        self.unreproduced.add(later.unreproduced);
        for (bin, counts) in later.histogram {
            let own = self.histogram.entry(bin).or_default();
            *own = [own[0] + counts[0], own[1] + counts[1]];
        }
        self.flips.extend(later.flips);
        self.trim(limit);
    }

    /// The margins of a block's `flipped` places.
    fn margins(&mut self, decision: &Decision, block: &Block, flipped: &[usize]) -> Result<Vec<Margin>> {
        let read = |tensor: &Tensor| tensor.read_f64(block.tile, block.positions.clone());
        match decision {
            Decision::Operands(operands) => {
                let (left, right) = (read(&operands.left)?, read(&operands.right)?);
                let mut wrong = BlockBits::EMPTY;
                block.with_f64(|expected, _| {
                    for at in block.inside().iter() {
                        self.total_margin +=
                            Some((left[at] - right[at]).abs()).filter(|gap| gap.is_finite()).unwrap_or(0.0);
                        if operands.operator.apply(left[at], right[at]) != (expected[at] != 0.0) {
                            wrong.insert(at);
                        }
                    }
                });
                self.unreproduced.add(Found::of(block, wrong));
                Ok(flipped.iter().map(|&at| margin_between(left[at], right[at])).collect())
            }
            _ if flipped.is_empty() => Ok(Vec::new()),
            Decision::Threshold { numbers, threshold } => {
                let expected = read(&numbers.expected)?;
                Ok(flipped.iter().map(|&at| margin_between(expected[at], *threshold)).collect())
            }
            Decision::Argmax { numbers, axis } => {
                let margin = |&at: &usize| {
                    let winners: [Value; 2] = block.values(at).into();
                    let [first, second] = winners.map(|winner| {
                        let mut index = block.tile.index_of(block.positions.start + at);
                        index.insert(*axis, winner.to_f64() as usize);
                        numbers.point(&index)
                    });
                    let (first, second) = (first?, second?);
                    let (margin, size, tie) =
                        margin_between(first.expected.to_f64(), second.expected.to_f64());
                    Ok((margin, size, tie.or((first.actual == second.actual).then_some("actual"))))
                };
                flipped.iter().map(margin).collect()
            }
        }
    }

    /// The changes between the decisions of `output`, listing up to `limit`. `criteria` say what a near tie is.
    pub fn of(
        output: &Pair,
        decision: Option<&Decision>,
        criteria: &ResolvedCriteria,
        limit: usize,
        progress: &Progress,
    ) -> Result<Self> {
        let pair = decision.map_or_else(|| Ok(output.clone()), |decision| decision.decisions(output))?;
        let identity = decision.map(|_| pair.resolve(&Criteria::new()));
        let (judge, limit) = (Judge::new(identity.as_ref().unwrap_or(criteria)), limit.max(1));
        let add_block = |changes: &mut Self, block: &Block| -> Result<()> {
            let failures = judge.failures(block);
            changes.changed += failures.count();
            let wanted = if decision.is_some() || changes.flips.len() < limit { usize::MAX } else { 0 };
            let flipped: Vec<_> = failures.iter().take(wanted).collect();
            let margins = decision.map(|decision| changes.margins(decision, block, &flipped)).transpose()?;
            // Once the list is full, only a wider margin enters it.
            let floor = changes.flips.get(limit - 1).and_then(|flip| flip.margin).unwrap_or(-1.0);
            for (nth, &at) in flipped.iter().enumerate() {
                let found = margins.as_ref().map(|margins| margins[nth]);
                let near_tie = found.is_some_and(|(margin, size, _)| {
                    margin.is_finite() && margin <= tie_width(criteria, size)
                });
                let (margin, (expected, actual)) = (found.map(|found| found.0), block.values(at));
                if let Some(margin) = margin {
                    changes.histogram.entry(Self::bin_of(margin)).or_default()[usize::from(!near_tie)] += 1;
                }
                if margin.is_none_or(|margin| margin > floor || margin.is_nan()) {
                    let (index, tie) =
                        (block.tile.index_of(block.positions.start + at), found.and_then(|found| found.2));
                    changes.flips.push(Flip { index, expected, actual, margin, near_tie, tie });
                }
            }
            if !flipped.is_empty() {
                changes.trim(limit);
            }
            Ok(())
        };
        let mut changes = Scan::new(&pair, progress).fold(
            || Ok(Self::default()),
            |changes, block| {
                if let Err(error) = changes.as_mut().map_or(Ok(()), |changes| add_block(changes, block)) {
                    *changes = Err(error);
                }
            },
            |changes, later| match (changes.as_mut(), later) {
                (Ok(changes), Ok(later)) => changes.merge(later, limit),
                (_, Err(error)) => *changes = Err(error),
                _ => {}
            },
        )??;
        changes.decisions = pair.len() as u64;
        changes.tie_terms = if criteria.thresholds[Threshold::Atol].is_some() {
            format!(" at atol {}, rtol {}", exact(criteria.atol()), exact(criteria.rtol()))
        } else {
            String::new()
        };
        // Margins from operands that are not this output's would mislead.
        changes.has_margins = decision.is_some() && changes.unreproduced.count == 0;
        if changes.has_margins {
            [changes.near_ties, changes.unexplained] =
                [0, 1].map(|kind| changes.histogram.values().map(|counts| counts[kind]).sum());
            changes.widest = changes.flips.first().cloned();
        } else {
            changes
                .flips
                .iter_mut()
                .for_each(|flip| (flip.margin, flip.near_tie, flip.tie) = (None, false, None));
        }
        Ok(changes)
    }

    /// The mean margin of all the decisions, for operands.
    pub fn typical_margin(&self) -> f64 {
        self.total_margin / self.decisions.max(1) as f64
    }

    /// Why the operands cannot be this output's.
    pub fn objection(&self, shape: &[usize]) -> Option<String> {
        self.unreproduced.first.map(|first| {
            format!(
                "the operands do not reproduce the expected output in {}, first at {}, so they explain no flip; \
                 check --op, their order and their scales",
                counted(self.unreproduced.count, "element"),
                bracketed(&unravel(first, shape))
            )
        })
    }

    /// `46 near ties, 0 unexplained; the widest margin is 0.0123 at [0, 1]`.
    pub fn describe_margins(&self) -> Option<String> {
        let widest = self.widest.as_ref()?;
        let (ties, unexplained) = (counted(self.near_ties, "near tie"), grouped(self.unexplained));
        Some(format!(
            "{ties}, {unexplained} unexplained{}; the widest margin is {} at {}",
            self.tie_terms,
            figure(widest.margin?),
            bracketed(&widest.index)
        ))
    }
}

/// The widest margin that counts as a near tie, between values of this size.
fn tie_width(criteria: &ResolvedCriteria, size: f64) -> f64 {
    if criteria.types.are_boolean() {
        criteria.atol() + criteria.rtol() * size
    } else {
        criteria.allowed_error(size, size, None)
    }
}

impl Flip {
    /// What kind of flip this is, in a few words.
    pub fn label(&self) -> String {
        let kind = match self.margin {
            None => return String::new(),
            Some(_) if self.near_tie => "near tie",
            Some(_) => "unexplained",
        };
        self.tie.map_or_else(|| kind.into(), |side| format!("{kind}, exact tie in {side}"))
    }
}
