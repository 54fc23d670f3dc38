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
    /// The shape that the viewport was made for.
    pub fn shape(&self) -> Option<&[usize]> {
        self.is_viewport_made.then_some(&self.viewport.shape)
    }

    /// Whether the viewport was made for the tensor in focus, and that has an element for the cursor to be on.
    pub fn has_cursor(&self) -> bool {
        self.has_elements() && self.judged().map(|judged| judged.pair.shape()) == self.shape()
    }

    pub fn has_hidden_axes(&self) -> bool {
        self.is_viewport_made && !self.viewport.hidden_axes().is_empty()
    }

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
        self.definition().metrics.unwrap_or(Self::chosen_metrics)(self)
    }

    /// The axis that the Flips view's map lacks, because it shows an argmax.
    pub fn argmax_axis(&self) -> Option<usize> {
        match self.usable_derivation().filter(|_| self.view == View::Flips)? {
            Derivation::Argmax(axis) => resolve_axis(axis, self.shape()?).ok(),
            Derivation::Threshold(_) => None,
        }
    }

    /// That of the map on screen, which may lack an axis of the tensor.
    pub fn shown_viewport(&self) -> Option<Viewport> {
        let mut shape = self.shape().filter(|shape| !shape.contains(&0))?.to_vec();
        let Some(axis) = self.argmax_axis() else { return Some(self.viewport.clone()) };
        let mut cursor = self.viewport.cursor.clone();
        shape.remove(axis);
        cursor.remove(axis);
        Some(Viewport::new(&shape, Some(cursor)))
    }

    pub fn frame(&self) -> Option<Frame> {
        Some(self.shown_viewport()?.frame(self.map_room()))
    }

    /// What each axis is doing, and what a pixel holds.
    pub fn describe_map(&self) -> [String; 2] {
        let shown = self.shown_viewport().zip(self.judged());
        let axes = shown.map(|(viewport, judged)| viewport.describe(&judged.pair));
        [axes, self.frame().map(|frame| frame.describe())].map(Option::unwrap_or_default)
    }
}
