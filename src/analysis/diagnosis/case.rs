//! The profile of a pair that all detectors share.

use std::cell::Cell;

use super::effective_dtype;
use crate::analysis::sample::{Sample, SampledPoint, chance, quantile};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;
use crate::scan::{Block, Judge, Scan, Suspects};
use crate::spec::Criteria;
use crate::tensor::{DType, unravel};
use crate::text::{counted, grouped};

const MAX_MARKS: usize = 1 << 15;
/// With more mismatches than this, a share of the spans is enough to draw the marks from.
const MAX_VISITED: usize = 1 << 22;

pub(super) struct Case<'a> {
    pub judged: JudgedPair,
    pub sample: &'a Sample,
    /// The finite mismatches: all of them, or an even sample.
    pub marks: Vec<SampledPoint>,
    /// Whether the marks are no mismatches, but the sampled elements of a hot zone.
    pub is_faint: bool,
    /// What a mark is called.
    noun: &'static str,
    /// The narrowest type that holds a side's values.
    pub dtype: DType,
    /// The RMS of expected.
    pub scale: f64,
    /// Set by a detector that saw a pattern too faint to report.
    pub suspicious: Cell<bool>,
    pub progress: &'a Progress,
}

impl<'a> Case<'a> {
    pub fn new(judged: JudgedPair, sample: &'a Sample, progress: &'a Progress) -> Result<Self> {
        let (dtype, scale) = (effective_dtype(&judged, sample), judged.stats.rms_expected());
        let mut case = Self {
            judged,
            sample,
            marks: Vec::new(),
            is_faint: false,
            noun: "mismatch",
            dtype,
            scale,
            suspicious: Cell::new(false),
            progress,
        };
        let total = case.judged.mismatches() as f64;
        let of_spans = (MAX_VISITED as f64 / total).min(1.0);
        let of_elements = MAX_MARKS as f64 / total / of_spans;
        let keep = |marks: &mut Vec<SampledPoint>, spot: SampledPoint| {
            if chance(spot.offset) < of_elements && spot.is_finite() {
                marks.push(spot);
            }
        };
        case.marks = case.fold_mismatches(of_spans, keep, |marks, later| marks.extend(later))?;
        Ok(case)
    }

    fn fold_mismatches<T: Default + Send>(
        &self,
        of_spans: f64,
        visit: impl Fn(&mut T, SampledPoint) + Sync,
        merge: impl Fn(&mut T, T) + Sync,
    ) -> Result<T> {
        if self.judged.mismatches() == 0 {
            return Ok(T::default());
        }
        let judge = Judge::new(&self.judged.criteria);
        let suspects = Suspects::new(self.judged.bounds.as_ref(), &judge);
        let wanted = |span| suspects.include(span) && chance(span) < of_spans;
        let visit = |found: &mut T, block: &Block| {
            let failures = judge.failures(block);
            block.with_f64(|e, a| {
                block.each_offset(failures, |at, offset| {
                    visit(found, SampledPoint { offset, e: e[at], a: a[at] })
                })
            });
        };
        Scan::new(&self.judged.pair, self.progress).spans(suspects.span_len).only(&wanted).fold(
            T::default,
            visit,
            merge,
        )
    }

    /// The same pair with only its largest errors marked, if that differs from its mismatches.
    pub fn standouts(&self) -> Result<Option<Self>> {
        let live = || self.sample.spots.iter().filter(|spot| spot.is_live());
        // A low quantile is still the noise's own when much of the tensor is wrong. Both levels are
        // some 15 standard deviations of that noise.
        let is_mostly_wrong =
            quantile(live().map(SampledPoint::error), 0.4) > self.rounding_reach(self.scale) / 4.0;
        let (factor, share) = if is_mostly_wrong { (250.0, 0.05) } else { (30.0, 0.4) };
        let level = |error: &dyn Fn(&SampledPoint) -> f64| factor * quantile(live().map(error), share);
        let atol = level(&SampledPoint::error).max(2.0 * self.step_at(self.scale));
        let rtol = level(&|spot| spot.error() / self.size_of(spot)).max(2.0 * self.epsilon());
        if self.is_boolean() || !(atol < self.judged.stats.max_error() && rtol.is_finite()) {
            return Ok(None);
        }
        let criteria =
            Criteria::resolved(&Criteria::new().atol(atol).rtol(rtol), self.judged.criteria.types, None);
        let judged = self.judged.under(criteria, self.progress)?;
        if [0, self.judged.mismatches()].contains(&judged.mismatches()) {
            return Ok(None);
        }
        Ok(Some(Self { noun: "large error", ..Self::new(judged, self.sample, self.progress)? }))
    }

