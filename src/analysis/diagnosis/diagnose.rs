//! Decides the nature of the errors, from the patterns that were found and what the references say.

use super::candidates::permuted;
use super::errors::{Rounding, allow_for_depth};
use super::evidence::Evidence;
use super::finding::{Diagnosis, Finding, Nature};
use super::kind::FindingKind;
use super::references::{self, Accuracy};
use super::search::{Patterns, is_patternless, patterns};
use super::{margins, noise, unexplained};
use crate::analysis::flips::Changes;
use crate::analysis::sample::Sample;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::{Status, Uncompared};
use crate::progress::Progress;
use crate::spec::Criteria;
use crate::text::joined;

/// Where the patterns account for less than this share of the error, the rest is the main finding.
const LEAST_EXPLAINED: f64 = 0.15;

/// All the findings, with the one that accounts for the most first.
fn ranked_findings(
    evidence: &Evidence,
    patterns: Patterns,
    changes: Option<&Changes>,
) -> Result<Vec<Finding>> {
    let Patterns { non_finite, finite: mut findings } = patterns;
    findings.extend(changes.and_then(margins::wide_margin));
    let explained: f64 = findings.iter().map(|finding| finding.share).sum();
    if explained < LEAST_EXPLAINED
        && let Some(rest) = unexplained::finding(evidence, findings.is_empty())?
    {
        findings.insert(0, Finding { share: 1.0 - explained, ..rest });
    }
    // A NaN or an Inf goes before any finite fault, unless both sides have it and it is the lesser part.
    if let Some(finding) = non_finite {
        findings.insert(if finding.share >= 0.5 { 0 } else { findings.len() }, finding);
    }
    Ok(findings)
}

/// The nature without the references, and a sentence on why where the findings do not say.
fn nature_alone(
    findings: &[Finding],
    evidence: &Evidence,
    changes: Option<&Changes>,
) -> (Nature, Option<String>) {
    if findings.iter().any(|finding| !finding.is_doubtful) {
        return (Nature::Systematic, None);
    }
    let rounding = &evidence.rounding.name;
    let doubt = match findings.first().map(|finding| finding.kind) {
        Some(FindingKind::LostBits) => {
            format!("More is lost than {rounding} rounding explains. It may be meant, or a small bug.")
        }
        Some(FindingKind::Boundary) => {
            "Correct code does this to a value that lies at a boundary, and so does a small bug.".into()
        }
        Some(_) => "The errors have a pattern, but are small enough to be rounding that larger inputs \
                    amplified. A --truth and a --baseline would settle it."
            .into(),
        None => match unexplained::doubt(evidence, changes) {
            Some(doubt) => {
                format!("No shift, factor, offset, zone or other known pattern fits, but {doubt}.")
            }
            None => {
                let reason = format!(
                    "The errors are as small as {rounding} rounding leaves them, follow the size of the data, and show no pattern."
                );
                return (Nature::Noise, Some(reason));
            }
        },
    };
    (Nature::Unknown, Some(doubt))
}

/// The nature that the references show, if they settle it.
fn nature_by_references(accuracy: Accuracy, findings: &[Finding]) -> Option<Nature> {
    let is_only_large =
        findings.iter().all(|finding| finding.is_doubtful || finding.kind == FindingKind::Gross);
    match accuracy {
        Accuracy::AsGood => Some(Nature::Noise),
        Accuracy::Tolerable if is_only_large => Some(Nature::Noise),
        Accuracy::Worse => Some(Nature::Systematic),
        Accuracy::Tolerable | Accuracy::Open => None,
    }
}

