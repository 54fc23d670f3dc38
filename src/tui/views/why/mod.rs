//! The Why view: noise or a bug, the findings and the warnings, beside the picture that proves them.

mod experiment;

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::analysis::diagnosis::{Diagnosis, Nature, Picture};
use crate::heatmap::Exhibit;
use crate::report::audit::describe_bounds;
use crate::spec::Experiment;
use crate::tui::action::{Action, Export, View};
use crate::tui::app::App;
use crate::tui::app::Target;
use crate::tui::draw::exhibit;
use crate::tui::draw::fit::wrapped;
use crate::tui::draw::pen::{Pen, plain};
use crate::tui::focus::Focus;
use crate::tui::questions::Evidence;
use crate::tui::scheduler::{Same, Slot};
use crate::tui::views::definition::{Definition, Hint, PLAIN};

/// Longer lines are hard to read.
const WIDEST_TEXT: usize = 120;
const MOST_NOTES: usize = 8;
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
    ..PLAIN
};

#[derive(Default)]
struct State {
    exhibit: Slot<Evidence>,
    shaken: Slot<experiment::Shaken>,
    /// The lines that the text is scrolled past its selected finding.
    scroll: usize,
}

fn state(app: &App) -> &State {
    app.known.details.states.get()
}

/// The text, and the picture beside it.
fn panels(app: &App) -> [Rect; 2] {
    let view = app.areas().view;
    let text = (view.width / 5 * 2).clamp(TEXT_WIDTHS[0], TEXT_WIDTHS[1]);
    Layout::horizontal([Length(text), Fill(1)]).areas(view)
}

fn ask(app: &mut App) {
    let question = app.experiment().zip(app.real_focus()).map(|(experiment, focus)| experiment::Shaken {
        loaded: Same(focus.verdicts.loaded.clone()),
        name: focus.report().name.clone(),
        answer: experiment.answer,
    });
    app.known.details.states.get_mut::<State>().shaken.ask(&mut app.scheduler, question);
    let explanation = app.ask_why();
    let question = app.counted().zip(explanation).map(|(judged, explanation)| Evidence {
        judged: judged.elementwise(),
        wanted: Exhibit::wanted(&explanation.diagnosis, app.selected_row()),
        room: app.room_in(panels(app)[1]),
    });
    app.known.details.states.get_mut::<State>().exhibit.ask(&mut app.scheduler, question);
}

fn set_scroll(app: &mut App, scroll: usize) {
    app.known.details.states.get_mut::<State>().scroll = scroll;
}

fn hints(app: &App) -> Vec<Hint> {
    let findings = app.findings();
    let hints = [
        (!findings.is_empty()).then_some((Action::Open, "open")),
        findings.iter().any(|finding| finding.what_if.is_some()).then_some((Action::WhatIf, "what-if")),
        Some((Action::Export(Export::Markdown, None), "report")),
    ];
    hints.into_iter().flatten().collect()
}

