//! A transform is believed only once it has been applied and the errors have gone.

use std::ops::Range;
use std::sync::Arc;

use super::errors::{SizedPoint, thinned};
use super::evidence::Evidence;
use super::finding::{Finding, WhatIf};
use super::kind::FindingKind;
use crate::analysis::sample::mean;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Pair;
use crate::rule::ResolvedCriteria;
use crate::tensor::{DType, Storage, Tensor};
use crate::text::{figure, grouped};

/// Where the tolerance fails noise too, a true correction may add a mismatch in this many by chance.
const CHANCE_MISMATCHES: u64 = 100;
/// Transforms that move elements are tried on this many before they are verified.
const MOVE_PROBES: usize = 48;

/// `read as NHWC, 0 of 4,920 mismatch`
pub(super) fn outcome(what_if: &WhatIf, after: &JudgedPair) -> String {
    format!(
        "{}, {} of {} mismatch",
        what_if.label,
        grouped(after.mismatches()),
        grouped(after.pair.compared())
    )
}

/// A finding that still needs its sentences, if the RMS error falls by `factor` and mismatches do not grow.
pub(super) fn verify(
    evidence: &Evidence,
    kind: FindingKind,
    what_if: WhatIf,
    factor: f64,
) -> Result<Option<Finding>> {
    let before = evidence.judged;
    let criteria = ResolvedCriteria { types: what_if.pair.types(), ..before.criteria.clone() };
    let after = JudgedPair::first_scan(what_if.pair.clone(), criteria, None, evidence.progress)?;
    let error_before = before.stats.rms_error();
    let error_after = after.stats.rms_error();
    let most_mismatches = before.mismatches() + before.mismatches() / CHANCE_MISMATCHES;
    if !(error_after * factor <= error_before && after.mismatches() <= most_mismatches) {
        return Ok(None);
    }
    let rounding = &evidence.rounding;
    let is_rounding = error_after <= rounding.reach * rounding.unit(evidence.typical);
    let remainder = match is_rounding {
        _ if after.mismatches() == 0 => "",
        true => ", which rounding could leave",
        false => ", which is still more than rounding leaves",
    };
    let is_cured = 10 * after.mismatches() <= before.mismatches();
    let has_more = after.stats.max_error() > rounding.peak_reach() * rounding.unit(evidence.typical);
    // In a cropped pair, a second finding would give other indices.
    let keeps_indices = after.pair.shape() == evidence.shape();
    Ok(Some(Finding {
        evidence: format!(
            "{}: {}, and the RMS error falls from {} to {}{remainder}.",
            if is_cured { "Verified" } else { "Recounted" },
            outcome(&what_if, &after),
            figure(error_before),
            figure(error_after)
        ),
        index: evidence.witnesses(usize::MAX).first().map(|point| evidence.index(point.offset)),
        share: 1.0 - (error_after / error_before).powi(2),
        rest: (has_more && keeps_indices && after.mismatches() > 0).then(|| what_if.pair.clone()),
        what_if: Some(what_if),
        ..Finding::of(kind)
    }))
}

/// A quick trial for transforms that move elements.
pub(super) struct MoveTrial {
    probes: Vec<SizedPoint>,
    /// The mean error that a transform must beat.
    limit: f64,
    has_winner: bool,
}

impl MoveTrial {
    pub fn new(points: &[SizedPoint], limit: f64) -> Self {
        Self { probes: thinned(points, MOVE_PROBES), limit, has_winner: false }
    }

    /// There is none where the errors are too small to come from moving.
    pub fn of(evidence: &Evidence) -> Option<Self> {
        let probes = evidence.witnesses(MOVE_PROBES);
        let error = mean(probes.iter().map(SizedPoint::error));
        let values = || evidence.probes.iter().map(|point| point.e).filter(|&e| !evidence.is_fill(e));
        let centre = mean(values());
        let spread = mean(values().map(|e| (e - centre).abs()));
        (probes.len() >= 3 && error > 1e-3 * spread).then(|| Self::new(&probes, 0.25 * error.min(spread)))
    }

