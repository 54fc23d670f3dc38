//! For capture folders, the Tensors view is the audit: a row for each assertion, which can be tuned in place.

use std::cmp::Reverse;
use std::collections::HashMap;

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Span;

use crate::analysis::diagnosis::Nature;
use crate::analysis::tuning::Advice;
use crate::analysis::{Bound, describe_used};
use crate::report::audit::{describe_bounds, short_test};
use crate::sort::Sort;
use crate::suite::{Row, Status};
use crate::text::{counted, grouped, joined, natural_order, sentence};
use crate::tui::action::{Action, Export, Prompt, View};
use crate::tui::app::App;
use crate::tui::cycle::cycled;
use crate::tui::draw::fit::{clipped, shortened, wrapped};
use crate::tui::draw::pen::{Pen, plain};
use crate::tui::draw::table;
use crate::tui::suite::{LiveRow, Suite};
use crate::tui::theme::Theme;
use crate::tui::views::definition::Hint;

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

#[derive(Clone, Copy, Default, PartialEq)]
enum RowOrder {
    #[default]
    Risk,
    Cause,
    Line,
}

impl RowOrder {
    fn next(self) -> Self {
        match self {
            Self::Risk => Self::Cause,
            Self::Cause => Self::Line,
            Self::Line => Self::Risk,
        }
    }

    /// Its name, and the title of its column.
    fn names(self) -> [&'static str; 2] {
        match self {
            Self::Risk => ["risk", TITLES[0].0],
            Self::Cause => ["cause"; 2],
            Self::Line => ["line"; 2],
        }
    }
}

fn order(app: &App) -> RowOrder {
    *app.choices.get()
}

/// The experiment's answer, or else what the diagnosis found. Only a row that fails or nearly does has one.
fn cause(row: &Row) -> Option<(String, Nature)> {
    let judgement = row.judgement.as_ref()?;
    let nature = judgement.diagnosis.as_ref().map_or(Nature::Unknown, |diagnosis| diagnosis.nature);
    let findings = judgement.diagnosis.iter().flat_map(|diagnosis| &diagnosis.findings);
    let found =
        findings.filter(|_| nature == Nature::Systematic).map(|finding| finding.kind.to_string()).next();
    let word = judgement.answer.map(|answer| answer.to_string()).or(found);
    Some((word.unwrap_or(nature.to_string()), nature))
}

fn cause_word(row: &Row) -> Option<String> {
    cause(row).map(|(word, _)| word)
}

fn failures(app: &App, live: &LiveRow) -> usize {
    live.failures(|share| app.reports_of(share))
}

/// The places in the audit of the rows to list. They keep their places while they are tuned.
pub(super) fn listed(app: &App) -> Vec<usize> {
    let Some(Suite { audit, .. }) = app.suite() else { return Vec::new() };
    let rows = &audit.rows;
    let is_wanted = app.filter_test();
    let has_match = |row: &Row| {
        let words = [row.place(), row.status.to_string()].into_iter().chain(cause_word(row));
        row.tests.iter().any(|test| is_wanted(test)) || words.into_iter().any(|word| is_wanted(&word))
    };
    let mut listed: Vec<_> =
        (0..rows.len()).filter(|&nth| app.filter.is_empty() || has_match(&rows[nth])).collect();
    match order(app) {
        RowOrder::Risk => {}
        RowOrder::Line => listed.order_by(|&left, &right| {
            natural_order(&rows[left].file, &rows[right].file).then(rows[left].line.cmp(&rows[right].line))
        }),
        RowOrder::Cause => {
            let counts = count_causes(rows, &listed);
            listed.order_by_key(|&nth| {
                let word = cause_word(&rows[nth]);
                let is_bug = cause(&rows[nth]).is_some_and(|(_, nature)| nature == Nature::Systematic);
                (!is_bug, Reverse(word.as_ref().map(|word| counts[word])), word)
            });
        }
    }
    listed
}

