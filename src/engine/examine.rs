//! What can be asked beyond the verdict: listed mismatches, changed decisions and the diagnosis.

use std::ops::Range;

use serde::Serialize;

use super::whole::{Recounts, assemble, scanner};
use super::{Listing, ScannedPair};
use crate::analysis::Explanation;
use crate::analysis::diagnosis::{Diagnosis, Nature};
use crate::analysis::flips::{Changes, FLIPS_TO_DIAGNOSE};
use crate::analysis::runs::Recurrence;
use crate::check::{Report, TensorReport, Warning, WarningKind};
use crate::error::Result;
use crate::load::{Comparison, Decision, Derivation, Entry};
use crate::parallel::Parallel;
use crate::progress::Progress;
use crate::spec::Policy;
use crate::text::{counted, exact, grouped};

/// Enough to keep every core busy.
pub(super) const NAMES_AT_A_TIME: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    Verdict,
    Diagnosis,
}

/// What to find out about each tensor.
#[derive(Clone, Copy)]
pub(crate) struct Examination {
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
        let changed = grouped(self.changes.changed);
        let all = counted(self.changes.decisions, "decision");
        let count = format!("{changed} of {all} changed ({})", self.source);
        match self.changes.describe_margins() {
            Some(margins) => format!("{count}: {margins}"),
            None => count,
        }
    }
}

/// Where a name's large errors lie from run to run.
#[derive(Serialize)]
pub(crate) struct AcrossRuns {
    #[serde(flatten)]
    pub recurrence: Recurrence,
    pub text: String,
}

/// What an examination adds to a tensor's report. Every tensor has one, so what is seldom there is boxed.
#[derive(Default, Serialize)]
pub(crate) struct Extra {
    #[serde(flatten)]
    pub diagnosis: Option<Box<Diagnosis>>,
    /// On the worst run of a name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub across_runs: Option<Box<AcrossRuns>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decisions: Option<Box<Decisions>>,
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
            Err(uncompared) => return Explanation::of_uncompared(uncompared, &self.criteria, progress),
        };
        if let Some(lines) = self.entry.reordered {
            return Ok(Explanation::of_reordered(lines));
        }
        let mut explanation = Explanation::of(judged, self.operand_changes(progress)?.as_ref(), progress)?;
        if explanation.diagnosis.nature == Nature::Systematic
            && let Some(finding) = explanation.diagnosis.findings.first()
        {
            let evidence = format!("the errors look like a bug ({})", finding.kind);
            explanation.warnings.extend(Warning::loose_figure(&judged.report().checks, &evidence));
        }
        Ok(explanation)
    }

    fn examine(&self, examination: Examination, progress: &Progress) -> Result<(TensorReport, Extra)> {
        let mut extra = Extra::default();
        let mut report = self.report();
        if let Some(judged) = self.judged() {
            extra.listed = examination.lists_mismatches.then(|| Listing::new(judged, examination.limit));
            if let Some((changes, decision)) =
                self.changes(examination.limit, progress)?.zip(self.entry.decision.as_ref())
            {
                let objection = changes.objection(judged.pair.shape());
                report.warnings.extend(objection.map(|text| Warning::new(WarningKind::Operands, text)));
                extra.decisions =
                    Some(Box::new(Decisions { source: Decisions::source_of(decision), changes }));
            }
        }
        if examination.depth == Depth::Diagnosis {
            let explanation = self.explain(progress)?;
            report.warnings.extend(explanation.warnings);
            extra.diagnosis = Some(Box::new(explanation.diagnosis));
        }
        Ok((report, extra))
    }
}

pub(crate) struct DetailedReport {
    pub report: Report,
    /// One for each entry.
    pub extras: Vec<Extra>,
}

/// Examines the runs of one name, and adds to the worst what they say together.
fn examine_runs(
    runs: &[ScannedPair<'static>],
    examination: Examination,
    progress: &Progress,
) -> Result<Vec<(TensorReport, Extra)>> {
    let examined = runs.iter().try_parallel_map(|run| {
        run.examine(examination, progress)
            .or_else(|error| Ok((run.failed(error)?.report(), Extra::default())))
    });
    let (tensors, mut extras): (Vec<_>, Vec<_>) = examined?.into_iter().unzip();
    let worst = TensorReport::worst_of(&tensors);
    let judged: Vec<_> = runs.iter().filter_map(ScannedPair::judged).cloned().collect();
    if let Some(nature) = extras[worst].diagnosis.as_ref().map(|diagnosis| diagnosis.nature)
        && tensors[worst].reason.is_none()
        && let Some(recurrence) = Recurrence::of(&judged, progress)?
    {
        extras[worst].across_runs =
            Some(Box::new(AcrossRuns { text: recurrence.describe(nature), recurrence }));
        for diagnosis in extras.iter_mut().flat_map(|extra| &mut extra.diagnosis) {
            diagnosis.drop_rerun_advice();
        }
    }
    Ok(tensors.into_iter().zip(extras).collect())
}

impl DetailedReport {
    /// `pairs` are those of the comparison's entries.
    pub fn of(
        comparison: &Comparison,
        pairs: &[ScannedPair<'static>],
        examination: Examination,
        progress: &Progress,
    ) -> Result<Self> {
        let examine = |runs: &Range<usize>| examine_runs(&pairs[runs.clone()], examination, progress);
        let mut examined = (Vec::with_capacity(pairs.len()), Vec::with_capacity(pairs.len()));
        for batch in comparison.names().chunks(NAMES_AT_A_TIME) {
            for runs in batch.iter().try_parallel_map(examine)? {
                examined.extend(runs);
            }
        }
        let (tensors, extras) = examined;
        Ok(Self { report: assemble(comparison, tensors), extras })
    }

    /// Scans the entries too. Each is dropped once it has its report, which keeps a model of many tensors
    /// within memory.
    pub fn scanning(
        mut comparison: Comparison<'static>,
        policy: &Policy,
        examination: Examination,
        progress: &Progress,
    ) -> Result<Self> {
        let recounts = match examination.depth {
            Depth::Verdict => Recounts::None,
            Depth::Diagnosis => Recounts::Few,
        };
        let scan = scanner(&comparison, policy, recounts, progress);
        let examine = |runs: Vec<Entry<'static>>| {
            examine_runs(&runs.iter().try_parallel_map(&scan)?, examination, progress)
        };
        let count = comparison.entries.len();
        let mut examined = (Vec::with_capacity(count), Vec::with_capacity(count));
        for batch in comparison.drain_names(NAMES_AT_A_TIME) {
            for runs in batch.into_iter().try_parallel_map(examine)? {
                examined.extend(runs);
            }
        }
        let (tensors, extras) = examined;
        Ok(Self { report: assemble(&comparison, tensors), extras })
    }
}
