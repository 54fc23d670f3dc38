//! The Why view: noise or a bug, the findings and the warnings, beside the picture that shows them.

mod experiment;
mod page;

use experiment::Shaken;
use page::{PageLine, lines_of, nature_badge};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::definition::{DEFAULTS, Definition, Hint};
use crate::analysis::diagnosis::Picture;
use crate::check::JudgedPair;
use crate::heatmap::{Illustration, Room, Subject};
use crate::store::output::OutputKind;
use crate::tui::action::{Action, View};
use crate::tui::app::{App, Target};
use crate::tui::draw::{Pen, styled};
use crate::tui::questions::question;
use crate::tui::scheduler::Same;

/// Longer lines are hard to read.
const WIDEST_TEXT: usize = 120;

/// Once the nature has scrolled away, it stands in the border after the title.
const BADGE_COLUMN: usize = 7;

/// The text takes two fifths of the width, within these bounds.
const TEXT_WIDTHS: [u16; 2] = [38, 72];
const LINES_IN_PAGE: isize = 8;

pub(super) const VIEW: Definition = Definition {
    key: '5',
    summary: "noise or a bug, with the evidence",
    has_tab: |_| true,
    needs_elements: false,
    hints,
    act,
    ask,
    draw,
    row_count: |app| app.findings().len(),
    index_in_row: |app, row| app.findings().get(row)?.index.clone(),
    ..DEFAULTS
};

question!(
    Illustrate { judged: JudgedPair, wanted: Option<Subject>, room: Room } -> Illustration,
    |this, progress| Illustration::of(&this.judged, this.wanted.as_ref(), this.room, progress)
);

/// The lines that the text is scrolled past its selected finding.
#[derive(Default)]
struct Scroll(usize);

fn scrolled(app: &App) -> usize {
    app.details.states.get::<Scroll>().0
}

/// The text, and the picture beside it.
fn panels(app: &App) -> [Rect; 2] {
    let view = app.areas().view;
    let text = (view.width / 5 * 2).clamp(TEXT_WIDTHS[0], TEXT_WIDTHS[1]);
    Layout::horizontal([Length(text), Fill(1)]).areas(view)
}

fn ask(app: &mut App) {
    let question = app.experiment().zip(app.real_focus()).map(|(experiment, focus)| Shaken {
        loaded: Same(focus.verdicts.loaded.clone()),
        name: focus.report().name.clone(),
        answer: experiment.answer,
    });
    app.ask(question);
    let explanation = app.ask_why();
    let question = app.counted().zip(explanation).map(|(judged, explanation)| Illustrate {
        judged: judged.elementwise(),
        wanted: Illustration::wanted(&explanation.diagnosis, app.selected_row()),
        room: app.room_in(panels(app)[1]),
    });
    app.ask(question);
}

fn hints(app: &App) -> Vec<Hint> {
    let findings = app.findings();
    let hints = [
        (!findings.is_empty()).then_some((Action::Open, "open")),
        findings.iter().any(|finding| finding.what_if.is_some()).then_some((Action::WhatIf, "what-if")),
        Some((Action::Export(OutputKind::Markdown, None), "report")),
    ];
    hints.into_iter().flatten().collect()
}

/// Steps through the findings, and past the last one through the rest of the text.
fn scroll(app: &mut App, by: isize) {
    let is_on_last = app.selected_row() + 1 >= app.row_count();
    if by > 0 && is_on_last || by < 0 && scrolled(app) > 0 {
        let most = app.hotspots.iter().find_map(|(_, target)| match target {
            Target::Text { most_scroll } => Some(*most_scroll),
            _ => None,
        });
        let scroll = scrolled(app).saturating_add_signed(by).min(most.unwrap_or(0));
        *app.details.states.get_mut() = Scroll(scroll);
    } else {
        app.step_row(by);
    }
}

/// Sets the map up to show what the selected finding is about.
fn map_finding(app: &mut App) {
    let Some(finding) = app.findings().get(app.selected_row()) else { return };
    match (&finding.picture, finding.axis) {
        (&Picture::Fold { axis, period }, _) => app.viewport.fold_along(axis, period),
        (_, Some(axis)) => app.viewport.show_axis(axis),
        (_, None) => return,
    }
    app.axes_are_unchosen = false;
}

fn act(app: &mut App, action: &Action) -> bool {
    match (action, action.distance(LINES_IN_PAGE)) {
        (_, Some([down, _])) => scroll(app, down),
        (&Action::SelectRow(row), _) => {
            *app.details.states.get_mut() = Scroll(0);
            app.select_row(row);
        }
        (Action::Open, _) => {
            app.select_row(app.selected_row());
            map_finding(app);
            app.go_on_to(View::Map);
        }
        _ => return false,
    }
    true
}

fn draw_text(pen: &mut Pen, area: Rect) {
    let app = pen.app;
    let Some(focus) = app.focus() else {
        return pen.message_panel(area, "Why", &pen.why_no_picture().unwrap_or_default());
    };
    let inside = pen.text_frame(area, "Why", &pen.remark(app.details.why.is_stale(), String::new()));
    let lines = lines_of(pen, focus, usize::from(inside.width).min(WIDEST_TEXT));
    let height = usize::from(inside.height);
    let is_selected = |line: &PageLine| line.finding == Some(app.selected_row());
    let start = lines.iter().position(is_selected).unwrap_or(0);
    let end = lines.iter().rposition(is_selected).map_or(0, |last| last + 1);
    // As little as shows the selected finding, and then what the user has scrolled past the last one.
    let hidden = lines.len().saturating_sub(height);
    let shows_experiment = app.experiment().is_some() && app.selected_row() == 0;
    let least = if shows_experiment { 0 } else { end.saturating_sub(height).min(start) };
    let scroll = (least + scrolled(app)).min(hidden);
    if let Some(diagnosis) = app.details.diagnosis().filter(|_| scroll > 0) {
        pen.line(area, (BADGE_COLUMN, 0), nature_badge(app, diagnosis.nature));
    }
    if scroll < hidden {
        pen.bottom_line(area, styled(" ↓ more ", pen.theme.accent()));
    }
    pen.hotspot(area, Target::Text { most_scroll: hidden.saturating_sub(least) });
    for (PageLine { finding, line }, row) in lines.into_iter().skip(scroll).zip(inside.rows()) {
        pen.render(line, row);
        if let Some(nth) = finding {
            pen.button(row, Action::SelectRow(nth));
        }
    }
}

fn draw(pen: &mut Pen, area: Rect) {
    if pen.why_no_picture().is_some() {
        return draw_text(pen, area);
    }
    let [text, picture] = panels(pen.app);
    draw_text(pen, text);
    // The experiment leads, and the findings' pictures come with scrolling down to them.
    let is_at_top = pen.app.selected_row() == 0 && (scrolled(pen.app) == 0 || pen.app.findings().is_empty());
    if let Some(shaken) =
        pen.app.slot::<Shaken>().current().and_then(|shaken| shaken.as_ref().as_ref()).filter(|_| is_at_top)
    {
        return pen.illustration(picture, shaken, false, None);
    }
    let slot = pen.app.slot::<Illustrate>();
    match slot.latest() {
        Some(found) => pen.illustration(picture, found, slot.is_stale(), None),
        None => pen.pending_panel(picture, "Evidence"),
    }
}
