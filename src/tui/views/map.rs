//! The Map view: two metrics side by side, facets of one, or the lines of a 1-D tensor. It opens with the
//! picture of the first finding in its second panel, where there is one.

use crossterm::event::KeyCode::Char;
use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Rect};

use super::definition::{DEFAULTS, Definition, Hint};
use crate::analysis::Metric;
use crate::check::JudgedPair;
use crate::heatmap::{Chart, Illustration, Room, Subject, trace, uneven_axes};
use crate::tensor::Tile;
use crate::tui::action::Action;
use crate::tui::app::App;
use crate::tui::draw::{Pen, draw_layer};
use crate::tui::keys::{Binding, bindings};
use crate::tui::questions::question;

pub(super) const PIXELS_IN_PAGE: isize = 8;

pub(super) const VIEW: Definition = Definition {
    key: '1',
    summary: "where the errors lie",
    keys: &[MAP_KEYS, OWN_KEYS],
    hints,
    act,
    ask,
    draw,
    metrics: Some(App::chosen_metrics),
    ..DEFAULTS
};

/// The keys of any view whose map can be moved about.
pub(super) const MAP_KEYS: &[Binding] = bindings! {
    "+ -", [Char('+') => Action::Zoom(1), Char('=') => Action::Zoom(1), Char('-') => Action::Zoom(-1)],
        "zoom in and out";
    "0", [Char('0') => Action::Fit], "fit the whole tensor";
    "x y", [Char('x') => Action::StepAxis(1), Char('y') => Action::StepAxis(0)], "choose the column and row axes";
    "[ ]", [Char('[') => Action::StepSlice(-1), Char(']') => Action::StepSlice(1)], "step through the slices";
    "s", [Char('s') => Action::ToggleSlicing], "the cursor's slice, or all pooled";
};

const OWN_KEYS: &[Binding] = bindings! {
    "m", [Char('m') => Action::StepMetric], "the relative map, and then other metrics";
    "F", [Char('F') => Action::ToggleFold], "fold all tiles onto one";
    "S", [Char('S') => Action::StepFacets], "a small map for each index of an axis";
    "~", [Char('~') => Action::TogglePooling], "pool by the mean, or by the worst";
    "o", [Char('o') => Action::StepOverlay], "mismatch overlay on, alone or off";
};

question!(
    /// The axes that a map should open on.
    UnevenAxes { judged: JudgedPair } -> Vec<usize>,
    |this, progress| uneven_axes(&this.judged, progress)
);

question!(
    /// What the second panel opens with.
    Opening { judged: JudgedPair, subject: Subject, room: Room } -> Illustration,
    |this, progress| Illustration::of(&this.judged, Some(&this.subject), this.room, progress)
);

question!(Trace { judged: JudgedPair, window: Tile, axis: usize } -> [Chart; 2], |this, progress| {
    trace(&this.judged, this.window.clone(), this.axis, progress)
});

impl App {
    /// Those of [`MAP_KEYS`] that would do something, and the next mismatch.
    pub fn map_hints(&self) -> Vec<Hint> {
        let can_zoom = self.has_cursor() && self.viewport.deepest_zoom(self.map_room()) > 0;
        let has_mismatches = self.judged().is_some_and(|judged| judged.mismatches() > 0);
        let hints = [
            can_zoom.then_some((Action::Zoom(1), "zoom")),
            has_mismatches.then_some((Action::StepMismatch(1), "next")),
            self.has_hidden_axes().then_some((Action::StepAxis(1), "axes")),
            self.has_hidden_axes().then_some((Action::StepSlice(1), "slice")),
        ];
        hints.into_iter().flatten().collect()
    }
}

/// What takes the second panel while the map is as it opened, and the first finding has a picture.
#[derive(Clone, Copy, Default, PartialEq)]
enum SecondPanel {
    #[default]
    Finding,
    Relative,
}

/// Whether the map shows the errors, as it does until the user or the zoom chooses otherwise.
fn has_first_metrics(app: &App) -> bool {
    app.metric_pair.is_none() && app.metrics() != Metric::SIDES
}

/// The first finding's picture, if it takes the second panel now.
fn shown_subject(app: &App) -> Option<Subject> {
    let is_wanted = *app.choices.get::<SecondPanel>() == SecondPanel::Finding;
    let subject = Illustration::for_opening(app.details.diagnosis()?);
    subject.filter(|_| is_wanted && app.viewport.is_whole() && has_first_metrics(app))
}

