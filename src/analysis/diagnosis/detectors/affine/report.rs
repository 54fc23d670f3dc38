//! Chooses among the fits, and says what the best one means.

use super::correction::corrected;
use super::fit::{Changed, Fit, Frame, Grouping};
use super::search::{Grouped, groupings, rows_about_pivots};
use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::detectors::confined;
use crate::analysis::diagnosis::detectors::line::{Line, Model};
use crate::analysis::diagnosis::errors::GROSS;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::WhatIf;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::diagnosis::what_if::{range_of, verify};
use crate::analysis::sample::share;
use crate::error::Result;
use crate::text::{bracketed, counted, grouped, rounded};

/// A fit may leave this share of the squared error.
const MOST_LEFT: f64 = 0.16;
/// Or this share, if rounding explains the rest.
const MOST_LEFT_TO_ROUNDING: f64 = 0.45;
/// Or this share, if the errors are certainly a bug, so that a fit can only help to find it.
const MOST_LEFT_OF_GROSS: f64 = 0.27;
/// A fit with more freedom must leave less than this share of what a simpler one leaves.
const CLEARLY_BETTER: f64 = 0.25;
/// The odds that so few points fit so well by chance must be below this.
const MOST_CHANCE: f64 = 1e-3;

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
    // Inputs that are truncated, as to TF32, shrink every product, and scatter it nearly as much.
    let is_truncation = !leaves_rounding
        && fit.left > MOST_LEFT / 2.0
        && fit
            .worst()
            .is_some_and(|worst| fit.model == Model::Scale && (-0.01..0.0).contains(&worst.line.slope));
    fit.left <= most_left && is_beyond_rounding && is_no_chance && !is_truncation
}

fn keep_better(best: &mut Option<Fit>, fit: Fit, evidence: &Evidence) {
    // What is left of one rounding, or of a few in a wide type, no fit can improve on.
    let floor = if evidence.rounding.is_wide() { 4.0 } else { 0.5 };
    let is_better = |best: &Fit| best.level_after() > floor && fit.left < CLEARLY_BETTER * best.left;
    if fits(&fit, evidence) && best.as_ref().is_none_or(is_better) {
        *best = Some(fit);
    }
}

/// The better of a factor and an offset. Values far from zero let either stand in for the other.
fn simple_fit(grouped: &Grouped, frame: &Frame) -> Fit {
    let [scale, offset] = [Model::Scale, Model::Offset].map(|model| grouped.fit(model, frame));
    if offset.left < scale.left - 1e-9 { offset } else { scale }
}

struct Search {
    best: Option<Fit>,
    /// The fit of a factor to each row, however poor.
    rows: Option<Fit>,
}

fn search(evidence: &Evidence, frame: &Frame) -> Result<Search> {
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
    // Where neither term does anything alone, the costlier fits are not worth trying.
    if least_left > 0.9 {
        return Ok(Search { best, rows: None });
    }
    let row_len = Axis::row_len(evidence.shape());
    let is_rows =
        |grouped: &&Grouped| matches!(grouped.grouping, Grouping::Runs { len, .. } if len == row_len);
    let rows = all.iter().find(is_rows).map(|rows| rows.fit(Model::Scale, frame));
    let is_unsettled = best.as_ref().is_none_or(|best| best.level_after() > evidence.rounding.reach);
    if is_unsettled
        && rows.as_ref().is_some_and(|rows| rows.left < 0.75)
        && let Some(fit) = rows_about_pivots(evidence, frame)?
    {
        // For one factor throughout, the biases are a second finding.
        if !best.as_ref().is_some_and(|best| matches!(best.grouping, Grouping::Whole)) {
            keep_better(&mut best, fit, evidence);
        }
    }
    if best.is_none() {
        all.iter().for_each(|grouped| keep_better(&mut best, grouped.fit(Model::Both, frame), evidence));
    }
    Ok(Search { best, rows })
}

fn factor(slope: f64, more_digits: usize) -> String {
    rounded(1.0 + slope, more_digits + (-slope.abs().log10()).ceil().clamp(1.0, 12.0) as usize)
}

