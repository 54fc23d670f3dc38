//! The Runs view: what each run needs against the threshold, whether failures stay or move, and how
//! often each element fails.

mod seeds;

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::Style;

use crate::analysis::Metric;
use crate::analysis::runs::Recurrence;
use crate::check::JudgedPair;
use crate::heatmap::palette::Ink;
use crate::heatmap::plot::{Axis, Chart};
use crate::tui::action::Action;
use crate::tui::app::App;
use crate::tui::app::Target;
use crate::tui::draw::chart::plot_in;
use crate::tui::draw::fit::wrapped;
use crate::tui::draw::map_panel::draw_layer;
use crate::tui::draw::pen::{Pen, plain};
use crate::tui::questions::question;
use crate::tui::questions::without_tolerances;
use crate::tui::scheduler::Slot;
use crate::tui::views::definition::{Definition, PLAIN};

/// Needs that differ by more than this factor are drawn on a logarithmic axis.
const WIDEST_LINEAR: f64 = 30.0;
const MOST_DECADES: f64 = 9.0;
/// The room left above the highest bar or the threshold.
const HEADROOM: f64 = 1.1;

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
    ..PLAIN
};

question!(StayOrMove { runs: Vec<JudgedPair> } -> Option<Recurrence>, |this, progress| Recurrence::of(&this.runs, progress));

#[derive(Default)]
struct State {
    recurrence: Slot<StayOrMove>,
}

fn state(app: &App) -> &State {
    app.known.details.states.get()
}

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
    app.known.details.states.get_mut::<State>().recurrence.ask(&mut app.scheduler, question);
}

fn act(app: &mut App, action: &Action) -> bool {
    let Some([0, across]) = action.distance(1) else { return false };
    app.step_run(across);
    true
}

fn needs(pen: &mut Pen, area: Rect) {
    let app = pen.app;
    let title = "What each run needs";
    let slot = &app.known.details.edge;
    let (Some(edge), Some(focus), Some(criteria)) = (slot.latest(), app.focus(), app.criteria()) else {
        return pen.pending_panel(area, title);
    };
    let threshold = criteria.get(edge.threshold);
    let finite = || edge.needs.iter().flatten().copied().filter(|&need| need > 0.0);
    let heights = finite().chain([threshold]).map(|height| HEADROOM * height);
    let is_spread = finite().fold(0.0, f64::max) > WIDEST_LINEAR * finite().fold(f64::INFINITY, f64::min);
    let y =
        if is_spread { Axis::decades(heights.chain(finite()), MOST_DECADES) } else { Axis::up_to(heights) };
    let count = app.run_count();
    // Runs are numbered from 1.
    let mut chart = Chart::new(title, Axis::Indices { start: 1, end: count + 1 }, y);
    chart.remark = format!("line: {} {}", edge.threshold, edge.threshold.show(threshold));
    chart.threshold = Some(threshold);
    chart.keys = vec![(Ink::Failing, "fails"), (Ink::Passing, "passes")];
    let entries = focus.entries();
    let plot = plot_in(area.inner(Margin::new(1, 1)));
    for ((nth, _), need) in focus.alike().zip(&edge.needs) {
        let passed = focus.verdicts.report.tensors[entries.start + nth].passed;
        chart.add_bar(
            (nth + 1) as f64..(nth + 2) as f64,
            need.unwrap_or(f64::INFINITY),
            Ink::of_verdict(!passed),
        );
        let [left, right] = [nth, nth + 1].map(|edge| (edge * usize::from(plot.width) / count) as u16);
        pen.hotspot(
            Rect { x: plot.x + left, width: right - left, ..plot },
            Target::Action(Action::SelectRun(Some(nth))),
        );
    }
    let shown_run = focus.entry - entries.start + 1;
    pen.chart(area, &chart, app.is_focus_stale(), Some(shown_run as f64 + 0.5));
}

fn movement(pen: &Pen) -> String {
    let details = &pen.app.known.details;
    match (state(pen.app).recurrence.latest().map(|found| &**found), details.diagnosis()) {
        (Some(Some(recurrence)), Some(diagnosis)) => recurrence.describe(diagnosis.nature),
        (Some(None), _) => "The runs have no errors to compare.".into(),
        _ => pen.pending(),
    }
}

fn draw(pen: &mut Pen, area: Rect) {
    if let Some(share) = seeds::shown(pen.app) {
        return seeds::draw(pen, area, share);
    }
    if let Some(obstacle) = pen.obstacle() {
        let inside = pen.frame(area, "Runs", "");
        return pen.excuse(inside, &obstacle);
    }
    let [left, right] = pen.app.halves();
    let lines = wrapped(&movement(pen), usize::from(left.width).saturating_sub(4));
    let [upper, lower] =
        Layout::vertical([Fill(1), Length((lines.len() as u16 + 2).min(left.height / 2))]).areas(left);
    needs(pen, upper);
    let inside = pen.frame(lower, "Do failures stay or move?", "").inner(Margin::new(1, 0));
    for (row, line) in lines.iter().enumerate() {
        pen.line(inside, (0, row), plain(line, Style::new()));
    }
    let [_, pixel] = pen.app.describe_map();
    draw_layer(pen, right, 0, pixel);
}
