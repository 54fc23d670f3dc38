//! Errors that keep to a zone: a tail, a period, some slices or tiles, or all but an intact part.

use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::RERUN_ADVICE;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::what_if::without;
use crate::analysis::diagnosis::zone::{Confinement, Selection, Strength, Stripe, Zone};
use crate::error::Result;
use crate::text::{figure, rounded};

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

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let Some(confinement) = &evidence.confinement else { return Ok(Detection::Nothing) };
    let Confinement { zone, inside, outside, strength, .. } = confinement;
    let pair = evidence.pair();
    let kind = zone.kind(pair.shape());
    let portion = zone.portion(pair.shape());
    let mut place = zone.name(pair);
    match strength {
        Strength::Clear => {}
        Strength::Faint => {
            return Ok(Detection::Suspicious(format!(
                "the errors are larger {place} than the values there explain"
            )));
        }
        Strength::Aside => return Ok(Detection::Nothing),
    }
    let cause = format!("wrong {place}");
    if let Some(tile) =
        zone.main_stripe().and_then(Stripe::remainder_of).filter(|_| kind == FindingKind::Tail)
    {
        place += &format!(", after the last full tile of {tile}");
    }

    let (error, other_error) = (inside.rms_error(evidence), outside.rms_error(evidence));
    let count = evidence.count_mismatches(|mismatch| zone.holds(mismatch.offset))?;
    let holds_the_mismatches = count > 0 && 10 * count >= 9 * evidence.judged.mismatches();
    let text = match zone {
        Zone::Crossing(stripes) if kind == FindingKind::Intact && stripes.len() == 1 => {
            format!("Actual is right only in {}.", stripes[0].name_gaps(pair))
        }
        _ if holds_the_mismatches => {
            format!("{} {place}.", evidence.of_the_mismatches(count).with_verb("lies", "lie"))
        }
        _ if outside.large > 0.05 * inside.large || other_error == 0.0 => format!("Actual is wrong {place}."),
        _ => format!("The errors are {}× larger {place}.", rounded(error / other_error, 2)),
    };
    let proof = match kind {
        FindingKind::Intact => format!(
            "The RMS error is {} there, and {} in the other {}% of the tensor.",
            figure(other_error),
            figure(error),
            rounded(100.0 * portion, 3)
        ),
        _ => format!(
            "That is {}% of the tensor. The RMS error is {} there and {} elsewhere.",
            rounded(100.0 * portion, 3),
            figure(error),
            figure(other_error)
        ),
    };
    let has_more =
        outside.level() > evidence.rounding.reach || evidence.wrong().any(|point| !zone.holds(point.offset));
    let own = zone.clone();
    Ok(Finding {
        text,
        evidence: proof,
        next: advice(kind, zone),
        cause,
        index: evidence
            .large
            .points
            .iter()
            .find(|point| zone.holds(point.offset))
            .map(|point| evidence.index(point.offset)),
        axis: zone.main_stripe().and_then(|stripe| stripe.axis.number()),
        share: confinement.share(),
        picture: zone.picture(pair.shape()),
        rest: (has_more && kind != FindingKind::Intact)
            .then(|| without(pair, move |offset| own.holds(offset))),
        ..Finding::of(kind)
    }
    .into())
}
