//! Choosing from lists: rows, tensors, runs and what-ifs.

use std::sync::Arc;

use crate::load::{Comparison, Entry};
use crate::spec::Criteria;
use crate::tui::action::{Action, View};
use crate::tui::answers::Details;
use crate::tui::app::{App, ChosenTensor, WhatIf};
use crate::tui::cycle::cycled;
use crate::tui::verdicts::Loaded;

impl App {
    pub fn row_count(&self) -> usize {
        (self.definition().row_count)(self)
    }

    pub fn selected_row(&self) -> usize {
        (self.definition().selected_row)(self)
    }

    /// The cursor goes to the element that the row is about.
    pub fn select_row(&mut self, row: usize) {
        let Some(last) = self.row_count().checked_sub(1) else { return };
        self.rows[self.view as usize] = row.min(last);
        if let Some(index) = (self.definition().index_in_row)(self, row.min(last)) {
            self.place_cursor(index);
        }
    }

    pub fn step_row(&mut self, by: isize) {
        self.update(Action::SelectRow(self.selected_row().saturating_add_signed(by)));
    }

    /// Shows the selected row's element on the map.
    pub fn open(&mut self) {
        if self.row_count() > 0 {
            self.select_row(self.selected_row());
            self.go_on_to(View::Map);
        }
    }

    /// Shows a view, from which Esc comes back.
    pub fn go_on_to(&mut self, view: View) {
        self.came_from = Some(std::mem::replace(&mut self.view, view));
        self.follow_cursor();
    }

    pub fn focus_on(&mut self, name: usize) {
        let Some(loaded) = self.answers.verdicts.latest().map(|verdicts| &verdicts.loaded) else { return };
        let Some(runs) = loaded.names.get(name) else { return };
        self.focus_on_name(loaded.comparison.entries[runs.start].name.clone());
    }

    pub fn focus_on_name(&mut self, name: String) {
        let place = self.answers.verdicts.latest().and_then(|verdicts| verdicts.loaded.place_of(&name));
        let tensor = Some(ChosenTensor { place, name });
        if tensor != self.tensor {
            self.leave_what_if();
            // A zoomed or sliced view carries over to a tensor of the same shape, to follow one spot through layers.
            self.is_viewport_made &= self.viewport.zoom > 0 || self.viewport.sliced;
            self.tensor = tensor;
            self.run = None;
            self.rows = Default::default();
            self.forget_details();
        }
    }

    fn forget_details(&mut self) {
        self.details = Details::default();
        self.task = None;
    }

    pub fn select_run(&mut self, run: Option<usize>) {
        if self.run_count() > 1 {
            self.run = run;
            self.task = None;
        }
    }

    /// The worst of all comes between the last run and the first.
    pub fn step_run(&mut self, step: isize) {
        let place = cycled(self.run.map_or(0, |run| run + 1), step, self.run_count() + 1);
        self.select_run(place.checked_sub(1));
    }

    pub fn leave_what_if(&mut self) {
        if self.what_if.take().is_some() {
            self.answers.what_if_scan = Default::default();
            self.answers.what_if_verdicts = Default::default();
            self.forget_details();
        }
    }

    pub fn toggle_what_if(&mut self) {
        if self.what_if.is_some() {
            return self.leave_what_if();
        }
        let findings = self.findings();
        let selected = findings.get(self.rows[View::Why as usize]);
        let chosen = selected.into_iter().chain(findings).find_map(|finding| finding.what_if.clone());
        let Some((what_if, focus)) = chosen.zip(self.real_focus()) else {
            return self.tell("No finding here proposes a transform.");
        };
        let real = focus.loaded_entry();
        // The transform may change a dtype, which must not change the default thresholds.
        let thresholds = focus.judged().map(|judged| judged.criteria.thresholds).unwrap_or_default();
        let mut own = Criteria { objection: None, ..Criteria::clone(&real.own) };
        for (threshold, value) in thresholds.given().filter(|(threshold, _)| threshold.judges_elements()) {
            own.thresholds[threshold] = Some(value);
        }
        let entry = Entry { pair: Ok(what_if.pair), decision: None, ..real.clone() }.with_own(own);
        let comparison = Comparison { entries: vec![entry], ..Comparison::default() };
        self.what_if = Some(WhatIf { label: what_if.label, loaded: Arc::new(Loaded::new(comparison)) });
        self.forget_details();
        self.show(View::Map);
    }
}
