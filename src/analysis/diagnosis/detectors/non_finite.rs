//! NaN or Inf: scattered, in whole rows, or from overflow.

use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::error::Result;
use crate::tensor::Tile;
use crate::text::{bracketed, counted, exact, grouped};

/// Only so much of a row is read.
const LONGEST_ROW: usize = 1 << 16;
/// A shorter row may be filled by chance.
const SHORTEST_ROW: usize = 4;

/// Whether the row through `index` is not finite anywhere in actual.
fn fills_its_row(evidence: &Evidence, index: &[usize]) -> Result<bool> {
    let Some(&len) = evidence.shape().last().filter(|&&len| len >= SHORTEST_ROW) else { return Ok(false) };
    let last = index.len() - 1;
    let mut row = Tile::point(index);
    row.origin[last] = 0;
    row.extent[last] = len.min(LONGEST_ROW);
    Ok(evidence.pair().actual.read_f64(&row, 0..row.len())?.iter().all(|value| !value.is_finite()))
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let stats = &evidence.judged.stats;
    let Some(first) = stats.nan.first.into_iter().chain(stats.infinite.first).min() else {
        return on_both_sides(evidence);
    };
    let types = evidence.judged.criteria.types;
    let index = evidence.index(first);
    let point = evidence.pair().point(&index)?;
    let overflowed = types.actual.float().filter(|format| point.expected.to_f64().abs() > format.max);
    let (pattern, next) = match overflowed {
        _ if !point.expected.is_finite() => {
            (", starting with one in expected".into(), "Check the reference, and how both sides mask.")
        }
        Some(format) => (
            format!(
                ", starting where expected is past {}'s largest value, {}",
                types.actual,
                exact(format.max)
            ),
            "Scale the values down, or keep them in a wider type.",
        ),
        None if fills_its_row(evidence, &index)? => (
            ", starting with a whole row".into(),
            "Check that row's reduction, such as a softmax over a fully masked row.",
        ),
        None => {
            (String::new(), "Check for a division by zero, an overflow, or memory that was never written.")
        }
    };
    Ok(Finding {
        text: format!("NaN or Inf disagrees in {}{pattern}.", counted(stats.non_finite(), "element")),
        evidence: format!(
            "{} NaN and {} Inf; the first is at {}, where expected is {} and actual {}.",
            grouped(stats.nan.count),
            grouped(stats.infinite.count),
            bracketed(&index),
            point.expected.show(types.expected),
            point.actual.show(types.actual)
        ),
        next: next.into(),
        cause: if stats.nan.count > 0 { "NaN" } else { "Inf" }.into(),
        index: Some(index),
        ..Finding::of(FindingKind::NonFinite)
    }
    .into())
}

/// Some rules fail a NaN or an Inf that both sides have.
fn on_both_sides(evidence: &Evidence) -> Result<Detection> {
    let judged = evidence.judged;
    if judged.is_all_finite() {
        return Ok(Detection::Nothing);
    }
    let count = judged.mismatches().saturating_sub(evidence.count_mismatches(|_| true)?);
    let finding = (count > 0).then(|| Finding {
        text: format!(
            "{} a NaN or an Inf that both sides have.",
            evidence.of_the_mismatches(count).with_verb("is", "are")
        ),
        evidence: format!("The {} rule does not let those match.", judged.criteria.rule),
        next: "If they are meant to be there, mask them in the test, or give --equal-nan.".into(),
        cause: "NaN or Inf on both sides".into(),
        share: count as f64 / judged.mismatches() as f64,
        ..Finding::of(FindingKind::NonFinite)
    });
    Ok(finding.into())
}
