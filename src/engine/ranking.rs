//! Which of a model's weights lost the most. Weights inherit nothing from one another, so they have no entry.

use super::origin::decibels;
use crate::check::Report;
use crate::sort::Sort;
use crate::text::joined;

const NAMED: usize = 3;

/// Names the tensors with the lowest SQNR, where several differ.
pub(super) fn describe(report: &Report) -> Option<String> {
    let labelled = report.tensors.iter().zip(report.labels());
    let mut ranked: Vec<_> = labelled
        .filter_map(|(tensor, label)| Some((tensor.signal?.sqnr_db, label)))
        .filter(|(sqnr_db, _)| *sqnr_db < f64::INFINITY)
        .collect();
    if ranked.len() < 2 {
        return None;
    }
    ranked.order_by(|left, right| left.0.total_cmp(&right.0));
    let worst = ranked.iter().take(NAMED).map(|(sqnr_db, label)| format!("{label} ({})", decibels(*sqnr_db)));
    let median = decibels(ranked[ranked.len() / 2].0);
    Some(format!("the weights that lost most are {}, and the median keeps {median}", joined(worst, ", ")))
}
