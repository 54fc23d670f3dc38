//! The top rows: what is compared and its verdict, the tabs, and the one sentence that matters most.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::fit::{clipped, shortened};
use super::names::abbreviated;
use super::pen::{Pen, plain, styled};
use crate::report::text::verdict_word;
use crate::text::{bracketed, joined, sentence};
use crate::tui::action::{Action, View};
use crate::tui::app::App;
use crate::tui::focus::Focus;
use crate::tui::layout::Areas;
use crate::tui::rule_choices::describe_rule;
use crate::tui::views::audit_summary;

/// The most cells for a tensor's name, and for a file's.
const LONGEST_NAME: usize = 60;
const LONGEST_LABEL: usize = 28;

/// The fields that say what is compared. As the screen narrows, the earlier ones go first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Field {
    Files,
    Program,
    DTypes,
    Shape,
    Rule,
    Name,
}

/// The count, and the verdict of the whole comparison.
fn verdict(pen: &Pen) -> Line<'static> {
    let Pen { app, theme, .. } = *pen;
    let Some(verdicts) = app.answers.verdicts.current() else {
        let word = if app.scheduler.failure.is_some() { " NO VERDICT " } else { " PENDING " };
        return Line::from_iter([
            styled(&format!("{} ", pen.pending()), theme.warning()),
            styled(word, theme.warning().reversed().bold()),
        ]);
    };
    let report = &verdicts.report;
    let mut spans = Vec::new();
    let lists_many = app.view == View::Tensors && (report.tensors.len() != 1 || app.shows_audit());
    let own = app.real_focus().map(|focus| focus.report()).filter(|_| !lists_many);
    if let Some(own) = own {
        let count = if own.reason.is_some() { "not compared".into() } else { own.describe_count() };
        spans.push(styled(&format!("{count} "), theme.verdict(own.passed)));
    }
    let style = theme.verdict(report.passed);
    if report.tensors.is_empty() {
        spans.push(styled("no tensors were kept ", theme.dim()));
    } else if own.is_none() || verdicts.loaded.names.len() > 1 {
        let separator = if own.is_some() { "· " } else { "" };
        spans.push(styled(&format!("{separator}{} ", verdicts.count), style));
    }
    spans.push(styled(&format!(" {} ", verdict_word(report.passed)), style.reversed().bold()));
    spans.into()
}

/// The names of expected and of the run in focus.
fn file_names(app: &App) -> String {
    let [expected, first_actual] = app.session.labels.clone();
    let run = app.real_focus().map(|focus| focus.run_file_name());
    let actual = first_actual.map(|first| run.unwrap_or(first));
    joined([expected, actual].iter().flatten().map(|label| shortened(label, LONGEST_LABEL)), "  ")
}

/// The name of the tensor or of its test, in at most `width` cells.
fn name_of(focus: Focus, width: usize) -> Option<String> {
    let whole = &focus.verdicts.report;
    if let Some(origin) = &focus.report().origin {
        let test = origin.test.rsplit("::").next().unwrap_or_default();
        let member = origin.member.as_ref().map(|member| format!(" {member}")).unwrap_or_default();
        return Some(shortened(&format!("{test}{member}"), width));
    }
    let names: Vec<_> = whole.tensors.iter().map(|tensor| tensor.name.as_str()).collect();
    (!whole.is_unnamed).then(|| abbreviated(&focus.report().name, &names, width))
}

/// What is compared, from left to right.
fn fields_of(pen: &Pen, name_room: usize) -> Vec<(Field, Span<'static>)> {
    let app = pen.app;
    let dim = pen.theme.dim();
    let mut fields = vec![
        (Field::Program, styled("closeup", pen.theme.accent().bold())),
        (Field::Files, plain(&file_names(app))),
    ];
    if let Some(focus) = app.real_focus().filter(|_| !app.shows_audit()) {
        if let Some(name) = name_of(focus, name_room.min(LONGEST_NAME)) {
            fields.push((Field::Name, styled(&name, Style::new().bold())));
        }
        let report = focus.report();
        if let (Some(expected), Some(actual)) = (&report.expected, &report.actual) {
            let dtypes = if expected.dtype == actual.dtype {
                actual.dtype.to_string()
            } else {
                format!("{} vs {}", expected.dtype, actual.dtype)
            };
            fields.push((Field::DTypes, styled(&dtypes, dim)));
            fields.push((Field::Shape, styled(&bracketed(&expected.shape), dim)));
        }
    }
    if let Some(criteria) = app.criteria() {
        fields.push((Field::Rule, plain(&describe_rule(criteria.rule, criteria.preset))));
    }
    fields
}

