//! The Tolerance view: the plane, a histogram of the errors, and the errors against |expected|.

mod plane;

use plane::Plane;
use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Rect};

use super::definition::{DEFAULTS, Definition, Hint};
use crate::analysis::tuning::Scatter;
use crate::analysis::{SampledPoint, quantile};
use crate::check::JudgedPair;
use crate::heatmap::{Axis, Chart, Ink, Mark, Occurrences};
use crate::rule::{ResolvedCriteria, Threshold};
use crate::store::output::OutputKind;
use crate::tui::action::Action;
use crate::tui::app::App;
use crate::tui::draw::Pen;
use crate::tui::questions::{question, without_tolerances};

const MOST_DECADES: f64 = 9.0;
/// An axis is fitted to about this many of the points, and leaves out the lowest few of them.
const FITTED_POINTS: usize = 4096;
const IGNORED_SHARE: f64 = 0.002;
/// The straight pieces that the bound's line is made of.
const BOUND_PIECES: usize = 200;

const STOPS_IN_PAGE: isize = 3;

pub(super) const VIEW: Definition = Definition {
    key: '4',
    summary: "which atol and rtol pass",
    has_tab: |app| app.has_numeric_errors(),
    hints,
    act,
    ask,
    draw,
    ..DEFAULTS
};

question!(SampleErrors { judged: JudgedPair } -> Scatter, |this, progress| Scatter::of(&this.judged, progress));

fn ask(app: &mut App) {
    let shown = app.counted().map(without_tolerances);
    let spots = shown.as_ref().map(|judged| SampleErrors { judged: judged.elementwise() });
    let plane = shown.filter(|shown| shown.criteria.has_tolerances()).zip(app.counted_runs());
    let plane =
        plane.map(|(shown, runs)| Plane { runs: runs.iter().map(without_tolerances).collect(), shown });
    app.ask_for_edge();
    app.ask(spots);
    app.ask(plane);
}

fn hints(_: &App) -> Vec<Hint> {
    vec![
        (Action::JumpToPassing, "nearest pass"),
        (Action::Suggest, "suggest"),
        (Action::Reset, "undo"),
        (Action::Move([0, 1]), "move"),
        (Action::Copy, "copy"),
        (Action::Export(OutputKind::Tolerances, None), "write file"),
    ]
}

fn act(app: &mut App, action: &Action) -> bool {
    match action.distance(STOPS_IN_PAGE) {
        Some([0, across]) => app.adjust(Threshold::Rtol, across),
        Some([down, _]) => app.adjust(Threshold::Atol, -down),
        None => return false,
    }
    true
}

/// An axis that is not stretched by a few values near zero, and reaches `headroom` times the highest.
fn axis_of(scatter: &Scatter, value: fn(&SampledPoint) -> f64, headroom: f64) -> Axis {
    let values = || scatter.spots.iter().map(value).filter(|&value| value > 0.0);
    let low = quantile(values().step_by(scatter.spots.len() / FITTED_POINTS + 1), IGNORED_SHARE);
    Axis::decades([low / 1.5, headroom * values().fold(0.0, f64::max)], MOST_DECADES)
}

fn is_past_bound(spot: &SampledPoint, criteria: &ResolvedCriteria) -> bool {
    spot.error() > criteria.allowed_error(spot.e, spot.a, None)
}

fn histogram(scatter: &Scatter, criteria: &ResolvedCriteria, bins: usize) -> Chart {
    let errors = scatter.spots.iter().map(|spot| Occurrences {
        value: spot.error(),
        count: 1.0,
        fails: is_past_bound(spot, criteria),
    });
    let mut chart =
        Chart::histogram("Errors by size", axis_of(scatter, SampledPoint::error, 1.0), bins, errors);
    chart.remark = if scatter.is_whole { "counts" } else { "sampled counts" }.into();
    chart
}

fn against_size(scatter: &Scatter, criteria: &ResolvedCriteria) -> Chart {
    let sizes = axis_of(scatter, |spot| spot.e.abs(), 1.0);
    let errors = axis_of(scatter, SampledPoint::error, 10.0);
    let mut chart = Chart::new("Error against |expected|", sizes, errors);
    chart.remark = "line: the bound".into();
    let (failing, passing): (Vec<_>, Vec<_>) =
        scatter.spots.iter().partition(|spot| is_past_bound(spot, criteria));
    let point = |spot: &SampledPoint| Mark::Point([spot.e.abs(), spot.error()]);
    chart.marks.extend(passing.into_iter().map(|spot| (point(spot), Ink::Passing)));
    chart.marks.extend(failing.into_iter().map(|spot| (point(spot), Ink::Failing)));
    let bound = (0..=BOUND_PIECES).map(|piece| sizes.value(piece as f64 / BOUND_PIECES as f64));
    let bound = bound.map(|size| [size, criteria.allowed_error(size, 0.0, None)]);
    let bound: Vec<_> = bound.filter(|&[_, allowed]| allowed <= errors.value(1.0)).collect();
    chart.marks.extend(bound.windows(2).map(|ends| (Mark::Line(ends[0], ends[1]), Ink::Bright)));
    chart
}

fn draw(pen: &mut Pen, _: Rect) {
    let app = pen.app;
    let [left, right] = app.halves();
    let Some(criteria) = app.criteria() else { return };
    if criteria.has_tolerances() {
        plane::draw(pen, left, &criteria);
    } else {
        let message = match criteria.rule.has(Threshold::Ulps) {
            _ if criteria.types.are_boolean() => {
                "Only the budget excuses a flip: b B change it, and p jumps to the edge."
            }
            true => "This rule counts ULPs: a A change it, and p jumps to the edge.",
            false => "This rule tests no element. d D change the limit of a check.",
        };
        pen.message_panel(left, plane::TITLE, message);
    }
    let slot = app.slot::<SampleErrors>();
    match slot.latest() {
        None => pen.pending_panel(right, "Errors by size"),
        Some(scatter) if scatter.spots.is_empty() => {
            pen.message_panel(right, "Errors by size", "No finite element differs.");
        }
        Some(scatter) => {
            let [upper, lower] = Layout::vertical([Fill(2), Fill(3)]).areas(right);
            pen.chart(upper, &histogram(scatter, &criteria, pen.bins_in(upper)), slot.is_stale(), None);
            pen.chart(lower, &against_size(scatter, &criteria), slot.is_stale(), None);
        }
    }
}
