//! Every run of a captured assertion against the tolerance on screen, whether or not its tensors were kept.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::Style;

use crate::analysis::describe_used;
use crate::heatmap::palette::Ink;
use crate::heatmap::plot::{Axis, Chart};
use crate::spec::describe_failing_seeds;
use crate::suite::{RunFigures, Share};
use crate::text::{counted, grouped};
use crate::tui::action::Action;
use crate::tui::app::{App, Target};
use crate::tui::draw::chart::plot_in;
use crate::tui::draw::fit::wrapped;
use crate::tui::draw::pen::{Pen, plain};
use crate::tui::suite::LiveRow;

/// Shares further than this factor from the tolerance are drawn on a logarithmic axis.
const WIDEST_LINEAR: f64 = 10.0;
const MOST_DECADES: f64 = 9.0;
/// The room left above the highest bar or the line.
const HEADROOM: f64 = 1.1;

/// The capture in focus, if its tensors alone would not tell of its runs: they have seeds, or some are missing.
pub(super) fn shown(app: &App) -> Option<&Share> {
    let has_more = |run: &RunFigures| run.seed.is_some() || run.number.is_none();
    app.share().filter(|share| app.what_if.is_none() && share.figures.iter().any(has_more))
}

/// The first seed, if each run has the next.
fn first_seed(runs: &[RunFigures]) -> Option<usize> {
    let first =
        usize::try_from(runs[0].seed?).ok().filter(|first| first.checked_add(runs.len()).is_some())?;
    runs.iter().zip(first..).all(|(run, seed)| run.seed == Some(seed as u64)).then_some(first)
}

fn share_axis(shares: &[f64]) -> Axis {
    let highest = shares.iter().copied().filter(|share| share.is_finite()).fold(0.0, f64::max);
    let heights = shares.iter().copied().chain([HEADROOM, HEADROOM * highest]);
    let is_near = highest == 0.0 || (WIDEST_LINEAR.recip()..WIDEST_LINEAR).contains(&highest);
    if is_near { Axis::up_to(heights) } else { Axis::decades(heights, MOST_DECADES) }
}

fn draw_chart(pen: &mut Pen, area: Rect, live: &LiveRow, share: &Share) {
    let app = pen.app;
    let runs = &share.figures;
    let reports = app.reports_of(share);
    let (title, start) =
        first_seed(runs).map_or(("What each run needs", 1), |first| ("What each seed needs", first));
    let used = |run: &RunFigures| {
        live.used_by(run).unwrap_or(if live.fails(run, reports) { f64::INFINITY } else { 0.0 })
    };
    let shares: Vec<_> = runs.iter().map(used).collect();
    let mut chart = Chart::new(title, Axis::Indices { start, end: start + runs.len() }, share_axis(&shares));
    chart.remark = format!("1 is {}", live.criteria.describe_thresholds());
    chart.threshold = Some(1.0);
    chart.keys = vec![(Ink::Failing, "fails"), (Ink::Passing, "passes")];
    let plot = plot_in(area.inner(Margin::new(1, 1)));
    for (nth, (run, &used)) in runs.iter().zip(&shares).enumerate() {
        let left = (start + nth) as f64;
        chart.add_bar(left..left + 1.0, used, Ink::of_verdict(live.fails(run, reports)));
        if let Some(number) = run.number {
            let [left, right] =
                [nth, nth + 1].map(|edge| (edge * usize::from(plot.width) / runs.len()) as u16);
            let bar = Rect { x: plot.x + left, width: (right - left).max(1), ..plot };
            pen.hotspot(bar, Target::Action(Action::SelectRun(Some(number - 1))));
        }
    }
    let in_focus = app.real_focus().map(|focus| focus.entry - focus.entries().start + 1);
    let cursor = in_focus.and_then(|number| runs.iter().position(|run| run.number == Some(number)));
    pen.chart(area, &chart, app.is_focus_stale(), cursor.map(|nth| (start + nth) as f64 + 0.5));
}

fn describe_failures(app: &App, live: &LiveRow, share: &Share) -> (bool, String) {
    let runs = &share.figures;
    let failing: Vec<_> = runs.iter().filter(|run| live.fails(run, app.reports_of(share))).collect();
    let seeds: Vec<_> = failing.iter().filter_map(|run| run.seed).collect();
    let noun = if first_seed(runs).is_some() { "seed" } else { "run" };
    let text = match failing.len() {
        0 => format!("Passes on {}.", counted(runs.len(), noun)),
        count if noun == "seed" => format!("Fails on {}.", describe_failing_seeds(count, runs.len(), &seeds)),
        count => format!("Fails in {} of {}.", grouped(count), counted(runs.len(), noun)),
    };
    let worst = runs.iter().filter_map(|run| live.used_by(run)).reduce(f64::max);
    let worst = worst.map(|used| format!(" The worst uses {} of the tolerance.", describe_used(used)));
    (failing.is_empty(), text + &worst.unwrap_or_default())
}

pub(super) fn draw(pen: &mut Pen, area: Rect, share: &Share) {
    let Pen { app, theme, .. } = *pen;
    let Some(live) = app.live_row() else { return };
    let (passes, failures) = describe_failures(app, &live, share);
    let verdict = theme.unless_stale(app.is_focus_stale(), theme.verdict(passes));
    let paragraphs = [(Some(failures), verdict), (live.describe_catches(), Style::new())];
    let mut lines = Vec::new();
    for (text, style) in paragraphs.into_iter().filter_map(|(text, style)| Some((text?, style))) {
        lines.extend(
            wrapped(&text, usize::from(area.width).saturating_sub(4)).iter().map(|line| plain(line, style)),
        );
    }
    let [upper, lower] =
        Layout::vertical([Fill(1), Length((lines.len() as u16 + 2).min(area.height / 2))]).areas(area);
    draw_chart(pen, upper, &live, share);
    let inside = pen.frame(lower, "Under this tolerance", "").inner(Margin::new(1, 0));
    for (row, line) in lines.into_iter().enumerate() {
        pen.line(inside, (0, row), line);
    }
}
