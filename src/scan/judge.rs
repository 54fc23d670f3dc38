//! Which elements of a block mismatch. Every count, map and list gets its answer here.

use super::kernel::{self, Lane, Lanes, Prefiltered, on_lanes};
use super::{Block, BlockBits, Found, Tally};
use crate::rule::{Envelope, Form, ResolvedCriteria, Ruling};
use crate::simd::dispatch;
use crate::tensor::{Buffer, FloatFormat, Value};

/// Fewer unsettled elements than this are quicker to judge one by one than to sort into kinds first.
const MIN_TO_SORT: u64 = 16;
const LARGEST_BYTE: f64 = u8::MAX as f64;

/// The elements of a block, by ruling.
#[derive(Default)]
struct Rulings {
    mismatches: BlockBits,
    hard: BlockBits,
    blind: Vec<(&'static str, BlockBits)>,
}

impl Rulings {
    /// The elements that have `ruling`. Matches are not kept.
    fn with(&mut self, ruling: Ruling) -> Option<&mut BlockBits> {
        match ruling {
            Ruling::Match => None,
            Ruling::Mismatch => Some(&mut self.mismatches),
            Ruling::HardFailure => Some(&mut self.hard),
            Ruling::Unchecked(reason) => {
                let at = self.blind.iter().position(|&(known, _)| known == reason).unwrap_or_else(|| {
                    self.blind.push((reason, BlockBits::EMPTY));
                    self.blind.len() - 1
                });
                Some(&mut self.blind[at].1)
            }
        }
    }

    fn add(&mut self, ruling: Ruling, elements: BlockBits) {
        if !elements.is_empty()
            && let Some(earlier) = self.with(ruling)
        {
            *earlier = *earlier | elements;
        }
    }
}

/// The largest error between two bytes that matches, if that is the same for all values.
fn byte_limit(envelope: Envelope) -> Option<u8> {
    let Envelope { inner, outer, blind, .. } = envelope;
    let lowest = inner.at(0.0).min(inner.at(LARGEST_BYTE)).floor();
    let highest = outer.at(0.0).max(outer.at(LARGEST_BYTE)).floor();
    (lowest == highest && blind.is_none_or(|zone| zone.from > LARGEST_BYTE)).then_some(lowest as u8)
}

/// A block's errors and sizes, worked out once for several judges.
pub(super) struct StoredErrors<'a> {
    /// The errors, in the place of expected, and each `|e|`.
    lanes: Lanes<'a>,
    largest: f64,
}

impl<'a> StoredErrors<'a> {
    /// Bytes and long integers have none, since they are not judged in their lanes.
    pub fn of(block: &Block, buffer: &'a mut Buffer) -> Option<Self> {
        if block.plain_bytes().is_some() || block.pair.types().are_long_integers() {
            return None;
        }
        Some(on_lanes!(block, |simd, e, a| {
            let (errors, sizes) = buffer.slice_mut(2 * e.len()).split_at_mut(e.len());
            let largest = kernel::store_errors(simd, (e, a), errors, sizes);
            Self { lanes: Lane::lanes(errors, sizes), largest }
        }))
    }
}

/// Criteria, prepared for judging blocks.
pub(crate) struct Judge {
    pub criteria: ResolvedCriteria,
    /// It holds for any block of the pair.
    pub envelope: Option<Envelope>,
    /// The same for a block in f64 lanes. It is tighter where the pair's usual lanes are f32.
    pub(super) wide_envelope: Option<Envelope>,
    pub(super) integer_envelope: Option<Envelope>,
    byte_limit: Option<u8>,
}

impl Judge {
    pub fn new(criteria: &ResolvedCriteria) -> Self {
        let envelope = criteria.envelope();
        Self {
            criteria: criteria.clone(),
            envelope,
            wide_envelope: criteria.envelope_in(FloatFormat::F64),
            integer_envelope: criteria.integer_envelope(),
            byte_limit: envelope.and_then(byte_limit),
        }
    }

