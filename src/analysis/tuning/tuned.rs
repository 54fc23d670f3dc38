//! Everything that `tune` says about one name: the thresholds, and whether to take them.

use std::fmt;

use super::advice::{Advice, Assessment};
use super::options::TuneOptions;
use super::pooled::Pooled;
use super::proposal::Direction;
use super::suggestion::{Basis, Suggestion};
use super::thresholds::Tuning;
use crate::analysis::diagnosis::{Diagnosis, Finding, Nature, diagnose};
use crate::analysis::flips::Changes;
use crate::analysis::runs::Recurrence;
use crate::analysis::{Sample, warnings};
use crate::check::{JudgedPair, Warning, WarningKind};
use crate::error::Result;
use crate::progress::Progress;
use crate::spec::Answer;

/// Whether to offer a tolerance that would be withheld.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Force {
    No,
    Yes,
}

/// Why a tolerance that passes is not offered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Withheld {
    Bug,
    Vacuous,
    Exact,
    Fragile,
}

impl fmt::Display for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bug => "a tolerance would cover a bug",
            Self::Vacuous => "a tolerance that holds would pass an output of zeros too",
            Self::Fragile => "the test is fragile, and a tolerance would not mend that",
            Self::Exact => "the assertion is exact, and only its author knows whether it must be",
        })
    }
}

pub(crate) struct Tuned {
    pub tuning: Tuning,
    pub runs: usize,
    /// The runs that fail under the thresholds given.
    pub failing_runs: usize,
    /// Which run is the worst under those.
    pub worst: usize,
    pub assessment: Assessment,
    pub nature: Nature,
    /// The first finding, where the advice is to fix it. There may be many thousand names, so no more is kept.
    pub bug: Option<Box<Finding>>,
    /// Every reason to doubt the suggestion, starting with the assessment's.
    pub warnings: Vec<Warning>,
    pub recurrence: Option<Recurrence>,
    /// The earlier layer whose bug it carries.
    pub inherits_from: Option<String>,
    /// For a capture under its test's own criteria.
    pub pooled: Option<Pooled>,
}

/// The run with the largest error. A rare fault hides there while noise decides which run mismatches most.
fn furthest_off(runs: &[JudgedPair]) -> usize {
    let error = |&run: &usize| (runs[run].stats.non_finite(), runs[run].stats.max_error().to_bits());
    (0..runs.len()).rev().max_by_key(error).unwrap_or(0)
}

