//! Finds the best account of the errors, sets it aside, and repeats while another fault shows.

use super::altered::{cropped, without};
use super::axis::Axis;
use super::bits::SEVERAL_VALUES;
use super::candidates::CANDIDATES;
use super::correction::Correction;
use super::errors::{GROSS, STANDS_OUT};
use super::evidence::Evidence;
use super::finding::Finding;
use super::focus::Focus;
use super::judge::{Judge, Ruling};
use super::kind::FindingKind;
use super::picture::Picture;
use super::regions::{Located, by_value, locate_errors, non_finite, outliers, trend};
use super::{boundary, complex, garbage, recount, rounding_bias};
use crate::error::Result;
use crate::sort::Sort;
use crate::tensor::Part;
use crate::text::joined;

/// Nobody follows more leads than this.
const MOST_FAULTS: usize = 3;

struct Fault<'a> {
    finding: Finding,
    /// The pair without this fault, if a second one could show in it.
    rest: Option<Evidence<'a>>,
}

impl From<Finding> for Fault<'_> {
    fn from(finding: Finding) -> Self {
        Self { finding, rest: None }
    }
}

/// The correction that saves the most bits, if one pays.
fn best_correction<'a>(evidence: &Evidence<'a>, located: Option<&Located>) -> Result<Option<Fault<'a>>> {
    let parts = Focus::all_of(evidence, located);
    let judges: Vec<_> = parts.iter().map(|focus| Judge::new(evidence, focus)).collect();
    let mut best: Option<(Correction, Ruling, &Focus)> = None;
    for propose in CANDIDATES {
        evidence.progress.check()?;
        for (focus, judge) in parts.iter().zip(&judges) {
            for correction in propose(evidence, focus)? {
                // Errors in a small part of a matrix have a low rank for that reason alone.
                let is_mere_region =
                    correction.finding.kind == FindingKind::LowRank && located.is_some_and(Located::is_plain);
                if let Some(ruling) = judge.rule(&correction).filter(|_| !is_mere_region)
                    && best.as_ref().is_none_or(|(_, earlier, _)| ruling.beats(earlier))
                {
                    best = Some((correction, ruling, focus));
                }
            }
        }
    }
    let Some((correction, ruling, focus)) = best else { return Ok(None) };
    // A fit of more than one line bends to anything, so what it leaves is its own doing.
    let is_rigid = correction.parameters <= 2;
    let (finding, after) = recount::confirm(correction, ruling, focus, located, evidence)?;
    // What a rough fit leaves is no second fault. Nor are the places for which a move has no source.
    let has_moved = matches!(finding.kind, FindingKind::Moved | FindingKind::Shifted | FindingKind::Permuted);
    let rest = (ruling.is_exact && is_rigid && !has_moved).then_some(after);
    Ok(Some(Fault { finding, rest }))
}

/// A sample shows no neighbours, and too little of each row. So one box of a large pair is searched whole.
fn correction_in_window(evidence: &Evidence) -> Result<Option<Finding>> {
    if evidence.is_whole() || evidence.pair().region.is_some() || evidence.is_all_rounding() {
        return Ok(None);
    }
    let tile = evidence.window_tile();
    let window = evidence.of_other(cropped(evidence.pair(), &tile, &tile))?;
    let Some(Fault { mut finding, .. }) = best_correction(&window, locate_errors(&window).as_ref())? else {
        return Ok(None);
    };
    let ranges = (0..tile.origin.len()).map(|axis| tile.range(axis));
    let slices = joined(ranges.map(|range| format!("{}:{}", range.start, range.end)), ", ");
    finding.text = format!("{} That is in the part [{slices}].", finding.text);
    finding.evidence += " Only that part was searched and counted, and these indices start at its corner.";
    for (place, origin) in finding.index.iter_mut().flatten().zip(&tile.origin) {
        *place += origin;
    }
    if matches!(finding.picture, Picture::Zones(_) | Picture::Moves(_) | Picture::Profile { .. }) {
        finding.picture = Picture::Zones(vec![tile]);
    }
    Ok(Some(finding))
}

/// The sample of a complex pair holds only sizes, so its values are searched one part at a time.
fn correction_in_parts(evidence: &Evidence) -> Result<Option<Finding>> {
    let mut found = Vec::new();
    for (part, name) in [(Part::Real, "real"), (Part::Imaginary, "imaginary")] {
        let own = evidence.of_other(evidence.pair().part(part))?;
        if let Some(Fault { finding, .. }) = best_correction(&own, locate_errors(&own).as_ref())? {
            let weight = (own.judged.stats.rms_error() / evidence.judged.stats.rms_error()).powi(2);
            found.push((name, Finding { share: finding.share * weight, what_if: None, ..finding }));
        }
    }
    found.order_by(|(_, left), (_, right)| right.share.total_cmp(&left.share));
    let Some((name, first)) = found.first().cloned() else { return Ok(None) };
    let alike = found.iter().filter(|(_, finding)| finding.kind == first.kind);
    let share = alike.clone().map(|(_, finding)| finding.share).sum();
    let parts = match alike.count() {
        1 => format!("That is so in the {name} parts alone."),
        _ => format!("Those are the {name} parts, and the others are alike."),
    };
    Ok(Some(Finding { evidence: format!("{} {parts}", first.evidence), share, ..first }))
}