fn conclude(evidence: &Evidence, patterns: Patterns, changes: Option<&Changes>) -> Result<Diagnosis> {
    let mut findings = ranked_findings(evidence, patterns, changes)?;
    let (mut nature, mut reason) = nature_alone(&findings, evidence, changes);
    let compared = references::compare(evidence, nature, &findings);
    if let Some(compared) = &compared
        && let Some(settled) = nature_by_references(compared.accuracy, &findings)
        && settled != nature
    {
        nature = settled;
        reason = None;
        if nature == Nature::Systematic && findings.is_empty() {
            findings.push(unexplained::worse_than_baseline(evidence));
        }
    }
    if nature == Nature::Noise {
        findings = noise::findings(evidence)?;
    }
    let has_only_numbers = evidence.judged.stats.non_finite() == 0 && !evidence.is_boolean();
    if nature == Nature::Systematic && has_only_numbers && noise::all_within_steps(evidence, 2)? {
        findings.iter_mut().for_each(|finding| finding.within_two_steps = true);
    }

    let bits = unexplained::bits_sentence(evidence);
    let sentences: Vec<_> =
        [bits, reason, compared.map(|compared| compared.text)].into_iter().flatten().collect();
    let summary = (!sentences.is_empty()).then(|| joined(sentences, " "));
    Ok(Diagnosis { nature, summary, agreeing_bits: unexplained::agreeing_bits(evidence), findings })
}

fn of_equal_sides(judged: &JudgedPair) -> Diagnosis {
    let types = judged.criteria.types;
    let bits = (!types.are_boolean()).then(|| f64::from(types.narrower().significand_bits()));
    let diagnosis = match &judged.criteria.objection {
        Some(objection) => {
            Diagnosis::without_findings(Nature::Unknown, format!("The values are equal, but {objection}"))
        }
        None => Diagnosis::without_findings(Nature::Noise, "The two sides are equal."),
    };
    Diagnosis { agreeing_bits: bits, ..diagnosis }
}

/// `sample` may be a quick one. `changes` are the flips of a boolean pair that has operands.
pub(crate) fn diagnose(
    judged: &JudgedPair,
    sample: &Sample,
    changes: Option<&Changes>,
    progress: &Progress,
) -> Result<Diagnosis> {
    let stats = &judged.stats;
    let are_equal = stats.sums.differing + stats.non_finite() + judged.mismatches() + stats.strays.count == 0;
    // Equal sides may both be further from the truth than a baseline is.
    let has_both_references = judged.pair.truth.is_some() && judged.pair.baseline.is_some();
    if are_equal && (!has_both_references || sample.spots.is_empty()) {
        return Ok(of_equal_sides(judged));
    }
    let changes = changes.filter(|_| judged.criteria.types.are_boolean());
    if let Some(diagnosis) = changes.and_then(margins::all_near_ties) {
        return Ok(diagnosis);
    }
    let gather = |sample: &Sample| {
        let mut evidence = Evidence::gather(judged.clone(), sample, Rounding::of(judged, sample), progress)?;
        allow_for_depth(&mut evidence.errors, judged, progress).map(|()| evidence)
    };
    let mut evidence = gather(sample)?;
    let is_quick = evidence.is_whole() && !sample.is_whole();
    if is_quick {
        if is_patternless(&evidence)? {
            return conclude(&evidence, Patterns::default(), changes);
        }
        evidence = gather(&Sample::of(&judged.pair, progress)?)?;
    }
    conclude(&evidence, patterns(&evidence)?, changes)
}

/// Unequal shapes may still hold the same values.
pub(crate) fn diagnose_shapes(
    uncompared: &Uncompared<'static>,
    criteria: &Criteria,
    progress: &Progress,
) -> Result<Diagnosis> {
    let found = match &uncompared.sides {
        [Some(expected), Some(actual)] if uncompared.status == Status::ShapeMismatch => {
            permuted::across_shapes(expected, actual, criteria, progress)?
        }
        _ => None,
    };
    Ok(match found {
        Some(finding) => Diagnosis {
            nature: Nature::Systematic,
            summary: None,
            agreeing_bits: None,
            findings: vec![finding],
        },
        None => Diagnosis::without_findings(Nature::Unknown, "The elements could not be compared."),
    })
}