/// `1.001 × expected`, with `digits` significant digits of the difference.
fn formula(line: Line, digits: usize) -> String {
    let scaled = if line.slope == 0.0 {
        "expected".into()
    } else {
        format!("{} × expected", factor(line.slope, digits))
    };
    match line.intercept {
        0.0 => scaled,
        offset => {
            format!("{scaled} {} {}", if offset < 0.0 { '−' } else { '+' }, rounded(offset.abs(), digits + 1))
        }
    }
}

/// Codes are scaled about their zero point, which is where the line crosses 0.
fn zero_point(line: Line, evidence: &Evidence) -> Option<f64> {
    let crossing = (-line.intercept / line.slope).round();
    let are_codes = evidence.judged.criteria.types.both(|dtype| dtype.is_integer() && dtype.size() == 1);
    (are_codes && (2.0..256.0).contains(&crossing.abs())).then_some(crossing)
}

/// What the groups are called, and where the worst one is.
fn name_groups(fit: &Fit, worst: &Changed, evidence: &Evidence) -> (String, String) {
    let pair = evidence.pair();
    let start = evidence.index(worst.first_offset);
    match fit.grouping {
        Grouping::Slices(axis) => (axis.name_each(pair), axis.name_one(pair, worst.number)),
        Grouping::Runs { row_len, len } if len < row_len => {
            (format!("block of {len} in a row"), format!("the block from {}", bracketed(&start)))
        }
        Grouping::Runs { len, .. } => {
            let last = Axis::long(evidence.shape())
                .into_iter()
                .find(|axis| axis.stride == len)
                .and_then(Axis::number);
            let slices = Axis::up_to(evidence.shape(), last.unwrap_or(0));
            let noun = if len == Axis::row_len(evidence.shape()) { "row" } else { "slice" };
            (noun.into(), format!("{noun} {}", slices.name_one(pair, worst.first_offset / len)))
        }
        Grouping::Whole | Grouping::Zone(_) => Default::default(),
    }
}

/// The text and the cause.
fn describe(fit: &Fit, worst: &Changed, noun: &str, evidence: &Evidence) -> (String, String) {
    let (precise, rough) = (formula(worst.line, 3), formula(worst.line, 2));
    match &fit.grouping {
        Grouping::Whole => match zero_point(worst.line, evidence) {
            Some(zero) => {
                let scaled = formula(Line { intercept: 0.0, ..worst.line }, 3);
                (format!("Actual is {scaled}, about a zero point of {zero}."), rough)
            }
            None => (format!("Actual is {precise} throughout."), rough),
        },
        Grouping::Zone(zone) => {
            let place = zone.name(evidence.pair());
            (format!("Actual is {precise} {place}."), format!("{rough} {place}"))
        }
        Grouping::Slices(_) | Grouping::Runs { .. } => {
            let (each, place) = name_groups(fit, worst, evidence);
            if fit.changed.len() == 1 {
                return (format!("Actual is {precise} in {place}."), format!("{rough} in {place}"));
            }
            let some = match fit.changed.len() {
                count if 10 * count >= 9 * fit.groups => String::new(),
                count => format!(" ({} of {} are off)", grouped(count), grouped(fit.groups)),
            };
            let bias = if fit.pivots.is_some() { ", applied before a bias for each column" } else { "" };
            let text =
                format!("Each {each} has its own {noun}{bias}{some}: in {place}, actual is {precise}.");
            (text, format!("its own {noun} for each {each}"))
        }
    }
}

