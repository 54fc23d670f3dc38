//! Every run of a captured assertion against the tolerance on screen, whether or not its tensors were kept.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::bars::{Bar, Bars, HEADROOM, MOST_DECADES, TITLE, draw_caption};
use crate::analysis::describe_used;
use crate::heatmap::Axis;
use crate::spec::describe_failing_seeds;
use crate::suite::{RunFigures, Share};
use crate::text::{counted, grouped};
use crate::tui::app::App;
use crate::tui::draw::Pen;
use crate::tui::suite::LiveRow;

/// Shares further than this factor from the tolerance are drawn on a logarithmic axis.
const WIDEST_LINEAR: f64 = 10.0;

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

fn share_axis(bars: &[Bar]) -> Axis {
    let shares = || bars.iter().map(|bar| bar.height);
    let highest = shares().filter(|share| share.is_finite()).fold(0.0, f64::max);
    let heights = shares().chain([HEADROOM, HEADROOM * highest]);
    let is_near = highest == 0.0 || (WIDEST_LINEAR.recip()..WIDEST_LINEAR).contains(&highest);
    if is_near { Axis::up_to(heights) } else { Axis::decades(heights, MOST_DECADES) }
}

fn bars_of(app: &App, live: &LiveRow, share: &Share) -> Bars {
    let runs = &share.figures;
    let bar = |(place, run): (usize, &RunFigures)| {
        let fails = live.fails(run, app.reports_of(share));
        let height = live.used_by(run).unwrap_or(if fails { f64::INFINITY } else { 0.0 });
        Bar { place, height, fails, run: run.number.map(|number| number - 1) }
    };
    let bars: Vec<_> = runs.iter().enumerate().map(bar).collect();
    let (title, start) = first_seed(runs).map_or((TITLE, 1), |first| ("What each seed needs", first));
    let remark = format!("1 is {}", live.criteria.describe_thresholds());
    Bars { title, remark, numbers: start..start + runs.len(), y: share_axis(&bars), line: 1.0, bars }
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
    let mut paragraphs = vec![(failures, verdict)];
    paragraphs.extend(live.describe_catches().map(|text| (text, Style::new())));
    let upper = draw_caption(pen, area, "Under this tolerance", &paragraphs);
    bars_of(app, &live, share).draw(pen, upper);
}
