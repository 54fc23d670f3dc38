//! Says what the chosen fit means.

use std::ops::Range;

use super::choice::{Choice, MOST_LEFT, choose};
use super::correction::corrected;
use super::fit::{Changed, Fit, Frame, Grouping};

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::detectors::confined;
use crate::analysis::diagnosis::detectors::line::{Line, Model};

use crate::analysis::diagnosis::altered::range_of;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding, WhatIf};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::diagnosis::what_if::verify;
use crate::analysis::sample::{is_nearly_all, share};
use crate::error::Result;
use crate::text::{bracketed, counted, grouped, rounded};

/// The RMS error must fall by this factor after a close fit, and by the second after a loose one. Rounding
/// the corrected values again gives some of the fit's gain back.
const CLOSE_GAIN: f64 = 1.5;
const LOOSE_GAIN: f64 = 1.1;
/// What many small fits leave is shaped by them. It is searched for another fault only below this share.
const NEXT_TO_NOTHING: f64 = 1e-4;
/// Errors below this share of the shared reach are not worth a fit.
const LEAST_LEVEL: f64 = 0.25;
/// Rounding a row's sum, and then its inverse, gives each row a factor of up to this share of the
/// shared reach.
const ROUNDED_SUM: f64 = 0.5;
/// Faint factors may leave this share of the squared error, since rounding is most of it.
const MOST_LEFT_BY_FAINT: f64 = 0.6;
/// Values are centred on zero if the share of negative ones is in this range.
const CENTRED: Range<f64> = 0.2..0.8;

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

struct GroupNames {
    /// What any group is called: `row`.
    each: String,
    /// Which is the worst: `row 3`.
    worst: String,
}

fn name_groups(fit: &Fit, worst: &Changed, evidence: &Evidence) -> GroupNames {
    let pair = evidence.pair();
    let start = evidence.index(worst.first_offset);
    let (each, worst) = match fit.grouping {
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
    };
    GroupNames { each, worst }
}

/// The text and the cause.
fn describe(fit: &Fit, worst: &Changed, noun: &str, evidence: &Evidence) -> (String, String) {
    let precise = formula(worst.line, 3);
    let rough = formula(worst.line, 2);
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
            let GroupNames { each, worst: place } = name_groups(fit, worst, evidence);
            if fit.changed.len() == 1 {
                return (format!("Actual is {precise} in {place}."), format!("{rough} in {place}"));
            }
            let some = match fit.changed.len() {
                count if is_nearly_all(count, fit.groups) => String::new(),
                count => format!(" ({} of {} are off)", grouped(count), grouped(fit.groups)),
            };
            let bias = if fit.pivots.is_some() { ", applied before a bias for each column" } else { "" };
            let text =
                format!("Each {each} has its own {noun}{bias}{some}: in {place}, actual is {precise}.");
            (text, format!("its own {noun} for each {each}"))
        }
    }
}

/// Whether the factor or the offset is the larger part of the line.
fn kind_of(line: Line, evidence: &Evidence) -> FindingKind {
    let outweighs_offset = (line.slope * evidence.typical).abs() >= line.intercept.abs() / 2.0;
    if line.slope != 0.0 && (outweighs_offset || zero_point(line, evidence).is_some()) {
        FindingKind::Scaled
    } else {
        FindingKind::Offset
    }
}

fn advice(kind: FindingKind, grouping: &Grouping, shape: &[usize]) -> &'static str {
    let is_per_row = match grouping {
        Grouping::Runs { .. } => true,
        Grouping::Slices(axis) => axis.stride == Axis::row_len(shape),
        Grouping::Whole | Grouping::Zone(_) => false,
    };
    if kind == FindingKind::Offset {
        "Check the bias, the zero point, and what the accumulator starts from."
    } else if is_per_row {
        "Check what normalises each row: its sum or variance, its epsilon, its count, and masked lanes."
    } else {
        "Check for a scale, a normalisation or an average that is missing or applied twice."
    }
}

