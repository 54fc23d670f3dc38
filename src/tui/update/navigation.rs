//! Moving about a map, and choosing how it is laid out.

use std::sync::Arc;

use crate::analysis::diagnosis::Picture;
use crate::heatmap::Viewport;
use crate::spec::{NewShape, Policy};
use crate::tensor::{ravel, unravel};
use crate::text::{bracketed, counted};
use crate::tui::action::View;
use crate::tui::app::App;
use crate::tui::cycle::{cycled, place_after};

/// Unless told otherwise, a fold has the side of a warp, or on a short axis that of a fragment.
const USUAL_TILE: usize = 32;
const SMALL_TILE: usize = 8;

impl App {
    fn shape_with_cursor(&self) -> Option<Vec<usize>> {
        self.has_cursor().then(|| self.viewport.shape.clone())
    }

    pub fn show(&mut self, view: View) {
        if view == View::Runs
            && self.answers.verdicts.latest().is_some()
            && !(view.definition().has_tab)(self)
        {
            return self.tell("There is only one run. Give several actuals to compare runs.");
        }
        self.view = view;
        self.came_from = None;
        self.rows[View::Rules as usize] = self.rule_row();
        self.follow_cursor();
    }

    /// A shape that does not fit is refused, since it would turn the verdict into a failure to compare.
    pub fn reshape(&mut self, shape: Option<NewShape>) {
        if let Some((shape, judged)) = shape.as_ref().zip(self.judged()) {
            let elements = judged.pair.len();
            if shape.filled(elements).into_iter().try_fold(1, usize::checked_mul) != Some(elements) {
                return self.complain(format!("That shape does not hold {}.", counted(elements, "element")));
            }
        }
        let mut policy = Policy::clone(&self.policy);
        policy.flags.setup.reshape = shape;
        self.policy = Arc::new(policy);
        self.leave_what_if();
    }

    pub fn follow_cursor(&mut self) {
        if self.has_cursor() {
            self.viewport.follow(self.map_room());
        }
    }

    pub fn move_cursor(&mut self, by: [isize; 2]) {
        if self.has_cursor() {
            self.cursor_is_unmoved = false;
            self.viewport.step(self.map_room(), by);
            self.seek_worst_in_pixel();
        }
    }

    pub fn pan(&mut self, by: [isize; 2]) {
        if self.has_cursor() {
            self.viewport.pan(self.map_room(), by);
            self.seek_worst_in_pixel();
        }
    }

    pub fn zoom(&mut self, step: isize) {
        if self.has_cursor() {
            let room = self.map_room();
            let deepest = self.viewport.deepest_zoom(room);
            self.viewport.zoom = self.viewport.zoom.min(deepest).saturating_add_signed(step).min(deepest);
            self.viewport.centre(room);
        }
    }

    /// Zooms all the way out.
    pub fn fit(&mut self) {
        self.zoom(isize::MIN);
    }

    /// Returns whether the tensor has that index.
    pub fn place_cursor(&mut self, index: Vec<usize>) -> bool {
        let shape = &self.viewport.shape;
        let has_index = index.len() == shape.len() && index.iter().zip(shape).all(|(place, len)| place < len);
        if !has_index || !self.has_cursor() {
            return false;
        }
        let is_in_view = self.frame().is_some_and(|frame| frame.grid.pixel_of(&index).is_some());
        self.viewport.cursor = index;
        self.cursor_is_unmoved = false;
        match is_in_view {
            true => self.viewport.follow(self.map_room()),
            false => self.viewport.centre(self.map_room()),
        }
        true
    }

    pub fn go(&mut self, index: Vec<usize>) {
        let Some(shape) = self.shape_with_cursor() else { return };
        let index = match index[..] {
            [offset] if offset < shape.iter().product() => unravel(offset, &shape),
            _ => index,
        };
        self.task = None;
        if !self.place_cursor(index.clone()) {
            let complaint =
                format!("{} is not an index of the shape {}", bracketed(&index), bracketed(&shape));
            self.complain(complaint);
        } else if !matches!(self.view, View::Map | View::Flips) {
            self.came_from = Some(self.view);
            self.view = View::Map;
        }
    }