/// From the finding's picture to the relative map, through the other metrics, and round again.
fn step_metric(app: &mut App) {
    if shown_subject(app).is_some() {
        *app.choices.get_mut() = SecondPanel::Relative;
    } else {
        *app.choices.get_mut() = SecondPanel::Finding;
        app.step_metric();
    }
}

fn hints(app: &App) -> Vec<Hint> {
    let next_metric =
        if shown_subject(app).is_some() && !shows_lines(app) { "relative map" } else { "metric" };
    let mut hints = vec![(Action::Move([0, 1]), "move"), (Action::StepMetric, next_metric)];
    hints.extend(app.map_hints());
    if app.has_hidden_axes() {
        hints.push((Action::StepFacets, "facets"));
    }
    if app.viewport.fold.is_some() || app.frame().is_some_and(|frame| !frame.is_readable) {
        hints.push((Action::ToggleFold, "fold"));
    }
    hints
}

fn act(app: &mut App, action: &Action) -> bool {
    match (action, action.distance(PIXELS_IN_PAGE)) {
        (_, Some(by)) => app.move_cursor(by),
        (Action::StepMetric, _) => step_metric(app),
        _ => return false,
    }
    true
}

/// Whether a tensor with one long axis is drawn as lines beside its map.
fn shows_lines(app: &App) -> bool {
    let is_one_row = matches!(app.viewport.axes, [None, Some(_)]) && app.viewport.fold.is_none();
    is_one_row && has_first_metrics(app)
}

/// Until the user chooses the axes, they are the two that show the error best.
fn choose_axes(app: &mut App) {
    app.axes_are_unchosen &= app.viewport.is_whole();
    let judged = app.counted().filter(|judged| app.axes_are_unchosen && judged.mismatches() > 0);
    let question = judged.map(|judged| UnevenAxes { judged: judged.elementwise() });
    if let Some(axes) = app.ask(question) {
        app.viewport.prefer(&axes);
        app.axes_are_unchosen = false;
    }
}

fn ask(app: &mut App) {
    choose_axes(app);
    app.ask_for_map();
    let lines = app.counted().zip(app.frame()).filter(|_| shows_lines(app));
    let question = lines.and_then(|(judged, frame)| {
        Some(Trace { judged: judged.elementwise(), axis: frame.grid.axes[1]?, window: frame.grid.window })
    });
    app.ask(question);
    app.ask_for_edge();
    let is_explained = app.ask_why().is_some();
    let question = app
        .counted()
        .zip(shown_subject(app))
        .filter(|_| is_explained)
        .map(|(judged, subject)| Opening { judged: judged.elementwise(), subject, room: app.map_room() });
    app.ask(question);
}

fn draw_lines(pen: &mut Pen, area: Rect) {
    let app = pen.app;
    let slot = app.slot::<Trace>();
    let Some(charts) = slot.latest() else { return pen.pending_panel(area, "Expected and actual") };
    let cursor = app.viewport.axes[1].map(|axis| app.viewport.cursor[axis] as f64 + 0.5);
    for (chart, panel) in charts.iter().zip(Layout::vertical([Fill(3), Fill(2)]).areas::<2>(area)) {
        pen.chart(panel, chart, slot.is_stale(), cursor);
    }
}

fn draw(pen: &mut Pen, _: Rect) {
    let app = pen.app;
    let [axes, pixel] = app.describe_map();
    let [first, second] = app.map_panels()[..] else {
        return draw_layer(pen, app.areas().view, 0, format!("{axes} {pixel}"));
    };
    let slot = app.slot::<Opening>();
    let is_wanted = shown_subject(app)
        .is_some_and(|subject| slot.question().is_some_and(|asked| asked.subject == subject));
    let found = slot.latest().filter(|_| is_wanted);
    match (shows_lines(app), found) {
        (true, _) => draw_lines(pen, first),
        (false, Some(_)) => draw_layer(pen, first, 0, format!("{axes} {pixel}")),
        (false, None) => draw_layer(pen, first, 0, axes),
    }
    match found {
        Some(found) => pen.illustration(second, found, slot.is_stale(), None),
        None => draw_layer(pen, second, usize::from(!shows_lines(app)), pixel),
    }
}