    /// The same pair with the elements of its hot zone marked, if it has one.
    pub fn faint(&self) -> Option<Self> {
        if self.is_boolean() {
            return None;
        }
        let marks = super::hot_zone::find(self);
        (!marks.is_empty()).then(|| Self {
            judged: self.judged.clone(),
            marks,
            is_faint: true,
            suspicious: Cell::new(false),
            ..*self
        })
    }

    /// Counts the finite mismatches that pass `test`, over the whole pair.
    pub fn count(&self, test: impl Fn(&SampledPoint) -> bool + Sync) -> Result<u64> {
        if self.judged.mismatches() <= MAX_MARKS as u64 {
            return Ok(self.marks.iter().filter(|mark| test(mark)).count() as u64);
        }
        let visit =
            |count: &mut u64, spot: SampledPoint| *count += u64::from(spot.is_finite() && test(&spot));
        self.fold_mismatches(1.0, visit, |count, later| *count += later)
    }

    /// How many mismatches each mark stands for.
    pub fn weight(&self) -> f64 {
        if self.is_faint {
            self.sample.weight
        } else {
            (self.judged.mismatches() as f64 / MAX_MARKS as f64).max(1.0)
        }
    }

    /// `All 1,062 mismatches`, or `990 of 1,062 mismatches`.
    pub fn portion(&self, count: u64) -> String {
        match self.judged.mismatches() {
            1 => format!("The one {}", self.noun),
            total if total == count => format!("All {}", counted(total, self.noun)),
            total => format!("{} of {}", grouped(count), counted(total, self.noun)),
        }
    }

    /// Up to `count` marks, spread over all of them. Without marks, elements that differ.
    pub fn probes(&self, count: usize) -> Vec<SampledPoint> {
        let differing = || self.sample.spots.iter().copied().filter(|spot| spot.error() > 0.0).collect();
        let mut spots = if self.marks.is_empty() { differing() } else { self.marks.clone() };
        if spots.len() > count {
            spots.select_nth_unstable_by_key(count, |spot| spot.lot().to_bits());
            spots.truncate(count);
        }
        spots
    }

    pub fn shape(&self) -> &[usize] {
        self.judged.pair.shape()
    }

    pub fn index(&self, offset: usize) -> Vec<usize> {
        unravel(offset, self.shape())
    }

    pub fn is_boolean(&self) -> bool {
        self.judged.criteria.types.are_boolean()
    }

    /// The relative size of a step, or 0 where steps are all of one size.
    pub fn epsilon(&self) -> f64 {
        self.dtype
            .float()
            .filter(|_| self.judged.pair.dequantised().is_none())
            .map_or(0.0, |format| format.epsilon())
    }

    pub fn step_at(&self, value: f64) -> f64 {
        self.judged.step_at(value).max(self.dtype.step_at(value))
    }

    /// The size that an element's rounding follows. A small value is often the difference of typical ones.
    pub fn size_of(&self, spot: &SampledPoint) -> f64 {
        spot.e.abs().max(self.scale)
    }

    /// The most that rounding a shared input, such as a bias or a row's sum, moves a whole slice.
    pub fn shared_rounding(&self, size: f64) -> f64 {
        let steps = if self.epsilon() > 0.0 && self.epsilon() < 1e-4 { 32.0 } else { 0.75 };
        steps * self.step_at(size)
    }

    /// The largest RMS error that rounding can plausibly leave in values of this RMS.
    pub fn rounding_reach(&self, size: f64) -> f64 {
        match self.epsilon() {
            0.0 => self.step_at(size),
            // Wide types are used for long sums, and some hardware computes them with fewer bits.
            epsilon @ ..1e-4 => 4.0 * epsilon.sqrt() * size,
            epsilon => (8.0 * epsilon).min(epsilon.max(0.0625)) * size,
        }
    }
}
