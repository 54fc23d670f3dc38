//! The Runs view: what each run needs against the threshold, whether failures stay or move, and how
//! often each element fails.

mod bars;
mod seeds;

use bars::{Bar, Bars, HEADROOM, MOST_DECADES, TITLE, draw_caption};
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::definition::{DEFAULTS, Definition};
use crate::analysis::Metric;
use crate::analysis::runs::Recurrence;
use crate::check::JudgedPair;
use crate::heatmap::Axis;
use crate::tui::action::Action;
use crate::tui::app::App;
use crate::tui::draw::{Pen, draw_layer};
use crate::tui::questions::{question, without_tolerances};

/// Needs that differ by more than this factor are drawn on a logarithmic axis.
const WIDEST_LINEAR: f64 = 30.0;

pub(super) const VIEW: Definition = Definition {
    key: 'U',
    summary: "what each run needs, and where runs fail",
    has_tab: |app| app.run_count() > 1 || seeds::shown(app).is_some(),
    needs_elements: false,
    hints: |_| vec![(Action::StepRun(1), "run"), (Action::SelectRun(None), "worst run")],
    act,
    ask,
    draw,
    metrics: Some(|_| [Metric::FailRate, Metric::Spread]),
    ..DEFAULTS
};

question!(StayOrMove { runs: Vec<JudgedPair> } -> Option<Recurrence>, |this, progress| Recurrence::of(&this.runs, progress));

fn ask(app: &mut App) {
    if seeds::shown(app).is_some() {
        return;
    }
    app.ask_for_map();
    app.ask_for_edge();
    let runs = app.counted().and(app.counted_runs());
    let question = runs.map(|runs| StayOrMove {
        runs: runs.iter().map(|run| without_tolerances(run).elementwise()).collect(),
    });
    app.ask(question);
}

fn act(app: &mut App, action: &Action) -> bool {
    let Some([0, across]) = action.distance(1) else { return false };
    app.step_run(across);
    true
}

fn needs(pen: &mut Pen, area: Rect) {
    let app = pen.app;

    let slot = &app.details.edge;
    let (Some(edge), Some(focus), Some(criteria)) = (slot.latest(), app.focus(), app.criteria()) else {
        return pen.pending_panel(area, TITLE);
    };
    let threshold = criteria.get(edge.threshold);
    let finite = || edge.needs.iter().flatten().copied().filter(|&need| need > 0.0);
    let heights = finite().chain([threshold]).map(|height| HEADROOM * height);
    let is_spread = finite().fold(0.0, f64::max) > WIDEST_LINEAR * finite().fold(f64::INFINITY, f64::min);
    let y =
        if is_spread { Axis::decades(heights.chain(finite()), MOST_DECADES) } else { Axis::up_to(heights) };
    let bars = focus.alike().zip(&edge.needs).map(|((run, _), need)| Bar {
        place: run,
        height: need.unwrap_or(f64::INFINITY),
        fails: !focus.reports()[run].passed,
        run: Some(run),
    });
    let remark = format!("line: {} {}", edge.threshold, edge.threshold.show(threshold));
    let numbers = 1..app.run_count() + 1;
    Bars { title: TITLE, remark, numbers, y, line: threshold, bars: bars.collect() }.draw(pen, area);
}

fn movement(pen: &Pen) -> String {
    let details = &pen.app.details;
    match (pen.app.slot::<StayOrMove>().latest().map(|found| &**found), details.diagnosis()) {
        (Some(Some(recurrence)), Some(diagnosis)) => recurrence.describe(diagnosis.nature),
        (Some(None), _) => "The runs have no errors to compare.".into(),
        _ => pen.pending(),
    }
}

fn draw(pen: &mut Pen, area: Rect) {
    if let Some(share) = seeds::shown(pen.app) {
        return seeds::draw(pen, area, share);
    }
    if let Some(reason) = pen.why_no_picture() {
        return pen.message_panel(area, "Runs", &reason);
    }
    let [left, right] = pen.app.halves();
    let upper = draw_caption(pen, left, "Do failures stay or move?", &[(movement(pen), Style::new())]);
    needs(pen, upper);
    let [_, pixel] = pen.app.describe_map();
    draw_layer(pen, right, 0, pixel);
}