/// Steps through the findings, and past the last one through the rest of the text.
fn scroll(app: &mut App, by: isize) {
    let is_on_last = app.selected_row() + 1 >= app.row_count();
    if by > 0 && is_on_last || by < 0 && state(app).scroll > 0 {
        let most = app.hotspots.iter().find_map(|(_, target)| match target {
            Target::Text { most_scroll } => Some(*most_scroll),
            _ => None,
        });
        set_scroll(app, state(app).scroll.saturating_add_signed(by).min(most.unwrap_or(0)));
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
            set_scroll(app, 0);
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

struct PageLine {
    /// The finding that it belongs to.
    finding: Option<usize>,
    line: Line<'static>,
}

/// The text of the view, wrapped.
struct Page {
    lines: Vec<PageLine>,
    width: usize,
}

impl Page {
    /// The text runs on from its label.
    fn paragraph(&mut self, finding: Option<usize>, label: Span<'static>, text: &str, style: Style) {
        let gap = if label.width() == 0 { "" } else { " " };
        // The label is wrapped as one word of its own width, and put back afterwards.
        let stand_in = "_".repeat(label.width());
        for (nth, line) in wrapped(&format!("{stand_in}{gap}{text}"), self.width).iter().enumerate() {
            let line = match line.strip_prefix(&stand_in).filter(|_| nth == 0) {
                Some(rest) => Line::from_iter([label.clone(), plain(rest, style)]),
                None => plain(line, style).into(),
            };
            self.lines.push(PageLine { finding, line });
        }
    }

    fn gap(&mut self) {
        if !self.lines.is_empty() {
            self.lines.push(PageLine { finding: None, line: Line::default() });
        }
    }
}

fn badge(pen: &Pen, nature: Nature) -> Span<'static> {
    let style = pen.theme.nature(nature).reversed().bold();
    let word = format!(" {} ", nature.to_string().to_uppercase());
    plain(&word, pen.theme.unless_stale(pen.app.known.details.why.is_stale(), style))
}

fn write_experiment(page: &mut Page, pen: &Pen, experiment: &Experiment) {
    let theme = pen.theme;
    let word = format!(" {} ", experiment.answer.to_string().to_uppercase());
    page.paragraph(
        None,
        plain(&word, theme.answer(experiment.answer).reversed().bold()),
        &experiment.evidence,
        Style::new(),
    );
    if let Some(remedy) = experiment.remedy {
        page.paragraph(None, plain("Next:", theme.dim()), remedy, Style::new());
    } else if let Some(live) = pen.app.live_row()
        && let Some(proposal) = live.row.suggested()
    {
        let change = format!(
            "g suggests {}, and C saves that as a patch.",
            describe_bounds(live.row.bound(), proposal.bound)
        );
        page.paragraph(None, plain("Next:", theme.dim()), &change, Style::new());
    }
    page.gap();
    page.paragraph(
        None,
        plain("The test failed on", theme.dim()),
        &format!("{}.", experiment.describe_failures()),
        Style::new(),
    );
}

fn write_diagnosis(page: &mut Page, pen: &Pen, diagnosis: &Diagnosis) {
    let theme = pen.theme;
    let is_stale = pen.app.known.details.why.is_stale();
    let text = theme.unless_stale(is_stale, Style::new());
    let gist = match diagnosis.nature {
        Nature::Systematic => {
            "The errors follow a pattern. Look for the cause before you loosen a tolerance."
        }
        Nature::Noise | Nature::Unknown => "",
    };
    // An experiment that has an answer outranks the diagnosis.
    if pen.app.decided_experiment().is_none() {
        page.gap();
        page.paragraph(
            None,
            badge(pen, diagnosis.nature),
            diagnosis.summary.as_deref().unwrap_or(gist),
            text,
        );
    }
    for (nth, finding) in diagnosis.findings.iter().enumerate() {
        let pointer = if nth == pen.app.selected_row() { "▸" } else { "·" };
        page.gap();
        page.paragraph(
            Some(nth),
            plain(&format!("{pointer} {}", finding.kind), theme.accent().bold()),
            &finding.text,
            text.bold(),
        );
        page.paragraph(Some(nth), plain("Evidence:", theme.dim()), &finding.evidence, text);
        page.paragraph(Some(nth), plain("Next:", theme.dim()), &finding.next, text);
        if finding.what_if.is_some() {
            page.paragraph(Some(nth), plain("f", theme.accent()), "shows what would remain.", theme.dim());
        }
    }
}

fn page_of(pen: &Pen, focus: Focus, width: usize) -> Page {
    let theme = pen.theme;
    let details = &pen.app.known.details;
    let mut page = Page { lines: Vec::new(), width };
    if let Some(reason) = &focus.report().reason {
        page.paragraph(None, plain("Not compared:", theme.verdict(false).bold()), reason, Style::new());
    }
    if let Some(experiment) = pen.app.experiment() {
        write_experiment(&mut page, pen, experiment);
    }
    match details.latest_explanation() {
        Some(explanation) => write_diagnosis(&mut page, pen, &explanation.diagnosis),
        None if details.why.is_stale() => page.paragraph(None, Span::default(), &pen.pending(), theme.dim()),
        None => {}
    }
    let audit = details.latest_explanation().into_iter().flat_map(|explanation| &explanation.warnings);
    for warning in focus.report().warnings.iter().chain(audit) {
        page.gap();
        page.paragraph(
            None,
            plain(&format!("! {}", warning.kind), theme.warning().bold()),
            &warning.text,
            Style::new(),
        );
    }
    let missed = focus.verdicts.report.recording.iter().flat_map(|recording| &recording.missed);
    for test in missed.take(MOST_NOTES) {
        page.gap();
        page.paragraph(None, plain("Not captured:", theme.warning().bold()), &test.describe(), Style::new());
    }
    for left_out in focus.verdicts.report.left_out.iter().take(MOST_NOTES) {
        page.gap();
        page.paragraph(None, plain("Left out:", theme.warning().bold()), left_out, Style::new());
    }
    let notes = &focus.verdicts.report.notes;
    let shows_all = focus.verdicts.loaded.names.len() == 1 || notes.len() < MOST_NOTES / 2;
    for note in
        notes.iter().filter(|note| shows_all || note.starts_with(&focus.report().name)).take(MOST_NOTES)
    {
        page.gap();
        page.paragraph(None, plain("Note:", theme.dim()), note, theme.dim());
    }
    page
}

fn draw_text(pen: &mut Pen, area: Rect) {
    let app = pen.app;
    let Some(focus) = app.focus() else {
        let inside = pen.frame(area, "Why", "");
        return pen.excuse(inside, &pen.obstacle().unwrap_or_default());
    };
    let inside = pen.frame(area, "Why", &pen.remark(app.known.details.why.is_stale(), String::new()));
    let inside = inside.inner(Margin::new(1, 0));
    let page = page_of(pen, focus, usize::from(inside.width).min(WIDEST_TEXT));
    let height = usize::from(inside.height);
    let is_selected = |line: &PageLine| line.finding == Some(app.selected_row());
    let start = page.lines.iter().position(is_selected).unwrap_or(0);
    let end = page.lines.iter().rposition(is_selected).map_or(0, |last| last + 1);
    // As little as shows the selected finding, and then what the user has scrolled past the last one.
    let hidden = page.lines.len().saturating_sub(height);
    let least = if app.experiment().is_some() && app.selected_row() == 0 {
        0
    } else {
        end.saturating_sub(height).min(start)
    };
    let scroll = (least + state(app).scroll).min(hidden);
    if let Some(diagnosis) = app.known.details.diagnosis().filter(|_| scroll > 0) {
        pen.line(area, (BADGE_COLUMN, 0), badge(pen, diagnosis.nature));
    }
    if scroll < hidden {
        pen.bottom_line(area, plain(" ↓ more ", pen.theme.accent()));
    }
    pen.hotspot(area, Target::Text { most_scroll: hidden.saturating_sub(least) });
    for (PageLine { finding, line }, row) in page.lines.into_iter().skip(scroll).zip(inside.rows()) {
        pen.render(line, row);
        if let Some(nth) = finding {
            pen.hotspot(row, Target::Action(Action::SelectRow(nth)));
        }
    }
}

fn draw(pen: &mut Pen, area: Rect) {
    if pen.obstacle().is_some() {
        return draw_text(pen, area);
    }
    let [text, picture] = panels(pen.app);
    draw_text(pen, text);
    // The experiment leads, and the findings' pictures come with scrolling down to them.
    let is_at_top =
        pen.app.selected_row() == 0 && (state(pen.app).scroll == 0 || pen.app.findings().is_empty());
    if let Some(shaken) =
        state(pen.app).shaken.current().and_then(|shaken| shaken.as_ref().as_ref()).filter(|_| is_at_top)
    {
        return exhibit::draw(pen, picture, shaken, false);
    }
    let slot = &state(pen.app).exhibit;
    match slot.latest() {
        Some(found) => exhibit::draw(pen, picture, found, slot.is_stale()),
        None => pen.pending_panel(picture, "Evidence"),
    }
}
