//! What can be asked beyond the verdict: listed mismatches, changed decisions and the diagnosis.

use rayon::prelude::*;
use serde::Serialize;

use super::causes::{self, Cause};
use super::{Listing, ScannedPair, report_of};
use crate::analysis::Explanation;
use crate::analysis::diagnosis::{Diagnosis, Nature};
use crate::analysis::flips::Changes;
use crate::analysis::runs::Recurrence;
use crate::check::{Report, TensorReport, Warning, WarningKind};
use crate::error::Result;
use crate::load::{Collection, Comparison, Decision, Derivation};
use crate::progress::Progress;
use crate::text::{counted, exact, grouped, joined};

/// The diagnosis looks at no more flips than this, however many a report lists.
const FLIPS_TO_DIAGNOSE: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    Verdict,
    Diagnosis,
}

/// What to find out about each tensor.
#[derive(Clone, Copy)]
pub(crate) struct Inquiry {
    pub depth: Depth,
    pub lists_mismatches: bool,
    /// The most mismatches or flips to list.
    pub limit: usize,
}

#[derive(Serialize)]
pub(crate) struct Decisions {
    /// How they were made, such as `argmax over axis 1`.
    pub source: String,
    #[serde(flatten)]
    pub changes: Changes,
}

impl Decisions {
    pub fn source_of(decision: &Decision) -> String {
        match decision {
            Decision::Operands(operands) => format!("LHS {} RHS", operands.operator),
            Decision::Threshold { threshold, .. } => format!("above {}", exact(*threshold)),
            Decision::Argmax { axis, .. } => format!("argmax over axis {axis}"),
        }
    }

    pub fn describe(&self) -> String {
        let (changed, all) = (grouped(self.changes.changed), counted(self.changes.decisions, "decision"));
        let margins = joined(self.changes.describe_margins().map(|margins| format!(": {margins}")), "");
        format!("{changed} of {all} changed ({}){margins}", self.source)
    }
}

/// Where a name's large errors lie from run to run.
#[derive(Serialize)]
pub(crate) struct AcrossRuns {
    #[serde(flatten)]
    pub recurrence: Recurrence,
    pub text: String,
}

/// What an inquiry adds to a tensor's report.
#[derive(Default, Serialize)]
pub(crate) struct Extra {
    #[serde(flatten)]
    pub diagnosis: Option<Diagnosis>,
    /// On the worst run of a name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub across_runs: Option<AcrossRuns>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decisions: Option<Decisions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listed: Option<Listing>,
}

