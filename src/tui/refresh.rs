//! After every message: asks for what the screen needs, most urgent first.

use std::sync::Arc;

use super::action::{Action, View};
use super::app::App;
use super::questions::*;
use super::scheduler::{Same, Scheduler, Slot};
use super::verdicts::{FirstScan, Load, Loaded, Recount};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::heatmap::{Frame, Overlay, Viewport};
use crate::load::{Derivation, Point, resolve_axis};
use crate::rule::{Judgement, Threshold};
use crate::spec::Policy;
use crate::tensor::{DType, Value, unravel};

/// The element under the cursor.
pub(super) struct Readout {
    pub point: Point,
    pub bits: [u64; 2],
    /// The codes of quantised sides, each with its real value.
    pub codes: [Option<(Value, f64)>; 2],
    /// `None` outside the region.
    pub judgement: Option<Judgement>,
}

impl Readout {
    fn of(judged: &JudgedPair, index: &[usize]) -> Result<Self> {
        let (pair, point) = (&judged.pair, judged.pair.point(index)?);
        let code = |side: usize| {
            let quantisation = pair.quantisation.as_ref()?;
            let codes = quantisation.codes[side].as_ref()?;
            let real = quantisation.dequantise(codes, DType::F64).get(index).ok()?.0;
            Some((codes.get(index).ok()?.0, real.to_f64()))
        };
        let judgement =
            pair.is_inside(index).then(|| judged.criteria.judge(point.expected, point.actual, point.step));
        Ok(Self {
            bits: [pair.expected.get(index)?.1, pair.actual.get(index)?.1],
            codes: [code(0), code(1)],
            judgement,
            point,
        })
    }
}

/// The answers about the tensor in focus. They are dropped when another comes into focus.
#[derive(Default)]
pub(super) struct Details {
    pub pooled: Slot<Pool>,
    marks: Slot<Marks>,
    pub edge: Slot<Distance>,
    pub worst: Slot<WorstList>,
    pub flips: Slot<FlipList>,
    pub plane: Slot<Plane>,
    pub spots: Slot<Spots>,
    pub rules: Slot<UnderEachRule>,
    pub why: Slot<Why>,
    pub readout: Option<Readout>,
    /// Whether the pooled heat came with the overlay for the thresholds of now.
    overlay_is_pooled: bool,
}

impl Details {
    /// The newest overlay that fits the pooled heat, and whether it is current.
    pub fn overlay(&self) -> Option<(&Overlay, bool)> {
        let pooled = self.pooled.latest()?;
        let fits = self.marks.question().is_some_and(|marks| marks.grid == pooled.frame.grid);
        Some(match self.marks.latest().filter(|_| fits && !self.overlay_is_pooled) {
            Some(overlay) => (overlay, !self.marks.is_stale()),
            None => (&pooled.overlay, self.overlay_is_pooled),
        })
    }
}

#[derive(Default)]
pub(super) struct Known {
    pub loaded: Slot<Load>,
    first_scan: Slot<FirstScan>,
    pub verdicts: Slot<Recount>,
    pub what_if_survey: Slot<FirstScan>,
    pub what_if_verdicts: Slot<Recount>,
    export: Slot<Task>,
    task: Slot<Task>,
    pub details: Details,
}

fn judge(
    slots: (&mut Slot<FirstScan>, &mut Slot<Recount>),
    scheduler: &mut Scheduler,
    loaded: Option<Arc<Loaded>>,
    policy: &Arc<Policy>,
) {
    let first_scan = loaded.map(|loaded| FirstScan { loaded: Same(loaded), policy: Same(policy.clone()) });
    let (scanned, earlier) = (slots.0.ask(scheduler, first_scan.clone()), slots.1.latest().cloned());
    slots.1.ask(
        scheduler,
        first_scan.zip(scanned).map(|(first_scan, scanned)| Recount {
            first_scan,
            scanned: Same(scanned),
            earlier,
        }),
    );
}

