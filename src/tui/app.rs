//! The state of the screen, and what follows from it directly.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use ratatui::layout::{Position, Rect};

use super::action::{Action, Prompt, View};
use super::answers::{Answers, Details};
use super::events::Message;
use super::focus::Focus;
use super::graphics::Pixels;
use super::questions::Task;
use super::scheduler::{Question, Scheduler, Slot};
use super::session::Session;
use super::states::States;
use super::theme::Theme;
use super::verdicts::Loaded;
use crate::analysis::diagnosis::Finding;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::heatmap::{Axis, Marking, Viewport};
use crate::load::{Decision, Derivation, Entry};
use crate::rule::{ResolvedCriteria, Threshold};
use crate::spec::Policy;
use crate::text::joined;

#[derive(Default)]
pub(super) enum Mode {
    #[default]
    Normal,
    Typing(Prompt, tui_input::Input),
    Help,
    /// The rest of help, with how far it is scrolled.
    AllKeys(usize),
    Popup(&'static str, Vec<String>),
}

/// What a click on some part of the screen means.
#[derive(Clone, PartialEq)]
pub(super) enum Target {
    Action(Action),
    Slider(Threshold),
    Map,
    /// With its axis of atol.
    Plane(Axis),
    /// A row of a list that is a chart.
    AlongRow(usize),
    /// The text of the Why view, and how many lines it can scroll past the selected finding.
    Text {
        most_scroll: usize,
    },
}

pub(super) type Hotspots = Vec<(Rect, Target)>;

/// A message for the footer, which the next key clears.
pub(super) enum Notice {
    Remark(String),
    Complaint(String),
}

/// A comparison of one pair, with a finding's fault undone.
pub(super) struct WhatIf {
    /// What was done to the pair.
    pub label: String,
    pub loaded: Arc<Loaded>,
}

/// What the mouse is dragging.
#[derive(Clone)]
pub(super) struct Drag {
    pub area: Rect,
    pub target: Target,
    /// Where the mouse last had an effect.
    pub from: Position,
}

/// The tensor in focus. Its place among the names may change when the inputs are reloaded.
#[derive(PartialEq)]
pub(super) struct ChosenTensor {
    /// A capture that has only figures has none.
    pub place: Option<usize>,
    pub name: String,
}

pub(super) struct App {
    pub session: Session,
    pub theme: Theme,
    /// Columns and rows.
    pub size: (u16, u16),
    /// How the terminal shows images, if it does.
    pub pixels: Option<Pixels>,
    /// Counts keys and movements of the mouse.
    pub event_count: u64,
    /// A new one replaces it on every change, so that questions can tell by its address.
    pub policy: Arc<Policy>,
    pub derivation: Option<Derivation>,
    /// The limit without keys of its own that was set last.
    pub last_limit: Option<Threshold>,

    pub view: View,
    /// Where Esc returns to.
    pub came_from: Option<View>,
    pub mode: Mode,
    /// It is shown once the prompt closes.
    pub waiting_popup: Option<Mode>,
    pub tensor: Option<ChosenTensor>,
    /// `None` is the worst of all.
    pub run: Option<usize>,
    pub viewport: Viewport,
    /// Until it is, the next tensor to be judged gets a new one.
    pub is_viewport_made: bool,
    /// Whether the cursor is still where it started.
    pub cursor_is_unmoved: bool,
    /// Whether the map's axes are still those that it would have without a look at the error.
    pub axes_are_unchosen: bool,
    /// `None` is whatever suits the tensor and the zoom.
    pub metric_pair: Option<usize>,
    pub marking: Marking,
    pub tile: Option<[usize; 2]>,
    /// Whether the rows under the view have all their figures.
    pub shows_figures: bool,
    /// For each view, its selected row.
    pub rows: [usize; View::ALL.len()],
    /// What the user has chosen in the views. It holds for every tensor.
    pub choices: States,
    pub filter: String,
    pub what_if: Option<WhatIf>,
    pub notice: Option<Notice>,

    /// Counts the reloads of the files.
    pub inputs_version: u64,
    pub inputs_changing: bool,
    pub answers: Answers,
    pub details: Details,
    pub scheduler: Scheduler,
    /// A search, which the next one replaces.
    pub task: Option<Task>,
    /// The mismatches still to step over.
    pub pending_steps: isize,
    /// Files being written, which nothing cancels.
    pub exports: Vec<Task>,
    /// What was asked for too early, and waits for the verdict.
    pub deferred: Vec<Action>,

    pub hotspots: Hotspots,
    pub drag: Option<Drag>,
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
            pixels: None,
            event_count: 0,
            last_limit: None,
            view: View::Map,
            came_from: None,
            mode: Mode::Normal,
            waiting_popup: None,
            tensor: None,
            run: None,
            viewport: Viewport::default(),
            is_viewport_made: false,
            cursor_is_unmoved: true,
            axes_are_unchosen: false,
            metric_pair: None,
            marking: Marking::On,
            tile: None,
            rows: Default::default(),
            choices: States::default(),
            shows_figures: false,
            filter: String::new(),
            what_if: None,
            notice: None,
            inputs_version: 0,
            inputs_changing: false,
            answers: Answers::default(),
            details: Details::default(),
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

    /// What is known of a view's own question about the tensor in focus.
    pub fn slot<Q: Question>(&self) -> &Slot<Q> {
        self.details.states.get()
    }