/// As the screen narrows the tabs lose their padding, and then their names.
fn tabs(pen: &mut Pen, area: Rect) {
    let width_of = |views: &[View]| views.iter().map(|view| view.name().len() + 3).sum::<usize>();
    let views = pen.app.tabs();
    let bare_width = width_of(&views);
    let is_padded = bare_width + views.len() <= area.width.into();
    let has_names = bare_width < area.width.into();
    let mut column = usize::from(!is_padded);
    for view in views {
        let is_shown = view == pen.app.view;
        let style = if is_shown { pen.theme.accent().reversed().bold() } else { pen.theme.dim() };
        let key = view.definition().key;
        let label = match (is_padded, has_names || is_shown) {
            (true, _) => format!(" {} {} ", key, view.name()),
            (false, true) => format!("{} {}", key, view.name()),
            (false, false) => format!("{} {:.3}", key, view.name()),
        };
        pen.line(area, (column, 0), styled(&label, style));
        pen.button(Rect { x: area.x + column as u16, width: label.len() as u16, ..area }, Action::Show(view));
        column += label.len() + usize::from(!is_padded);
    }
}

/// Where the error enters a model, or else what the diagnosis leads with.
fn headline(pen: &mut Pen, area: Rect) {
    let Pen { app, theme, .. } = *pen;
    if app.shows_audit() {
        return pen.line(area, (1, 0), audit_summary(app));
    }
    let lead = app.answers.verdicts.latest().and_then(|verdicts| verdicts.report.lead.as_deref());
    if let Some(lead) = lead.filter(|_| app.view == View::Tensors) {
        let text = clipped(sentence(lead).trim_end_matches('.'), usize::from(area.width).saturating_sub(2));
        return pen.line(area, (1, 0), plain(&text));
    }
    let (label, style, text) = if let Some(experiment) = app.decided_experiment() {
        (experiment.answer.to_string(), theme.answer(experiment.answer), Some(&experiment.evidence))
    } else if let Some(diagnosis) = app.details.diagnosis() {
        let finding = diagnosis.findings.first();
        let kind = finding.map(|finding| format!(", {}", finding.kind)).unwrap_or_default();
        let text = finding.map(|finding| &finding.text).or(diagnosis.summary.as_ref());
        (format!("{}{kind}", diagnosis.nature), theme.nature(diagnosis.nature), text)
    } else {
        return;
    };
    pen.button(area, Action::Show(View::Why));
    let label = styled(&format!("{label}  "), style.bold());
    let room = usize::from(area.width).saturating_sub(label.width() + 2);
    pen.line(area, (1, 0), vec![label, plain(&clipped(text.map_or("", String::as_str), room))]);
}

pub(super) fn draw(pen: &mut Pen, areas: &Areas) {
    let verdict = verdict(pen);
    let room = usize::from(areas.header.width).saturating_sub(verdict.width());
    let mut fields = fields_of(pen, room.saturating_sub(2).max(1));
    while fields.iter().map(|(_, field)| field.width() + 2).sum::<usize>() > room {
        let weakest = fields.iter().map(|(rank, _)| *rank).min();
        fields.retain(|(rank, _)| Some(*rank) != weakest);
    }
    let spans = fields.into_iter().flat_map(|(_, field)| [" ".into(), field, " ".into()]);
    pen.line(areas.header, (0, 0), Line::from_iter(spans));
    pen.line(areas.header, (0, 0), verdict.right_aligned());
    tabs(pen, areas.tabs);
    headline(pen, areas.headline);
}
