//! What to say of errors without a pattern: how many bits agree, and whether that is noise.

use super::errors::GROSS;
use super::evidence::Evidence;
use super::finding::Finding;
use super::kind::FindingKind;
use super::picture::Picture;
use super::zone::Strength;
use crate::analysis::flips::Changes;
use crate::text::{counted, figure, rounded};

const RULED_OUT: &str = "No shift, move, factor, offset, curve, zone or trend accounts for them.";
/// Decisions that differ this often were not all near ties.
const GROSS_FLIPS: f64 = 0.25;
/// Fewer decisions may differ that often by chance.
const MIN_DECISIONS: f64 = 32.0;
/// Sides whose correlation is below this have nothing in common.
const UNRELATED: f64 = 0.2;
/// With no more than this many bits lost, no narrower arithmetic is to blame.
const FEW_BITS: f64 = 3.0;
/// Codes that are off by up to this many steps may be noise.
const FEW_STEPS: f64 = 3.0;

/// How many leading bits of a typical value agree.
pub(super) fn agreeing_bits(evidence: &Evidence) -> Option<f64> {
    let held = f64::from(evidence.judged.criteria.types.narrower().significand_bits());
    let relative = if evidence.rounding.is_fixed_point() {
        evidence.relative()
    } else {
        evidence.level * evidence.rounding.epsilon
    };
    let bits = (-relative.log2()).clamp(0.0, held);
    (evidence.has_scale && !evidence.is_boolean() && !bits.is_nan()).then_some((10.0 * bits).round() / 10.0)
}

/// `About 12 of f32's 24 bits agree`
pub(super) fn bits_clause(evidence: &Evidence) -> Option<String> {
    let dtype = evidence.judged.criteria.types.narrower();
    let held = dtype.significand_bits();
    let clause = match agreeing_bits(evidence)?.round() as u32 {
        0 => "No bits agree".into(),
        1 => "About 1 bit agrees".into(),
        bits if evidence.rounding.is_fixed_point() => format!("About {bits} bits agree"),
        bits => format!("About {bits} of {dtype}'s {held} bits agree"),
    };
    let is_partly_right = evidence.background <= evidence.rounding.reach && !evidence.is_within_rounding();
    Some(if is_partly_right {
        format!("{clause} in RMS, though a part of the values is right")
    } else {
        clause
    })
}

/// The size of the errors, what was ruled out, and what is right all the same.
fn without_a_pattern(evidence: &Evidence) -> String {
    let error = figure(evidence.judged.stats.rms_error());
    let aside = evidence.confinement.as_ref().filter(|found| found.strength == Strength::Aside);
    let stripe = aside.and_then(|found| found.zone.main_stripe());
    let right =
        stripe.map(|stripe| format!(" Actual is right only in {}.", stripe.name_gaps(evidence.pair())));
    format!(
        "The RMS error is {error}, and a typical value is {}. {RULED_OUT}{}",
        figure(evidence.typical),
        right.unwrap_or_default()
    )
}

/// Whether both sides are so small that they may be the residue of sums that cancel.
fn may_be_residue(evidence: &Evidence) -> bool {
    let judged = evidence.judged;
    let largest = judged.stats.sums.max_expected + judged.stats.max_error();
    judged.mismatches() == 0
        && evidence.rounding.is_wide()
        && largest < evidence.rounding.reach * evidence.rounding.epsilon
}

pub(super) fn is_gross(evidence: &Evidence) -> bool {
    if evidence.is_boolean() {
        return evidence.level.powi(2) > GROSS_FLIPS && evidence.live >= MIN_DECISIONS;
    }
    let is_beyond_rounding = evidence.level > 2.0 * evidence.noise_limit();
    evidence.has_scale && evidence.relative() > GROSS && is_beyond_rounding && !may_be_residue(evidence)
}

pub(super) fn gross(evidence: &Evidence) -> Finding {
    let stats = &evidence.judged.stats;
    let size = match evidence.relative() {
        _ if evidence.is_boolean() => {
            format!("{}% of the values are flipped", rounded(100.0 * evidence.level.powi(2), 2))
        }
        relative @ 2.0.. => format!("The errors are {} times the signal", rounded(relative, 2)),
        relative => format!("The errors are {}% of the signal", rounded(100.0 * relative, 2)),
    };
    let next = if stats.pcc().abs() < UNRELATED {
        "The sides are unrelated: check that both ran on the same inputs and weights, in the same layout."
    } else {
        "The sides are related, so one term is wrong: check scales, masks and which operand is which, then compare the step before."
    };
    Finding {
        text: format!("{size}, which is far too much for rounding or quantisation."),
        evidence: without_a_pattern(evidence),
        next: next.into(),
        cause: "grossly wrong".into(),
        index: stats.max_abs.as_ref().map(|peak| evidence.index(peak.offset)),
        picture: Picture::ActualAgainstExpected,
        ..Finding::of(FindingKind::Gross)
    }
}

