//! The audit of capture folders: a row for each assertion, which can be tuned in place.

mod listing;

use listing::{Cause, RowOrder, cause, cause_word, count_causes};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Span;

use super::definition::{Definition, Hint};
use super::tensors;
use crate::analysis::tuning::Advice;
use crate::analysis::{Bound, describe_used};
use crate::report::audit::{describe_bounds, short_test};
use crate::store::output::OutputKind;
use crate::suite::Status;
use crate::text::{counted, grouped, joined, sentence};
use crate::tui::action::{Action, Prompt, View};
use crate::tui::app::App;
use crate::tui::cycle::{advance, once_around};
use crate::tui::draw::{Pen, clipped, plain, shortened, styled, table, wrapped};
use crate::tui::suite::LiveRow;
use crate::tui::theme::Theme;

const TITLES: [(&str, u8); 7] =
    [("  status", 9), ("test", 8), ("line", 3), ("used", 7), ("fails", 5), ("cause", 6), ("tolerance", 2)];
/// From this width the bars are long, and the causes are in full.
const WIDE: u16 = 140;
const BAR_WIDTHS: [usize; 2] = [6, 16];
const TEST_WIDTHS: [usize; 2] = [30, 70];
/// The test's id takes this part of the width, within those bounds.
const TEST_SHARE: usize = 4;
/// The panel about the selected row takes a fifth of the view, within these bounds.
const DETAIL_HEIGHTS: [u16; 2] = [4, 7];

pub(super) const VIEW: Definition = Definition {
    hints,
    act,
    ask: |_| (),
    draw,
    row_count: |app| app.listed_assertions().len(),
    selected_row: App::assertion_row,
    ..tensors::VIEW
};

fn failures(app: &App, live: &LiveRow) -> usize {
    live.failures(&|share| app.reports_of(share))
}

fn hints(_: &App) -> Vec<Hint> {
    vec![
        (Action::Open, "open"),
        (Action::Suggest, "suggest"),
        (Action::Export(OutputKind::Patch, None), "save patch"),
        (Action::Sort, "sort"),
        (Action::Type(Prompt::Filter), "filter"),
        (Action::Reset, "undo"),
    ]
}

/// Goes to the next row that fails, or to the next that does not.
fn step_to(app: &mut App, step: isize, fails: bool) {
    let Some(suite) = app.suite() else { return };
    let is_wanted = |nth: &&usize| (failures(app, &suite.live(**nth, &app.policy)) > 0) == fails;
    let listed = app.listed_assertions();
    if let Some(&found) = once_around(&listed, app.assertion_row(), step).find(is_wanted) {
        app.focus_on_assertion(found);
    }
}

fn act(app: &mut App, action: &Action) -> bool {
    match *action {
        Action::SelectRow(row) => {
            let listed = app.listed_assertions();
            if let Some(&chosen) = listed.get(row).or(listed.last()) {
                app.focus_on_assertion(chosen);
            }
        }
        Action::Sort => advance(app.choices.get_mut(), &[RowOrder::Risk, RowOrder::Cause, RowOrder::Line]),
        Action::StepMismatch(step) => step_to(app, step, true),
        Action::StepMatch(step) => step_to(app, step, false),
        Action::Suggest => app.suggest_for_rows(&app.listed_assertions()),
        Action::Open => open(app),
        _ => return (tensors::VIEW.act)(app, action),
    }
    true
}

fn open(app: &mut App) {
    let Some(focus) = app.real_focus() else { return app.go_on_to(View::Runs) };
    // The runs of a test may each have other inputs, so their worst says more than all of them pooled.
    app.select_run(Some(focus.run()));
    tensors::open(app);
}

fn status_style(theme: Theme, status: Status) -> Style {
    match status {
        Status::Failing => theme.verdict(false),
        Status::Tight | Status::Vacuous => theme.warning(),
        Status::Loose => theme.accent(),
        Status::Ok => theme.verdict(true),
        Status::Exact => theme.dim(),
    }
}

fn bar(used: f64, width: usize) -> String {
    let filled = ((used * width as f64).round() as usize).min(width);
    format!("{}{} {}", "━".repeat(filled), "·".repeat(width - filled), describe_used(used))
}

/// The test's numbers, and after an arrow those that they were changed to.
fn tolerance(live: &LiveRow) -> String {
    match live.new_bound() {
        Some(new) => describe_bounds(live.row.bound(), new),
        None => live.criteria.describe_thresholds(),
    }
}

/// `group` is the size of the group that the row starts, where rows are grouped.
fn cells(app: &App, live: &LiveRow, group: Option<usize>, width: u16) -> Vec<Span<'static>> {
    let theme = app.theme;
    let row = live.row;
    let failures = failures(app, live);
    let status = live.status(failures);
    let style =
        theme.unless_stale(live.is_changed && app.answers.verdicts.is_stale(), status_style(theme, status));
    let used = live.used().filter(|_| status != Status::Exact);
    let bar = used.map(|used| bar(used, BAR_WIDTHS[usize::from(width >= WIDE)]));
    let fails = format!("{}/{}", grouped(failures), grouped(row.runs));
    let others = if row.tests.len() > 1 { format!(" +{}", row.tests.len() - 1) } else { String::new() };
    let test_width = (usize::from(width) / TEST_SHARE).clamp(TEST_WIDTHS[0], TEST_WIDTHS[1]);
    let file = if width < WIDE { row.file.rsplit('/').next().unwrap_or_default() } else { &row.file };
    let cause = cause(row).map(|Cause { word, nature }| match (app.choices.get(), group) {
        (RowOrder::Cause, Some(count)) => styled(&format!("{word} ×{count}"), theme.nature(nature).bold()),
        (RowOrder::Cause, None) => styled("│", theme.nature(nature)),
        _ => styled(&word, theme.nature(nature)),
    });
    vec![
        styled(&format!("{} {status}", if live.is_changed { "●" } else { " " }), style),
        plain(&format!("{}{others}", shortened(short_test(row), test_width - others.len()))),
        styled(&format!("{file}:{}", row.line), theme.dim()),
        styled(&bar.unwrap_or_default(), style),
        styled(&fails, if failures > 0 { style } else { theme.dim() }),
        cause.unwrap_or_default(),
        styled(&tolerance(live), if live.is_changed { theme.accent() } else { theme.dim() }),
    ]
}

