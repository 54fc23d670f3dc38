//! Runs the detectors, and ranks what they find.

use super::detectors::{FAULTS, Reads};
use super::evidence::Evidence;
use super::finding::{Detection, Finding};
use super::kind::FindingKind;
use super::picture::Picture;
use super::{complex, margins, noise};
use crate::analysis::flips::Changes;
use crate::analysis::sample::Sample;
use crate::error::Result;
use crate::load::Pair;
use crate::tensor::Part;

/// A finding that accounts for this share of the error ends the search among its rivals.
const MOST: f64 = 0.5;
/// What remains once a fault is allowed for is searched again, up to this many faults.
const MOST_FAULTS: usize = 3;

/// What the detectors saw in one pair.
#[derive(Default)]
pub(super) struct Sightings {
    pub findings: Vec<Finding>,
    /// The first pattern that was too faint to report.
    pub suspicion: Option<String>,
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
    finding.axis = zone.main_axis();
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
    let judged = like.scan_other(pair)?;
    let sample = Sample::of(&judged.pair, like.progress)?;
    work(&Evidence::gather(&judged, &sample, like.rounding.clone(), like.progress)?)
}

/// The first finding in one part of a complex pair, with its share of the whole pair's error.
fn finding_in_part(part: Part, whole: &Evidence) -> Result<Option<Finding>> {
    with_evidence_of(whole.pair().part(part), whole, |own| {
        let weight = (own.judged.stats.rms_error() / whole.judged.stats.rms_error()).powi(2);
        let finding = run_detectors(own, |reads| reads != Reads::Places)?.findings.into_iter().next();
        // A what-if of one part is not one of the pair.
        Ok(finding.map(|finding| Finding {
            share: finding.share * weight,
            what_if: None,
            rest: None,
            ..finding
        }))
    })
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
        if let Some(finding) = finding_in_part(part, evidence)? {
            found.push((name, finding));
        }
    }
    found.sort_by(|(_, left), (_, right)| right.share.total_cmp(&left.share));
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
        // A factor or an offset that was fitted beside another fault is a little off, and would be
        // found again.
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
pub(super) fn ranked_sightings(evidence: &Evidence, changes: Option<&Changes>) -> Result<Sightings> {
    let mut sightings = sightings(evidence)?;
    add_further_faults(&mut sightings.findings, evidence)?;
    sightings.findings.extend(changes.and_then(margins::wide_margin));

    let unexplained = 1.0 - sightings.explained();
    if unexplained > MOST && noise::is_gross(evidence) {
        sightings.findings.push(Finding { share: unexplained, ..noise::gross(evidence) });
    } else if unexplained > MOST && !evidence.is_within_rounding() && noise::can_lose_bits(evidence) {
        sightings.findings.push(Finding { share: unexplained, ..noise::lost_bits(evidence) });
    }
    // A NaN or an Inf that accounts for the most goes before any finite fault.
    let rank = |finding: &Finding| finding.share + f64::from(is_about_nan(finding) && finding.share >= MOST);
    sightings.findings.sort_by(|left, right| rank(right).total_cmp(&rank(left)));
    Ok(sightings)
}