/// The arithmetic that leaves about so many bits.
fn likeness(evidence: &Evidence) -> Option<&'static str> {
    if evidence.rounding.is_fixed_point() || evidence.pair().precision.is_some() {
        return None;
    }
    let held = f64::from(evidence.rounding.dtype.significand_bits());
    match agreeing_bits(evidence)? {
        bits if bits > held - FEW_BITS => None,
        19.0..25.0 => Some("f32 arithmetic leaves as many."),
        10.0..13.0 => Some("TF32 or f16 arithmetic leaves as many: if that is meant, give --precision tf32."),
        7.0..10.0 if held > 11.0 => {
            Some("bf16 arithmetic leaves as many: if that is meant, give --precision bf16.")
        }
        3.0..7.0 => Some("8-bit arithmetic leaves as many: if that is meant, give --precision fp8."),
        _ => None,
    }
}

pub(super) fn lost_bits(evidence: &Evidence) -> Finding {
    let rounding = &evidence.rounding;
    let stats = &evidence.judged.stats;
    let advice = match evidence.judged.references {
        Some(_) => "Look for a narrow accumulator or cast, and compare the step before.",
        None => {
            "Look for a narrow accumulator or cast, or a small bug upstream. A --truth and a --baseline would settle it."
        }
    };
    Finding {
        text: format!(
            "The errors show no pattern, but their RMS is {}× a step of {}, where rounding explains up to {}×.",
            rounded(evidence.level, 2),
            if rounding.is_fixed_point() { "the codes" } else { &rounding.name },
            rounded(rounding.reach, 3)
        ),
        evidence: without_a_pattern(evidence),
        next: likeness(evidence).map_or(advice.into(), |likeness| format!("{likeness} {advice}")),
        cause: format!("bits lost in {}", rounding.name),
        index: stats.max_abs.as_ref().map(|peak| evidence.index(peak.offset)),
        picture: Picture::ErrorAgainstExpected,
        ..Finding::of(FindingKind::LostBits)
    }
}

/// For errors that only a baseline shows to be too large.
pub(super) fn worse_than_baseline(evidence: &Evidence, suspicion: Option<&str>) -> Finding {
    let hint = suspicion.map(|suspicion| format!(": {suspicion}")).unwrap_or_default();
    Finding { text: format!("Actual has lost bits that a good run keeps{hint}."), ..lost_bits(evidence) }
}

/// Whether the errors have lost bits to speak of, once they are beyond rounding.
pub(super) fn can_lose_bits(evidence: &Evidence) -> bool {
    evidence.has_scale && !evidence.is_boolean() && !may_be_residue(evidence)
}

/// Why errors without a finding may still not be noise, and what to try. It follows "but".
pub(super) fn doubt(
    evidence: &Evidence,
    suspicion: Option<&str>,
    changes: Option<&Changes>,
) -> Option<String> {
    let stats = &evidence.judged.stats;
    let unit = evidence.rounding.unit(0.0);
    Some(if stats.strays.count > 0 {
        format!("{} outside the region should be zero", counted(stats.strays.count, "element"))
    } else if evidence.is_boolean() {
        match changes.filter(|changes| changes.has_margins) {
            Some(_) => {
                "some flips are not near ties; set --atol to the error that the operands may have".into()
            }
            None => "flips alone cannot show whether they were near ties; give --operands".into(),
        }
    } else if stats.max_error() > 0.0 && !can_lose_bits(evidence) && !evidence.is_within_rounding() {
        let values = if evidence.has_scale { "the values are near zero" } else { "expected is all zeros" };
        format!(
            "{values}, so there is no scale to judge an error of {} by; compare it with the inputs' size",
            figure(stats.max_error())
        )
    } else if let Some(suspicion) = suspicion {
        format!("{suspicion}; a --truth and a --baseline would settle it")
    } else if evidence.rounding.is_fixed_point()
        && stats.max_error() > evidence.rounding.peak_reach().max(FEW_STEPS) * unit
    {
        format!(
            "an error of {} is more than a few steps; look at the inputs there",
            figure(stats.max_error())
        )
    } else {
        return None;
    })
}
