//! Decides the nature of the errors, from what the detectors saw and what the references say.

use super::detectors::{NOISES, all_within_steps, permuted};
use super::errors::Rounding;
use super::evidence::Evidence;
use super::finding::{Detection, Diagnosis, Finding, Nature};
use super::kind::FindingKind;
use super::references::{Alone, Standing, testimony};
use super::sightings::{Sightings, ranked_sightings};
use super::{margins, noise};
use crate::analysis::flips::Changes;
use crate::analysis::sample::Sample;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::{Obstacle, Status};
use crate::progress::Progress;
use crate::spec::Criteria;
use crate::text::joined;

fn noise_findings(evidence: &Evidence) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for detect in NOISES {
        if let Detection::Found(finding) = detect(evidence)? {
            findings.push(*finding);
        }
    }
    Ok(findings)
}

/// The nature without the references, and a sentence on why where the findings do not say.
fn nature_alone(
    sightings: &Sightings,
    evidence: &Evidence,
    changes: Option<&Changes>,
) -> (Nature, Option<String>) {
    let rounding = &evidence.rounding.name;
    let suspicion = sightings.suspicion.as_deref();
    if sightings.findings.iter().any(|finding| finding.kind != FindingKind::LostBits) {
        (Nature::Systematic, None)
    } else if !sightings.findings.is_empty() {
        let hint = suspicion.map(|suspicion| format!(", and {suspicion}")).unwrap_or_default();
        (
            Nature::Unknown,
            Some(format!(
                "More is lost than {rounding} rounding explains{hint}. It may be meant, or a small bug."
            )),
        )
    } else if let Some(doubt) = noise::doubt(evidence, suspicion, changes) {
        (
            Nature::Unknown,
            Some(format!("No shift, factor, offset, zone or other known pattern fits, but {doubt}.")),
        )
    } else {
        (
            Nature::Noise,
            Some(format!(
                "The errors are as small as {rounding} rounding leaves them, follow the size of the data, and show no pattern."
            )),
        )
    }
}

fn seen_alone(nature: Nature, sightings: &Sightings, evidence: &Evidence) -> Alone {
    let has_pattern = sightings.suspicion.is_some() || !sightings.findings.is_empty();
    match nature {
        Nature::Noise => Alone::Noise,
        Nature::Unknown if has_pattern && evidence.is_within_rounding() => Alone::FaintPattern,
        _ => Alone::Other,
    }
}

/// The nature that the references show, if they settle it.
fn nature_by_references(standing: Standing, findings: &[Finding]) -> Option<Nature> {
    let is_only_large =
        findings.iter().all(|finding| matches!(finding.kind, FindingKind::LostBits | FindingKind::Gross));
    match standing {
        Standing::AsGood => Some(Nature::Noise),
        Standing::Tolerable if is_only_large => Some(Nature::Noise),
        Standing::Worse => Some(Nature::Systematic),
        Standing::Tolerable | Standing::Open => None,
    }
}

fn conclude(evidence: &Evidence, changes: Option<&Changes>) -> Result<Diagnosis> {
    let sightings = ranked_sightings(evidence, changes)?;
    let (mut nature, mut reason) = nature_alone(&sightings, evidence, changes);
    let testimony = testimony(evidence, seen_alone(nature, &sightings, evidence));
    let Sightings { mut findings, suspicion } = sightings;
    if let Some(testimony) = &testimony
        && let Some(settled) = nature_by_references(testimony.standing, &findings)
        && settled != nature
    {
        nature = settled;
        reason = None;
        if nature == Nature::Systematic && findings.is_empty() {
            findings.push(noise::worse_than_baseline(evidence, suspicion.as_deref()));
        }
    }
    if nature == Nature::Noise {
        findings = noise_findings(evidence)?;
    }
    if !findings.is_empty()
        && evidence.judged.stats.non_finite() == 0
        && !evidence.is_boolean()
        && all_within_steps(evidence, 2)?
    {
        findings.iter_mut().for_each(|finding| finding.within_two_steps = true);
    }
    findings.iter_mut().for_each(|finding| finding.rest = None);

    let bits = noise::bits_clause(evidence).map(|clause| clause + ".");
    let sentences: Vec<_> =
        [bits, reason, testimony.map(|testimony| testimony.text)].into_iter().flatten().collect();
    let summary = (!sentences.is_empty()).then(|| joined(sentences, " "));
    Ok(Diagnosis { nature, summary, agreeing_bits: noise::agreeing_bits(evidence), findings })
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

/// `changes` are the flips of a boolean pair that has operands.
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
    if are_equal && !has_both_references {
        return Ok(of_equal_sides(judged));
    }
    let changes = changes.filter(|_| judged.criteria.types.are_boolean());
    if let Some(diagnosis) = changes.and_then(margins::all_near_ties) {
        return Ok(diagnosis);
    }
    let evidence = Evidence::gather(judged, sample, Rounding::of(judged, sample), progress)?;
    conclude(&evidence, changes)
}

/// Unequal shapes may still hold the same values.
pub(crate) fn diagnose_shapes(
    obstacle: &Obstacle<'static>,
    criteria: &Criteria,
    progress: &Progress,
) -> Result<Diagnosis> {
    let found = match &obstacle.sides {
        [Some(expected), Some(actual)] if obstacle.status == Status::ShapeMismatch => {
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
