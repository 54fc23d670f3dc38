//! The state of the screen, and what follows from it directly.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use ratatui::layout::Rect;

use super::Session;
use super::action::{Action, Prompt, View};
use super::events::Message;
use super::questions::Task;
use super::refresh::Known;
use super::scheduler::Scheduler;
use super::theme::Theme;
use super::verdicts::{Loaded, Verdicts};
use crate::analysis::Metric;
use crate::check::JudgedPair;
use crate::check::TensorReport;
use crate::error::Result;
use crate::heatmap::Viewport;
use crate::heatmap::picture::{Marking, Picture};
use crate::load::{Decision, Derivation, Entry};
use crate::rule::{ResolvedCriteria, Threshold};
use crate::spec::{Pattern, Policy};
use crate::text::natural_order;

#[derive(Default)]
pub(super) enum Mode {
    #[default]
    Normal,
    Typing(Prompt, tui_input::Input),
    /// With how far it is scrolled.
    Help(usize),
    Popup(&'static str, Vec<String>),
}

/// What a click on some part of the screen means.
#[derive(Clone, PartialEq)]
pub(super) enum Target {
    Action(Action),
    Slider(Threshold),
    Map,
    /// With the powers of ten at the bottom and the top of its atol axis.
    Plane(f64, f64),
}

pub(super) type Hotspots = Vec<(Rect, Target)>;

/// The orders of the Tensors view.
pub(super) const TENSOR_ORDERS: [&str; 5] = ["running order", "mismatches", "max error", "SQNR", "name"];

/// One name of a judged comparison, and the runs of it that are on screen.
#[derive(Clone, Copy)]
pub(super) struct Focus<'a> {
    pub verdicts: &'a Verdicts,
    pub name: usize,
    /// The selected run's entry, or the worst run's.
    pub entry: usize,
    all_runs: bool,
}

impl<'a> Focus<'a> {
    pub fn judged(self) -> Option<&'a JudgedPair> {
        self.verdicts.pairs[self.entry].as_ref().ok()
    }

    pub fn report(self) -> &'a TensorReport {
        &self.verdicts.report.tensors[self.entry]
    }

    /// The runs that are like the one in focus, with their places among all the runs.
    pub fn alike(self) -> impl Iterator<Item = (usize, &'a JudgedPair)> {
        let runs = self.verdicts.pairs[self.verdicts.loaded.names[self.name].clone()].iter().enumerate();
        runs.filter_map(move |(nth, run)| {
            let (own, run) = (self.judged()?, run.as_ref().ok()?);
            (run.pair.shape() == own.pair.shape()
                && run.criteria.types.are_boolean() == own.criteria.types.are_boolean())
            .then_some((nth, run))
        })
    }

    pub fn runs(self) -> Vec<JudgedPair> {
        self.alike().map(|(_, run)| run.clone()).collect()
    }

    /// The runs that a map of `metrics` pools, without their budgets.
    pub fn mapped(self, metrics: [Metric; 2]) -> Vec<JudgedPair> {
        match metrics[0] {
            Metric::FailRate => self.alike().map(|(_, run)| run.elementwise()).collect(),
            _ if self.all_runs => self.alike().map(|(_, run)| run.elementwise()).collect(),
            _ => self.judged().map(JudgedPair::elementwise).into_iter().collect(),
        }
    }
}

pub(super) struct App {
    pub session: Session,
    pub theme: Theme,
    /// Columns and rows.
    pub size: (u16, u16),
    /// A new one replaces it on every change, so that questions can tell by its address.
    pub policy: Arc<Policy>,
    pub derivation: Option<Derivation>,

    pub view: View,
    /// Where Esc returns to.
    pub came_from: Option<View>,
    pub mode: Mode,
    /// The name in focus. Its place may change when the inputs are reloaded.
    pub tensor: Option<(usize, String)>,
    /// `None` is the worst of all.
    pub run: Option<usize>,
    pub viewport: Viewport,
    /// The shape that the viewport was made for.
    pub shape: Option<Vec<usize>>,
    /// Whether the cursor is still where it started.
    pub cursor_is_unmoved: bool,
    pub metric_pair: usize,
    pub marking: Marking,
    pub tile: Option<[usize; 2]>,
    /// For each view, its selected row and its order.
    pub rows: [usize; View::ALL.len()],
    pub orders: [usize; View::ALL.len()],
    pub filter: String,
    /// What was done, and the comparison of one pair that results.
    pub what_if: Option<(String, Arc<Loaded>)>,
    /// A message for the footer, and whether it is a complaint.
    pub notice: Option<(String, bool)>,

    pub inputs_version: u64,
    pub inputs_changing: bool,
    pub known: Known,
    pub scheduler: Scheduler,
    /// A search that the next one replaces, and mismatches still to step over.
    pub task: Option<Task>,
    pub pending_steps: isize,
    /// Files being written, which nothing cancels.
    pub exports: Vec<Task>,
    /// What was asked for too early, and waits for the verdict.
    pub deferred: Vec<Action>,

    pub hotspots: Hotspots,
    /// What the mouse is dragging, and where it last was.
    pub drag: Option<(Rect, Target, (u16, u16))>,
    pub to_copy: Option<String>,
    pub wants_suspend: bool,
    pub exit: Option<Result<u8>>,
}