fn report(fit: &Fit, evidence: &Evidence, frame: &Frame) -> Result<Option<Finding>> {
    let Some(worst) = fit.worst() else { return Ok(None) };
    let shape = evidence.shape();
    let line_kind = kind_of(worst.line, evidence);
    let (kind, next) = match &fit.grouping {
        // At an edge, the place says more about the cause than the factor does.
        Grouping::Zone(zone) if zone.kind(shape) == FindingKind::Tail => {
            (FindingKind::Tail, confined::advice(FindingKind::Tail, zone))
        }
        grouping => (line_kind, advice(line_kind, grouping, shape).into()),
    };
    let map = if line_kind == FindingKind::Scaled { Picture::Ratio } else { Picture::Map };
    let (axis, picture) = match &fit.grouping {
        Grouping::Whole => (None, Picture::ErrorAgainstExpected),
        Grouping::Zone(zone) => (zone.main_axis(), zone.picture(shape)),
        Grouping::Slices(axis) => (axis.number(), map),
        Grouping::Runs { .. } => (None, map),
    };
    let noun = match fit.model {
        Model::Scale => "factor",
        Model::Offset => "offset",
        Model::Both => "factor and offset",
    };
    let (text, cause) = describe(fit, worst, noun, evidence);
    let what_if = WhatIf {
        label: format!("with the {noun} allowed for"),
        pair: corrected(evidence.pair(), fit, &evidence.rounding, frame),
    };
    let gain = if fit.left <= MOST_LEFT { CLOSE_GAIN } else { LOOSE_GAIN };
    let is_simple = matches!(fit.grouping, Grouping::Whole | Grouping::Zone(_));
    Ok(verify(evidence, kind, what_if, gain)?.map(|finding| Finding {
        text,
        next,
        cause,
        axis,
        picture,
        rest: finding.rest.clone().filter(|_| is_simple || fit.left < NEXT_TO_NOTHING),
        share: finding.share.max(1.0 - fit.left),
        ..finding
    }))
}

pub(in crate::analysis::diagnosis::detectors) fn detect(evidence: &Evidence) -> Result<Detection> {
    let rounding = &evidence.rounding;
    if evidence.level < LEAST_LEVEL * rounding.shared_reach && evidence.wrong().next().is_none() {
        return Ok(Detection::Nothing);
    }
    let actual = evidence.judged.criteria.types.actual;
    let frame = Frame { typical: evidence.typical, limits: actual.is_integer().then(|| range_of(actual)) };
    let Choice { best, rows } = choose(evidence, &frame)?;
    if let Some(fit) = best
        && let Some(finding) = report(&fit, evidence, &frame)?
    {
        return Ok(finding.into());
    }
    Ok(rows.and_then(|rows| faint_row_factors(&rows, evidence)).into())
}

/// Factors that are too small to be certainly a bug, and too large for a sum that is rounded once.
fn faint_row_factors(rows: &Fit, evidence: &Evidence) -> Option<Finding> {
    let rounding = &evidence.rounding;
    // Far from zero, a row's factor is also its offset, which every rounded input adds to.
    let is_centred = CENTRED.contains(&share(&evidence.probes, |point| point.e < 0.0));
    let is_faint = !rounding.is_wide() && evidence.is_within_rounding() && rows.left < MOST_LEFT_BY_FAINT;
    let worst = rows.worst()?;
    let (subject, its) = match rows.changed.len() {
        1 => ("1 row has".into(), "its"),
        count => (format!("{} have", counted(count, "row")), "their"),
    };
    (is_centred && is_faint && rows.level_removed() > ROUNDED_SUM * rounding.shared_reach).then(|| Finding {
        text: format!("{} a small factor of {its} own, more than rounding {its} sum once leaves.", subject),
        evidence: format!(
            "In {}, actual is {}.",
            name_groups(rows, worst, evidence).worst,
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
