//! The strip of runs: each one's verdict, and a bar for how far it is from the edge.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::chart::BARS;
use super::fit::shortened;
use super::pen::{Pen, mark, plain, styled};
use crate::tui::action::Action;
use crate::tui::focus::Focus;

/// A bar has six heights. The third is the edge, and each step from there is this factor.
const HEIGHTS: f64 = 6.0;
const EDGE_HEIGHT: f64 = 2.99;
const STEP: f64 = 1.3;
const FILE_NAME_WIDTH: usize = 14;
/// From this width the strip says what the shown run needs.
const WIDE: u16 = 100;
/// The cells kept for the words on the right.
const NARROW_CAPTION: usize = 23;
const WIDE_CAPTION: usize = 38;
const KEYS: &str = " , . step  * worst of all ";

/// What each run needs, where that is known. It is infinite where nothing passes.
fn needs(pen: &Pen, focus: Focus) -> Vec<Option<f64>> {
    let mut needs = vec![None; focus.entries().len()];
    if let Some(edge) = pen.app.details.edge.current() {
        for ((nth, _), need) in focus.alike().zip(&edge.needs) {
            needs[nth] = Some(need.unwrap_or(f64::INFINITY));
        }
    }
    needs
}

/// Which run the figures are of.
fn caption(pen: &Pen, focus: Focus, need: Option<f64>) -> String {
    let worst = if pen.app.run.is_none() { "worst: " } else { "" };
    let seed = focus.report().origin.as_ref().and_then(|origin| origin.seed);
    let file = seed.map_or_else(|| focus.run_file_name(), |seed| format!("seed {seed}"));
    let need = pen.app.details.edge.current().zip(need);
    let need = need.map(|(edge, need)| format!(", needs {}", edge.threshold.show(need))).unwrap_or_default();
    format!("{worst}{}{need} ", shortened(&file, FILE_NAME_WIDTH))
}

pub(super) fn draw(pen: &mut Pen, area: Rect) {
    let Pen { app, theme, .. } = *pen;
    let Some(focus) = app.focus().filter(|_| !area.is_empty()) else { return };
    let is_stale = app.is_focus_stale();
    let runs = focus.reports();
    // A capture may have more runs than it has tensors for.
    let (failing, total) = match app.live_row().zip(app.share()).filter(|_| app.what_if.is_none()) {
        Some((live, share)) => (share.figures.iter().filter(|run| live.fails(run, runs)).count(), share.runs),
        None => (runs.iter().filter(|run| !run.passed).count(), runs.len()),
    };
    let count = if is_stale { "runs".into() } else { format!("fails {failing} of {total}") };
    pen.line(area, (1, 0), styled(&count, theme.unless_stale(is_stale, theme.verdict(failing == 0).bold())));

    let left = format!(" fails {total} of {total} ").len();
    let is_wide = area.width >= WIDE;
    let caption_width = if is_wide { WIDE_CAPTION } else { NARROW_CAPTION };
    // A run takes two cells: its sign and its bar.
    let fitting = (usize::from(area.width).saturating_sub(left + caption_width) / 2).max(1);
    let shown = focus.run();
    let first = shown.saturating_sub(fitting / 2).min(runs.len().saturating_sub(fitting));
    let needs = needs(pen, focus);
    for (nth, run) in runs.iter().enumerate().skip(first).take(fitting) {
        let factor = app.details.edge.current().zip(needs[nth]).map(|(edge, need)| need / edge.current);
        let height = factor.map(|factor| (EDGE_HEIGHT + factor.log(STEP)).clamp(0.0, HEIGHTS - 1.0));
        let bar = height.map_or(' ', |height| BARS[height as usize + 1]);
        let style = theme.unless_stale(is_stale, theme.verdict(run.passed));
        let sign = styled(mark(run.passed), if nth == shown { style.reversed() } else { style });
        let column = left + 2 * (nth - first);
        pen.line(area, (column, 0), vec![sign, styled(&bar.to_string(), theme.dim())]);
        pen.button(Rect { x: area.x + column as u16, width: 2, ..area }, Action::SelectRun(Some(nth)));
    }

    let rest = area.width.saturating_sub((left + 2 * fitting.min(runs.len())) as u16);
    let mut line = Line::from(plain(&caption(pen, focus, needs[shown].filter(|_| is_wide))));
    if line.width() + KEYS.len() < rest.into() {
        line.push_span(styled(KEYS, theme.dim()));
    }
    pen.line(Rect { x: area.right() - rest, width: rest, ..area }, (0, 0), line.right_aligned());
}
