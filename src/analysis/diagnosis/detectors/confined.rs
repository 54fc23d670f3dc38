//! Errors that keep to a zone: a tail, a period, some slices or tiles, or all but an intact part.

use crate::analysis::diagnosis::altered::without;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding, RERUN_ADVICE};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::zone::{Confinement, Selection, Strength, Stripe, Zone};
use crate::analysis::sample::is_nearly_all;
use crate::error::Result;
use crate::text::{figure, rounded};

/// Where the rest has more than this share of the zone's large errors, a ratio of the two would mislead.
const MOST_OUTSIDE: f64 = 0.05;

fn period_of(stripe: Option<&Stripe>) -> Option<usize> {
    match stripe?.selection {
        Selection::Modulo { period, .. } => Some(period),
        _ => None,
    }
}

pub(super) fn advice(kind: FindingKind, zone: &Zone) -> String {
    let stripe = zone.main_stripe();
    let has_right_start = stripe.is_some_and(|stripe| stripe.suffix_start().is_some());
    match (kind, period_of(stripe)) {
        (FindingKind::Intact, Some(period)) => {
            format!("Check what differs within each group of {period}, such as the mask inside a tile.")
        }
        (FindingKind::Intact, _) if has_right_start => {
            "Check what first matters there: a stride, a window's edge, or what one tile hands to the next.".into()
        }
        (FindingKind::Intact, _) => "Check what the right part has in common: an index mapping or a length may suit it alone.".into(),
        (_, Some(period)) => format!("Check what comes in groups of {period} there: vector lanes, packing or unrolling."),
        (FindingKind::Tail, _) if stripe.is_none() => "Check the padding, and the bounds at the edges.".into(),
        (FindingKind::Tail, _) if stripe.and_then(Stripe::remainder_of).is_some() => "Check the remainder loop.".into(),
        (FindingKind::Tail, _) => "Check the bounds of the loop over tiles, and the padding.".into(),
        (FindingKind::Tile, _) => format!("Check the barriers and atomics of the blocks that compute it.{RERUN_ADVICE}"),
        _ => "Check what that slice alone uses: its stride, weights, scale or thread. If it is padding, give --mask.".into(),
    }
}

/// Where the errors lie, in one sentence.
fn describe(confinement: &Confinement, kind: FindingKind, evidence: &Evidence) -> Result<String> {
    let Confinement { zone, inside, outside, .. } = confinement;
    let pair = evidence.pair();
    if kind == FindingKind::Intact
        && let Some(stripe) = zone.only_stripe()
    {
        return Ok(format!("Actual is right only in {}.", stripe.name_gaps(pair)));
    }
    let mut place = zone.name(pair);
    if kind == FindingKind::Tail
        && let Some(tile) = zone.main_stripe().and_then(Stripe::remainder_of)
    {
        place += &format!(", after the last full tile of {tile}");
    }
    let count = evidence.count_mismatches(|mismatch| zone.holds(mismatch.offset))?;
    let other_error = outside.rms_error(evidence);
    Ok(if count > 0 && is_nearly_all(count as usize, evidence.judged.mismatches() as usize) {
        format!("{} {place}.", evidence.of_the_mismatches(count).with_verb("lies", "lie"))
    } else if outside.large > MOST_OUTSIDE * inside.large || other_error == 0.0 {
        format!("Actual is wrong {place}.")
    } else {
        format!("The errors are {}× larger {place}.", rounded(inside.rms_error(evidence) / other_error, 2))
    })
}

fn compare_parts(confinement: &Confinement, kind: FindingKind, evidence: &Evidence) -> String {
    let inside = figure(confinement.inside.rms_error(evidence));
    let outside = figure(confinement.outside.rms_error(evidence));
    let percent = rounded(100.0 * confinement.zone.portion(evidence.shape()), 3);
    if kind == FindingKind::Intact {
        format!("The RMS error is {outside} there, and {inside} in the other {percent}% of the tensor.")
    } else {
        format!("That is {percent}% of the tensor. The RMS error is {inside} there and {outside} elsewhere.")
    }
}

fn report(confinement: &Confinement, evidence: &Evidence) -> Result<Finding> {
    let zone = &confinement.zone;
    let pair = evidence.pair();
    let kind = zone.kind(pair.shape());
    let first = evidence.large.points.iter().find(|point| zone.holds(point.offset));
    let has_more = confinement.outside.level() > evidence.rounding.reach
        || evidence.wrong().any(|point| !zone.holds(point.offset));
    let rest = (has_more && kind != FindingKind::Intact).then(|| {
        let zone = zone.clone();
        without(pair, move |offset| zone.holds(offset))
    });
    Ok(Finding {
        text: describe(confinement, kind, evidence)?,
        evidence: compare_parts(confinement, kind, evidence),
        next: advice(kind, zone),
        cause: format!("wrong {}", zone.name(pair)),
        index: first.map(|point| evidence.index(point.offset)),
        axis: zone.main_axis(),
        share: confinement.share(),
        picture: zone.picture(pair.shape()),
        rest,
        ..Finding::of(kind)
    })
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let Some(confinement) = &evidence.confinement else { return Ok(Detection::Nothing) };
    Ok(match confinement.strength {
        Strength::Clear => report(confinement, evidence)?.into(),
        Strength::Faint => {
            let place = confinement.zone.name(evidence.pair());
            Detection::Suspicious(format!("the errors are larger {place} than the values there explain"))
        }
        Strength::Aside => Detection::Nothing,
    })
}
