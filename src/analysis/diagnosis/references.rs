//! What a truth and a baseline say: whether actual is as near the truth as a good run gets.

use super::errors::GROSS;
use super::evidence::Evidence;
use super::finding::{Finding, Nature};
use super::kind::FindingKind;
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
pub(super) enum Accuracy {
    /// Whatever pattern there is, the baseline or the reference has it too.
    AsGood,
    /// Lost bits are the precision's own.
    Tolerable,
    Worse,
    /// The references cannot tell.
    Open,
}

pub(super) struct Comparison {
    pub accuracy: Accuracy,
    /// The ratios, and what they mean.
    pub text: String,
}

/// What the diagnosis made of the pair alone.
#[derive(Clone, Copy, PartialEq)]
enum Alone {
    Noise,
    FaintPattern,
    Other,
}

fn accuracy(references: &References, evidence: &Evidence, alone: Alone) -> Accuracy {
    let pair = evidence.pair();
    let rounding = &evidence.rounding;
    let ratios = Ratios { rms: references.rms_ratio(), peak: references.peak_ratio() };
    let error = references.actual.rms_error();
    let size = references.actual.rms_expected().min(MOST_OVER_TYPICAL * evidence.typical);
    let has_baseline = pair.baseline.is_some() && references.baseline.rms_error() > 0.0;
    let confirms_pattern = alone == Alone::FaintPattern && ratios.rms > WITH_A_PATTERN && !rounding.is_wide();

    // Expected may stand in for a baseline only if it is any good itself.
    let is_trusted = has_baseline || error < GROSS * size;
    if is_trusted && references.actual.non_finite() + evidence.judged.stats.strays.count == 0 {
        if ratios.are_within(AS_GOOD) && (pair.truth.is_some() || evidence.judged.stats.non_finite() == 0) {
            return Accuracy::AsGood;
        }
        if ratios.are_within(TOLERABLE) && !confirms_pattern {
            return Accuracy::Tolerable;
        }
    }
    let is_harmful = error > HARMLESS * rounding.reach * rounding.unit(size) || evidence.has_wrong_element();
    let types = pair.types();
    // An expected in a wider type is nearer the truth than any correct actual could be.
    let is_comparable = has_baseline
        || (pair.precision.is_none()
            && types.expected.significand_bits() <= rounding.dtype.significand_bits());
    let has_both = has_baseline && pair.truth.is_some();
    // It takes both references to overrule noise, and flushed subnormals fail them too.
    let may_overrule = match alone {
        Alone::Noise => has_both && evidence.flushed == 0,
        Alone::FaintPattern | Alone::Other => true,
    };
    let is_worse = confirms_pattern || (is_harmful && !ratios.are_within(TOLERABLE));
    if is_worse && is_comparable && may_overrule { Accuracy::Worse } else { Accuracy::Open }
}

fn ratio(value: f64) -> String {
    if value.is_nan() { "1".into() } else { rounded(value, 2) }
}

/// `nature` and `findings` are what the pair shows alone.
pub(super) fn compare(evidence: &Evidence, nature: Nature, findings: &[Finding]) -> Option<Comparison> {
    let references = evidence.judged.references.as_ref()?;
    let has_pattern = findings.iter().any(|finding| finding.kind != FindingKind::LostBits);
    let alone = match nature {
        Nature::Noise => Alone::Noise,
        Nature::Unknown if has_pattern && evidence.is_within_rounding() => Alone::FaintPattern,
        _ => Alone::Other,
    };
    let pair = evidence.pair();
    let accuracy = accuracy(references, evidence, alone);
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
    match (off, accuracy) {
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
        (None, Accuracy::AsGood | Accuracy::Tolerable) => text += " Correct kernels differ by as much.",
        (None, Accuracy::Worse) => text += " That is more than the precision explains.",
        (None, Accuracy::Open) if alone == Alone::Noise => {
            text += " At errors this small, that only compares ways of rounding."
        }
        (None, Accuracy::Open) if pair.baseline.is_none() => {
            text += " A --baseline in actual's precision would say more."
        }
        (None, Accuracy::Open) => {}
    }
    Some(Comparison { accuracy, text })
}