    /// The lanes in which to prefilter a block, with the envelope that holds for them.
    fn lanes_for<'a>(&self, block: &Block<'a>) -> Option<(Lanes<'a>, &Envelope)> {
        let usual = self.envelope.as_ref()?;
        if let Some(envelope) = &self.integer_envelope
            && let Some(stand_ins) = block.large_integers()
        {
            return Some((stand_ins, envelope));
        }
        match block.lanes() {
            narrow @ Lanes::Narrow(..) => Some((narrow, usual)),
            wide @ Lanes::Wide(..) => Some((wide, self.wide_envelope.as_ref()?)),
        }
    }

    /// Whether everything matches in a block whose errors and `|e|` reach no higher than these.
    pub fn clears(&self, error: f64, size: f64) -> bool {
        self.envelope.is_some_and(|Envelope { form, inner, reach, .. }| {
            form != Form::Steps && inner.slope >= 0.0 && error <= inner.at(0.0) && error.max(size) <= reach
        })
    }

    /// Settles what the envelope can, and returns the rest.
    fn prefilter(
        &self,
        block: &Block,
        lanes: Lanes,
        envelope: &Envelope,
        rulings: &mut Rulings,
    ) -> BlockBits {
        let narrower = self.criteria.types.narrower().float();
        let Prefiltered { mut beyond, mut unsure } = match envelope.form {
            Form::Steps => {
                on_lanes!(block, lanes, |simd, e, a| kernel::steps(simd, e, a, narrower, envelope).0)
            }
            _ => on_lanes!(block, lanes, |simd, e, a| kernel::prefilter(simd, e, a, envelope)),
        };
        if let Some(zone) = envelope.blind.filter(|_| !beyond.is_empty()) {
            let overlooked = beyond
                & on_lanes!(block, lanes, |simd, e, _a| kernel::sizes_between(simd, e, zone.from, zone.to));
            rulings.add(Ruling::Unchecked(zone.reason), overlooked);
            beyond = beyond - overlooked;
        }
        rulings.mismatches = beyond;
        if unsure.is_empty() || unsure.count() < MIN_TO_SORT {
            return unsure;
        }
        unsure = unsure - self.within_own_step(block, envelope);
        // No built-in rule looks past the NaN, or at the sign of two equal infinities: one ruling serves all.
        let specials = on_lanes!(block, lanes, |simd, e, a| kernel::specials(simd, e, a, envelope.reach));
        let [one, nan, infinity] = [1.0, f64::NAN, f64::INFINITY].map(Value::Float);
        rulings.add(self.criteria.judge(nan, nan, None), specials.both_nan);
        rulings.add(self.criteria.judge(one, nan, None), specials.actual_nan);
        rulings.add(self.criteria.judge(infinity, infinity, None), specials.same_infinity);
        unsure - specials.both_nan - specials.actual_nan - specials.same_infinity
    }

    /// Where each element's atol is its own quantisation step, the elements that it clearly excuses.
    fn within_own_step(&self, block: &Block, envelope: &Envelope) -> BlockBits {
        let (Some(steps), Some(smallest)) = (block.steps, self.criteria.smallest_step) else {
            return BlockBits::EMPTY;
        };
        if envelope.inner.slope < 0.0 {
            return BlockBits::EMPTY;
        }
        // The inner line is that of the smallest step, and rounding takes no greater share of a larger one.
        // But a rule that stores its atol as f32 may have rounded that step up, and another down.
        let safe_share = (envelope.inner.at(0.0) - 2.0 * FloatFormat::F32.step_at(smallest)) / smallest;
        let steps = &steps[..block.len()];
        block.with_f64(
            |e, a| dispatch!(block.level, _ => kernel::within_steps(e, a, steps, safe_share, envelope.reach)),
        )
    }

    fn rule_on(&self, block: &Block) -> Rulings {
        let mut rulings = Rulings::default();
        let unsure = match self.lanes_for(block) {
            Some((lanes, envelope)) => self.prefilter(block, lanes, envelope, &mut rulings),
            None => block.inside(),
        };
        if unsure.is_empty() {
            return rulings;
        }
        for at in unsure.iter() {
            let (expected, actual) = block.values(at);
            if let Some(elements) = rulings.with(self.criteria.judge(expected, actual, block.step(at))) {
                elements.insert(at);
            }
        }
        rulings
    }

    /// The elements that fail under the rule. Strays outside the region are not among them.
    pub fn failures(&self, block: &Block) -> BlockBits {
        let settled = self.lanes_for(block).and_then(|(lanes, envelope)| {
            on_lanes!(block, lanes, |simd, e, a| kernel::find_beyond(simd, e, a, envelope))
        });
        settled.unwrap_or_else(|| self.failures_in_full(block))
    }

    /// As [`Self::failures`], where the envelope is known to leave some elements unsettled.
    fn failures_in_full(&self, block: &Block) -> BlockBits {
        let rulings = self.rule_on(block);
        rulings.mismatches | rulings.hard
    }

    /// The number of mismatches, if the envelope settles every element.
    fn quick_count(&self, block: &Block) -> Option<u64> {
        if let (Some((dtype, bytes)), Some(limit)) = (block.plain_bytes(), self.byte_limit) {
            return Some(
                dispatch!(block.level, simd => kernel::count_bytes_beyond(simd, dtype, bytes, limit)),
            );
        }
        let (lanes, envelope) = self.lanes_for(block)?;
        on_lanes!(block, lanes, |simd, e, a| kernel::count_beyond(simd, e, a, envelope))
    }

    pub fn failure_count(&self, block: &Block) -> u64 {
        self.quick_count(block).unwrap_or_else(|| self.failures_in_full(block).count())
    }

    /// As [`Self::failure_count`], in about half the time.
    pub(super) fn failure_count_from(&self, block: &Block, stored: &StoredErrors) -> u64 {
        let quick_count = self.lanes_for(block).and_then(|(_, envelope)| {
            on_lanes!(block, stored.lanes, |simd, errors, sizes| {
                kernel::count_stored_beyond(simd, (errors, sizes), stored.largest, envelope)
            })
        });
        quick_count.unwrap_or_else(|| self.failures_in_full(block).count())
    }

    pub fn count(&self, block: &Block, tally: &mut Tally) {
        self.count_with(block, self.quick_count(block), tally);
    }

    /// As [`Self::count`], given what [`Self::quick_count`] would say.
    pub(super) fn count_with(&self, block: &Block, quick_count: Option<u64>, tally: &mut Tally) {
        if let Some(count) = quick_count {
            let has_first = || tally.mismatches.first.is_some_and(|first| first < block.offset(0));
            if count == 0 || has_first() {
                tally.mismatches.count += count;
                return;
            }
        }
        let rulings = self.rule_on(block);
        tally.mismatches.add(Found::of(block, rulings.mismatches));
        tally.hard.add(Found::of(block, rulings.hard));
        for (reason, elements) in rulings.blind {
            tally.add_blind(reason, Found::of(block, elements));
        }
    }
}
