//! Choosing from lists: elements, findings, axes, rules, tensors and runs.

use std::sync::Arc;

use super::cycle::cycled;
use crate::analysis::diagnosis::Picture;
use crate::check::TensorReport;
use crate::check::logits::positions_shape;
use crate::load::{Comparison, Entry};
use crate::spec::Criteria;
use crate::tensor::unravel;
use crate::tui::action::View;
use crate::tui::answers::Details;
use crate::tui::app::{App, ChosenTensor, Target, WhatIf};
use crate::tui::questions::rule_choices;
use crate::tui::verdicts::Loaded;

/// A longer profile moves by several bins at a time, so that each step shows.
const STEPS_ALONG_PROFILE: usize = 128;

impl App {
    /// The element that the selected row is about.
    fn selected_index(&self) -> Option<Vec<usize>> {
        let details = &self.known.details;
        let row = self.selected_row();
        match self.view {
            View::Worst => Some(details.worst.latest()?.get(row)?.index.clone()),
            View::Why => self.findings().get(row)?.index.clone(),
            View::Flips => {
                let flip = details.flips.latest()?.changes.flips.get(row)?;
                let mut index = flip.index.clone();
                if let Some(axis) = self.argmax_axis().filter(|&axis| axis <= index.len()) {
                    index.insert(axis, flip.expected.to_f64() as usize);
                }
                Some(index)
            }
            View::Logits => {
                let judged = self.judged()?;
                let axis = judged.pair.logits?;
                let position = judged.logits.as_ref()?.worst.get(row)?;
                let mut index = unravel(position.offset, &positions_shape(&judged.pair, axis));
                index.insert(axis, position.expected_top);
                Some(index)
            }
            _ => None,
        }
    }

    pub(super) fn select_row(&mut self, row: usize) {
        let Some(last) = self.row_count().checked_sub(1) else { return };
        self.rows[self.view as usize] = row.min(last);
        self.why_scroll = 0;
        if self.view == View::Tensors {
            self.focus_on(self.listed_tensors()[row.min(last)].name);
        } else if let Some(index) = self.selected_index() {
            self.place_cursor(index);
        }
    }

    /// Steps through the findings, and past the last one through the rest of the text.
    pub(super) fn scroll_why(&mut self, by: isize) {
        let is_on_last = self.selected_row() + 1 >= self.row_count();
        if by > 0 && is_on_last || by < 0 && self.why_scroll > 0 {
            let most = self.hotspots.iter().find_map(|(_, target)| match target {
                Target::Text { most_scroll } => Some(*most_scroll),
                _ => None,
            });
            self.why_scroll = self.why_scroll.saturating_add_signed(by).min(most.unwrap_or(0));
        } else {
            self.select_row(self.selected_row().saturating_add_signed(by));
        }
    }

    /// Puts the cursor in the bin that `choose` picks, given the cursor's own and the number of bins.
    pub(super) fn move_along_profile(&mut self, choose: impl FnOnce(usize, usize) -> usize) {
        let profiles = self.known.details.profiles.latest();
        let Some(profile) = profiles.and_then(|profiles| profiles.get(self.selected_row())) else { return };
        let mut index = self.viewport.cursor.clone();
        let bin = choose(profile.bin_of(index[profile.axis]), profile.bins()).min(profile.bins() - 1);
        index[profile.axis] = profile.indices(bin).start;
        self.task = None;
        self.place_cursor(index);
    }

    pub(super) fn step_along_profile(&mut self, by: isize) {
        self.move_along_profile(|bin, bins| {
            bin.saturating_add_signed(by * bins.div_ceil(STEPS_ALONG_PROFILE) as isize)
        });
    }

    /// Sets the map up to show what the selected finding is about.
    fn map_finding(&mut self) {
        let Some(finding) = self.findings().get(self.selected_row()) else { return };
        match (&finding.picture, finding.axis) {
            (&Picture::Fold { axis, period }, _) => self.viewport.fold_along(axis, period),
            (_, Some(axis)) => self.viewport.show_axis(axis),
            (_, None) => return,
        }
        self.axes_are_unchosen = false;
    }

    /// Goes to the worst element at the cursor's place on the selected axis.
    fn map_profile(&mut self) {
        let profiles = self.known.details.profiles.latest().cloned();
        let Some(profile) = profiles.as_ref().and_then(|profiles| profiles.get(self.selected_row())) else {
            return;
        };
        self.viewport.sliced |= !self.viewport.axes.contains(&Some(profile.axis));
        self.axes_are_unchosen = false;
        let bin = profile.bin_of(self.viewport.cursor[profile.axis]);
        self.seek_worst_along(profile.axis, profile.indices(bin));
    }

