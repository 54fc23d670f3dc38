//! After every message: asks for what the screen needs, most urgent first.

use std::sync::Arc;

use super::action::{Action, View};
use super::answers::{Details, Readout};
use super::app::{App, ChosenTensor, Mode};
use super::questions::*;
use super::scheduler::{Same, Scheduler, Slot};
use super::suite::Suite;
use super::verdicts::{FirstScan, Load, Loaded, Recount, Verdicts};
use crate::analysis::Explanation;
use crate::check::TensorReport;
use crate::heatmap::Viewport;
use crate::spec::Policy;
use crate::tensor::unravel;

/// Finding the worst mismatch takes a scan, which a larger tensor should spend on its map.
const MOST_TO_SEEK: usize = 1 << 22;

/// Asks for the first scan of `loaded`, and then for its counts under `policy`.
fn judge(
    scan: &mut Slot<FirstScan>,
    count: &mut Slot<Recount>,
    scheduler: &mut Scheduler,
    loaded: Option<Arc<Loaded>>,
    policy: &Arc<Policy>,
) {
    let first_scan = loaded.map(|loaded| FirstScan { loaded: Same(loaded), policy: Same(policy.clone()) });
    let scanned = scan.ask(scheduler, first_scan.clone()).map(Same);
    let earlier = count.latest().map(Arc::downgrade).unwrap_or_default();
    let recount =
        first_scan.zip(scanned).map(|(first_scan, scanned)| Recount { first_scan, scanned, earlier });
    count.ask(scheduler, recount);
}

impl App {
    /// Whether the verdict and the map are in, so that only background work may be left.
    pub fn is_picture_complete(&self) -> bool {
        let details = &self.details;
        let has_map = self.definition().metrics.is_some()
            && details.overlay().is_some_and(|(_, is_current)| is_current);
        !self.scheduler.is_busy() || has_map && !details.edge.is_stale() && self.task.is_none()
    }

    fn opening_view(&self) -> View {
        let Some(focus) = self.real_focus() else { return View::Tensors };
        let is_a_table = |suite: &Suite| suite.audit.rows.len() > 1 || focus.verdicts.report.passed;
        if focus.verdicts.loaded.names.len() > 1 || self.suite().is_some_and(is_a_table) {
            View::Tensors
        } else if self.experiment().is_some() {
            View::Why
        } else if focus.report().flips.is_some() || self.derivation.is_some() {
            View::Flips
        } else if focus.report().logits.is_some() {
            View::Logits
        } else if focus.entries().len() > 1 && focus.judged().is_some() {
            View::Runs
        } else {
            View::Map
        }
    }

    /// Opens on what most needs looking at, and keeps the name in focus across reloads.
    fn find_tensor(&mut self) {
        let Some(verdicts) = self.answers.verdicts.latest().cloned() else { return };
        let Verdicts { loaded, report, .. } = &*verdicts;
        let is_opening = self.tensor.is_none();
        match &self.tensor {
            Some(ChosenTensor { name, .. }) if loaded.place_of(name).or(self.assertion()).is_some() => {
                self.focus_on_name(name.clone());
            }
            _ if loaded.suite.is_some() => self.focus_on_assertion(0),
            Some(_) => self.focus_on(self.tensor_place().min(loaded.names.len() - 1)),
            None => {
                // A model's missing tensors say less than its first that differs.
                let has_values =
                    |tensor: &TensorReport| tensor.reason.is_none() || !loaded.comparison.is_model();
                let is_notable = |entry: &usize| !report.tensors[*entry].passed || report.entry.is_some();
                let first = report.first_to_show(has_values).filter(is_notable);
                let first = first.or(report.first_to_show(|_| true));
                self.focus_on(first.map_or(0, |entry| loaded.name_of(entry)));
            }
        }
        if is_opening && self.view == View::Map {
            self.view = self.opening_view();
        }
    }

    /// Makes a new viewport when the shape has changed, with the cursor on the most telling element.
    fn fit_viewport(&mut self) {
        let Some(judged) = self.judged().filter(|judged| Some(judged.pair.shape()) != self.shape()) else {
            return;
        };
        let shape = judged.pair.shape().to_vec();
        let stats = &judged.stats;
        let first_unusual = stats.nan.first.or(stats.infinite.first).or(stats.strays.first);
        let start = first_unusual.or(stats.max_abs.as_ref().map(|peak| peak.offset));
        let is_worth_seeking = judged.mismatches() > 0 && judged.pair.len() <= MOST_TO_SEEK;
        self.viewport = Viewport::new(&shape, start.map(|offset| unravel(offset, &shape)));
        self.axes_are_unchosen = !self.viewport.hidden_axes().is_empty();
        self.cursor_is_unmoved = true;
        self.is_viewport_made = true;
        self.details = Details::default();
        if is_worth_seeking && self.view != View::Flips && self.task.is_none() {
            self.go_to_worst(Action::Settle);
        }
    }