impl ScannedPair<'static> {
    /// The same pair with its decisions derived in another way, or with `None` only from its operands.
    pub fn deriving(&self, derivation: Option<Derivation>) -> Self {
        let mut entry = (*self.entry).clone();
        let operands = entry.decision.take().filter(|decision| matches!(decision, Decision::Operands(_)));
        let derived = derivation
            .zip(self.judged())
            .and_then(|(derivation, judged)| Decision::derive(&judged.pair, derivation).ok());
        entry.decision = derived.or(operands);
        Self { entry: entry.into(), ..self.clone() }
    }

    /// The decisions that changed, where it is known how they came about.
    pub fn changes(&self, limit: usize, progress: &Progress) -> Result<Option<Changes>> {
        let Some((judged, decision)) = self.judged().zip(self.entry.decision.as_ref()) else {
            return Ok(None);
        };
        Changes::of(&judged.pair, Some(decision), &judged.criteria, limit, progress).map(Some)
    }

    /// The flips that the diagnosis needs: those of a boolean output with operands.
    pub fn operand_changes(&self, progress: &Progress) -> Result<Option<Changes>> {
        match self.entry.decision {
            Some(Decision::Operands(_)) => self.changes(FLIPS_TO_DIAGNOSE, progress),
            _ => Ok(None),
        }
    }

    pub fn explain(&self, progress: &Progress) -> Result<Explanation> {
        let judged = match &self.outcome {
            Ok(judged) => judged,
            Err(obstacle) => return Explanation::of_obstacle(obstacle, &self.criteria, progress),
        };
        let mut explanation = Explanation::of(judged, self.operand_changes(progress)?.as_ref(), progress)?;
        if let (Nature::Systematic, [finding, ..]) =
            (explanation.diagnosis.nature, &explanation.diagnosis.findings[..])
        {
            let evidence = format!("the errors look like a bug ({})", finding.kind);
            explanation.warnings.extend(Warning::loose_figure(&judged.report().checks, &evidence));
        }
        Ok(explanation)
    }

    fn examine(&self, inquiry: Inquiry, progress: &Progress) -> Result<(Extra, Vec<Warning>)> {
        let mut extra = Extra::default();
        let mut warnings = Vec::new();
        if let Some(judged) = self.judged() {
            extra.listed = inquiry.lists_mismatches.then(|| Listing::new(judged, inquiry.limit));
            if let Some((changes, decision)) =
                self.changes(inquiry.limit, progress)?.zip(self.entry.decision.as_ref())
            {
                let objection = changes.objection(judged.pair.shape());
                warnings.extend(objection.map(|text| Warning::new(WarningKind::Operands, text)));
                extra.decisions = Some(Decisions { source: Decisions::source_of(decision), changes });
            }
        }
        if inquiry.depth == Depth::Diagnosis {
            let explanation = self.explain(progress)?;
            warnings.extend(explanation.warnings);
            extra.diagnosis = Some(explanation.diagnosis);
        }
        Ok((extra, warnings))
    }
}

pub(crate) struct DetailedReport {
    pub report: Report,
    /// One for each entry.
    pub extras: Vec<Extra>,
    /// For a folder of captures that has been diagnosed.
    pub causes: Option<Vec<Cause>>,
}

impl DetailedReport {
    /// `pairs` are those of the comparison's entries.
    pub fn of(
        comparison: &Comparison,
        pairs: &[ScannedPair<'static>],
        inquiry: Inquiry,
        progress: &Progress,
    ) -> Result<Self> {
        let examined = pairs.par_iter().map(|pair| match pair.examine(inquiry, progress) {
            Ok(found) => Ok((pair.clone(), found)),
            Err(error) => Ok((pair.failed(error)?, Default::default())),
        });
        let (pairs, (extras, warnings)): (Vec<_>, (Vec<_>, Vec<_>)) =
            examined.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let mut report = report_of(comparison, &pairs);
        for (tensor, warnings) in report.tensors.iter_mut().zip(warnings) {
            tensor.warnings.extend(warnings);
        }
        let mut detailed = Self { report, extras, causes: None };
        if inquiry.depth == Depth::Diagnosis {
            detailed.relate(comparison, &pairs, progress)?;
        }
        Ok(detailed)
    }

    /// Adds what the runs of a name, and the captures of a folder, say together.
    fn relate(
        &mut self,
        comparison: &Comparison,
        pairs: &[ScannedPair<'static>],
        progress: &Progress,
    ) -> Result<()> {
        let mut worst_runs = Vec::new();
        for runs in comparison.names() {
            let worst = runs.start + TensorReport::worst_of(&self.report.tensors[runs.clone()]);
            worst_runs.push(worst);
            let judged: Vec<_> = pairs[runs].iter().filter_map(ScannedPair::judged).cloned().collect();
            let extra = &mut self.extras[worst];
            if let Some((recurrence, diagnosis)) =
                Recurrence::of(&judged, progress)?.zip(extra.diagnosis.as_ref())
            {
                extra.across_runs =
                    Some(AcrossRuns { text: recurrence.describe(diagnosis.nature), recurrence });
            }
        }
        if comparison.collection == Collection::Captures && worst_runs.len() > 1 {
            let worst = worst_runs
                .iter()
                .map(|&run| (&self.report.tensors[run], self.extras[run].diagnosis.as_ref()));
            self.causes = Some(causes::group(worst.filter(|(tensor, _)| !tensor.passed)));
        }
        Ok(())
    }
}