/// What happened to the values.
fn fault_in_values<'a>(evidence: &Evidence<'a>, located: Option<&Located>) -> Result<Option<Fault<'a>>> {
    let finding = if evidence.judged.criteria.types.are_complex() {
        match complex::detect(evidence)? {
            None if !evidence.is_all_rounding() => correction_in_parts(evidence)?,
            found => found,
        }
    } else if let Some(finding) = garbage::detect(evidence, located)? {
        Some(finding)
    } else if let Some(finding) = boundary::detect(evidence, located)? {
        Some(finding)
    } else if let Some(finding) = rounding_bias::detect(evidence)? {
        Some(finding)
    } else if let Some(fault) = best_correction(evidence, located)? {
        return Ok(Some(fault));
    } else {
        correction_in_window(evidence)?
    };
    Ok(finding.map(Fault::from))
}

/// Where the errors lie, when nothing says what they are.
fn fault_in_places<'a>(evidence: &Evidence<'a>, located: Option<&Located>) -> Result<Option<Fault<'a>>> {
    // Where the values rise along an axis, a place and a range of values are the same thing.
    if located.is_none_or(|located| located.kind == FindingKind::Intact && !located.is_plain())
        && let Some(finding) = by_value::detect(evidence)?
    {
        return Ok(Some(finding.into()));
    }
    if let Some(finding) = trend::detect(evidence, located)? {
        return Ok(Some(finding.into()));
    }
    if let Some(located) = located
        && let Some(finding) = located.finding(evidence)?
    {
        let region = located.region.clone();
        let masked = without(evidence.pair(), move |offset| region.holds(offset));
        let rest = located.may_leave_a_fault(evidence).then(|| evidence.of_other(masked)).transpose()?;
        return Ok(Some(Fault { finding, rest }));
    }
    Ok(outliers::detect(evidence)?.map(Fault::from))
}

fn best_fault<'a>(evidence: &Evidence<'a>) -> Result<Option<Fault<'a>>> {
    // Against zeros, errors that a sum of ordinary terms could leave are no fault, wherever they lie.
    let largest = evidence.judged.stats.max_error();
    if largest == 0.0 || (!evidence.has_scale && largest < evidence.rounding.epsilon.sqrt()) {
        return Ok(None);
    }
    let located = locate_errors(evidence);
    let Some(fault) = fault_in_values(evidence, located.as_ref())? else {
        return fault_in_places(evidence, located.as_ref());
    };
    // A trend is true of all the error, and so says more than a rough fit to the smaller part of it.
    let is_weak = fault.rest.is_none() && fault.finding.share < 0.5;
    let trend = if is_weak { trend::detect(evidence, located.as_ref())? } else { None };
    Ok(Some(trend.map_or(fault, Fault::from)))
}

/// The summed squared error of `rest`, as a share of that of `whole`.
fn share_left(rest: &Evidence, whole: &Evidence) -> f64 {
    let (rest, whole) = (&rest.judged.stats, &whole.judged.stats);
    (rest.rms_error() / whole.rms_error()).powi(2) * rest.finite.count as f64 / whole.finite.count as f64
}

/// The faults in the finite values, with the one that accounts for the most first.
fn finite_faults(evidence: &Evidence) -> Result<Vec<Finding>> {
    let Some(Fault { finding, mut rest }) = best_fault(evidence)? else { return Ok(Vec::new()) };
    let mut findings = vec![finding];
    while let Some(left) = rest.take().filter(|left| findings.len() < MOST_FAULTS && !left.is_all_rounding())
    {
        let Some(Fault { mut finding, rest: further }) = best_fault(&left)? else { break };
        // A correction that was fitted beside another fault is a little off, which leaves patterns of its own.
        let is_leftover =
            matches!(finding.kind, FindingKind::Intact | FindingKind::Trend | FindingKind::LowRank);
        if finding.is_doubtful || is_leftover || findings.iter().any(|earlier| earlier.kind == finding.kind) {
            break;
        }
        finding.evidence += " That is once the other fault is set aside.";
        finding.share *= share_left(&left, evidence);
        findings.push(finding);
        rest = further;
    }
    findings.order_by(|left, right| right.share.total_cmp(&left.share));
    Ok(findings)
}

/// The patterns in a pair.
#[derive(Default)]
pub(super) struct Patterns {
    /// About NaN and Inf, which have no share of the squared error.
    pub non_finite: Option<Finding>,
    pub finite: Vec<Finding>,
}

pub(super) fn patterns(evidence: &Evidence) -> Result<Patterns> {
    Ok(Patterns { non_finite: non_finite::detect(evidence)?, finite: finite_faults(evidence)? })
}

/// Whether a quick sample shows that there is no pattern. Any hint of one, even a correction that might
/// not pay, calls for all the elements.
pub(super) fn is_patternless(evidence: &Evidence) -> Result<bool> {
    let judged = &evidence.judged;
    let is_plain = judged.is_all_finite() && !judged.criteria.types.are_complex() && evidence.has_scale;
    let has_far_errors =
        evidence.has_long_tail() || evidence.worst > STANDS_OUT.powi(2) * evidence.quiet_level;
    if !is_plain || has_far_errors || evidence.relative() > GROSS || locate_errors(evidence).is_some() {
        return Ok(false);
    }
    for focus in Focus::all_of(evidence, None) {
        let mut axes = Axis::long(evidence.shape()).into_iter().chain(Axis::merged(evidence.shape()));
        let has_slices = |axis: Axis| axis.len < evidence.pair().len();
        if axes.any(|axis| has_slices(axis) && SEVERAL_VALUES * axis.len > evidence.points.len()) {
            return Ok(false);
        }
        for propose in CANDIDATES {
            if !propose(evidence, &focus)?.is_empty() {
                return Ok(false);
            }
        }
    }
    Ok(boundary::detect(evidence, None)?.is_none()
        && rounding_bias::detect(evidence)?.is_none()
        && trend::detect(evidence, None)?.is_none())
}
