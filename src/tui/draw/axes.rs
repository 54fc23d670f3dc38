//! The Axes view: along each axis, the RMS error and the share of mismatches.

use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Margin, Rect};

use super::chart::plot_in;
use super::pen::{Pen, plain};
use crate::heatmap::plot::Profile;
use crate::text::{percent, rounded};
use crate::tui::app::Target;

/// A chart needs this many rows, with its border and its labels.
const LEAST_HEIGHT: u16 = 5;

fn draw_axis(pen: &mut Pen, area: Rect, row: usize, profile: &Profile) {
    let app = pen.app;
    let is_selected = row == app.selected_row();
    let bin = profile.bin_of(app.viewport.cursor[profile.axis]);
    let indices = profile.indices(bin);
    let place = match indices.len() {
        1 => indices.start.to_string(),
        _ => format!("{}-{}", indices.start, indices.end - 1),
    };
    let (mismatches, compared) = profile.counts(bin);
    let panels = Layout::horizontal([Fill(1), Fill(1)]).areas::<2>(area);
    let charts = [
        (profile.rms_chart(), rounded(profile.rms(bin), 3)),
        (profile.share_chart(), percent(mismatches, compared)),
    ];
    for (panel, (mut chart, figure)) in panels.into_iter().zip(charts) {
        chart.keys.clear();
        let cursor = is_selected.then(|| (indices.start + indices.end) as f64 / 2.0);
        pen.chart(panel, &chart, app.known.details.profiles.is_stale(), cursor);
        if is_selected {
            let text = format!(" ▲ {} at {place}: {figure} ", profile.name());
            pen.bottom_line(panel, plain(&text, pen.theme.accent().bold()));
        }
        pen.hotspot(plot_in(panel.inner(Margin::new(1, 1))), Target::Profile(row));
    }
}

pub(super) fn draw(pen: &mut Pen, area: Rect) {
    let Some(profiles) = pen.app.known.details.profiles.latest() else {
        return pen.pending_panel(area, "Axes");
    };
    if profiles.is_empty() {
        let inside = pen.frame(area, "Axes", "");
        return pen.excuse(inside, "One element has no axis to follow.");
    }
    let page = usize::from(area.height / LEAST_HEIGHT).clamp(1, profiles.len());
    let first = (pen.app.selected_row() + 1).saturating_sub(page);
    let areas = Layout::vertical(vec![Fill(1); page]).split(area);
    for ((row, profile), &own) in profiles.iter().enumerate().skip(first).zip(areas.iter()) {
        draw_axis(pen, own, row, profile);
    }
    if page < profiles.len() {
        let more = format!(" ↓ ↑ {} more ", profiles.len() - page);
        let column = usize::from(area.width).saturating_sub(more.chars().count() + 1);
        pen.line(area, (column, usize::from(area.height).saturating_sub(1)), plain(&more, pen.theme.dim()));
    }
}