    /// As [`Slot::ask`], for such a question.
    pub fn ask<Q: Question>(&mut self, question: Option<Q>) -> Option<Arc<Q::Answer>> {
        self.details.states.get_mut::<Slot<Q>>().ask(&mut self.scheduler, question)
    }

    /// The place of the tensor in focus among the names.
    pub fn tensor_place(&self) -> usize {
        self.tensor.as_ref().and_then(|tensor| tensor.place).unwrap_or(0)
    }

    /// The real tensor in focus, as last judged.
    pub fn real_focus(&self) -> Option<Focus<'_>> {
        let verdicts = self.answers.verdicts.latest()?;
        let name = self.tensor.as_ref()?.place?.min(verdicts.loaded.names.len().checked_sub(1)?);
        let runs = &verdicts.loaded.names[name];
        let entry =
            self.run.map_or_else(|| verdicts.worst_run(name), |run| (runs.start + run).min(runs.end - 1));
        Some(Focus { verdicts, name, entry, pools_runs: self.run.is_none() })
    }

    /// Whether the focus is on a captured assertion whose tensors were not kept.
    pub fn has_only_figures(&self) -> bool {
        self.tensor.as_ref().is_some_and(|tensor| tensor.place.is_none())
    }

    /// What the views show: the real tensor in focus, or its what-if.
    pub fn focus(&self) -> Option<Focus<'_>> {
        if self.what_if.is_none() {
            return self.real_focus();
        }
        let verdicts = self.answers.what_if_verdicts.latest()?;
        Some(Focus { verdicts, name: 0, entry: 0, pools_runs: false })
    }

    pub fn is_focus_stale(&self) -> bool {
        let verdicts =
            if self.what_if.is_some() { &self.answers.what_if_verdicts } else { &self.answers.verdicts };
        verdicts.is_stale()
    }

    pub fn judged(&self) -> Option<&JudgedPair> {
        self.focus()?.judged()
    }

    /// The focus, if its counts are current.
    pub fn counted_focus(&self) -> Option<Focus<'_>> {
        self.focus().filter(|_| !self.is_focus_stale())
    }

    /// The pair in focus, if its counts are current and it has elements.
    pub fn counted(&self) -> Option<&JudgedPair> {
        self.counted_focus()?.judged().filter(|judged| judged.pair.len() > 0)
    }

    /// The runs in focus, if their counts are current.
    pub fn counted_runs(&self) -> Option<Vec<JudgedPair>> {
        Some(self.counted_focus()?.runs()).filter(|runs| !runs.is_empty())
    }

    /// The entry whose thresholds are shown. It is there as soon as the inputs are open.
    pub fn shown_entry(&self) -> Option<&Entry<'static>> {
        let focus = self.focus().or(self.real_focus());
        let in_focus = focus.map(Focus::loaded_entry);
        let all = &self.answers.loaded.latest()?.comparison.entries;
        in_focus.into_iter().chain(all).find(|entry| entry.pair.is_ok())
    }

    /// The criteria as they are now, whatever has been counted yet.
    pub fn criteria(&self) -> Option<ResolvedCriteria> {
        match self.live_row().filter(|_| self.has_only_figures()) {
            Some(live) => Some(live.criteria),
            None => self.shown_entry()?.criteria(&self.policy),
        }
    }

    pub fn run_count(&self) -> usize {
        self.focus().map_or(1, |focus| focus.entries().len())
    }

    pub fn findings(&self) -> &[Finding] {
        self.details.diagnosis().map_or(&[], |diagnosis| &diagnosis.findings)
    }

    /// The heading of a column of indices: the names of the axes, where they have some.
    pub fn index_title(&self) -> String {
        let Some(names) = self.judged().and_then(|judged| judged.pair.axes.as_ref()) else {
            return "index".into();
        };
        let shown = names.iter().enumerate().filter(|(axis, _)| Some(*axis) != self.argmax_axis());
        joined(shown.map(|(_, name)| name), ",")
    }

    pub fn has_elements(&self) -> bool {
        self.judged().is_some_and(|judged| judged.pair.len() > 0)
    }

    /// Whether the sides differ anywhere.
    pub fn has_errors(&self) -> bool {
        self.judged().is_some_and(|judged| judged.stats.sums.differing > 0 || judged.mismatches() > 0)
    }

    pub fn has_numeric_errors(&self) -> bool {
        self.has_errors() && !self.is_boolean()
    }

    pub fn is_boolean(&self) -> bool {
        self.judged().is_some_and(|judged| judged.criteria.types.are_boolean())
    }

    /// The derivation, if `check` would take it for these inputs.
    pub fn reproducible_derivation(&self) -> Option<Derivation> {
        let loaded = self.answers.loaded.latest();
        self.derivation.filter(|&derivation| loaded.is_none_or(|loaded| loaded.comparison.takes(derivation)))
    }

    /// The `check` command that gives the verdict on screen.
    pub fn reproducing_command(&self) -> String {
        (self.session.reproduce)(&self.policy, self.reproducible_derivation())
    }

    /// The derivation, if the tensor in focus can take it.
    pub fn usable_derivation(&self) -> Option<Derivation> {
        let pair = &self.judged()?.pair;
        self.derivation.filter(|&derivation| {
            Decision::derive(pair, derivation).and_then(|each| each.decisions(pair)).is_ok()
        })
    }
}
