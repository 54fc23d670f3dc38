//! Errors of one modulus: a turn, or the range of an integer type.

use std::f64::consts::{PI, TAU};

use crate::analysis::diagnosis::altered::range_of;
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::share;
use crate::error::Result;

/// So many wrong elements are looked at.
const WITNESSES: usize = 256;
/// This share of them must have wrapped.
const MOST: f64 = 0.95;
/// Where expected saturates, a value that overflowed far can land anywhere, so this share is enough.
const MOST_OF_SATURATED: f64 = 0.7;
/// An angle that is off by more turns than this was not merely cut elsewhere.
const MOST_TURNS: f64 = 4.0;
/// The odds that all the witnesses are near a multiple by chance must be below this.
const MOST_CHANCE: f64 = 0.01;
/// A modulus must be this many times the tolerance, or most errors are near a multiple of it.
const MIN_TOLERANCES: f64 = 8.0;

struct Modulus {
    size: f64,
    name: &'static str,
    is_angle: bool,
}

/// A modulus stands before those that divide it.
const MODULI: [Modulus; 6] = [
    Modulus { size: TAU, name: "2π", is_angle: true },
    Modulus { size: PI, name: "π", is_angle: true },
    Modulus { size: 360.0, name: "360", is_angle: true },
    Modulus { size: 4_294_967_296.0, name: "2^32", is_angle: false },
    Modulus { size: 65536.0, name: "65,536", is_angle: false },
    Modulus { size: 256.0, name: "256", is_angle: false },
];

const CLAMP_ADVICE: &str = "Saturate before the narrowing conversion, or accumulate in a wider type.";
const ANGLE_ADVICE: &str =
    "Both may be the same angle. Check the branch cut, or compare the sine and the cosine.";

/// A finding that still needs its cause and its advice. `claim` follows "The mismatches are".
fn report(
    evidence: &Evidence,
    witnesses: &[SizedPoint],
    is_wrapped: impl Fn(f64, f64) -> bool + Sync,
    claim: &str,
) -> Result<Finding> {
    let shown = witnesses.iter().find(|point| is_wrapped(point.e, point.a)).unwrap_or(&witnesses[0]);
    let subject = evidence.subject(|mismatch| is_wrapped(mismatch.e, mismatch.a))?;
    Ok(Finding {
        text: format!("{} {claim}.", subject.with_verb("is", "are")),
        evidence: evidence.example(shown),
        index: Some(evidence.index(shown.offset)),
        share: evidence.share_of_error(|point| is_wrapped(point.e, point.a)),
        picture: Picture::ActualAgainstExpected,
        ..Finding::of(FindingKind::Wrapped)
    })
}

fn by_modulus(modulus: Modulus, evidence: &Evidence, witnesses: &[SizedPoint]) -> Result<Option<Finding>> {
    let Modulus { size, name, is_angle } = modulus;
    let judged = evidence.judged;
    // The tolerance of the largest angle, since the one that wrapped may be small.
    let tolerance = if is_angle { evidence.tolerance_at(judged.stats.sums.max_expected) } else { 1.0 };
    let is_wrapped = |e: f64, a: f64| {
        let turns = ((a - e) / size).round();
        let fits_kind = if is_angle { turns.abs() <= MOST_TURNS } else { a.fract() == 0.0 };
        turns != 0.0 && fits_kind && (a - e - turns * size).abs() <= tolerance
    };
    // Every value of a large float is whole, and a multiple of any power of two.
    let is_possible =
        if is_angle { judged.criteria.types.actual.is_float() } else { judged.step_at(size) <= 1.0 };
    let chance = (2.0 * tolerance / size).powf(witnesses.len() as f64);
    let is_telling = chance < MOST_CHANCE && tolerance < size / MIN_TOLERANCES;
    if !is_possible || !is_telling || share(witnesses, |point| is_wrapped(point.e, point.a)) < MOST {
        return Ok(None);
    }
    Ok(Some(Finding {
        next: if is_angle { ANGLE_ADVICE } else { CLAMP_ADVICE }.into(),
        cause: format!("wrapped by {name}"),
        ..report(evidence, witnesses, is_wrapped, &format!("off by a multiple of {name}"))?
    }))
}

/// A reference that saturates hides by how much the value overflowed.
fn where_expected_saturates(evidence: &Evidence, witnesses: &[SizedPoint]) -> Result<Option<Finding>> {
    let dtype = evidence.judged.criteria.types.actual;
    let range = range_of(dtype);
    let is_at_limit = |e: f64| e == range.start || e == range.end;
    let is_wrapped = |e: f64, a: f64| is_at_limit(e) && (a - e).abs() > (range.end - range.start) / 2.0;
    let is_saturated = dtype.is_integer() && share(witnesses, |point| is_at_limit(point.e)) >= MOST;
    if !is_saturated || share(witnesses, |point| is_wrapped(point.e, point.a)) < MOST_OF_SATURATED {
        return Ok(None);
    }
    let claim = format!("at the other end of {dtype}'s range, where expected saturates");
    Ok(Some(Finding {
        next: CLAMP_ADVICE.into(),
        cause: format!("wrapped around {dtype}"),
        ..report(evidence, witnesses, is_wrapped, &claim)?
    }))
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let witnesses = evidence.witnesses(WITNESSES);
    if witnesses.is_empty() {
        return Ok(Detection::Nothing);
    }
    for modulus in MODULI {
        if let Some(finding) = by_modulus(modulus, evidence, &witnesses)? {
            return Ok(finding.into());
        }
    }
    Ok(where_expected_saturates(evidence, &witnesses)?.into())
}