    /// Whether actual, read through `moved`, is the best fit so far. `moved` may have no value for an offset.
    pub fn is_best(&mut self, moved: impl Fn(usize) -> Result<Option<f64>>) -> Result<bool> {
        let (mut sum, mut count) = (0.0, 0);
        for probe in &self.probes {
            if let Some(value) = moved(probe.offset)?.filter(|value| value.is_finite()) {
                sum += (value - probe.e).abs();
                count += 1;
            }
            if sum > self.limit * self.probes.len() as f64 {
                return Ok(false);
            }
        }
        let error = sum / count as f64;
        let beats = if self.has_winner { error < self.limit } else { error <= self.limit };
        let is_best = beats && count >= self.probes.len().min(3) && 3 * count >= self.probes.len();
        if is_best {
            self.limit = error;
            self.has_winner = true;
        }
        Ok(is_best)
    }
}

/// The elements of a tensor, computed for a range of flat offsets at a time.
struct ByOffset<F> {
    dtype: DType,
    values: F,
}

impl<F: Fn(Range<usize>) -> Result<Vec<f64>> + Send + Sync> Storage for ByOffset<F> {
    fn read(&self, runs: &mut dyn Iterator<Item = (u64, &mut [u8])>) -> Result<()> {
        let size = self.dtype.size();
        for (start, out) in runs {
            let first = start as usize / size;
            let values = (self.values)(first..first + out.len() / size)?;
            for (bytes, value) in out.chunks_exact_mut(size).zip(values) {
                match self.dtype {
                    DType::F64 => bytes.copy_from_slice(&value.to_le_bytes()),
                    DType::F32 => bytes.copy_from_slice(&(value as f32).to_le_bytes()),
                    _ => bytes[0] = u8::from(value != 0.0),
                }
            }
        }
        Ok(())
    }
}

/// `dtype` is f64, f32 or bool.
fn by_offset(
    shape: &[usize],
    dtype: DType,
    values: impl Fn(Range<usize>) -> Result<Vec<f64>> + Send + Sync + 'static,
) -> Tensor<'static> {
    Tensor::stored(dtype, shape, Arc::new(ByOffset { dtype, values }), 0)
}

/// The pair with other values for expected, rounded as expected's are. Actual keeps its dtype, and with it
/// the size of its steps.
pub(super) fn with_expected(
    pair: &Pair<'static>,
    values: impl Fn(Range<usize>) -> Result<Vec<f64>> + Send + Sync + 'static,
) -> Pair<'static> {
    let types = pair.types();
    let range = range_of(types.actual);
    let rounded = move |offsets| {
        let mut values = values(offsets)?;
        match types.expected.float() {
            None => values.iter_mut().for_each(|value| *value = value.round().clamp(range.start, range.end)),
            Some(format) if types.expected.size() < 4 => {
                values.iter_mut().for_each(|value| *value = format.round(*value));
            }
            Some(_) => {}
        }
        Ok(values)
    };
    let dtype = if types.both(DType::fits_f32) { DType::F32 } else { DType::F64 };
    Pair { expected: by_offset(pair.shape(), dtype, rounded), ..pair.clone() }
}

/// The pair with the offsets that pass `test` masked.
pub(super) fn without(
    pair: &Pair<'static>,
    test: impl Fn(usize) -> bool + Send + Sync + 'static,
) -> Pair<'static> {
    let kept = by_offset(pair.shape(), DType::Bool, move |offsets| {
        Ok(offsets.map(|offset| f64::from(!test(offset))).collect())
    });
    let mask = match pair.mask.clone() {
        Some(mask) => Tensor::combined([mask, kept], DType::Bool, |[mask, kept]| mask * kept),
        None => kept,
    };
    Pair { mask: Some(mask), ..pair.clone() }
}

/// From the lowest to the highest value of a type, both included.
pub(super) fn range_of(dtype: DType) -> Range<f64> {
    let top = 2_f64.powi(dtype.significand_bits() as i32);
    match dtype.float() {
        Some(format) => -format.max..format.max,
        None if dtype.is_signed_integer() => -top..top - 1.0,
        None => 0.0..top - 1.0,
    }
}