impl App {
    /// Whether the verdict and the map are in, so that only background work may be left.
    pub fn is_picture_complete(&self) -> bool {
        !self.scheduler.is_busy()
            || self.known.details.overlay().is_some_and(|(_, current)| current)
                && !self.known.details.edge.is_stale()
                && self.task.is_none()
    }

    /// Opens on what most needs looking at, and keeps the name in focus across reloads.
    fn find_tensor(&mut self) {
        let Some(verdicts) = self.known.verdicts.latest().cloned() else { return };
        let (names, tensors) = (&verdicts.loaded.names, &verdicts.report.tensors);
        let name_at = |name: usize| names.get(name).map(|runs| &tensors[runs.start].name);
        let found = match &self.tensor {
            Some((place, name)) if name_at(*place) == Some(name) => return,
            Some((place, name)) => (0..names.len())
                .find(|&other| name_at(other) == Some(name))
                .unwrap_or((*place).min(names.len() - 1)),
            None => {
                let first = names
                    .iter()
                    .position(|runs| tensors[runs.clone()].iter().any(|tensor| !tensor.passed))
                    .unwrap_or(0);
                if self.view == View::Map && names.len() > 1 {
                    self.view = View::Tensors;
                } else if self.view == View::Map && (tensors[0].flips.is_some() || self.derivation.is_some())
                {
                    self.view = View::Flips;
                }
                first
            }
        };
        self.focus_on(found);
    }

    fn fit_viewport(&mut self) {
        let Some(judged) = self.judged().filter(|judged| Some(judged.pair.shape()) != self.shape.as_deref())
        else {
            return;
        };
        let (shape, stats) = (judged.pair.shape().to_vec(), &judged.stats);
        let start = stats
            .nan
            .first
            .or(stats.infinite.first)
            .or(stats.strays.first)
            .or(stats.max_abs.as_ref().map(|peak| peak.offset));
        // Finding the worst mismatch takes a scan, which a large tensor should spend on its map.
        let seeks = judged.mismatches() > 0
            && judged.pair.len() <= 1 << 22
            && self.view != View::Flips
            && self.task.is_none();
        self.viewport = Viewport::new(&shape, start.map(|offset| unravel(offset, &shape)));
        (self.shape, self.known.details, self.cursor_is_unmoved) = (Some(shape), Details::default(), true);
        if seeks {
            self.go_to_worst(Action::Settle);
        }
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
        let (mut shape, mut cursor) =
            (self.shape.clone().filter(|shape| !shape.contains(&0))?, self.viewport.cursor.clone());
        let Some(axis) = self.argmax_axis() else { return Some((shape, self.viewport.clone())) };
        shape.remove(axis);
        cursor.remove(axis);
        let viewport = Viewport::new(&shape, Some(cursor));
        Some((shape, viewport))
    }

    pub fn frame(&self) -> Option<Frame> {
        self.mapped_view().map(|(shape, viewport)| viewport.frame(&shape, self.map_room()))
    }

