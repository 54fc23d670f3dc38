//! Chooses the simplest fit that accounts for the errors.

use std::ops::Range;

use super::fit::{Fit, Frame, Grouping};
use super::search::{Grouped, groupings, rows_about_pivots};
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::detectors::line::Model;
use crate::analysis::diagnosis::errors::GROSS;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::error::Result;

/// A fit may leave this share of the squared error.
pub(super) const MOST_LEFT: f64 = 0.16;
/// Or this share, if rounding explains the rest.
const MOST_LEFT_TO_ROUNDING: f64 = 0.45;
/// Or this share, if the errors are certainly a bug, so that a fit can only help to find it.
const MOST_LEFT_OF_GROSS: f64 = 0.27;
/// A fit with more freedom must leave less than this share of what a simpler one leaves.
const CLEARLY_BETTER: f64 = 0.25;
/// The odds that so few points fit so well by chance must be below this.
const MOST_CHANCE: f64 = 1e-3;
/// Inputs that are truncated, as to TF32, shrink every product by a slope in this range, and scatter it
/// nearly as much.
const TRUNCATION_SLOPES: Range<f64> = -0.01..0.0;
/// No fit can improve on the level that is left of one rounding, or of a few in a wide type.
const NARROW_FLOOR: f64 = 0.5;
const WIDE_FLOOR: f64 = 4.0;
/// Where neither term alone leaves less than this share, the costlier fits are not worth trying.
const USELESS: f64 = 0.9;
/// Biases are sought only where the rows' factors alone leave less than this share.
const WORTH_PIVOTS: f64 = 0.75;
/// Shares that differ by less than this are a tie, which the factor wins.
const TIE: f64 = 1e-9;

fn fits(fit: &Fit, evidence: &Evidence) -> bool {
    let rounding = &evidence.rounding;
    let leaves_rounding = fit.level_after() <= rounding.reach;
    let most_left = match leaves_rounding && !rounding.is_wide() {
        true => MOST_LEFT_TO_ROUNDING,
        false if evidence.relative() > GROSS => MOST_LEFT_OF_GROSS,
        false => MOST_LEFT,
    };
    let is_beyond_rounding =
        fit.level_removed() > rounding.shared_reach || fit.local_level > 2.0 * rounding.reach;
    let is_no_chance = fit.left.powf(fit.spare_points / 2.0) < MOST_CHANCE;
    let shrinks_slightly = fit.model == Model::Scale
        && fit.worst().is_some_and(|worst| TRUNCATION_SLOPES.contains(&worst.line.slope));
    let is_truncation = shrinks_slightly && !leaves_rounding && fit.left > MOST_LEFT / 2.0;
    fit.left <= most_left && is_beyond_rounding && is_no_chance && !is_truncation
}

fn keep_better(best: &mut Option<Fit>, fit: Fit, evidence: &Evidence) {
    let floor = if evidence.rounding.is_wide() { WIDE_FLOOR } else { NARROW_FLOOR };
    let is_better = |best: &Fit| best.level_after() > floor && fit.left < CLEARLY_BETTER * best.left;
    if fits(&fit, evidence) && best.as_ref().is_none_or(is_better) {
        *best = Some(fit);
    }
}

/// The better of a factor and an offset. Values far from zero let either stand in for the other.
fn simple_fit(grouped: &Grouped, frame: &Frame) -> Fit {
    let [scale, offset] = [Model::Scale, Model::Offset].map(|model| grouped.fit(model, frame));
    if offset.left < scale.left - TIE { offset } else { scale }
}

pub(super) struct Choice {
    pub best: Option<Fit>,
    /// The fit of a factor to each row, however poor.
    pub rows: Option<Fit>,
}

pub(super) fn choose(evidence: &Evidence, frame: &Frame) -> Result<Choice> {
    let all = groupings(evidence, frame)?;
    let mut best = None;
    let mut least_left = 1.0_f64;
    for grouped in &all {
        let fit = simple_fit(grouped, frame);
        least_left = least_left.min(fit.left);
        keep_better(&mut best, fit, evidence);
        if matches!(grouped.grouping, Grouping::Whole) {
            keep_better(&mut best, grouped.fit(Model::Both, frame), evidence);
        }
    }

    if least_left > USELESS {
        return Ok(Choice { best, rows: None });
    }
    let row_len = Axis::row_len(evidence.shape());
    let is_rows =
        |grouped: &&Grouped| matches!(grouped.grouping, Grouping::Runs { len, .. } if len == row_len);
    let rows = all.iter().find(is_rows).map(|rows| rows.fit(Model::Scale, frame));
    let is_unsettled = best.as_ref().is_none_or(|best| best.level_after() > evidence.rounding.reach);
    // For one factor throughout, the biases are a second finding.
    let is_one_factor = best.as_ref().is_some_and(|best| matches!(best.grouping, Grouping::Whole));
    if is_unsettled
        && !is_one_factor
        && rows.as_ref().is_some_and(|rows| rows.left < WORTH_PIVOTS)
        && let Some(fit) = rows_about_pivots(evidence, frame)?
    {
        keep_better(&mut best, fit, evidence);
    }
    if best.is_none() {
        for grouped in &all {
            keep_better(&mut best, grouped.fit(Model::Both, frame), evidence);
        }
    }
    Ok(Choice { best, rows })
}
