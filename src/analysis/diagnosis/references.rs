//! What a truth and a baseline say: whether actual is as near the truth as a good run gets.

use super::errors::GROSS;
use super::evidence::Evidence;
use crate::check::References;
use crate::text::{figure, rounded};

/// Up to these ratios to the baseline's error, RMS and peak, actual is as good as it.
const AS_GOOD: Ratios = Ratios { rms: 1.5, peak: 3.0 };
/// Up to these, two correct kernels differ: by a second rounding, or by another order of summation.
const TOLERABLE: Ratios = Ratios { rms: 3.0, peak: 8.0 };
/// With a faint pattern, an RMS ratio above this is no longer tolerable.
const WITH_A_PATTERN: f64 = 2.0;
/// Up to this share of rounding's reach, ratios only compare harmless differences.
const HARMLESS: f64 = 0.55;
/// Massive values raise the RMS error, but a mask's fill does not. So the values count as no more than
/// this many times the typical size.
const MOST_OVER_TYPICAL: f64 = 32.0;

#[derive(Clone, Copy)]
struct Ratios {
    rms: f64,
    peak: f64,
}

impl Ratios {
    /// A ratio is NaN where neither has any error.
    fn are_within(self, limits: Self) -> bool {
        !(self.rms > limits.rms || self.peak > limits.peak)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    /// Whatever pattern there is, the baseline or the reference has it too.
    AsGood,
    /// Lost bits are the precision's own.
    Tolerable,
    Worse,
    /// The references cannot tell.
    Open,
}

pub(super) struct Testimony {
    pub standing: Standing,
    /// The ratios, and what they mean.
    pub text: String,
}

/// What the diagnosis made of the pair alone.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Alone {
    Noise,
    FaintPattern,
    Other,
}

fn standing(references: &References, evidence: &Evidence, alone: Alone) -> Standing {
    let pair = evidence.pair();
    let rounding = &evidence.rounding;
    let ratios = Ratios { rms: references.rms_ratio(), peak: references.peak_ratio() };
    let error = references.actual.rms_error();
    let size = references.actual.rms_expected().min(MOST_OVER_TYPICAL * evidence.typical);
    let has_baseline = pair.baseline.is_some() && references.baseline.rms_error() > 0.0;
    let confirms_pattern = alone == Alone::FaintPattern && ratios.rms > WITH_A_PATTERN;

    // Expected may stand in for a baseline only if it is any good itself.
    let is_trusted = has_baseline || error < GROSS * size;
    if is_trusted && references.actual.non_finite() + evidence.judged.stats.strays.count == 0 {
        if ratios.are_within(AS_GOOD) && (pair.truth.is_some() || evidence.judged.stats.non_finite() == 0) {
            return Standing::AsGood;
        }
        if ratios.are_within(TOLERABLE) && !confirms_pattern {
            return Standing::Tolerable;
        }
    }
    let is_harmful =
        error > HARMLESS * rounding.reach * rounding.unit(size) || evidence.wrong().next().is_some();
    let types = pair.types();
    // An expected in a wider type is nearer the truth than any correct actual could be.
    let is_comparable = has_baseline
        || (pair.precision.is_none()
            && types.expected.significand_bits() <= rounding.dtype.significand_bits());
    let may_overrule =
        alone != Alone::Noise || (has_baseline && pair.truth.is_some() && evidence.flushed == 0);
    let is_worse = confirms_pattern || (is_harmful && !ratios.are_within(TOLERABLE));
    if is_worse && is_comparable && may_overrule { Standing::Worse } else { Standing::Open }
}

fn ratio(value: f64) -> String {
    if value.is_nan() { "1".into() } else { rounded(value, 2) }
}

pub(super) fn testimony(evidence: &Evidence, alone: Alone) -> Option<Testimony> {
    let references = evidence.judged.references.as_ref()?;
    let pair = evidence.pair();
    let standing = standing(references, evidence, alone);
    let truth = if pair.truth.is_some() { "the truth" } else { "expected" };
    let baseline = if pair.baseline.is_some() { "the baseline's" } else { "expected's" };
    let error = references.actual.rms_error();
    let mut text = match references.baseline.rms_error() {
        0.0 if error > 0.0 => {
            format!("Against {truth}, actual's RMS error is {}, and {baseline} is 0.", figure(error))
        }
        _ => format!(
            "Against {truth}, actual's RMS error is {}× {baseline}, and its largest {}×.",
            ratio(references.rms_ratio()),
            ratio(references.peak_ratio())
        ),
    };
    let off = references.expected.as_ref().filter(|expected| {
        expected.rms_error() > 2.0 * error || expected.non_finite() > references.actual.non_finite()
    });
    match (off, standing) {
        (Some(expected), _) if expected.non_finite() > 0 => {
            text += " It is the reference that is off: it has NaN or Inf where the truth has none."
        }
        (Some(expected), _) => {
            text += &format!(
                " It is the reference that is off: expected's RMS error is {}, and actual's {}.",
                figure(expected.rms_error()),
                figure(error)
            );
        }
        (None, Standing::AsGood | Standing::Tolerable) => text += " Correct kernels differ by as much.",
        (None, Standing::Worse) => text += " That is more than the precision explains.",
        (None, Standing::Open) if alone == Alone::Noise => {
            text += " At errors this small, that only compares ways of rounding."
        }
        (None, Standing::Open) if pair.baseline.is_none() => {
            text += " A --baseline in actual's precision would say more."
        }
        (None, Standing::Open) => {}
    }
    Some(Testimony { standing, text })
}