    pub(super) fn open(&mut self) {
        let from = self.view;
        if let Some(index) = self.selected_index() {
            self.place_cursor(index);
        }
        match from {
            View::Rules => {
                let (rule, preset) = rule_choices()[self.selected_row()];
                return self.set_rule(rule, preset);
            }
            View::Why => self.map_finding(),
            View::Axes => self.map_profile(),
            _ => {}
        }
        self.view = match (from, self.judged()) {
            (View::Tensors, None) => View::Why,
            (View::Tensors, Some(judged)) if judged.criteria.types.are_boolean() => View::Flips,
            _ => View::Map,
        };
        self.came_from = Some(from);
        self.follow_cursor();
    }

    pub(in crate::tui) fn focus_on(&mut self, name: usize) {
        let Some(loaded) = self.known.verdicts.latest().map(|verdicts| &verdicts.loaded) else { return };
        let Some(runs) = loaded.names.get(name) else { return };
        let tensor =
            Some(ChosenTensor { place: name, name: loaded.comparison.entries[runs.start].name.clone() });
        if tensor != self.tensor {
            self.leave_what_if();
            // A zoomed or sliced view carries over to a tensor of the same shape, to follow one spot through layers.
            self.shape = self.shape.take().filter(|_| self.viewport.zoom > 0 || self.viewport.sliced);
            self.tensor = tensor;
            self.run = None;
            self.rows = Default::default();
            self.forget_details();
        }
    }

    fn forget_details(&mut self) {
        self.known.details = Details::default();
        self.task = None;
        self.why_scroll = 0;
    }

    /// Goes to the next tensor that `is_wanted`.
    pub(super) fn step_tensor(&mut self, step: isize, is_wanted: fn(&TensorReport) -> bool) {
        let Some(verdicts) = self.known.verdicts.latest() else { return };
        let listed = self.listed_tensors();
        let here = listed.iter().position(|listed| listed.name == self.name()).unwrap_or(0);
        let mut others =
            (1..=listed.len()).map(|away| listed[cycled(here, step * away as isize, listed.len())]);
        if let Some(found) = others.find(|other| is_wanted(&verdicts.report.tensors[other.entry])) {
            self.focus_on(found.name);
        }
    }

    pub(super) fn select_run(&mut self, run: Option<usize>) {
        if self.run_count() > 1 {
            self.run = run;
            self.task = None;
        }
    }

    /// The worst of all comes between the last run and the first.
    pub(super) fn step_run(&mut self, step: isize) {
        let place = cycled(self.run.map_or(0, |run| run + 1), step, self.run_count() + 1);
        self.select_run(place.checked_sub(1));
    }

    pub(super) fn set_filter(&mut self, filter: &str) {
        self.filter = filter.into();
        let listed = self.listed_tensors();
        let hides_focus = listed.iter().all(|listed| listed.name != self.name());
        if hides_focus && let Some(first) = listed.first() {
            self.focus_on(first.name);
        }
    }

    pub(super) fn leave_what_if(&mut self) {
        if self.what_if.take().is_some() {
            self.known.what_if_scan = Default::default();
            self.known.what_if_verdicts = Default::default();
            self.forget_details();
        }
    }

    pub(super) fn toggle_what_if(&mut self) {
        if self.what_if.is_some() {
            return self.leave_what_if();
        }
        let findings = self.findings();
        let selected = findings.get(self.rows[View::Why as usize]);
        let chosen = selected.into_iter().chain(findings).find_map(|finding| finding.what_if.clone());
        let Some((what_if, focus)) = chosen.zip(self.real_focus()) else {
            return self.tell("No finding here proposes a transform.");
        };
        let real = &focus.verdicts.loaded.comparison.entries[focus.entry];
        // The transform may change a dtype, which must not change the default thresholds.
        let thresholds = focus.judged().map(|judged| judged.criteria.thresholds).unwrap_or_default();
        let mut own = Criteria { objection: None, ..real.own.clone() };
        for (threshold, value) in thresholds.given().filter(|(threshold, _)| threshold.judges_elements()) {
            own.thresholds[threshold] = Some(value);
        }
        let entry = Entry { pair: Ok(what_if.pair), own, decision: None, ..real.clone() };
        let comparison = Comparison { entries: vec![entry], ..Comparison::default() };
        self.what_if = Some(WhatIf { label: what_if.label, loaded: Arc::new(Loaded::new(comparison)) });
        self.forget_details();
        self.show(View::Map);
    }
}
