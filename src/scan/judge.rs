//! Which elements of a block mismatch. Every count, map and list gets its answer here.

use fearless_simd::prelude::*;

use super::kernel::{self, Lane, Prefiltered, on_lanes};
use super::{Block, BlockBits, Found, Tally};
use crate::rule::{Envelope, Form, Judgement, ResolvedCriteria};
use crate::tensor::Value;

/// The elements of a block, by judgement.
#[derive(Default)]
struct Judgements {
    mismatches: BlockBits,
    hard: BlockBits,
    blind: Vec<(&'static str, BlockBits)>,
}

impl Judgements {
    fn mask_for(&mut self, judgement: Judgement) -> Option<&mut BlockBits> {
        match judgement {
            Judgement::Match => None,
            Judgement::Mismatch => Some(&mut self.mismatches),
            Judgement::HardFailure => Some(&mut self.hard),
            Judgement::Unchecked(reason) => {
                let at = self.blind.iter().position(|&(known, _)| known == reason).unwrap_or_else(|| {
                    self.blind.push((reason, BlockBits::EMPTY));
                    self.blind.len() - 1
                });
                Some(&mut self.blind[at].1)
            }
        }
    }

    fn add(&mut self, judgement: Judgement, elements: BlockBits) {
        if let Some(mask) = (!elements.is_empty()).then(|| self.mask_for(judgement)).flatten() {
            *mask = *mask | elements;
        }
    }
}

#[inline(always)]
fn magnitudes_between<S: Simd, L: Lane>(simd: S, expected: &[L], from: f64, to: f64) -> BlockBits {
    // The lanes may be too coarse to hold `from`, and rounding it down would widen the zone.
    let (low, high) = (L::nearest(from), L::nearest(to));
    let inclusive = low.into() >= from;
    let [zone] = kernel::masks(
        simd,
        expected,
        expected,
        #[inline(always)]
        |e, _| [if inclusive { e.abs().simd_ge(low) } else { e.abs().simd_gt(low) } & e.abs().simd_le(high)],
    );
    zone
}

/// Criteria, prepared for judging blocks.
pub(crate) struct Judge {
    pub criteria: ResolvedCriteria,
    pub envelope: Option<Envelope>,
    /// For one-byte integers: the largest error that matches, where that is the same for all values.
    byte_limit: Option<u8>,
}

impl Judge {
    pub fn new(criteria: &ResolvedCriteria) -> Self {
        let envelope = criteria.envelope();
        let byte_limit = envelope.and_then(|Envelope { inner, outer, blind, .. }| {
            let lowest = inner.floor.max(inner.base + 255.0 * inner.slope.min(0.0)).floor();
            let highest = outer.floor.max(outer.base + 255.0 * outer.slope.max(0.0)).floor();
            (lowest == highest && blind.is_none_or(|zone| zone.from > 255.0)).then_some(lowest as u8)
        });
        Self { criteria: criteria.clone(), envelope, byte_limit }
    }

    /// Whether everything matches in a block whose errors and `|e|` reach no higher than these.
    pub fn clears(&self, error: f64, size: f64) -> bool {
        self.envelope.is_some_and(|Envelope { form, inner, reach, .. }| {
            form != Form::Steps
                && inner.slope >= 0.0
                && error <= inner.floor.max(inner.base)
                && error.max(size) <= reach
        })
    }

    /// Settles what the envelope can, and returns the rest.
    fn prefilter(&self, block: &Block, envelope: &Envelope, judgements: &mut Judgements) -> BlockBits {
        let narrower = self.criteria.types.narrower().float();
        let Prefiltered { mut beyond, unsure } = match envelope.form {
            Form::Steps => on_lanes!(block, |simd, e, a| kernel::steps(simd, e, a, narrower, envelope).0),
            _ => on_lanes!(block, |simd, e, a| kernel::prefilter(simd, e, a, envelope)),
        };
        if let Some(zone) = envelope.blind.filter(|_| !beyond.is_empty()) {
            let overlooked =
                beyond & on_lanes!(block, |simd, e, _a| magnitudes_between(simd, e, zone.from, zone.to));
            judgements.add(Judgement::Unchecked(zone.reason), overlooked);
            beyond = beyond - overlooked;
        }
        judgements.mismatches = beyond;
        if unsure.is_empty() || unsure.count() < 16 {
            return unsure;
        }
        // No built-in rule looks past the NaN, or at the sign of two equal infinities: one judgement serves all.
        let specials = on_lanes!(block, |simd, e, a| kernel::specials(simd, e, a, envelope.reach));
        let [one, nan, infinity] = [1.0, f64::NAN, f64::INFINITY].map(Value::Float);
        judgements.add(self.criteria.judge(nan, nan, None), specials.both_nan);
        judgements.add(self.criteria.judge(one, nan, None), specials.actual_nan);
        judgements.add(self.criteria.judge(infinity, infinity, None), specials.same_infinity);
        unsure - specials.both_nan - specials.actual_nan - specials.same_infinity
    }

    fn rule_on(&self, block: &Block) -> Judgements {
        let mut judgements = Judgements::default();
        let unsure = match &self.envelope {
            Some(envelope) => self.prefilter(block, envelope, &mut judgements),
            None => block.inside(),
        };
        if !unsure.is_empty() {
            for at in unsure.iter() {
                let (expected, actual) = block.values(at);
                if let Some(mask) = judgements.mask_for(self.criteria.judge(expected, actual, block.step(at)))
                {
                    mask.insert(at);
                }
            }
        }
        judgements
    }

    /// The elements that fail under the rule. Strays outside the region are not among them.
    pub fn failures(&self, block: &Block) -> BlockBits {
        let judgements = self.rule_on(block);
        judgements.mismatches | judgements.hard
    }

    fn quick_count(&self, block: &Block) -> Option<u64> {
        if let Some(((dtype, bytes), limit)) = block.plain_bytes().zip(self.byte_limit) {
            return Some(
                fearless_simd::dispatch!(block.level, _ => kernel::count_bytes_beyond(dtype, bytes, limit)),
            );
        }
        let envelope = self.envelope.as_ref()?;
        on_lanes!(block, |simd, e, a| kernel::count_beyond(simd, e, a, envelope))
    }

    pub fn failure_count(&self, block: &Block) -> u64 {
        self.quick_count(block).unwrap_or_else(|| self.failures(block).count())
    }

    pub fn count(&self, block: &Block, tally: &mut Tally) {
        match self.quick_count(block) {
            Some(0) => return,
            Some(count) if tally.mismatches.first.is_some_and(|first| first < block.offset(0)) => {
                return tally.mismatches.count += count;
            }
            _ => {}
        }
        let judgements = self.rule_on(block);
        tally.mismatches.add(Found::of(block, judgements.mismatches));
        tally.hard.add(Found::of(block, judgements.hard));
        judgements
            .blind
            .into_iter()
            .for_each(|(reason, mask)| tally.add_blind(reason, Found::of(block, mask)));
    }
}
