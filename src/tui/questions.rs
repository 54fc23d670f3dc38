//! What the views ask about the tensor in focus.

use std::sync::Arc;

use super::action::Action;
use super::scheduler::{Question, Same};
use super::verdicts::Loaded;
use crate::analysis::flips::Changes;
use crate::analysis::tuning::{Edge, Scatter, TolerancePlane};
use crate::analysis::{Explanation, Metric, Ranked, worst};
use crate::check::JudgedPair;
use crate::check::{TensorReport, verdict};
use crate::error::Result;
use crate::heatmap::picture::{Picture, Pooled};
use crate::heatmap::{Frame, Grid, Overlay};
use crate::load::{Decision, Derivation};
use crate::progress::Progress;
use crate::rule::{Preset, Rule, Threshold};
use crate::scan::recount;
use crate::spec::Criteria;
use crate::tensor::Tile;

/// The longest list that a view shows.
pub(super) const LIST_LEN: usize = 1000;

/// Declares a question whose fields all matter to its answer.
macro_rules! question {
    ($(#[$doc:meta])* $name:ident { $($field:ident: $kind:ty),* } -> $answer:ty, |$this:ident, $progress:ident| $body:expr) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq)]
        pub(super) struct $name {
            $(pub $field: $kind),*
        }

        impl Question for $name {
            type Answer = $answer;

            fn answer(&self, $progress: &Progress) -> Result<$answer> {
                let $this = self;
                $body
            }
        }
    };
}

#[derive(Clone)]
pub(super) struct Pool {
    pub runs: Vec<JudgedPair>,
    /// Draws the decisions derived from the first run, not its numbers.
    pub derivation: Option<Derivation>,
    pub frame: Frame,
    pub metrics: [Metric; 2],
}

/// Most heat does not depend on the thresholds. Its overlay does, and [`Marks`] then asks for that alone.
impl PartialEq for Pool {
    fn eq(&self, other: &Self) -> bool {
        let any_criteria =
            !self.metrics.iter().any(|&metric| metric.depends_on_thresholds() || metric == Metric::FailRate);
        let same_run = |(own, other): (&JudgedPair, &JudgedPair)| {
            own == other || any_criteria && Arc::ptr_eq(&own.measured, &other.measured)
        };
        (&self.frame, self.metrics, self.derivation, self.runs.len())
            == (&other.frame, other.metrics, other.derivation, other.runs.len())
            && self.runs.iter().zip(&other.runs).all(same_run)
    }
}

impl Question for Pool {
    type Answer = Pooled;

    fn answer(&self, progress: &Progress) -> Result<Pooled> {
        let pair = &self.runs[0].pair;
        let decisions = self
            .derivation
            .map(|derivation| Decision::derive(pair, derivation)?.decisions(pair))
            .transpose()?;
        let metrics = decisions.as_ref().map_or(self.metrics, Picture::flip_metrics);
        Pooled::of(&self.runs, decisions.as_ref(), self.frame.clone(), metrics, progress)
    }
}

question!(Marks { runs: Vec<JudgedPair>, grid: Grid } -> Overlay, |this, progress| Overlay::of(&this.runs, &this.grid, progress));

question!(Distance { runs: Vec<JudgedPair> } -> Edge, |this, progress| Edge::of(&this.runs, progress));

question!(WorstList { judged: JudgedPair, metric: Metric } -> Vec<Ranked>, |this, progress| {
    worst(&this.judged, Tile::whole(this.judged.pair.shape()), this.metric, LIST_LEN, progress)
});

question!(Spots { judged: JudgedPair } -> Scatter, |this, progress| Scatter::of(&this.judged, progress));

question!(
    /// The pairs have atol and rtol set to 0, since the plane covers all their values.
    Plane { runs: Vec<JudgedPair>, shown: JudgedPair } -> TolerancePlane,
    |this, progress| TolerancePlane::of(&this.runs, &this.shown, progress)
);

question!(
    FlipList { loaded: Same<Loaded>, entry: usize, judged: JudgedPair, derivation: Option<Derivation> } -> (Option<Decision<'static>>, Changes),
    |this, progress| {
        let (pair, loaded) = (&this.judged.pair, &this.loaded.0.comparison.entries[this.entry].decision);
        let operands = loaded.clone().filter(|decision| matches!(decision, Decision::Operands(_)));
        let decision = this.derivation.map(|derivation| Decision::derive(pair, derivation)).transpose()?.or(operands);
        let changes = Changes::of(pair, decision.as_ref(), &this.judged.criteria, LIST_LEN, progress)?;
        Ok((decision, changes))
    }
);

question!(
    Why { loaded: Same<Loaded>, entry: usize, judged: Option<JudgedPair>, criteria: Criteria } -> Option<Explanation>,
    |this, progress| {
        let entry = &this.loaded.0.comparison.entries[this.entry];
        match (&this.judged, &entry.pair) {
            (Some(judged), _) => {
                let operands = entry.decision.as_ref().filter(|decision| matches!(decision, Decision::Operands(_)));
                let changes = operands.map(|operands| Changes::of(&judged.pair, Some(operands), &judged.criteria, LIST_LEN, progress));
                Explanation::of(judged, changes.transpose()?.as_ref(), progress).map(Some)
            }
            (None, Err(obstacle)) => Explanation::of_obstacle(obstacle, &this.criteria, progress).map(Some),
            (None, Ok(_)) => Ok(None),
        }
    }
);

/// Every rule, and each preset of the one that has them.
pub(super) fn rule_choices() -> Vec<(Rule, Option<Preset>)> {
    let presets =
        |rule| if rule == Rule::Nnapi { Preset::ALL.iter().copied().map(Some).collect() } else { vec![None] };
    Rule::ALL.iter().flat_map(|&rule| presets(rule).into_iter().map(move |preset| (rule, preset))).collect()
}

question!(
    /// The verdict under each of `criteria`.
    UnderEachRule { judged: JudgedPair, criteria: Vec<Criteria> } -> Vec<TensorReport>,
    |this, progress| {
        let pair = &this.judged.pair;
        let with_residuals = this.judged.under(this.judged.criteria.with(Threshold::Bias, 0.0), progress)?;
        let all_criteria: Vec<_> = this.criteria.iter().map(|criteria| pair.resolve(criteria)).collect();
        let tallies = recount(pair, &all_criteria, this.judged.bounds.as_ref(), progress)?;
        Ok(all_criteria.iter().zip(&tallies).map(|(criteria, tally)| verdict(&with_residuals, criteria, tally)).collect())
    }
);

pub(super) type Work = dyn Fn(&Progress) -> Result<Vec<Action>> + Send + Sync;

question!(
    /// Work that a key started, and the actions that follow from it.
    Task { work: Same<Work> } -> Vec<Action>,
    |this, progress| match (this.work.0)(progress) {
        Err(error) if !error.is_cancelled() => Ok(vec![Action::Complain(error.to_string())]),
        outcome => outcome,
    }
);
