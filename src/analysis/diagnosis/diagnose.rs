//! Runs the detectors, ranks what they find, and decides the nature.

use super::detectors::{FAULTS, NOISES, Reads, all_within_steps, permuted};
use super::errors::Rounding;
use super::evidence::Evidence;
use super::finding::{Detection, Diagnosis, Finding, Nature};
use super::kind::FindingKind;
use super::picture::Picture;
use super::references::{Alone, Standing, testimony};
use super::{complex, margins, noise};
use crate::analysis::flips::Changes;
use crate::analysis::sample::Sample;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::{Obstacle, Pair, Status};
use crate::progress::Progress;
use crate::rule::ResolvedCriteria;
use crate::spec::Criteria;
use crate::tensor::Part;
use crate::text::joined;

/// A finding that accounts for this share of the error ends the search among its rivals.
const MOST: f64 = 0.5;
/// What remains once a fault is allowed for is searched again, up to this many faults.
const MOST_FAULTS: usize = 3;

/// What the detectors saw in one pair.
#[derive(Default)]
struct Sightings {
    findings: Vec<Finding>,
    /// The first pattern that was too faint to report.
    suspicion: Option<String>,
}

impl Sightings {
    /// The share of the finite error that the findings account for.
    fn explained(&self) -> f64 {
        let finite = self
            .findings
            .iter()
            .filter(|finding| !is_about_nan(finding) && finding.kind != FindingKind::LostBits);
        finite.map(|finding| finding.share).sum()
    }
}

/// A NaN has no share of the squared error. Overflow that stays finite does, and has a picture of it.
fn is_about_nan(finding: &Finding) -> bool {
    finding.kind == FindingKind::NonFinite && finding.picture == Picture::Map
}

/// Makes one finding of what happened to the values, and where.
fn add_place(finding: &mut Finding, evidence: &Evidence) {
    use FindingKind::{Moved, Negated, Unwritten, Wrapped};
    let needs_place = matches!(finding.kind, Unwritten | Moved | Wrapped | Negated) && finding.axis.is_none();
    let Some(zone) = evidence.clear_zone().filter(|_| needs_place && finding.share >= MOST) else { return };
    finding.evidence += &format!(" The errors lie {}.", zone.name(evidence.pair()));
    finding.axis = zone.main_stripe().and_then(|stripe| stripe.axis.number());
    if finding.picture == Picture::Map {
        finding.picture = zone.picture(evidence.shape());
    }
}

fn run_detectors(evidence: &Evidence, may_read: impl Fn(Reads) -> bool) -> Result<Sightings> {
    let mut sightings = Sightings::default();
    for &(_, detect) in FAULTS.iter().filter(|(reads, _)| may_read(*reads)) {
        evidence.progress.check()?;
        match detect(evidence)? {
            Detection::Found(mut finding) => {
                add_place(&mut finding, evidence);
                let has_rest = finding.rest.is_some();
                sightings.findings.push(*finding);
                if has_rest || sightings.explained() >= MOST {
                    break;
                }
            }
            Detection::Suspicious(clause) => sightings.suspicion = sightings.suspicion.or(Some(clause)),
            Detection::Nothing => {}
        }
    }
    Ok(sightings)
}

/// Scans another pair under the same criteria, and lets `work` look at it.
fn with_evidence_of<T>(
    pair: Pair<'static>,
    like: &Evidence,
    work: impl FnOnce(&Evidence) -> Result<T>,
) -> Result<T> {
    let criteria = ResolvedCriteria { types: pair.types(), ..like.judged.criteria.clone() };
    let judged = JudgedPair::first_scan(pair, criteria, None, like.progress)?;
    let sample = Sample::of(&judged.pair, like.progress)?;
    work(&Evidence::gather(&judged, &sample, like.rounding.clone(), like.progress)?)
}

/// The samples of a complex pair hold only sizes, so its values are read one part at a time.
fn complex_finding(evidence: &Evidence) -> Result<Option<Finding>> {
    if let Some(finding) = complex::detect(evidence)? {
        return Ok(Some(finding));
    }
    if evidence.witnesses(1).is_empty() {
        return Ok(None);
    }
    let mut found = Vec::new();
    for (part, name) in [(Part::Real, "real"), (Part::Imaginary, "imaginary")] {
        let first = |own: &Evidence| {
            let weight = (own.judged.stats.rms_error() / evidence.judged.stats.rms_error()).powi(2);
            let finding = run_detectors(own, |reads| reads != Reads::Places)?.findings.into_iter().next();
            // A what-if of one part is not one of the pair.
            Ok(finding.map(|finding| Finding {
                share: finding.share * weight,
                what_if: None,
                rest: None,
                ..finding
            }))
        };
        found.extend(
            with_evidence_of(evidence.pair().part(part), evidence, first)?.map(|finding| (name, finding)),
        );
    }
    found.sort_by(|left, right| right.1.share.total_cmp(&left.1.share));
    let Some((name, first)) = found.first().cloned() else { return Ok(None) };
    let alike = found.iter().filter(|(_, finding)| finding.kind == first.kind);
    let share = alike.clone().map(|(_, finding)| finding.share).sum();
    let parts = match alike.count() {
        1 => format!("That is so in the {name} parts alone."),
        _ => format!("Those are the {name} parts, and the others are alike."),
    };
    Ok((share >= MOST).then(|| Finding { evidence: format!("{} {parts}", first.evidence), share, ..first }))
}

