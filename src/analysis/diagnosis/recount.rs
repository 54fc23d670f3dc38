//! A correction is reported only once it has been applied to the whole pair and the errors were counted again.

use std::sync::Arc;

use super::altered::with_expected;
use super::correction::{Correction, Predict};
use super::evidence::Evidence;
use super::finding::{Finding, WhatIf};
use super::focus::Focus;
use super::judge::Ruling;
use super::kind::FindingKind;
use super::picture::Picture;
use super::regions::Located;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::text::{counted, figure, grouped, joined};

/// `read as NHWC, 0 of 4,920 mismatch`
pub(super) fn outcome(what_if: &WhatIf, after: &JudgedPair) -> String {
    let (mismatches, compared) = (grouped(after.mismatches()), grouped(after.pair.compared()));
    format!("{}, {mismatches} of {compared} mismatch", what_if.label)
}

/// A finding with the figures of a what-if, which `after` has measured.
pub(super) fn with_figures(
    finding: Finding,
    what_if: WhatIf,
    before: &Evidence,
    after: &Evidence,
) -> Finding {
    let [error_before, error_after] = [before, after].map(|evidence| evidence.judged.stats.rms_error());
    let (verb, remainder) = match after.is_all_rounding() {
        true if error_after == 0.0 => ("Verified", ""),
        true => ("Verified", ", which rounding could leave"),
        false => ("Recounted", ", and not all of that is rounding"),
    };
    let figures = format!(
        "{verb}: {}. The RMS error goes from {} to {}{remainder}.",
        outcome(&what_if, &after.judged),
        figure(error_before),
        figure(error_after)
    );
    Finding {
        evidence: joined([figures, finding.evidence], " ").trim_end().into(),
        share: (1.0 - (error_after / error_before).powi(2)).max(0.0),
        what_if: Some(what_if),
        ..finding
    }
}

/// `Actual is roughly 2 × expected`, unless only rounding remains.
pub(super) fn actual_is(claim: &str, after: &Evidence) -> String {
    format!("Actual is {}{claim}", if after.is_all_rounding() { "" } else { "roughly " })
}

fn confined(predict: Predict, located: &Located) -> Predict {
    let region = located.region.clone();
    Arc::new(move |point| if region.holds(point.offset) { predict(point) } else { f64::NAN })
}

/// The finding for the correction that won, and the pair as it is without that fault.
pub(super) fn confirm<'a>(
    correction: Correction,
    ruling: Ruling,
    focus: &Focus,
    located: Option<&Located>,
    evidence: &Evidence<'a>,
) -> Result<(Finding, Evidence<'a>)> {
    let Correction { mut predict, is_selective, view, claim, mut finding, .. } = correction;
    let pair = evidence.pair();
    let within = located.filter(|_| ruling.is_confined);
    if let Some(located) = within {
        predict = confined(predict, located);
    }
    let what_if = view.filter(|_| within.is_none()).unwrap_or_else(|| {
        let predict = predict.clone();
        WhatIf {
            label: "with that allowed for".into(),
            pair: with_expected(pair, move |point| predict(point)),
        }
    });
    let after = evidence.of_other(what_if.pair.clone())?;

    let place = within.map(|located| format!(" {}", located.region.name(pair))).unwrap_or_default();
    finding.text = if is_selective {
        let count =
            evidence.count(|point| point.a != point.e && point.is_finite() && predict(point).is_finite())?;
        format!("Actual is {claim} at {}{place}.", counted(count, "wrong element"))
    } else {
        format!("{}{place}.", actual_is(&claim, &after))
    };
    let is_worth_naming = |located: &&Located| {
        located.is_plain() && located.kind != FindingKind::Intact && located.is_abrupt(evidence)
    };
    if let Some(located) = within.or(located.filter(is_worth_naming)) {
        if within.is_none() {
            let sentence = located.count(evidence)?.sentence(&located.region.name(pair));
            finding.text += &format!(" {sentence}");
        }
        if within.is_some() || finding.picture == Picture::Map {
            finding.axis = located.region.main_axis();
            finding.picture = located.region.picture(pair.shape());
        }
    }
    finding.index = focus.wrong.first().map(|point| evidence.index(point.offset));
    finding.is_doubtful = ruling.is_doubtful;
    Ok((with_figures(finding, what_if, evidence, &after), after))
}
