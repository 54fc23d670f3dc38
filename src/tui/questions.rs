//! The questions that several views ask about the tensor in focus.

use std::sync::Arc;

use super::action::Action;
use super::scheduler::{Question, Same};
use super::verdicts::Verdicts;
use crate::analysis::tuning::Edge;
use crate::analysis::{Explanation, Metric};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::heatmap::{Frame, Grid, Overlay, Pooled, ShadedMap};
use crate::load::{Decision, Derivation};
use crate::progress::Progress;
use crate::rule::Threshold;

/// The longest list that a view shows.
pub(super) const LIST_LEN: usize = 1000;

/// Declares a question whose fields all matter to its answer.
macro_rules! question {
    ($(#[$doc:meta])* $name:ident { $($field:ident: $kind:ty),* } -> $answer:ty, |$this:ident, $progress:ident| $body:expr) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq)]
        pub(in crate::tui) struct $name {
            $(pub $field: $kind),*
        }

        impl $crate::tui::scheduler::Question for $name {
            type Answer = $answer;

            fn answer(&self, $progress: &$crate::progress::Progress) -> $crate::error::Result<$answer> {
                let $this = self;
                $body
            }
        }
    };
}
pub(super) use question;

/// The heat of a map.
#[derive(Clone)]
pub(super) struct PoolMap {
    pub runs: Vec<JudgedPair>,
    /// Draws the decisions derived from the first run, not its numbers.
    pub derivation: Option<Derivation>,
    pub frame: Frame,
    pub metrics: [Metric; 2],
}

/// Most heat does not depend on the thresholds. Its overlay does, and [`RecountedOverlay`] then asks for that alone.
impl PartialEq for PoolMap {
    fn eq(&self, other: &Self) -> bool {
        // Which element a number stands for depends on which fail.
        let shows_elements = self.metrics == Metric::SIDES && self.frame.is_readable;
        let is_judged = |metric: &Metric| metric.depends_on_thresholds() || *metric == Metric::FailRate;
        let ignores_criteria = !shows_elements && !self.metrics.iter().any(is_judged);
        let same_run = |(own, other): (&JudgedPair, &JudgedPair)| {
            own == other || ignores_criteria && Arc::ptr_eq(&own.measured, &other.measured)
        };
        self.frame == other.frame
            && self.metrics == other.metrics
            && self.derivation == other.derivation
            && self.runs.len() == other.runs.len()
            && self.runs.iter().zip(&other.runs).all(same_run)
    }
}

impl Question for PoolMap {
    type Answer = Pooled;

    fn answer(&self, progress: &Progress) -> Result<Pooled> {
        let pair = &self.runs[0].pair;
        let decisions = self
            .derivation
            .map(|derivation| Decision::derive(pair, derivation)?.decisions(pair))
            .transpose()?;
        let metrics = decisions.as_ref().map_or(self.metrics, ShadedMap::flip_metrics);
        Pooled::of(&self.runs, decisions.as_ref(), self.frame.clone(), metrics, progress)
    }
}

question!(
    /// The overlay alone, for heat that was pooled under other thresholds.
    RecountedOverlay { runs: Vec<JudgedPair>, grid: Grid } -> Overlay,
    |this, progress| Overlay::of(&this.runs, &this.grid, progress)
);

question!(
    /// The threshold from which all the runs pass.
    FindEdge { runs: Vec<JudgedPair> } -> Edge,
    |this, progress| Edge::of(&this.runs, progress)
);

question!(Explain { verdicts: Same<Verdicts>, entry: usize } -> Explanation, |this, progress| {
    let scanned = &this.verdicts.0.scanned[this.entry];
    let mut explanation = scanned.explain(progress)?;
    if let Some((suite, origin)) = this.verdicts.0.loaded.suite.as_ref().zip(scanned.entry.origin.as_ref())
        && let Some(judged) = suite.pool.judge(origin, explanation.diagnosis.clone()).diagnosis
    {
        explanation.diagnosis = judged;
    }
    Ok(explanation)
});

pub(super) type Work = dyn Fn(&Progress) -> Result<Vec<Action>> + Send + Sync;

question!(
    /// Work that a key started, and the actions that follow from it.
    Task { work: Same<Work> } -> Vec<Action>,
    |this, progress| match (this.work.0)(progress) {
        Err(error) if !error.is_cancelled() => Ok(vec![Action::Complain(error.to_string())]),
        outcome => outcome,
    }
);

impl Task {
    pub fn new(work: impl Fn(&Progress) -> Result<Vec<Action>> + Send + Sync + 'static) -> Self {
        Self { work: Same(Arc::new(work)) }
    }
}

/// A run for the questions whose answers hold at any atol and rtol.
pub(super) fn without_tolerances(run: &JudgedPair) -> JudgedPair {
    JudgedPair { criteria: run.criteria.with(Threshold::Atol, 0.0).with(Threshold::Rtol, 0.0), ..run.clone() }
}
