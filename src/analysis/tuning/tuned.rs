//! Everything that `tune` says about one name: the thresholds, and whether to take them.

use super::advice::{Advice, Assessment};
use super::options::TuneOptions;
use super::suggestion::{Basis, Suggestion};
use super::thresholds::Tuning;
use crate::analysis::diagnosis::{Diagnosis, Finding, Nature, diagnose};
use crate::analysis::flips::{Changes, FLIPS_TO_DIAGNOSE};
use crate::analysis::runs::Recurrence;
use crate::analysis::{Sample, warnings};
use crate::check::{JudgedPair, Warning, WarningKind};
use crate::error::Result;
use crate::load::Decision;
use crate::progress::Progress;

pub(crate) struct Tuned {
    pub tuning: Tuning,
    pub runs: usize,
    /// The runs that fail under the thresholds given.
    pub failing_runs: usize,
    /// Which run is the worst under those.
    pub worst: usize,
    pub assessment: Assessment,
    /// What the advice rests on. A name that could not be compared has none.
    pub diagnosis: Option<Diagnosis>,
    /// Every reason to doubt the suggestion, starting with the assessment's.
    pub warnings: Vec<Warning>,
    pub recurrence: Option<Recurrence>,
    /// The earlier layer whose bug it carries.
    pub inherits_from: Option<String>,
}

/// The run with the largest error. A rare fault hides there while noise decides which run mismatches most.
fn furthest_off(runs: &[JudgedPair]) -> usize {
    let error = |&run: &usize| (runs[run].stats.non_finite(), runs[run].stats.max_error().to_bits());
    (0..runs.len()).rev().max_by_key(error).unwrap_or(0)
}

fn diagnose_run(
    run: &JudgedPair,
    sample: &Sample,
    operands: Option<&Decision>,
    progress: &Progress,
) -> Result<Diagnosis> {
    let changes = operands
        .map(|operands| Changes::of(&run.pair, Some(operands), &run.criteria, FLIPS_TO_DIAGNOSE, progress));
    diagnose(run, sample, changes.transpose()?.as_ref(), progress)
}

/// The diagnosis of the worst run, or that of the run that is furthest off if it is graver.
fn gravest(of_worst: Diagnosis, runs: &[JudgedPair], worst: usize, progress: &Progress) -> Result<Diagnosis> {
    let furthest = furthest_off(runs);
    let run = &runs[furthest];
    if furthest == worst || run.criteria.types.are_boolean() {
        return Ok(of_worst);
    }
    let other = diagnose_run(run, &Sample::of(&run.pair, progress)?, None, progress)?;
    let is_graver = Assessment::of(&other).advice > Assessment::of(&of_worst).advice;
    Ok(if is_graver { other } else { of_worst })
}

/// Doubts that come from the suggestion itself, whatever the diagnosis says.
fn doubts_about(suggestion: &Suggestion) -> Option<Warning> {
    match suggestion.basis {
        Basis::Baseline { failing_runs: 1.. } => {
            let text = "actual is further from expected than the baseline's error allows, so it fails this tolerance";
            Some(Warning::new(WarningKind::Unexplained, text.into()))
        }
        _ => suggestion.heavy_tail.clone(),
    }
}

impl Tuned {
    /// For a name whose elements could not be compared.
    pub fn impossible(reason: String, runs: usize) -> Self {
        Self {
            tuning: Tuning::impossible(reason),
            runs,
            failing_runs: runs,
            worst: 0,
            assessment: Assessment::BEYOND_HELP,
            diagnosis: None,
            warnings: Vec::new(),
            recurrence: None,
            inherits_from: None,
        }
    }

    /// `runs` are under the thresholds that the user gave, and there must be one. `operands` are those of a
    /// boolean output.
    pub fn of(
        runs: &[JudgedPair],
        operands: Option<&Decision>,
        options: TuneOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let worst = JudgedPair::worst_of(runs);
        let first_sample = Sample::of(&runs[0].pair, progress)?;
        let mut tuned = Self {
            tuning: Tuning::of(runs, &first_sample, options, progress)?,
            failing_runs: runs.iter().filter(|run| !run.report().passed).count(),
            worst,
            recurrence: Recurrence::of(runs, progress)?,
            ..Self::impossible(String::new(), runs.len())
        };
        let Ok(suggestion) = &tuned.tuning.suggestion else { return Ok(tuned) };

        let sample = if worst == 0 { first_sample } else { Sample::of(&runs[worst].pair, progress)? };
        let of_worst = diagnose_run(&runs[worst], &sample, operands, progress)?;
        let mut diagnosis = gravest(of_worst, runs, worst, progress)?;
        if tuned.recurrence.is_some() {
            diagnosis.drop_rerun_advice();
        }
        let mut assessment = Assessment::of(&diagnosis);
        tuned.warnings.extend(assessment.warning.clone());
        if let Some(doubt) = doubts_about(suggestion) {
            tuned.warnings.push(doubt.clone());
            if assessment.advice == Advice::Loosen {
                assessment = Assessment { advice: Advice::Doubtful, warning: Some(doubt) };
            }
        }
        let recounted = match worst {
            0 => suggestion.judged.clone(),
            _ => runs[worst].under(runs[worst].criteria.with_all(suggestion.thresholds), progress)?,
        };
        tuned.warnings.extend(recounted.report().warnings);
        tuned.warnings.extend(warnings(&recounted, &sample, progress)?);
        Ok(Self { assessment, diagnosis: Some(diagnosis), ..tuned })
    }

    /// Withdraws the advice to loosen, for a reason that the values do not show.
    pub fn doubt(&mut self, reason: String) {
        if self.advice() == Advice::Loosen {
            let warning = Warning::new(WarningKind::Unexplained, reason);
            self.warnings.insert(0, warning.clone());
            self.assessment = Assessment { advice: Advice::Doubtful, warning: Some(warning) };
        }
    }

    /// A tolerance for a layer that carries the bug of `entry` would cover that bug.
    pub fn inherit_bug(&mut self, entry: &str) {
        self.inherits_from = Some(entry.into());
        let warning = Warning::new(WarningKind::Systematic, self.describe_bug());
        self.warnings.insert(0, warning.clone());
        self.assessment = Assessment { advice: Advice::Fix, warning: Some(warning) };
    }

    pub fn advice(&self) -> Advice {
        self.assessment.advice
    }

    /// The warnings that the advice rests on. The others are about how loose the thresholds are.
    pub fn doubts(&self) -> impl Iterator<Item = &Warning> {
        let kinds = [WarningKind::Systematic, WarningKind::Unexplained, WarningKind::HeavyTail];
        self.warnings.iter().filter(move |warning| kinds.into_iter().any(|kind| warning.is(kind)))
    }

    pub fn first_finding(&self) -> Option<&Finding> {
        self.diagnosis.as_ref().filter(|_| self.inherits_from.is_none())?.findings.first()
    }

    /// The finding that [`Advice::Fix`] rests on, in a sentence.
    pub fn describe_bug(&self) -> String {
        if let Some(entry) = &self.inherits_from {
            return format!("inherited: It carries the error that enters at {entry}. Fix that first.");
        }
        self.first_finding().map(|finding| format!("{}: {}", finding.kind, finding.text)).unwrap_or_default()
    }

    /// Whether large errors stay or move, and what that means.
    pub fn across_runs(&self) -> Option<String> {
        let nature = self.diagnosis.as_ref().map_or(Nature::Unknown, |diagnosis| diagnosis.nature);
        Some(self.recurrence.as_ref()?.describe(nature))
    }
}