impl App {
    pub fn new(session: Session, theme: Theme, size: (u16, u16), outbox: Sender<Message>) -> Self {
        let mut app = Self {
            policy: Arc::new(session.policy.clone()),
            derivation: session.derivation,
            session,
            theme,
            size,
            view: View::Map,
            came_from: None,
            mode: Mode::Normal,
            tensor: None,
            run: None,
            viewport: Viewport::default(),
            shape: None,
            cursor_is_unmoved: true,
            metric_pair: 0,
            marking: Marking::On,
            tile: None,
            rows: Default::default(),
            orders: Default::default(),
            filter: String::new(),
            what_if: None,
            notice: None,
            inputs_version: 0,
            inputs_changing: false,
            known: Known::default(),
            scheduler: Scheduler::new(outbox),
            task: None,
            pending_steps: 0,
            exports: Vec::new(),
            deferred: Vec::new(),
            hotspots: Vec::new(),
            drag: None,
            to_copy: None,
            wants_suspend: false,
            exit: None,
        };
        app.refresh();
        app
    }

    pub fn name(&self) -> usize {
        self.tensor.as_ref().map_or(0, |(name, _)| *name)
    }

    /// The real tensor in focus, as last judged.
    pub fn real_focus(&self) -> Option<Focus<'_>> {
        let verdicts = self.known.verdicts.latest()?;
        let name = self.name().min(verdicts.loaded.names.len() - 1);
        let runs = &verdicts.loaded.names[name];
        let entry =
            self.run.map_or_else(|| verdicts.worst_run(name), |run| (runs.start + run).min(runs.end - 1));
        Some(Focus { verdicts, name, entry, all_runs: self.run.is_none() })
    }

    /// What the views show: that, or its what-if.
    pub fn focus(&self) -> Option<Focus<'_>> {
        match self.what_if {
            Some(_) => Some(Focus {
                verdicts: self.known.what_if_verdicts.latest()?,
                name: 0,
                entry: 0,
                all_runs: false,
            }),
            None => self.real_focus(),
        }
    }

    pub fn is_focus_stale(&self) -> bool {
        if self.what_if.is_some() { &self.known.what_if_verdicts } else { &self.known.verdicts }.is_stale()
    }

    pub fn judged(&self) -> Option<&JudgedPair> {
        self.focus()?.judged()
    }

    /// The entry whose thresholds are shown. It is there as soon as the inputs are open.
    pub fn steering_entry(&self) -> Option<&Entry<'static>> {
        let verdicts = self
            .focus()
            .or(self.real_focus())
            .map(|focus| &focus.verdicts.loaded.comparison.entries[focus.entry]);
        verdicts
            .into_iter()
            .chain(&self.known.loaded.latest()?.comparison.entries)
            .find(|entry| entry.pair.is_ok())
    }

    /// The criteria as they are now, whatever has been counted yet.
    pub fn criteria(&self) -> Option<ResolvedCriteria> {
        self.steering_entry()?.criteria(&self.policy)
    }

    pub fn run_count(&self) -> usize {
        self.focus().map_or(1, |focus| focus.verdicts.loaded.names[focus.name].len())
    }

    /// The pairs of metrics that `m` steps through.
    pub fn metric_pairs(&self) -> Vec<[Metric; 2]> {
        use Metric::*;
        let Some(judged) = self.judged() else { return vec![[Absolute, Relative]] };
        let first = if judged.pair.dequantised().is_some() { Steps } else { Absolute };
        let mut pairs = match judged.criteria.types.are_boolean() {
            true => vec![[Absolute, Signed], [Expected, Actual]],
            false => vec![
                [first, Metric::relative_under(&judged.criteria)],
                [Signed, Steps],
                [Absolute, OverAllowed],
                [Expected, Actual],
            ],
        };
        if self.run_count() > 1 {
            pairs.insert(1, [FailRate, Spread]);
        }
        pairs
    }

    pub fn metrics(&self) -> [Metric; 2] {
        match self.judged().filter(|_| self.view == View::Flips) {
            Some(judged) => Picture::flip_metrics(&judged.pair),
            None => self.metric_pairs()[self.metric_pair % self.metric_pairs().len()],
        }
    }

    /// The derivation, if the tensor in focus can take it.
    pub fn usable_derivation(&self) -> Option<Derivation> {
        let pair = &self.judged()?.pair;
        self.derivation.filter(|&derivation| {
            Decision::derive(pair, derivation).and_then(|each| each.decisions(pair)).is_ok()
        })
    }

    pub fn worst_order(&self) -> Metric {
        let relative =
            self.judged().map_or(Metric::Relative, |judged| Metric::relative_under(&judged.criteria));
        [Metric::PastBound, Metric::Absolute, relative, Metric::Steps][self.orders[View::Worst as usize] % 4]
    }

    /// The names in the Tensors view, each with its worst run's entry, filtered and sorted.
    pub fn listed_tensors(&self) -> Vec<(usize, usize)> {
        let Some(verdicts) = self.known.verdicts.latest() else { return Vec::new() };
        let (filter, tensors) = (self.filter.to_lowercase(), &verdicts.report.tensors);
        let glob = Pattern::new(&filter).ok();
        let shown =
            |name: &str| name.contains(&filter) || glob.as_ref().is_some_and(|glob| glob.matches(name));
        let all = (0..verdicts.loaded.names.len()).map(|name| (name, verdicts.worst_run(name)));
        let mut listed: Vec<_> = all
            .filter(|&(_, entry)| filter.is_empty() || shown(&tensors[entry].name.to_lowercase()))
            .collect();
        let order = self.orders[View::Tensors as usize] % TENSOR_ORDERS.len();
        let badness = |tensor: &TensorReport| match order {
            _ if tensor.reason.is_some() => f64::INFINITY,
            1 => tensor.mismatches as f64,
            2 => tensor.max_abs.value.to_f64(),
            _ => -tensor.sqnr_db,
        };
        match order {
            0 => {}
            4 => listed.sort_by(|left, right| natural_order(&tensors[left.1].name, &tensors[right.1].name)),
            _ => {
                listed.sort_by(|left, right| badness(&tensors[right.1]).total_cmp(&badness(&tensors[left.1])))
            }
        }
        listed
    }
}