fn report(fit: &Fit, evidence: &Evidence, frame: &Frame) -> Result<Option<Finding>> {
    let Some(worst) = fit.worst() else { return Ok(None) };
    let Line { slope, intercept } = worst.line;
    let is_mainly_scale = slope != 0.0
        && (zero_point(worst.line, evidence).is_some()
            || (slope * frame.typical).abs() >= intercept.abs() / 2.0);
    let noun = match fit.model {
        Model::Scale => "factor",
        Model::Offset => "offset",
        Model::Both => "factor and offset",
    };
    let is_per_row = matches!(fit.grouping, Grouping::Runs { .. })
        || matches!(fit.grouping, Grouping::Slices(axis) if axis.stride == Axis::row_len(evidence.shape()));
    let (kind, next) = match is_mainly_scale {
        true if is_per_row => (
            FindingKind::Scaled,
            "Check what normalises each row: its sum or variance, its epsilon, its count, and masked lanes.",
        ),
        true => (
            FindingKind::Scaled,
            "Check for a scale, a normalisation or an average that is missing or applied twice.",
        ),
        false => {
            (FindingKind::Offset, "Check the bias, the zero point, and what the accumulator starts from.")
        }
    };
    // At an edge, the place says more about the cause than the factor does.
    let (kind, next) = match &fit.grouping {
        Grouping::Zone(zone) if zone.kind(evidence.shape()) == FindingKind::Tail => {
            (FindingKind::Tail, confined::advice(FindingKind::Tail, zone))
        }
        _ => (kind, next.into()),
    };
    let (axis, picture) = match &fit.grouping {
        Grouping::Whole => (None, Picture::ErrorAgainstExpected),
        Grouping::Zone(zone) => {
            (zone.main_stripe().and_then(|stripe| stripe.axis.number()), zone.picture(evidence.shape()))
        }
        Grouping::Slices(axis) => {
            (axis.number(), if is_mainly_scale { Picture::Ratio } else { Picture::Map })
        }
        Grouping::Runs { .. } => (None, if is_mainly_scale { Picture::Ratio } else { Picture::Map }),
    };
    let (text, cause) = describe(fit, worst, noun, evidence);
    let what_if = WhatIf {
        label: format!("with the {noun} allowed for"),
        pair: corrected(evidence.pair(), fit, &evidence.rounding, frame),
    };
    // Rounding the corrected values again gives some of the gain back.
    let gain = if fit.left <= MOST_LEFT { 1.5 } else { 1.1 };
    let is_simple = matches!(fit.grouping, Grouping::Whole | Grouping::Zone(_));
    Ok(verify(evidence, kind, what_if, gain)?.map(|finding| Finding {
        text,
        next,
        cause,
        axis,
        picture,
        // What many small fits leave is shaped by them, and would mislead.
        rest: finding.rest.clone().filter(|_| is_simple || fit.left < 1e-4),
        share: finding.share.max(1.0 - fit.left),
        ..finding
    }))
}

/// Rounding a row's sum, and then its inverse, gives each row a factor of up to this share of the shared reach.
const ROUNDED_SUM: f64 = 0.5;

pub(in crate::analysis::diagnosis::detectors) fn detect(evidence: &Evidence) -> Result<Detection> {
    let rounding = &evidence.rounding;
    if evidence.level < 0.25 * rounding.shared_reach && evidence.wrong().next().is_none() {
        return Ok(Detection::Nothing);
    }
    let actual = evidence.judged.criteria.types.actual;
    let frame = Frame { typical: evidence.typical, limits: actual.is_integer().then(|| range_of(actual)) };
    let Search { best, rows } = search(evidence, &frame)?;
    if let Some(finding) = best.map(|fit| report(&fit, evidence, &frame)).transpose()?.flatten() {
        return Ok(finding.into());
    }
    Ok(rows.and_then(|rows| faint_row_factors(&rows, evidence)).into())
}

/// Factors that are too small to be certainly a bug, and too large for a sum that is rounded once.
fn faint_row_factors(rows: &Fit, evidence: &Evidence) -> Option<Finding> {
    let rounding = &evidence.rounding;
    // Far from zero, a row's factor is also its offset, which every rounded input adds to.
    let is_centred = (0.2..0.8).contains(&share(&evidence.probes, |point| point.e < 0.0));
    let is_faint = !rounding.is_wide() && evidence.is_within_rounding() && rows.left < 0.6;
    let worst = rows.worst()?;
    let (subject, its) = match rows.changed.len() {
        1 => ("1 row has".into(), "its"),
        count => (format!("{} have", counted(count, "row")), "their"),
    };
    (is_centred && is_faint && rows.level_removed() > ROUNDED_SUM * rounding.shared_reach).then(|| Finding {
        text: format!("{} a small factor of {its} own, more than rounding {its} sum once leaves.", subject),
        evidence: format!(
            "In {}, actual is {}.",
            name_groups(rows, worst, evidence).1,
            formula(worst.line, 2)
        ),
        next: "Check the precision in which each row is summed. A --truth and a --baseline would settle it."
            .into(),
        cause: "bits lost in each row's sum".into(),
        index: Some(evidence.index(worst.first_offset)),
        share: 1.0 - rows.left,
        picture: Picture::Ratio,
        ..Finding::of(FindingKind::LostBits)
    })
}