fn sightings(evidence: &Evidence) -> Result<Sightings> {
    let stats = &evidence.judged.stats;
    let is_complex = evidence.judged.criteria.types.are_complex();
    // Against zeros, errors that a sum of ordinary terms could leave are no fault, wherever they lie.
    if !evidence.has_scale && stats.non_finite() == 0 && stats.max_error() < evidence.rounding.epsilon.sqrt()
    {
        return Ok(Sightings::default());
    }
    if is_complex
        && stats.non_finite() == 0
        && let Some(finding) = complex_finding(evidence)?
    {
        return Ok(Sightings { findings: vec![finding], suspicion: None });
    }
    run_detectors(evidence, |reads| match reads {
        Reads::Places => true,
        Reads::Values => !is_complex,
        Reads::Numbers => !is_complex && !evidence.is_boolean(),
    })
}

/// Whether the kind names a fault of its own, where it is found in what another fault leaves.
fn stands_alone(kind: FindingKind) -> bool {
    !matches!(
        kind,
        FindingKind::NonFinite
            | FindingKind::LostBits
            | FindingKind::Trend
            | FindingKind::Intact
            | FindingKind::LowRank
    )
}

/// Adds the faults that show once the last finding is allowed for.
fn add_further_faults(findings: &mut Vec<Finding>, evidence: &Evidence) -> Result<()> {
    while let Some(rest) = findings.last_mut().and_then(|finding| finding.rest.take()) {
        if findings.len() >= MOST_FAULTS {
            break;
        }
        let before = &evidence.judged.stats;
        let further = with_evidence_of(rest, evidence, |rest| {
            let after = &rest.judged.stats;
            let left = (after.rms_error() / before.rms_error()).powi(2) * after.finite.count as f64
                / before.finite.count as f64;
            let found = sightings(rest)?.findings.into_iter().filter(|finding| stands_alone(finding.kind));
            let further = |finding: Finding| Finding {
                evidence: format!("{} That is once the other fault is set aside.", finding.evidence),
                share: finding.share * left,
                ..finding
            };
            Ok(found.map(further).collect::<Vec<_>>())
        })?;
        // A factor or an offset that was fitted beside another fault is a little off, and would be found again.
        let is_refit = |finding: &Finding| {
            matches!(finding.kind, FindingKind::Scaled | FindingKind::Offset)
                && findings.iter().any(|earlier| earlier.kind == finding.kind)
        };
        let further: Vec<_> = further.into_iter().filter(|finding| !is_refit(finding)).collect();
        findings.extend(further);
    }
    Ok(())
}

/// All the findings, with the one that accounts for the most first.
fn ranked_sightings(evidence: &Evidence, changes: Option<&Changes>) -> Result<Sightings> {
    let mut sightings = sightings(evidence)?;
    add_further_faults(&mut sightings.findings, evidence)?;
    sightings.findings.extend(changes.and_then(margins::wide_margin));

    let unexplained = 1.0 - sightings.explained();
    if unexplained > MOST && noise::is_gross(evidence) {
        sightings.findings.push(Finding { share: unexplained, ..noise::gross(evidence) });
    } else if unexplained > MOST && !evidence.is_within_rounding() && noise::can_lose_bits(evidence) {
        sightings.findings.push(Finding { share: unexplained, ..noise::lost_bits(evidence) });
    }
    let rank = |finding: &Finding| finding.share + f64::from(is_about_nan(finding) && finding.share >= MOST);
    sightings.findings.sort_by(|left, right| rank(right).total_cmp(&rank(left)));
    Ok(sightings)
}

fn noise_findings(evidence: &Evidence) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for detect in NOISES {
        if let Detection::Found(finding) = detect(evidence)? {
            findings.push(*finding);
        }
    }
    Ok(findings)
}

/// The nature, and the reason for it as it follows the bits that agree.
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

fn conclude(evidence: &Evidence, changes: Option<&Changes>) -> Result<Diagnosis> {
    let sightings = ranked_sightings(evidence, changes)?;
    let (mut nature, mut reason) = nature_alone(&sightings, evidence, changes);
    let alone = match nature {
        Nature::Noise => Alone::Noise,
        Nature::Unknown
            if evidence.is_within_rounding()
                && (sightings.suspicion.is_some() || !sightings.findings.is_empty()) =>
        {
            Alone::FaintPattern
        }
        _ => Alone::Other,
    };
    let mut findings = sightings.findings;
    let testimony = testimony(evidence, alone);
    let is_only_large =
        findings.iter().all(|finding| matches!(finding.kind, FindingKind::LostBits | FindingKind::Gross));
    match testimony.as_ref().map(|testimony| testimony.standing) {
        Some(Standing::AsGood) if nature != Nature::Noise => (nature, reason) = (Nature::Noise, None),
        Some(Standing::Tolerable) if nature != Nature::Noise && is_only_large => {
            (nature, reason) = (Nature::Noise, None)
        }
        Some(Standing::Worse) if nature != Nature::Systematic => {
            (nature, reason) = (Nature::Systematic, None);
            if findings.is_empty() {
                findings.push(noise::worse_than_baseline(evidence, sightings.suspicion.as_deref()));
            }
        }
        _ => {}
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
