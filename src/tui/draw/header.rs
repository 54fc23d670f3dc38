//! The top rows: what is compared and its verdict, the tabs, and the one sentence that matters most.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::fit::{clipped, shortened};
use super::names::abbreviated;
use super::pen::{Pen, plain};
use crate::report::text::verdict_word;
use crate::text::{bracketed, joined};
use crate::tui::action::{Action, View};
use crate::tui::app::{App, Target};
use crate::tui::layout::Areas;
use crate::tui::views::audit_summary;

/// The most cells for a tensor's name, and for a file's.
const LONGEST_NAME: usize = 60;
const LONGEST_LABEL: usize = 28;

/// The parts that say what is compared. As the screen narrows, the earlier ones go first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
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
    let Some(verdicts) = app.known.verdicts.current() else {
        let word = if app.scheduler.failure.is_some() { " NO VERDICT " } else { " PENDING " };
        return Line::from_iter([
            plain(&format!("{} ", pen.pending()), theme.warning()),
            plain(word, theme.warning().reversed().bold()),
        ]);
    };
    let report = &verdicts.report;
    let mut spans = Vec::new();
    let own = app
        .real_focus()
        .map(|focus| focus.report())
        .filter(|_| app.view != View::Tensors || report.tensors.len() == 1 && !app.shows_audit());
    if let Some(own) = own {
        let count = if own.reason.is_some() { "not compared".into() } else { own.describe_count() };
        spans.push(plain(&format!("{count} "), theme.verdict(own.passed)));
    }
    if report.tensors.is_empty() {
        spans.push(plain("no tensors were kept ", theme.dim()));
    } else if own.is_none() || verdicts.loaded.names.len() > 1 {
        let separator = if own.is_some() { "· " } else { "" };
        spans.push(plain(&format!("{separator}{} ", report.describe_count()), theme.verdict(report.passed)));
    }
    spans.push(plain(
        &format!(" {} ", verdict_word(report.passed)),
        theme.verdict(report.passed).reversed().bold(),
    ));
    spans.into()
}

/// The names of expected and of the run in focus.
fn file_names(app: &App) -> String {
    let [expected, first_actual] = app.session.labels.clone();
    let run = app.real_focus().map(|focus| focus.run_file_name());
    let actual = first_actual.map(|first| run.unwrap_or(first));
    joined([expected, actual].iter().flatten().map(|label| shortened(label, LONGEST_LABEL)), "  ")
}

/// What is compared, from left to right.
fn subject_parts(pen: &Pen, name_room: usize) -> Vec<(Part, Span<'static>)> {
    let app = pen.app;
    let dim = pen.theme.dim();
    let mut parts = vec![
        (Part::Program, plain("closeup", pen.theme.accent().bold())),
        (Part::Files, plain(&file_names(app), Style::new())),
    ];
    if let Some(focus) = app.real_focus().filter(|_| !app.shows_audit()) {
        let report = focus.report();
        if let Some(origin) = &report.origin {
            let test = origin.test.rsplit("::").next().unwrap_or_default();
            let name = format!(
                "{test}{}",
                origin.member.as_ref().map(|member| format!(" {member}")).unwrap_or_default()
            );
            parts.push((
                Part::Name,
                plain(&shortened(&name, name_room.min(LONGEST_NAME)), Style::new().bold()),
            ));
        } else if !focus.verdicts.report.is_unnamed {
            let names: Vec<_> =
                focus.verdicts.report.tensors.iter().map(|tensor| tensor.name.as_str()).collect();
            let name = abbreviated(&report.name, &names, name_room.min(LONGEST_NAME));
            parts.push((Part::Name, plain(&name, Style::new().bold())));
        }
        if let (Some(expected), Some(actual)) = (&report.expected, &report.actual) {
            let dtypes = if expected.dtype == actual.dtype {
                actual.dtype.to_string()
            } else {
                format!("{} vs {}", expected.dtype, actual.dtype)
            };
            parts.extend([
                (Part::DTypes, plain(&dtypes, dim)),
                (Part::Shape, plain(&bracketed(&expected.shape), dim)),
            ]);
        }
    }
    if let Some(criteria) = app.criteria() {
        let preset = criteria.preset.map(|preset| format!(" {preset}")).unwrap_or_default();
        parts.push((Part::Rule, plain(&format!("{}{preset}", criteria.rule), Style::new())));
    }
    parts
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
        pen.line(area, (column, 0), plain(&label, style));
        pen.hotspot(
            Rect { x: area.x + column as u16, width: label.len() as u16, ..area },
            Target::Action(Action::Show(view)),
        );
        column += label.len() + usize::from(!is_padded);
    }
}

fn capitalised(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Where the error enters a model, or else what the diagnosis leads with.
fn headline(pen: &mut Pen, area: Rect) {
    let Pen { app, theme, .. } = *pen;
    if app.shows_audit() {
        return pen.line(area, (1, 0), audit_summary(app));
    }
    let entry = app
        .known
        .verdicts
        .latest()
        .filter(|_| app.view == View::Tensors)
        .and_then(|verdicts| verdicts.report.lead.as_deref());
    let diagnosis = app.known.details.diagnosis().filter(|_| app.view != View::Why);
    let (label, text) = match (entry, app.decided_experiment(), diagnosis) {
        (Some(sentence), ..) => (Span::default(), capitalised(sentence)),
        (None, Some(experiment), _) => {
            pen.hotspot(area, Target::Action(Action::Show(View::Why)));
            let style = theme.answer(experiment.answer).bold();
            (plain(&format!("{}  ", experiment.answer), style), experiment.evidence.clone())
        }
        (None, None, Some(diagnosis)) => {
            let finding = diagnosis.findings.first();
            let kind = finding.map(|finding| format!(", {}", finding.kind)).unwrap_or_default();
            let text = finding.map(|finding| &finding.text).or(diagnosis.summary.as_ref());
            let label =
                plain(&format!("{}{kind}  ", diagnosis.nature), theme.nature(diagnosis.nature).bold());
            pen.hotspot(area, Target::Action(Action::Show(View::Why)));
            (label, text.cloned().unwrap_or_default())
        }
        (None, None, None) => return,
    };
    let room = usize::from(area.width).saturating_sub(label.width() + 2);
    pen.line(area, (1, 0), vec![label, plain(&clipped(&text, room), Style::new())]);
}

pub(super) fn draw(pen: &mut Pen, areas: &Areas) {
    let verdict = verdict(pen);
    let room = usize::from(areas.header.width).saturating_sub(verdict.width());
    let mut parts = subject_parts(pen, room.saturating_sub(2).max(1));
    while parts.iter().map(|(_, part)| part.width() + 2).sum::<usize>() > room {
        let weakest = parts.iter().map(|(rank, _)| *rank).min();
        parts.retain(|(rank, _)| Some(*rank) != weakest);
    }
    let spans = parts.into_iter().flat_map(|(_, part)| [" ".into(), part, " ".into()]);
    pen.line(areas.header, (0, 0), Line::from_iter(spans));
    pen.line(areas.header, (0, 0), verdict.right_aligned());
    tabs(pen, areas.tabs);
    headline(pen, areas.headline);
}