fn count_causes(rows: &[Row], listed: &[usize]) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for word in listed.iter().filter_map(|&nth| cause_word(&rows[nth])) {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

pub(super) fn selected(app: &App) -> usize {
    let chosen = app.assertion();
    listed(app).iter().position(|&nth| Some(nth) == chosen).unwrap_or(0)
}

pub(super) fn hints() -> Vec<Hint> {
    vec![
        (Action::Open, "open"),
        (Action::Suggest, "suggest"),
        (Action::Export(Export::Patch, None), "save patch"),
        (Action::Sort, "sort"),
        (Action::Type(Prompt::Filter), "filter"),
        (Action::Reset, "undo"),
    ]
}

/// Goes to the next row that fails, or to the next that does not.
fn step_to(app: &mut App, step: isize, fails: bool) {
    let Some(suite) = app.suite() else { return };
    let (listed, here) = (listed(app), selected(app));
    let mut others = (1..=listed.len()).map(|away| listed[cycled(here, step * away as isize, listed.len())]);
    if let Some(found) = others.find(|&nth| (failures(app, &suite.live(nth, &app.policy)) > 0) == fails) {
        app.focus_on_assertion(found);
    }
}

/// Returns whether it carried the action out.
pub(super) fn act(app: &mut App, action: &Action) -> bool {
    match *action {
        Action::SelectRow(row) => {
            let listed = listed(app);
            if let Some(&chosen) = listed.get(row).or(listed.last()) {
                app.focus_on_assertion(chosen);
            }
        }
        Action::Sort => *app.choices.get_mut() = order(app).next(),
        Action::StepMismatch(step) => step_to(app, step, true),
        Action::StepMatch(step) => step_to(app, step, false),
        Action::Suggest => app.suggest_for_rows(&listed(app)),
        Action::Open if app.real_focus().is_none() => app.go_on_to(View::Runs),
        _ => return false,
    }
    true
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
        theme.unless_stale(live.is_changed && app.known.verdicts.is_stale(), status_style(theme, status));
    let used = live.used().filter(|_| status != Status::Exact);
    let others = if row.tests.len() > 1 { format!(" +{}", row.tests.len() - 1) } else { String::new() };
    let test_width = (usize::from(width) / TEST_SHARE).clamp(TEST_WIDTHS[0], TEST_WIDTHS[1]);
    let file = if width < WIDE { row.file.rsplit('/').next().unwrap_or_default() } else { &row.file };
    let cause = cause(row).map(|(word, nature)| match (order(app), group) {
        (RowOrder::Cause, Some(count)) => plain(&format!("{word} ×{count}"), theme.nature(nature).bold()),
        (RowOrder::Cause, None) => plain("│", theme.nature(nature)),
        _ => plain(&word, theme.nature(nature)),
    });
    vec![
        plain(&format!("{} {status}", if live.is_changed { "●" } else { " " }), style),
        plain(&format!("{}{others}", shortened(short_test(row), test_width - others.len())), Style::new()),
        plain(&format!("{file}:{}", row.line), theme.dim()),
        plain(&used.map(|used| bar(used, BAR_WIDTHS[usize::from(width >= WIDE)])).unwrap_or_default(), style),
        plain(
            &format!("{}/{}", grouped(failures), grouped(row.runs)),
            if failures > 0 { style } else { theme.dim() },
        ),
        cause.unwrap_or_default(),
        plain(&tolerance(live), if live.is_changed { theme.accent() } else { theme.dim() }),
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
    let inside = pen.frame(area, &live.row.place(), &tolerance(&live)).inner(Margin::new(1, 0));
    let width = usize::from(inside.width);
    let status = live.status(failures(app, &live));
    let name = plain(&format!("{status}: "), status_style(pen.theme, status).bold());
    let meaning = format!("{} {}", short_test(live.row), status.meaning());
    pen.line(
        inside,
        (0, 0),
        vec![name.clone(), plain(&clipped(&meaning, width.saturating_sub(name.width())), Style::new())],
    );
    let lines = wrapped(&advice(app, &live), width);
    let room = usize::from(inside.height).saturating_sub(1);
    for row in 0..room.min(lines.len()) {
        let text = if row + 1 == room { clipped(&lines[row..].join(" "), width) } else { lines[row].clone() };
        pen.line(inside, (0, row + 1), plain(&text, Style::new()));
    }
}

/// How many rows have each status, and how many were changed.
pub(in crate::tui) fn summary(app: &App) -> Vec<Span<'static>> {
    let Some(suite) = app.suite() else { return Vec::new() };
    let theme = app.theme;
    let rows: Vec<_> = (0..suite.audit.rows.len()).map(|nth| suite.live(nth, &app.policy)).collect();
    let statuses: Vec<_> = rows.iter().map(|live| live.status(failures(app, live))).collect();
    let changed = rows.iter().filter(|live| live.is_changed).count();
    let mut spans = Vec::new();
    spans.extend(
        (changed > 0).then(|| plain(&format!("● {} changed  ", grouped(changed)), Style::new().bold())),
    );
    spans.extend(
        suite
            .audit
            .recording
            .describe_missed()
            .map(|text| plain(&format!("{text}  "), theme.verdict(false).bold())),
    );
    for status in Status::ALL {
        let count = statuses.iter().filter(|&&own| own == status).count();
        spans.extend(
            (count > 0)
                .then(|| plain(&format!("{} {status}  ", grouped(count)), status_style(theme, status))),
        );
    }
    spans
}

pub(super) fn draw(pen: &mut Pen, area: Rect, suite: &Suite) {
    let app = pen.app;
    let detail_height = (area.height / 5).clamp(DETAIL_HEIGHTS[0], DETAIL_HEIGHTS[1]).min(area.height / 2);
    let [upper, lower] = Layout::vertical([Fill(1), Length(detail_height)]).areas(area);
    let listed = listed(app);
    let [order_name, sorted_title] = order(app).names();
    let filter = if app.filter.is_empty() { String::new() } else { format!(" matching {}", app.filter) };
    let place = grouped((selected(app) + 1).min(listed.len()));
    let remark = format!("{place} of {}{filter}, by {order_name}", counted(listed.len(), "assertion"));
    let inside = pen.frame(upper, "Audit", &remark);

    let rows = &suite.audit.rows;
    let counts = count_causes(rows, &listed);
    let top = table::page(inside, selected(app), listed.len()).start;
    let columns = table::columns(&TITLES, TITLES.iter().position(|(title, _)| *title == sorted_title));
    table::draw(pen, inside, &columns, listed.len(), |nth| {
        let word = cause_word(&rows[listed[nth]]);
        let starts_group = nth == top || word != cause_word(&rows[listed[nth - 1]]);
        let group = word.filter(|_| starts_group).map(|word| counts[&word]);
        cells(app, &suite.live(listed[nth], &app.policy), group, area.width)
    });
    if !listed.is_empty() {
        draw_detail(pen, lower);
    }
}
