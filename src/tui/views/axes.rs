//! The Axes view: along each axis, the RMS error and the share of mismatches.

use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Rect};

use super::definition::{DEFAULTS, Definition};
use crate::check::JudgedPair;
use crate::heatmap::{Profile, indices_label};
use crate::text::{percent, rounded};
use crate::tui::action::{Action, View};
use crate::tui::app::{App, Target};
use crate::tui::draw::{Pen, plot_of_panel, styled};
use crate::tui::questions::question;

/// A chart needs this many rows, with its border and its labels.
const LEAST_HEIGHT: u16 = 5;

/// A longer profile moves by several bins at a time, so that each step shows.
const STEPS_ALONG_PROFILE: usize = 128;
const STEPS_IN_PAGE: isize = 8;

pub(super) const VIEW: Definition = Definition {
    key: '8',
    summary: "the error and the mismatches along each axis",
    // With one axis, the Map view shows the same.
    has_tab: |app| app.has_errors() && app.viewport.axes[0].is_some(),
    hints: |_| vec![(Action::Move([0, 1]), "move"), (Action::Open, "open")],
    act,
    ask,
    draw,
    row_count: |app| app.slot::<Profiles>().latest().map_or(0, |profiles| profiles.len()),
    ..DEFAULTS
};

question!(Profiles { judged: JudgedPair } -> Vec<Profile>, |this, progress| Profile::of_each_axis(&this.judged, progress));

fn ask(app: &mut App) {
    let question = app.counted().map(|judged| Profiles { judged: judged.elementwise() });
    app.ask(question);
}

fn selected_profile(app: &App) -> Option<&Profile> {
    app.slot::<Profiles>().latest()?.get(app.selected_row())
}

/// Puts the cursor in the bin that `choose` picks, given the cursor's own and the number of bins.
fn move_along_profile(app: &mut App, choose: impl FnOnce(usize, usize) -> usize) {
    let Some(profile) = selected_profile(app) else { return };
    let mut index = app.viewport.cursor.clone();
    let bin = choose(profile.bin_of(index[profile.axis]), profile.bins()).min(profile.bins() - 1);
    index[profile.axis] = profile.indices(bin).start;
    app.task = None;
    app.place_cursor(index);
}

/// Goes to the worst element at the cursor's place on the selected axis.
fn map_profile(app: &mut App) {
    let Some(profile) = selected_profile(app) else { return };
    let axis = profile.axis;
    let indices = profile.indices(profile.bin_of(app.viewport.cursor[axis]));
    app.viewport.sliced |= !app.viewport.axes.contains(&Some(axis));
    app.axes_are_unchosen = false;
    app.seek_worst_along(axis, indices);
}

fn act(app: &mut App, action: &Action) -> bool {
    match (action, action.distance(STEPS_IN_PAGE)) {
        (_, Some([0, across])) => move_along_profile(app, |bin, bins| {
            bin.saturating_add_signed(across * bins.div_ceil(STEPS_ALONG_PROFILE) as isize)
        }),
        (&Action::PointAlongRow(row, place), _) => {
            app.select_row(row);
            move_along_profile(app, |_, bins| (place * bins as f64) as usize);
        }
        (Action::Open, _) => {
            map_profile(app);
            app.go_on_to(View::Map);
        }
        _ => return false,
    }
    true
}

fn draw_axis(pen: &mut Pen, area: Rect, row: usize, profile: &Profile) {
    let app = pen.app;
    let is_selected = row == app.selected_row();
    let bin = profile.bin_of(app.viewport.cursor[profile.axis]);
    let indices = profile.indices(bin);
    let (mismatches, compared) = profile.counts(bin);
    let panels = Layout::horizontal([Fill(1), Fill(1)]).areas::<2>(area);
    let charts = [
        (profile.rms_chart(), rounded(profile.rms(bin), 3)),
        (profile.share_chart(), percent(mismatches, compared)),
    ];
    for (panel, (mut chart, figure)) in panels.into_iter().zip(charts) {
        chart.keys.clear();
        let cursor = is_selected.then(|| (indices.start + indices.end) as f64 / 2.0);
        pen.chart(panel, &chart, app.slot::<Profiles>().is_stale(), cursor);
        if is_selected {
            let text = format!(" ▲ {} at {}: {figure} ", profile.name, indices_label(&indices));
            pen.bottom_line(panel, styled(&text, pen.theme.accent().bold()));
        }
        pen.hotspot(plot_of_panel(panel), Target::AlongRow(row));
    }
}

fn draw(pen: &mut Pen, area: Rect) {
    let Some(profiles) = pen.app.slot::<Profiles>().latest() else {
        return pen.pending_panel(area, "Axes");
    };
    if profiles.is_empty() {
        return pen.message_panel(area, "Axes", "One element has no axis to follow.");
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
        pen.line(area, (column, usize::from(area.height).saturating_sub(1)), styled(&more, pen.theme.dim()));
    }
}
