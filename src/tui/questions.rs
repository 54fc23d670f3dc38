//! What the views ask about the tensor in focus.

use std::sync::Arc;

use super::action::Action;
use super::desk::{Question, Same};
use super::verdicts::Loaded;
use crate::analysis::flips::Changes;
use crate::analysis::map::{Frame, Grid, Overlay};
use crate::analysis::tuning::{Edge, Landscape, Scatter};
use crate::analysis::{Explanation, Metric, Ranked, Subject, worst};
use crate::compare::{Decision, Derivation, TensorReport, Watch, recount, verdict};
use crate::error::Result;
use crate::report::picture::{Picture, Pooled};
use crate::rule::{Criteria, Knob, Preset, Rule};
use crate::tensor::Tile;

/// The longest list that a view shows.
pub(super) const LIST_LEN: usize = 1000;

/// Declares a question whose fields all matter to its answer.
macro_rules! question {
    ($(#[$doc:meta])* $name:ident { $($field:ident: $kind:ty),* } -> $answer:ty, |$this:ident, $watch:ident| $body:expr) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq)]
        pub(super) struct $name {
            $(pub $field: $kind),*
        }

        impl Question for $name {
            type Answer = $answer;

            fn answer(&self, $watch: &Watch) -> Result<$answer> {
                let $this = self;
                $body
            }
        }
    };
}

#[derive(Clone)]
pub(super) struct Pool {
    pub runs: Vec<Subject>,
    /// Draws the decisions derived from the first run, not its numbers.
    pub derivation: Option<Derivation>,
    pub frame: Frame,
    pub metrics: [Metric; 2],
}

/// Most heat does not depend on the thresholds. Its overlay does, and [`Marks`] then asks for that alone.
impl PartialEq for Pool {
    fn eq(&self, other: &Self) -> bool {
        let any_terms =
            !self.metrics.iter().any(|&metric| metric.depends_on_thresholds() || metric == Metric::FailRate);
        let same_run = |(own, other): (&Subject, &Subject)| {
            own == other || any_terms && Arc::ptr_eq(&own.measured, &other.measured)
        };
        (&self.frame, self.metrics, self.derivation, self.runs.len())
            == (&other.frame, other.metrics, other.derivation, other.runs.len())
            && self.runs.iter().zip(&other.runs).all(same_run)
    }
}

impl Question for Pool {
    type Answer = Pooled;

    fn answer(&self, watch: &Watch) -> Result<Pooled> {
        let pair = &self.runs[0].pair;
        let decisions = self
            .derivation
            .map(|derivation| Decision::derive(pair, derivation)?.decisions(pair))
            .transpose()?;
        let metrics = decisions.as_ref().map_or(self.metrics, Picture::flip_metrics);
        Pooled::of(&self.runs, decisions.as_ref(), self.frame.clone(), metrics, watch)
    }
}

question!(Marks { runs: Vec<Subject>, grid: Grid } -> Overlay, |this, watch| Overlay::of(&this.runs, &this.grid, watch));

question!(Distance { runs: Vec<Subject> } -> Edge, |this, watch| Edge::of(&this.runs, watch));

question!(WorstList { subject: Subject, metric: Metric } -> Vec<Ranked>, |this, watch| {
    worst(&this.subject, Tile::whole(this.subject.pair.shape()), this.metric, LIST_LEN, watch)
});

question!(Spots { subject: Subject } -> Scatter, |this, watch| Scatter::of(&this.subject, watch));

question!(
    /// The subjects have atol and rtol set to 0, since the plane covers all their values.
    Plane { runs: Vec<Subject>, shown: Subject } -> Landscape,
    |this, watch| Landscape::of(&this.runs, &this.shown, watch)
);

question!(
    FlipList { loaded: Same<Loaded>, entry: usize, subject: Subject, derivation: Option<Derivation> } -> (Option<Decision<'static>>, Changes),
    |this, watch| {
        let (pair, loaded) = (&this.subject.pair, &this.loaded.0.comparison.entries[this.entry].decision);
        let operands = loaded.clone().filter(|decision| matches!(decision, Decision::Operands(_)));
        let decision = this.derivation.map(|derivation| Decision::derive(pair, derivation)).transpose()?.or(operands);
        let changes = Changes::of(pair, decision.as_ref(), &this.subject.terms, LIST_LEN, watch)?;
        Ok((decision, changes))
    }
);

question!(
    Why { loaded: Same<Loaded>, entry: usize, subject: Option<Subject>, criteria: Criteria } -> Option<Explanation>,
    |this, watch| {
        let entry = &this.loaded.0.comparison.entries[this.entry];
        match (&this.subject, &entry.pair) {
            (Some(subject), _) => {
                let operands = entry.decision.as_ref().filter(|decision| matches!(decision, Decision::Operands(_)));
                let changes = operands.map(|operands| Changes::of(&subject.pair, Some(operands), &subject.terms, LIST_LEN, watch));
                Explanation::of(subject, changes.transpose()?.as_ref(), watch).map(Some)
            }
            (None, Err(obstacle)) => Explanation::of_obstacle(obstacle, &this.criteria, watch).map(Some),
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
    UnderEachRule { subject: Subject, criteria: Vec<Criteria> } -> Vec<TensorReport>,
    |this, watch| {
        let pair = &this.subject.pair;
        let with_residuals = this.subject.under(this.subject.terms.with(Knob::Bias, 0.0), watch)?;
        let all_terms: Vec<_> = this.criteria.iter().map(|criteria| pair.terms(criteria)).collect();
        let tallies = recount(pair, &all_terms, this.subject.bounds.as_ref(), watch)?;
        Ok(all_terms.iter().zip(&tallies).map(|(terms, tally)| verdict(pair, terms, &with_residuals.stats, tally)).collect())
    }
);

pub(super) type Work = dyn Fn(&Watch) -> Result<Vec<Action>> + Send + Sync;

question!(
    /// Work that a key started, and the actions that follow from it.
    Errand { work: Same<Work> } -> Vec<Action>,
    |this, watch| match (this.work.0)(watch) {
        Err(error) if !error.is_cancelled() => Ok(vec![Action::Complain(error.to_string())]),
        outcome => outcome,
    }
);
