//! Errors of one modulus: a turn, or the range of an integer type.

use std::f64::consts::{PI, TAU};

use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::diagnosis::what_if::range_of;
use crate::analysis::sample::share;
use crate::error::Result;
use crate::text::{bracketed, figure};

const WITNESSES: usize = 256;
const MOST: f64 = 0.95;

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

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let witnesses = evidence.witnesses(WITNESSES);
    let Some(first) = witnesses.first() else { return Ok(Detection::Nothing) };
    let types = evidence.judged.criteria.types;
    // The tolerance of the largest angle, since the one that wrapped may be small.
    let tolerance = evidence.tolerance_at(evidence.judged.stats.sums.max_expected);
    let finding =
        |is_wrapped: &(dyn Fn(f64, f64) -> bool + Sync), claim: String, cause: String, next: &str| {
            let shown = witnesses.iter().find(|point| is_wrapped(point.e, point.a)).unwrap_or(first);
            let index = evidence.index(shown.offset);
            Ok(Finding {
                text: format!(
                    "{} {claim}.",
                    evidence.subject(|mismatch| is_wrapped(mismatch.e, mismatch.a))?.with_verb("is", "are")
                ),
                evidence: format!(
                    "At {}, expected is {} and actual {}.",
                    bracketed(&index),
                    figure(shown.e),
                    figure(shown.a)
                ),
                next: next.into(),
                cause,
                index: Some(index),
                share: evidence.share_of_error(|point| is_wrapped(point.e, point.a)),
                picture: Picture::ActualAgainstExpected,
                ..Finding::of(FindingKind::Wrapped)
            }
            .into())
        };

    for Modulus { size, name, is_angle } in MODULI {
        let tolerance = if is_angle { tolerance } else { 1.0 };
        let is_wrapped = move |e: f64, a: f64| {
            let turns = ((a - e) / size).round();
            let fits_kind = if is_angle { turns.abs() <= 4.0 } else { a.fract() == 0.0 };
            turns != 0.0 && fits_kind && (a - e - turns * size).abs() <= tolerance
        };
        let chance = (2.0 * tolerance / size).powf(witnesses.len() as f64);
        // Every value of a large float is whole, and a multiple of any power of two.
        let is_possible =
            if is_angle { types.actual.is_float() } else { evidence.judged.step_at(size) <= 1.0 };
        if is_possible
            && chance < 0.01
            && tolerance < size / 8.0
            && share(&witnesses, |point| is_wrapped(point.e, point.a)) >= MOST
        {
            let next = match is_angle {
                true => {
                    "Both may be the same angle. Check the branch cut, or compare the sine and the cosine."
                }
                false => CLAMP_ADVICE,
            };
            return finding(
                &is_wrapped,
                format!("off by a multiple of {name}"),
                format!("wrapped by {name}"),
                next,
            );
        }
    }

    // A reference that saturates hides by how much the value overflowed.
    let range = range_of(types.actual);
    let is_wrapped = |e: f64, a: f64| {
        (e == range.start || e == range.end) && (a - e).abs() > (range.end - range.start) / 2.0
    };
    let at_limit = |e: f64| e == range.start || e == range.end;
    let is_saturated = share(&witnesses, |point| at_limit(point.e)) >= MOST;
    if types.actual.is_integer()
        && is_saturated
        && share(&witnesses, |point| is_wrapped(point.e, point.a)) >= 0.7
    {
        let claim = format!("at the other end of {}'s range, where expected saturates", types.actual);
        return finding(&is_wrapped, claim, format!("wrapped around {}", types.actual), CLAMP_ADVICE);
    }
    Ok(Detection::Nothing)
}