    fn ask_details(&mut self) {
        let (view, metrics, frame) = (self.view, self.metrics(), self.frame());
        let focus = self.focus().filter(|_| !self.is_focus_stale());
        let judged = focus.and_then(|focus| focus.judged()).cloned();
        let shown = |wanted: View| judged.as_ref().filter(|_| view == wanted);
        let place = focus.map(|focus| (Same(focus.verdicts.loaded.clone()), focus.entry));
        let runs = focus.map(|focus| focus.runs()).filter(|runs| !runs.is_empty());
        let derivation = self.usable_derivation().filter(|_| view == View::Flips);

        let pool =
            focus.zip(frame).zip(shown(View::Map).or(shown(View::Flips))).map(|((focus, frame), judged)| {
                let runs =
                    if derivation.is_some() { vec![judged.elementwise()] } else { focus.mapped(metrics) };
                Pool { runs, derivation, frame, metrics }
            });
        let worst = shown(View::Worst)
            .map(|judged| WorstList { judged: judged.elementwise(), metric: self.worst_order() });
        let flips = place.clone().zip(shown(View::Flips)).map(|((loaded, entry), judged)| FlipList {
            loaded,
            entry,
            judged: judged.elementwise(),
            derivation,
        });
        let anywhere = |run: &JudgedPair| JudgedPair {
            criteria: run.criteria.with(Threshold::Atol, 0.0).with(Threshold::Rtol, 0.0),
            ..run.clone()
        };
        let plane =
            runs.as_ref().zip(shown(View::Tolerance).filter(|judged| judged.criteria.has_tolerances()));
        let plane = plane
            .map(|(runs, shown)| Plane { runs: runs.iter().map(anywhere).collect(), shown: anywhere(shown) });
        let spots = shown(View::Tolerance).map(|judged| Spots { judged: anywhere(judged).elementwise() });
        let rules = shown(View::Rules).map(|judged| UnderEachRule {
            judged: judged.clone(),
            criteria: self.criteria_under_each_rule(),
        });
        let why = place.map(|(loaded, entry)| {
            let own = &loaded.0.comparison.entries[entry];
            Why { criteria: self.policy.criteria(&own.name, &own.own), loaded, entry, judged: judged.clone() }
        });
        let readout = judged
            .as_ref()
            .filter(|judged| judged.pair.len() > 0)
            .map(|judged| Readout::of(judged, &self.viewport.cursor).ok());

        let (details, scheduler) = (&mut self.known.details, &mut self.scheduler);
        let is_pooled = details.pooled.ask(scheduler, pool.clone()).is_some();
        let pool = pool.filter(|_| is_pooled);
        let came_with_overlay = |pool: &Pool| {
            pool.derivation.is_some()
                || details.pooled.question().is_some_and(|asked| asked.runs == pool.runs)
        };
        details.overlay_is_pooled = pool.as_ref().is_some_and(came_with_overlay);
        let marks = pool
            .filter(|_| !details.overlay_is_pooled)
            .map(|pool| Marks { runs: pool.runs, grid: pool.frame.grid });
        details.marks.ask(scheduler, marks);
        details.worst.ask(scheduler, worst);
        details.flips.ask(scheduler, flips);
        details.edge.ask(scheduler, runs.map(|runs| Distance { runs }));
        details.spots.ask(scheduler, spots);
        details.plane.ask(scheduler, plane);
        details.rules.ask(scheduler, rules);
        details.why.ask(scheduler, why);
        details.readout = readout.unwrap_or_else(|| details.readout.take());
    }

    pub fn refresh(&mut self) {
        let (known, scheduler) = (&mut self.known, &mut self.scheduler);
        scheduler.start_round();
        let exported = known
            .export
            .ask(scheduler, self.exports.first().cloned())
            .inspect(|_| drop(self.exports.remove(0)));
        let load = Load { load: Same(self.session.load.clone()), version: self.inputs_version };
        let loaded = known.loaded.ask(scheduler, Some(load).filter(|_| !self.inputs_changing));
        if let (0, None, Some(error)) = (self.inputs_version, &loaded, &scheduler.failure) {
            self.exit = Some(Err(error.clone()));
        }
        judge((&mut known.first_scan, &mut known.verdicts), scheduler, loaded, &self.policy);
        let what_if = self.what_if.as_ref().map(|(_, loaded)| loaded.clone());
        judge((&mut known.what_if_survey, &mut known.what_if_verdicts), scheduler, what_if, &self.policy);
        self.find_tensor();
        self.fit_viewport();
        if !self.is_focus_stale() && !self.deferred.is_empty() {
            std::mem::take(&mut self.deferred).into_iter().for_each(|action| self.update(action));
            return self.refresh();
        }
        self.start_stepping();
        let done = self.known.task.ask(&mut self.scheduler, self.task.clone()).inspect(|_| self.task = None);
        if exported.is_some() || done.is_some() {
            exported
                .iter()
                .chain(&done)
                .flat_map(|actions| actions.iter())
                .for_each(|action| self.update(action.clone()));
            return self.refresh();
        }
        self.ask_details();
        // The list and the cursor should start on the same flip.
        if self.known.details.flips.current().is_some() && std::mem::take(&mut self.cursor_is_unmoved) {
            self.update(Action::SelectRow(0));
            return self.refresh();
        }
        self.scheduler.end_round();
    }
}
