//! Tells noise from a bug. Each detector is one file: it forms a hypothesis from the samples in a
//! [`Case`], and counts over the whole pair before it claims anything.
//!
//! Calling a bug noise is the worst error, so noise needs evidence of its own. The rest is unknown.

mod affine;
mod case;
mod hot_zone;
mod kind;
mod last_bit;
mod margins;
mod near_zero;
mod noise;
mod non_finite;
mod outliers;
mod overflow;
mod periodic;
mod permuted;
mod picture;
mod precision;
mod rounding_bias;
mod shifted;
mod slice;
mod tail;
#[cfg(test)]
mod tests;
mod unwritten;
mod what_if;
mod zone;

use std::fmt;

use case::Case;
pub(crate) use kind::FindingKind;
pub(crate) use picture::{Move, Picture};
pub(crate) use precision::effective_dtype;
use serde::Serialize;
pub(crate) use what_if::WhatIf;

use super::Sample;
use super::flips::Changes;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Obstacle;
use crate::load::Status;
use crate::progress::Progress;
use crate::spec::Criteria;

type Detect = fn(&Case) -> Result<Option<Finding>>;

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// Reads the values of the whole tensor.
    Values,
    /// Reads where the mismatches are. Where noise mismatches too, it tries the largest errors
    /// alone, and then the zone where they are largest on average.
    Places,
    /// As `Places`, but only for what nothing else accounts for.
    Leftovers,
    /// Describes errors that are known to be noise.
    Noise,
}

/// In the order that ranks their findings.
const DETECTORS: &[(FindingKind, Scope, Detect)] = &[
    (FindingKind::NonFinite, Scope::Values, non_finite::detect),
    (FindingKind::NonFinite, Scope::Values, overflow::detect),
    (FindingKind::Unwritten, Scope::Places, unwritten::detect),
    (FindingKind::Permuted, Scope::Values, permuted::detect),
    (FindingKind::Shifted, Scope::Values, shifted::detect),
    (FindingKind::RoundingBias, Scope::Values, rounding_bias::detect),
    (FindingKind::Scaled, Scope::Values, affine::detect_scale),
    (FindingKind::Offset, Scope::Values, affine::detect_offset),
    (FindingKind::Tail, Scope::Places, tail::detect),
    (FindingKind::Periodic, Scope::Places, periodic::detect),
    (FindingKind::Slice, Scope::Places, slice::detect),
    (FindingKind::Outliers, Scope::Leftovers, outliers::detect),
    (FindingKind::LastBit, Scope::Noise, last_bit::detect),
    (FindingKind::Precision, Scope::Noise, precision::detect),
    (FindingKind::NearZero, Scope::Noise, near_zero::detect),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Nature {
    Systematic,
    Noise,
    Unknown,
}

impl fmt::Display for Nature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["systematic", "noise", "unknown"][*self as usize])
    }
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Finding {
    pub kind: FindingKind,
    /// What was found, in one sentence.
    pub text: String,
    pub evidence: String,
    /// What to check next.
    pub next: String,
    /// An element that shows it.
    pub index: Option<Vec<usize>>,
    /// The axis that a map must show for the pattern to be seen.
    #[serde(skip)]
    pub axis: Option<usize>,
    #[serde(skip)]
    pub what_if: Option<WhatIf>,
    #[serde(skip)]
    pub picture: Picture,
    /// A few words that are equal for equal faults, such as `1.001 × expected`.
    pub cause: String,
    /// Whether the errors that it speaks of all stay within two steps.
    #[serde(skip)]
    pub within_two_steps: bool,
    /// Whether it leaves most of the mismatches unexplained.
    #[serde(skip)]
    partial: bool,
}

#[derive(Clone, Serialize)]
pub(crate) struct Diagnosis {
    pub nature: Nature,
    /// Why that nature, where the findings do not say.
    pub summary: Option<String>,
    /// How many leading bits of a typical value agree. Booleans and an expected of zeros have none.
    pub agreeing_bits: Option<f64>,
    /// Best first.
    pub findings: Vec<Finding>,
}

impl Diagnosis {
    fn systematic(findings: Vec<Finding>) -> Self {
        Self { nature: Nature::Systematic, summary: None, agreeing_bits: None, findings }
    }

    fn without_findings(nature: Nature, summary: impl Into<String>) -> Self {
        Self { nature, summary: Some(summary.into()), agreeing_bits: None, findings: Vec::new() }
    }
}

/// `changes` are the flips of a boolean pair that has operands.
pub(crate) fn diagnose(
    judged: &JudgedPair,
    sample: &Sample,
    changes: Option<&Changes>,
    progress: &Progress,
) -> Result<Diagnosis> {
    let (stats, changes) = (&judged.stats, changes.filter(|_| judged.criteria.types.are_boolean()));
    if stats.sums.differing + stats.non_finite() + judged.mismatches() + stats.strays.count == 0 {
        return Ok(match &judged.criteria.objection {
            Some(objection) => {
                Diagnosis::without_findings(Nature::Unknown, format!("The values are equal, but {objection}"))
            }
            None => Diagnosis::without_findings(Nature::Noise, "The two sides are equal."),
        });
    }
    if let Some(diagnosis) = changes.and_then(margins::all_near_ties) {
        return Ok(diagnosis);
    }
    let case = Case::new(judged.clone(), sample, progress)?;
    let standouts = case.standouts()?;
    let mut findings: Vec<Finding> = Vec::new();
    for &(kind, scope, detect) in DETECTORS {
        if scope == Scope::Noise
            || scope == Scope::Leftovers && findings.iter().any(|finding| !finding.partial)
        {
            continue;
        }
        let found = match (detect(&case)?, &standouts) {
            (None, Some(standouts)) if scope != Scope::Values => detect(standouts)?,
            (found, _) => found,
        };
        findings.extend(found.map(|finding| Finding { kind, cause: kind.to_string(), ..finding }));
    }
    // The largest errors of a faint fault can pass for outliers.
    let faint =
        findings.iter().all(|finding| finding.kind == FindingKind::Outliers).then(|| case.faint()).flatten();
    if let Some(faint) = &faint {
        let outliers = std::mem::take(&mut findings);
        for &(kind, _, detect) in DETECTORS.iter().filter(|(_, scope, _)| *scope == Scope::Places) {
            findings.extend(detect(faint)?.map(|finding| Finding {
                kind,
                cause: kind.to_string(),
                ..finding
            }));
        }
        findings.extend(outliers);
    }
    findings.extend(changes.and_then(margins::wide_margin));
    findings.sort_by_key(|finding| finding.partial);
    if !findings.is_empty() {
        return Ok(Diagnosis::systematic(findings));
    }
    let suspicious = [&case].into_iter().chain(&standouts).chain(&faint).any(|case| case.suspicious.get());
    if let Some(doubt) = noise::doubt(&case, suspicious, changes)? {
        return Ok(Diagnosis::without_findings(Nature::Unknown, doubt));
    }
    for &(kind, _, detect) in DETECTORS.iter().filter(|(_, scope, _)| *scope == Scope::Noise) {
        findings.extend(detect(&case)?.map(|finding| Finding { kind, cause: kind.to_string(), ..finding }));
    }
    Ok(Diagnosis {
        nature: Nature::Noise,
        summary: Some(noise::summary(&case)),
        agreeing_bits: None,
        findings,
    })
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
        Some(finding) => Diagnosis::systematic(vec![Finding { kind: FindingKind::Permuted, ..finding }]),
        None => Diagnosis::without_findings(Nature::Unknown, "The elements could not be compared."),
    })
}
