//! What the margins of a boolean pair's flips say about it.

use super::finding::{Diagnosis, Finding, Nature};
use super::kind::FindingKind;
use crate::analysis::flips::Changes;
use crate::text::{bracketed, counted, figure};

/// A margin is wide, whatever the thresholds, from this share of a typical decision's.
const WIDE: f64 = 0.05;

pub(super) fn all_near_ties(changes: &Changes) -> Option<Diagnosis> {
    let summary = match changes.changed {
        1 => "The operands were nearly tied at the one flip.".into(),
        count => format!("The operands were nearly tied at each of the {}.", counted(count, "flip")),
    };
    (changes.has_margins && changes.changed > 0 && changes.near_ties == changes.changed)
        .then(|| Diagnosis::without_findings(Nature::Noise, summary))
}

pub(super) fn wide_margin(changes: &Changes) -> Option<Finding> {
    let widest = changes.flips.iter().find(|flip| !flip.near_tie)?;
    let margin = widest.margin.filter(|&margin| margin > WIDE * changes.typical_margin())?;
    Some(Finding {
        text: format!(
            "The decision at {} flipped although its operands are {} apart.",
            bracketed(&widest.index),
            figure(margin)
        ),
        evidence: format!(
            "A typical decision's margin is {}. {}.",
            figure(changes.typical_margin()),
            changes.describe_margins()?
        ),
        next: "Compare the operands that the kernel really had at that index.".into(),
        index: Some(widest.index.clone()),
        cause: "a flip with a wide margin".into(),
        ..Finding::of(FindingKind::Outliers)
    })
}
