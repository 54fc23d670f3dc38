//! Choosing from lists: elements, findings, rules, tensors and runs.

use std::sync::Arc;

use crate::analysis::diagnosis::Finding;
use crate::load::{Comparison, Entry};
use crate::spec::Criteria;
use crate::tui::action::{Action, View};
use crate::tui::app::App;
use crate::tui::questions::rule_choices;
use crate::tui::verdicts::Loaded;

impl App {
    fn findings(&self) -> &[Finding] {
        self.known
            .details
            .why
            .latest()
            .and_then(|why| why.as_ref().as_ref())
            .map_or(&[], |why| &why.diagnosis.findings)
    }

    fn row_count(&self) -> usize {
        let details = &self.known.details;
        match self.view {
            View::Flips => details.flips.latest().map_or(0, |found| found.1.flips.len()),
            View::Worst => details.worst.latest().map_or(0, |found| found.len()),
            View::Why => self.findings().len(),
            View::Tensors => self.listed_tensors().len(),
            View::Rules => rule_choices().len(),
            View::Map | View::Tolerance => 0,
        }
    }

    pub(in crate::tui) fn selected_row(&self) -> usize {
        match self.view {
            View::Tensors => {
                self.listed_tensors().iter().position(|&(name, _)| name == self.name()).unwrap_or(0)
            }
            view => self.rows[view as usize].min(self.row_count().saturating_sub(1)),
        }
    }

    /// The element that the selected row is about.
    fn selected_index(&self) -> Option<Vec<usize>> {
        let (details, row) = (&self.known.details, self.selected_row());
        match self.view {
            View::Worst => Some(details.worst.latest()?.get(row)?.index.clone()),
            View::Why => self.findings().get(row)?.index.clone(),
            View::Flips => {
                let flip = details.flips.latest()?.1.flips.get(row)?;
                let mut index = flip.index.clone();
                if let Some(axis) = self.argmax_axis().filter(|&axis| axis <= index.len()) {
                    index.insert(axis, flip.expected.to_f64() as usize);
                }
                Some(index)
            }
            _ => None,
        }
    }

    pub(super) fn select_row(&mut self, row: usize) {
        let Some(last) = self.row_count().checked_sub(1) else { return };
        self.rows[self.view as usize] = row.min(last);
        if self.view == View::Tensors {
            self.focus_on(self.listed_tensors()[row.min(last)].0);
        } else if let Some(index) = self.selected_index() {
            self.place_cursor(index);
        }
    }

    pub(super) fn open(&mut self) {
        let (from, row) = (self.view, self.selected_row());
        let axis = self.findings().get(row).and_then(|finding| finding.axis).filter(|_| from == View::Why);
        self.view = match (from, self.selected_index()) {
            (View::Rules, _) => return self.set_rule(rule_choices()[row].0, rule_choices()[row].1),
            (View::Tensors, _) if self.judged().is_none() => View::Why,
            (View::Tensors, _) if self.judged().is_some_and(|judged| judged.criteria.types.are_boolean()) => {
                View::Flips
            }
            (_, index) => {
                index.into_iter().for_each(|index| _ = self.place_cursor(index));
                View::Map
            }
        };
        self.came_from = Some(from);
        if let Some(axis) =
            axis.filter(|&axis| self.viewport.axes[0].is_some() && !self.viewport.axes.contains(&Some(axis)))
        {
            self.put_axis(0, axis);
        }
        self.keep_cursor_in_view(false);
    }

    pub(in crate::tui) fn focus_on(&mut self, name: usize) {
        let Some(loaded) = self.known.verdicts.latest().map(|verdicts| verdicts.loaded.clone()) else {
            return;
        };
        let tensor = Some((name, loaded.comparison.entries[loaded.names[name].start].name.clone()));
        if tensor != self.tensor {
            self.leave_what_if();
            // A zoomed or sliced view carries over to a tensor of the same shape, to follow one spot through layers.
            self.shape = self.shape.take().filter(|_| self.viewport.zoom > 0 || self.viewport.sliced);
            (self.tensor, self.run, self.task) = (tensor, None, None);
            (self.known.details, self.rows) = Default::default();
        }
    }

    pub(super) fn step_tensor(&mut self, step: isize, failing_only: bool) {
        let Some(verdicts) = self.known.verdicts.latest() else { return };
        let listed = self.listed_tensors();
        let here = listed.iter().position(|&(name, _)| name == self.name()).unwrap_or(0);
        let mut others =
            (1..=listed.len()).map(|away| listed[super::cycled(here, step * away as isize, listed.len())]);
        if let Some((name, _)) =
            others.find(|&(_, entry)| !failing_only || !verdicts.report.tensors[entry].passed)
        {
            self.focus_on(name);
        }
    }

    pub(super) fn select_run(&mut self, run: Option<usize>) {
        if self.run_count() > 1 {
            (self.run, self.task) = (run, None);
        }
    }

    pub(super) fn set_filter(&mut self, filter: &str) {
        self.filter = filter.into();
        let listed = self.listed_tensors();
        if let Some(&(first, _)) =
            listed.first().filter(|_| !listed.iter().any(|&(name, _)| name == self.name()))
        {
            self.focus_on(first);
        }
    }

    pub(super) fn leave_what_if(&mut self) {
        if self.what_if.take().is_some() {
            (self.known.details, self.known.what_if_survey, self.known.what_if_verdicts) = Default::default();
            self.task = None;
        }
    }

    pub(super) fn toggle_what_if(&mut self) {
        if self.what_if.is_some() {
            return self.leave_what_if();
        }
        let findings = self.findings();
        let chosen = findings
            .get(self.rows[View::Why as usize])
            .into_iter()
            .chain(findings)
            .find_map(|finding| finding.what_if.clone());
        let Some((what_if, focus)) = chosen.zip(self.real_focus()) else {
            return self.update(Action::Tell("No finding here proposes a transform.".into()));
        };
        let real = &focus.verdicts.loaded.comparison.entries[focus.entry];
        // The transform may change a dtype, which must not change the default thresholds.
        let thresholds = focus.judged().map(|judged| judged.criteria.thresholds).unwrap_or_default();
        let mut own = Criteria { objection: None, ..real.own.clone() };
        thresholds
            .given()
            .filter(|(threshold, _)| threshold.judges_elements())
            .for_each(|(threshold, value)| own.thresholds[threshold] = Some(value));
        let entry = Entry { pair: Ok(what_if.pair), own, decision: None, ..real.clone() };
        self.what_if = Some((
            what_if.label,
            Arc::new(Loaded::new(Comparison { entries: vec![entry], ..Comparison::default() })),
        ));
        (self.known.details, self.task) = Default::default();
        self.show(View::Map);
    }
}