/// What to do about a row, and why.
fn advice(app: &App, live: &LiveRow) -> String {
    let row = live.row;
    let warning = row.judgement.as_ref().and_then(|judgement| judgement.assessment.warning.as_ref());
    let finding = row.judgement.as_ref().and_then(|judgement| judgement.diagnosis.as_ref()?.findings.first());
    let suggestion =
        row.suggested().map(|proposal| proposal.bound).filter(|&new| Bound::of(&live.criteria) != new);
    let finding = finding.filter(|_| row.advice() == Some(Advice::Fix)).map(|finding| finding.text.clone());
    let reason = app.experiment().map(|experiment| experiment.evidence.clone()).or(finding);
    let parts = [
        suggestion.map(|new| format!("g suggests {}.", describe_bounds(row.bound(), new))),
        reason.or(warning.map(|warning| sentence(warning.text.trim_end_matches('.')))),
        live.describe_catches(),
    ];
    joined(parts.into_iter().flatten(), " ")
}

fn draw_detail(pen: &mut Pen, area: Rect) {
    let app = pen.app;
    let Some(live) = app.live_row() else { return };
    let inside = pen.text_frame(area, &live.row.place(), &tolerance(&live));
    let width = usize::from(inside.width);
    let status = live.status(failures(app, &live));
    let name = styled(&format!("{status}: "), status_style(pen.theme, status).bold());
    let meaning = format!("{} {}", short_test(live.row), status.meaning());
    let meaning = clipped(&meaning, width.saturating_sub(name.width()));
    pen.line(inside, (0, 0), vec![name, plain(&meaning)]);
    let lines = wrapped(&advice(app, &live), width);
    let room = usize::from(inside.height).saturating_sub(1);
    for row in 0..room.min(lines.len()) {
        let text = if row + 1 == room { clipped(&lines[row..].join(" "), width) } else { lines[row].clone() };
        pen.line(inside, (0, row + 1), plain(&text));
    }
}

/// How many rows have each status, and how many were changed.
pub(in crate::tui) fn summary(app: &App) -> Vec<Span<'static>> {
    let Some(suite) = app.suite() else { return Vec::new() };
    let theme = app.theme;
    let rows: Vec<_> = suite.live_rows(&app.policy).collect();
    let statuses: Vec<_> = rows.iter().map(|live| live.status(failures(app, live))).collect();
    let changed = rows.iter().filter(|live| live.is_changed).count();
    let mut spans = Vec::new();
    if changed > 0 {
        spans.push(styled(&format!("● {} changed  ", grouped(changed)), Style::new().bold()));
    }
    if let Some(missed) = suite.audit.recording.describe_missed() {
        spans.push(styled(&format!("{missed}  "), theme.verdict(false).bold()));
    }
    for status in Status::ALL {
        if let count @ 1.. = statuses.iter().filter(|&&own| own == status).count() {
            spans.push(styled(&format!("{} {status}  ", grouped(count)), status_style(theme, status)));
        }
    }
    spans
}

fn draw(pen: &mut Pen, area: Rect) {
    let app = pen.app;
    let Some(suite) = app.suite() else { return };
    let detail_height = (area.height / 5).clamp(DETAIL_HEIGHTS[0], DETAIL_HEIGHTS[1]).min(area.height / 2);
    let [upper, lower] = Layout::vertical([Fill(1), Length(detail_height)]).areas(area);
    let listed = app.listed_assertions();
    let (order, sorted_by) = match app.choices.get() {
        RowOrder::Risk => ("risk", "  status"),
        RowOrder::Cause => ("cause", "cause"),
        RowOrder::Line => ("line", "line"),
    };
    let remark = format!("{}, by {order}", app.describe_place(&counted(listed.len(), "assertion")));
    let inside = pen.frame(upper, "Audit", &remark);

    let rows = &suite.audit.rows;
    let counts = count_causes(rows, &listed);
    let top = table::page(inside, app.selected_row(), listed.len()).start;
    let columns = table::columns(&TITLES, Some(sorted_by));
    table::draw(pen, inside, &columns, listed.len(), &|nth| {
        let word = cause_word(&rows[listed[nth]]);
        let starts_group = nth == top || word != cause_word(&rows[listed[nth - 1]]);
        let group = word.filter(|_| starts_group).map(|word| counts[&word]);
        cells(app, &suite.live(listed[nth], &app.policy), group, area.width)
    });
    if !listed.is_empty() {
        draw_detail(pen, lower);
    }
}
