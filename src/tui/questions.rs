//! What the views ask about the tensor in focus.

use std::sync::Arc;

use super::action::Action;
use super::scheduler::{Question, Same};
use super::verdicts::Verdicts;
use crate::analysis::flips::Changes;
use crate::analysis::runs::Recurrence;
use crate::analysis::tuning::{Edge, Scatter, TolerancePlane};
use crate::analysis::{Explanation, Metric, Ranked, worst};
use crate::check::{JudgedPair, TensorReport, verdict};
use crate::error::{Result, error};
use crate::heatmap::picture::Picture;
use crate::heatmap::plot::{Chart, Cloud, Profile, telling_axes, trace};
use crate::heatmap::{Exhibit, Frame, Grid, MapExhibit, Overlay, Pooled, Proof, Room};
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

/// The heat of a map.
#[derive(Clone)]
pub(super) struct Pool {
    pub runs: Vec<JudgedPair>,
    /// Draws the decisions derived from the first run, not its numbers.
    pub derivation: Option<Derivation>,
    pub frame: Frame,
    pub metrics: [Metric; 2],
}

/// Most heat does not depend on the thresholds. Its overlay does, and [`RecountedOverlay`] then asks for that alone.
impl PartialEq for Pool {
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

question!(
    /// The overlay alone, for heat that was pooled under other thresholds.
    RecountedOverlay { runs: Vec<JudgedPair>, grid: Grid } -> Overlay,
    |this, progress| Overlay::of(&this.runs, &this.grid, progress)
);

question!(
    /// The threshold from which all the runs pass.
    Distance { runs: Vec<JudgedPair> } -> Edge,
    |this, progress| Edge::of(&this.runs, progress)
);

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
    /// The axes that a map should open on.
    TellingAxes { judged: JudgedPair } -> Vec<usize>,
    |this, progress| telling_axes(&this.judged, progress)
);

question!(Profiles { judged: JudgedPair } -> Vec<Profile>, |this, progress| Profile::of_each_axis(&this.judged, progress));

question!(ValueCharts { judged: JudgedPair } -> [Chart; 2], |this, progress| {
    let cloud = Cloud::of(&this.judged, progress)?;
    Ok([cloud.actual_chart(), cloud.error_chart()])
});

question!(Trace { judged: JudgedPair, window: Tile, axis: usize } -> [Chart; 2], |this, progress| {
    trace(&this.judged, this.window.clone(), this.axis, progress)
});

question!(
    Evidence { judged: JudgedPair, wanted: Option<Proof>, room: Room } -> Exhibit,
    |this, progress| Exhibit::of(&this.judged, this.wanted.as_ref(), this.room, progress)
);

question!(KlMap { judged: JudgedPair, axis: usize, room: Room } -> MapExhibit, |this, progress| {
    MapExhibit::of_kl(&this.judged, this.axis, this.room, progress)
});

question!(StayOrMove { runs: Vec<JudgedPair> } -> Option<Recurrence>, |this, progress| Recurrence::of(&this.runs, progress));

/// The decisions that changed.
pub(super) struct FoundFlips {
    /// How the decisions were made, if that is known.
    pub decision: Option<Decision<'static>>,
    pub changes: Changes,
}

question!(
    /// Without decisions, it lists the mismatches.
    FlipList { verdicts: Same<Verdicts>, entry: usize, derivation: Option<Derivation> } -> FoundFlips,
    |this, progress| {
        let scanned = this.verdicts.0.scanned[this.entry].deriving(this.derivation);
        let judged = scanned.judged().ok_or_else(|| error!("this tensor was not compared"))?;
        let decision = scanned.entry.decision.clone();
        let changes = Changes::of(&judged.pair, decision.as_ref(), &judged.criteria, LIST_LEN, progress)?;
        Ok(FoundFlips { decision, changes })
    }
);

question!(Why { verdicts: Same<Verdicts>, entry: usize } -> Explanation, |this, progress| {
    this.verdicts.0.scanned[this.entry].explain(progress)
});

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
        // Some rules limit the bias or the MSE. Setting such a limit makes the scan measure them.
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

impl Task {
    pub fn new(work: impl Fn(&Progress) -> Result<Vec<Action>> + Send + Sync + 'static) -> Self {
        Self { work: Same(Arc::new(work)) }
    }
}
