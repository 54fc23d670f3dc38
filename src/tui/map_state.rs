//! What the map shows, as it follows from the state.

use super::action::View;
use super::app::App;
use crate::analysis::Metric;
use crate::heatmap::{Frame, Pooling, Viewport};
use crate::load::{Derivation, resolve_axis};

/// Numbers that stand for more elements than this are not shown unasked, since each must be looked up.
const MOST_FOR_DIGITS: usize = 1 << 20;
/// Until the user zooms in, each may stand for only this many. The worst of hundreds says little.
const MOST_FOR_EACH_NUMBER: usize = 8;

impl App {
    /// The pairs of metrics that `m` steps through.
    pub fn metric_pairs(&self) -> Vec<[Metric; 2]> {
        use Metric::*;
        let Some(judged) = self.judged() else { return vec![[Absolute, Relative]] };
        let types = judged.criteria.types;
        let first = if judged.pair.dequantised().is_some() { Steps } else { Absolute };
        let errors = [first, Metric::relative_under(&judged.criteria)];
        let mut pairs = if types.are_boolean() {
            vec![[Absolute, Signed], Metric::SIDES]
        } else if types.are_complex() {
            vec![errors, [Magnitude, Phase], [Absolute, OverAllowed], Metric::SIDES]
        } else {
            vec![errors, [Signed, Steps], [Absolute, OverAllowed], Metric::SIDES, [Ratio, Signed]]
        };
        if self.run_count() > 1 {
            pairs.insert(1, [FailRate, Spread]);
        }
        pairs
    }

    /// Unless the user chooses: the two sides where there is room for their digits, and else the errors.
    pub fn suited_metrics(&self) -> [Metric; 2] {
        let viewport = &self.viewport;
        let has_room = self.frame().is_some_and(|frame| {
            let most =
                if viewport.zoom > 0 { MOST_FOR_DIGITS } else { MOST_FOR_EACH_NUMBER * frame.grid.len() };
            frame.is_readable && frame.grid.window.len() <= most
        });
        let is_plain =
            viewport.fold.is_none() && viewport.facets.is_none() && viewport.pooling == Pooling::Max;
        let is_real = self.judged().is_some_and(|judged| !judged.criteria.types.are_complex());
        if has_room && is_plain && is_real { Metric::SIDES } else { self.metric_pairs()[0] }
    }

    pub fn chosen_metrics(&self) -> [Metric; 2] {
        let chosen = self.metric_pair.and_then(|nth| self.metric_pairs().get(nth).copied());
        chosen.unwrap_or_else(|| self.suited_metrics())
    }

    /// What the map on screen shows. A view without one would save the Map view's.
    pub fn metrics(&self) -> [Metric; 2] {
        self.view.definition().metrics.unwrap_or(Self::chosen_metrics)(self)
    }

    /// The axis that the Flips view's map lacks, because it shows an argmax.
    pub fn argmax_axis(&self) -> Option<usize> {
        match self.usable_derivation().filter(|_| self.view == View::Flips)? {
            Derivation::Argmax(axis) => resolve_axis(axis, self.shape.as_ref()?).ok(),
            Derivation::Threshold(_) => None,
        }
    }

    /// The shape that the map on screen shows, and its viewport.
    pub fn mapped_view(&self) -> Option<(Vec<usize>, Viewport)> {
        let mut shape = self.shape.clone().filter(|shape| !shape.contains(&0))?;
        let Some(axis) = self.argmax_axis() else { return Some((shape, self.viewport.clone())) };
        let mut cursor = self.viewport.cursor.clone();
        shape.remove(axis);
        cursor.remove(axis);
        let viewport = Viewport::new(&shape, Some(cursor));
        Some((shape, viewport))
    }

    pub fn frame(&self) -> Option<Frame> {
        self.mapped_view().map(|(shape, viewport)| viewport.frame(&shape, self.map_room()))
    }

    /// What each axis is doing, and what a pixel holds.
    pub fn describe_map(&self) -> [String; 2] {
        let axes = self
            .mapped_view()
            .zip(self.judged())
            .map(|((shape, viewport), judged)| viewport.describe(&shape, &judged.pair));
        [axes, self.frame().map(|frame| frame.describe())].map(Option::unwrap_or_default)
    }
}