/// The diagnosis of the worst run, or that of the run that is furthest off if it is graver.
fn gravest(of_worst: Diagnosis, runs: &[JudgedPair], worst: usize, progress: &Progress) -> Result<Diagnosis> {
    let furthest = furthest_off(runs);
    let run = &runs[furthest];
    if furthest == worst || run.criteria.types.are_boolean() {
        return Ok(of_worst);
    }
    let other = diagnose(run, &Sample::quick(&run.pair, progress)?, None, progress)?;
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
        Self::without_diagnosis(Tuning::impossible(reason), runs)
    }

    fn without_diagnosis(tuning: Tuning, runs: usize) -> Self {
        Self {
            tuning,
            runs,
            failing_runs: runs,
            worst: 0,
            assessment: Assessment::IMPOSSIBLE,
            nature: Nature::Unknown,
            bug: None,
            warnings: Vec::new(),
            recurrence: None,
            inherits_from: None,
            pooled: None,
        }
    }

    /// `runs` are under the thresholds that the user gave, and there must be one. `changes_in` gives the flips of
    /// the nth, if it is a boolean output with operands.
    pub fn of(
        runs: &[JudgedPair],
        changes_in: impl Fn(usize) -> Result<Option<Changes>>,
        pooled: Option<&Pooled>,
        options: TuneOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let worst = JudgedPair::worst_of(runs);
        let first_sample = Sample::quick(&runs[0].pair, progress)?;
        let mut tuned = Self {
            failing_runs: runs.iter().filter(|run| !run.report().passed).count(),
            worst,
            recurrence: Recurrence::of(runs, progress)?,
            pooled: pooled.cloned(),
            ..Self::without_diagnosis(Tuning::of(runs, &first_sample, options, progress)?, runs.len())
        };
        let Ok(suggestion) = &mut tuned.tuning.suggestion else { return Ok(tuned) };

        let sample = if worst == 0 { first_sample } else { Sample::quick(&runs[worst].pair, progress)? };
        let (assessment, diagnosis) = if let Some(Pooled { line, .. }) = pooled {
            if let Some(of_line) = line.suggestion(runs, progress)? {
                *suggestion = of_line;
            }
            match line.conclusion.clone() {
                Some(conclusion) => (conclusion.assessment, conclusion.diagnosis),
                None => (Assessment::NOISE, None),
            }
        } else {
            let of_worst = diagnose(&runs[worst], &sample, changes_in(worst)?.as_ref(), progress)?;
            let diagnosis = gravest(of_worst, runs, worst, progress)?;
            (Assessment::of(&diagnosis), Some(diagnosis))
        };
        if let Some(mut diagnosis) = diagnosis {
            if tuned.recurrence.is_some() {
                diagnosis.drop_rerun_advice();
            }
            tuned.nature = diagnosis.nature;
            let first = diagnosis.findings.into_iter().next();
            tuned.bug = first.filter(|_| assessment.advice == Advice::Fix).map(Box::new);
        }
        tuned.assessment = assessment;

        let doubt = doubts_about(suggestion);
        let recounted = runs[worst].under(runs[worst].criteria.with_all(suggestion.thresholds), progress)?;
        tuned.warnings.extend(tuned.assessment.warning.iter().chain(&doubt).cloned());
        tuned.warnings.extend(recounted.report().warnings);
        tuned.warnings.extend(warnings(&recounted, &sample, progress)?);
        tuned.warnings.shrink_to_fit();
        if tuned.advice() == Advice::Loosen && (doubt.is_some() || tuned.passes_zeros()) {
            tuned.assessment = Assessment { advice: Advice::Doubtful, warning: doubt };
        }
        Ok(tuned)
    }

    /// Whether an output of zeros would pass under the suggestion.
    fn passes_zeros(&self) -> bool {
        match self.tuning.suggestion.as_ref().map(|suggestion| suggestion.basis) {
            Ok(Basis::Line { passes_zeros }) => passes_zeros,
            _ => self.warnings.iter().any(|warning| warning.is(WarningKind::Vacuous)),
        }
    }

    /// That of an experiment, where the advice rests on it.
    fn answer(&self) -> Option<Answer> {
        self.pooled.as_ref()?.line.conclusion.as_ref()?.answer
    }

    pub fn withheld(&self, force: Force) -> Option<Withheld> {
        let is_exact = self.pooled.as_ref().is_some_and(|pooled| pooled.line.is_exact);
        match self.tuning.suggestion.as_ref().ok().filter(|_| force == Force::No)? {
            _ if self.advice() == Advice::Fix => Some(Withheld::Bug),
            _ if self.answer() == Some(Answer::Fragile) => Some(Withheld::Fragile),
            suggestion if is_exact && suggestion.direction != Direction::Same => Some(Withheld::Exact),
            _ => self.passes_zeros().then_some(Withheld::Vacuous),
        }
    }

    /// The suggestion, unless it is withheld.
    pub fn offered(&self, force: Force) -> Option<&Suggestion> {
        self.tuning.suggestion.as_ref().ok().filter(|_| self.withheld(force).is_none())
    }

    /// Whether there is nothing to change and nothing to doubt.
    pub fn stays(&self) -> bool {
        let is_same =
            self.offered(Force::No).is_some_and(|suggestion| suggestion.direction == Direction::Same);
        is_same && self.advice() == Advice::Loosen
    }

    fn reassess(&mut self, assessment: Assessment) {
        self.warnings.splice(0..0, assessment.warning.clone());
        self.assessment = assessment;
    }

    /// Withdraws the advice to loosen, for a reason that the values do not show.
    pub fn doubt(&mut self, reason: String) {
        if self.advice() == Advice::Loosen {
            self.reassess(Assessment::doubtful(reason));
        }
    }

    /// A tolerance for a layer that carries the bug of `entry` would cover that bug.
    pub fn inherit_bug(&mut self, entry: &str) {
        self.inherits_from = Some(entry.into());
        self.reassess(Assessment::bug(self.describe_bug()));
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
        self.bug.as_deref().filter(|_| self.inherits_from.is_none())
    }

    /// The finding that [`Advice::Fix`] rests on, in a sentence.
    pub fn describe_bug(&self) -> String {
        if let Some(entry) = &self.inherits_from {
            return format!("inherited: It carries the error that enters at {entry}. Fix that first.");
        }
        let finding = self.first_finding().map(|finding| format!("{}: {}", finding.kind, finding.text));
        finding.or_else(|| Some(self.assessment.warning.as_ref()?.text.clone())).unwrap_or_default()
    }

    /// Whether large errors stay or move, and what that means.
    pub fn across_runs(&self) -> Option<String> {
        Some(self.recurrence.as_ref().filter(|_| self.answer().is_none())?.describe(self.nature))
    }
}
