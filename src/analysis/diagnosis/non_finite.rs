//! NaN or Inf: scattered, in whole rows, or from overflow.

use super::{Case, Finding};
use crate::error::Result;
use crate::tensor::Tile;
use crate::text::{bracketed, counted, exact, grouped};

/// Whether the row through `index` is not finite anywhere in actual.
fn fills_its_row(case: &Case, index: &[usize]) -> Result<bool> {
    let Some((&len, last)) = case.shape().last().filter(|&&len| len > 3).zip(index.len().checked_sub(1))
    else {
        return Ok(false);
    };
    let mut row = Tile::point(index);
    (row.origin[last], row.extent[last]) = (0, len.min(1 << 16));
    Ok(case.judged.pair.actual.read_f64(&row, 0..row.len())?.iter().all(|value| !value.is_finite()))
}

pub(super) fn detect(case: &Case) -> Result<Option<Finding>> {
    let (judged, stats) = (&case.judged, &case.judged.stats);
    let Some(first) = stats.nan.first.into_iter().chain(stats.infinite.first).min() else {
        return shared(case);
    };
    let (index, count, dtype) = (case.index(first), stats.non_finite(), judged.criteria.types.actual);
    let point = judged.pair.point(&index)?;
    let (place, kinds) = (
        bracketed(&index),
        format!("{} NaN and {} Inf", grouped(stats.nan.count), grouped(stats.infinite.count)),
    );
    let (pattern, next) = match dtype.float().filter(|format| point.expected.to_f64().abs() > format.max) {
        _ if !point.expected.is_finite() => {
            (", starting with one in expected".into(), "Check the reference, and how both sides mask.")
        }
        Some(format) => (
            format!(", starting where expected is past {dtype}'s largest value, {}", exact(format.max)),
            "Scale the values down, or keep them in a wider type.",
        ),
        None if fills_its_row(case, &index)? => (
            ", starting with a whole row".into(),
            "Check that row's reduction, such as a softmax over a fully masked row.",
        ),
        None => {
            (String::new(), "Check for a division by zero, an overflow, or memory that was never written.")
        }
    };
    Ok(Some(Finding {
        text: format!("NaN or Inf disagrees in {}{pattern}.", counted(count, "element")),
        evidence: format!(
            "{kinds}; the first is at {place}, where expected is {} and actual {}.",
            point.expected.show(judged.criteria.types.expected),
            point.actual.show(dtype)
        ),
        next: next.into(),
        index: Some(index),
        ..Finding::default()
    }))
}

/// Some rules fail a NaN or an Inf that both sides have.
fn shared(case: &Case) -> Result<Option<Finding>> {
    let judged = &case.judged;
    if judged.is_all_finite() {
        return Ok(None);
    }
    let count = judged.mismatches() - case.count(|_| true)?;
    Ok((count > 0).then(|| Finding {
        text: format!("{} are a NaN or an Inf that both sides have.", case.portion(count)),
        evidence: format!("The {} rule does not let those match.", judged.criteria.rule),
        next: "If they are meant to be there, mask them in the test, or give --equal-nan.".into(),
        partial: 2 * count < judged.mismatches(),
        ..Finding::default()
    }))
}