    pub fn step_axis(&mut self, side: usize) {
        if !self.has_cursor() || self.viewport.axes.contains(&None) {
            return self.tell("This tensor has no other axis to show.");
        }
        let shape = &self.viewport.shape;
        let now = self.viewport.axes[side].unwrap_or(0);
        let mut others =
            (1..shape.len()).map(|step| (now + step) % shape.len()).filter(|&axis| shape[axis] > 1);
        let hidden = others.clone().find(|&axis| !self.viewport.axes.contains(&Some(axis)));
        if let Some(axis) = hidden.or_else(|| others.next()) {
            self.viewport.put_axis(side, axis);
            self.axes_are_unchosen = false;
            self.fit();
        }
    }

    /// Runs through every slice of the other axes in order, with the pooled view between the last and the first.
    pub fn step_slice(&mut self, step: isize) {
        let Some(shape) = self.shape_with_cursor() else { return };
        let mut others = self.viewport.hidden_axes();
        others.retain(|&axis| Some(axis) != self.viewport.facets);
        if others.is_empty() {
            return self.tell("This map has only one slice.");
        }
        let lens: Vec<_> = others.iter().map(|&axis| shape[axis]).collect();
        let places: Vec<_> = others.iter().map(|&axis| self.viewport.cursor[axis]).collect();
        let count: usize = lens.iter().product();
        let here = if self.viewport.sliced { ravel(&places, &lens) } else { count };
        let next = cycled(here, step, count + 1);
        self.viewport.sliced = next < count;
        if self.viewport.sliced {
            for (axis, place) in others.into_iter().zip(unravel(next, &lens)) {
                self.viewport.cursor[axis] = place;
            }
        }
        self.seek_worst_in_pixel();
    }

    /// Runs through the leading axes, each over the last two, and then back to the pooled map.
    pub fn step_facets(&mut self) {
        let Some(shape) = self.shape_with_cursor() else { return };
        let viewport = &mut self.viewport;
        if viewport.hidden_axes().is_empty() {
            return self.tell("This tensor has no third axis for facets.");
        }
        let usual = Viewport::new(&shape, None);
        let leading = usual.hidden_axes();
        // A leading axis that the map opened on is the one that tells most, so it comes first.
        let shown = leading.iter().copied().rfind(|&axis| viewport.axes.contains(&Some(axis)));
        viewport.facets = match viewport.facets {
            None => shown.or(leading.last().copied()),
            Some(own) => leading.iter().copied().rfind(|&axis| axis < own),
        };
        viewport.axes = usual.axes;
        self.axes_are_unchosen = false;
        self.fit();
    }

    pub fn set_fold(&mut self, fold: Option<[usize; 2]>) {
        self.viewport.set_fold(fold);
        self.show(View::Map);
    }

    /// Folds by the period that a finding gives, or the grid of tiles, or a usual tile.
    pub fn toggle_fold(&mut self) {
        let Some(shape) = self.shape_with_cursor() else { return };
        let found = self.findings().iter().find_map(|finding| match finding.picture {
            Picture::Fold { axis, period } => Some((axis, period)),
            _ => None,
        });
        let usual = |axis: Option<usize>| match axis.map(|axis| shape[axis]) {
            Some(len) if len < 2 * USUAL_TILE => SMALL_TILE,
            _ => USUAL_TILE,
        };
        match (self.viewport.fold, self.tile, found) {
            (Some(_), ..) => return self.viewport.set_fold(None),
            (None, None, Some((axis, period))) => self.viewport.fold_along(axis, period),
            (None, tile, _) => self.viewport.set_fold(tile.or(Some(self.viewport.axes.map(usual)))),
        }
        self.tell("All tiles lie on one. :fold 16x8 sets their size, and F unfolds.");
    }

    pub fn step_metric(&mut self) {
        let pairs = self.metric_pairs();
        let next = place_after(&pairs, &self.metrics(), 1);
        self.metric_pair = (pairs[next] != self.suited_metrics()).then_some(next);
    }
}
