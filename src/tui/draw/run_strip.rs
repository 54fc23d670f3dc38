//! The strip of runs: each one's verdict, and a bar for how far it is from the edge.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::chart::BARS;
use super::pen::{Pen, mark, plain, shortened};
use crate::text::joined;
use crate::tui::action::Action;
use crate::tui::app::Target;

pub(super) fn draw(pen: &mut Pen, area: Rect) {
    let (app, theme) = (pen.app, pen.theme);
    let Some(focus) = app.focus().filter(|_| !area.is_empty()) else { return };
    let (entries, stale) = (focus.verdicts.loaded.names[focus.name].clone(), app.is_focus_stale());
    let (runs, shown) = (&focus.verdicts.report.tensors[entries.clone()], focus.entry - entries.start);
    let failing = runs.iter().filter(|run| !run.passed).count();
    let count = if stale { "runs".into() } else { format!("fails {failing} of {}", runs.len()) };
    let left = 12 + 2 * runs.len().to_string().len();
    pen.line(area, (1, 0), plain(&count, theme.unless_stale(stale, theme.verdict(failing == 0).bold())));

    let edge = app.known.details.edge.current();
    let mut needs = vec![None; runs.len()];
    focus
        .alike()
        .zip(edge.iter().flat_map(|edge| &edge.needs))
        .for_each(|((nth, _), need)| needs[nth] = Some(need.unwrap_or(f64::INFINITY)));
    let need = edge.zip(needs[shown]).map(|(edge, need)| format!(", needs {}", edge.threshold.show(need)));
    let file = std::path::Path::new(&runs[shown].run).file_name().unwrap_or_default().to_string_lossy();
    let which = format!(
        "{}{}{} ",
        if app.run.is_none() { "worst: " } else { "" },
        shortened(&file, 14),
        joined(need.filter(|_| area.width >= 100), "")
    );
    let fitting =
        (usize::from(area.width).saturating_sub(left + if area.width >= 100 { 38 } else { 23 }) / 2).max(1);
    let first = shown.saturating_sub(fitting / 2).min(runs.len().saturating_sub(fitting));
    for (place, (nth, run)) in runs.iter().enumerate().skip(first).take(fitting).enumerate() {
        // The third of six heights is the edge, and each step from there is a factor of 1.3.
        let height = edge
            .zip(needs[nth])
            .map(|(edge, need)| (2.99 + (need / edge.current).ln() / 1.3_f64.ln()).clamp(0.0, 5.0));
        let bar = height.map_or(' ', |height| BARS[height as usize + 1]);
        let style = theme.unless_stale(stale, theme.verdict(run.passed));
        let sign = plain(mark(run.passed), if nth == shown { style.reversed() } else { style });
        pen.line(area, (left + 2 * place, 0), vec![sign, plain(&bar.to_string(), theme.dim())]);
        pen.hotspot(
            Rect { x: area.x + (left + 2 * place) as u16, width: 2, ..area },
            Target::Action(Action::SelectRun(Some(nth))),
        );
    }
    let keys = plain(if area.width >= 110 { " , . step  * worst of all " } else { "" }, theme.dim());
    let rest = area.width.saturating_sub((left + 2 * fitting.min(runs.len())) as u16);
    let line = Line::from_iter(
        [plain(&which, Style::new())]
            .into_iter()
            .chain(Some(keys).filter(|keys| keys.width() + which.len() < rest.into())),
    );
    pen.line(Rect { x: area.right() - rest, width: rest, ..area }, (0, 0), line.right_aligned());
}