    pub fn ask_for_map(&mut self) {
        let derivation = self.usable_derivation().filter(|_| self.view == View::Flips);
        let metrics = self.metrics();
        let judged = self.counted();
        let pool = judged.zip(self.focus()).zip(self.frame()).map(|((judged, focus), frame)| {
            let runs = if derivation.is_some() { vec![judged.elementwise()] } else { focus.mapped(metrics) };
            PoolMap { runs, derivation, frame, metrics }
        });

        let details = &mut self.details;
        let is_pooled = details.pooled.ask(&mut self.scheduler, pool.clone()).is_some();
        let pool = pool.filter(|_| is_pooled);
        let came_with_overlay = |pool: &PoolMap| {
            pool.derivation.is_some()
                || details.pooled.question().is_some_and(|asked| asked.runs == pool.runs)
        };
        details.overlay_is_pooled = pool.as_ref().is_some_and(came_with_overlay);
        let overlay = pool
            .filter(|_| !details.overlay_is_pooled)
            .map(|pool| RecountedOverlay { runs: pool.runs, grid: pool.frame.grid });
        details.recounted_overlay.ask(&mut self.scheduler, overlay);
    }

    pub fn ask_for_edge(&mut self) {
        let question = self.counted_runs().map(|runs| FindEdge { runs });
        self.details.edge.ask(&mut self.scheduler, question);
    }

    pub fn ask_why(&mut self) -> Option<Arc<Explanation>> {
        let focus = self.counted_focus();
        let why = focus.map(|focus| Explain { verdicts: Same(focus.verdicts.clone()), entry: focus.entry });
        self.details.why.ask(&mut self.scheduler, why)
    }

    fn ask_details(&mut self) {
        // Questions run in the order of asking, so the view in sight goes first.
        (self.definition().ask)(self);
        self.ask_for_edge();
        self.ask_why();
        if let Some(judged) = self.counted() {
            self.details.readout = Readout::of(judged, &self.viewport.cursor).ok();
        }
    }

    fn ask_for_verdicts(&mut self) {
        let answers = &mut self.answers;
        let scheduler = &mut self.scheduler;

        let load = Load {
            load: Same(self.session.load.clone()),
            shape: self.policy.flags.setup.reshape.clone(),
            paths: self.session.paths.clone(),
            version: self.inputs_version,
        };
        let loaded = answers.loaded.ask(scheduler, Some(load).filter(|_| !self.inputs_changing));
        // Inputs that never opened end the program. After a failed reload it waits for the next one.
        if self.tensor.is_none()
            && self.inputs_version == 0
            && loaded.is_none()
            && let Some(error) = &scheduler.failure
        {
            self.exit = Some(Err(error.clone()));
        }
        judge(&mut answers.first_scan, &mut answers.verdicts, scheduler, loaded, &self.policy);
        let what_if = self.what_if.as_ref().map(|what_if| what_if.loaded.clone());
        judge(&mut answers.what_if_scan, &mut answers.what_if_verdicts, scheduler, what_if, &self.policy);
    }

    /// One round of questions. Returns the actions that its answers call for, which need another.
    fn ask_round(&mut self) -> Vec<Action> {
        self.scheduler.start_round();
        if let Some(actions) = self.answers.export.ask(&mut self.scheduler, self.exports.first().cloned()) {
            self.exports.remove(0);
            return actions.to_vec();
        }
        self.ask_for_verdicts();
        self.find_tensor();
        self.fit_viewport();
        if !self.is_focus_stale() && !self.deferred.is_empty() {
            return std::mem::take(&mut self.deferred);
        }
        self.start_stepping();
        if let Some(actions) = self.answers.task.ask(&mut self.scheduler, self.task.clone()) {
            self.task = None;
            return if actions.is_empty() { self.ask_round() } else { actions.to_vec() };
        }
        self.ask_details();
        if self.is_focus_stale() { Vec::new() } else { std::mem::take(&mut self.deferred) }
    }

    pub fn refresh(&mut self) {
        if let Some(popup) = self.waiting_popup.take_if(|_| matches!(self.mode, Mode::Normal)) {
            self.mode = popup;
        }
        loop {
            let actions = self.ask_round();
            if actions.is_empty() {
                return self.scheduler.end_round();
            }
            for action in actions {
                self.update(action);
            }
        }
    }
}
