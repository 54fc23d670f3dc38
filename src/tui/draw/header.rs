//! The top two rows: what is compared and its verdict, then the tabs.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Pen, plain, shortened};
use crate::analysis::diagnosis::Nature;
use crate::report::text::verdict_word;
use crate::text::{bracketed, joined};
use crate::tui::action::{Action, View};
use crate::tui::app::Target;

/// The count, and the verdict of the whole comparison.
fn verdict(pen: &Pen) -> Line<'static> {
    let (app, theme) = (pen.app, pen.theme);
    let Some(verdicts) = app.known.verdicts.current() else {
        let word = if app.scheduler.failure.is_some() { " NO VERDICT " } else { " PENDING " };
        return Line::from_iter([
            plain(&format!("{} ", pen.pending()), theme.warning()),
            plain(word, theme.warning().reversed().bold()),
        ]);
    };
    let (report, mut spans) = (&verdicts.report, Vec::new());
    let own = app
        .real_focus()
        .map(|focus| focus.report())
        .filter(|_| app.view != View::Tensors || report.tensors.len() == 1);
    if let Some(own) = own {
        let count = if own.reason.is_some() { "not compared".into() } else { own.describe_count() };
        spans.push(plain(&format!("{count} "), theme.verdict(own.passed)));
    }
    if own.is_none() || verdicts.loaded.names.len() > 1 {
        spans.push(plain(
            &format!("{}{} ", if own.is_some() { "· " } else { "" }, report.describe_count()),
            theme.verdict(report.passed),
        ));
    }
    spans.push(plain(
        &format!(" {} ", verdict_word(report.passed)),
        theme.verdict(report.passed).reversed().bold(),
    ));
    spans.into()
}

/// What is compared, in order, each part with how long it holds out as the screen narrows.
fn subject_parts(pen: &Pen) -> Vec<(u8, Span<'static>)> {
    let (app, dim) = (pen.app, pen.theme.dim());
    let mut parts = vec![(2, plain("closeup", pen.theme.accent().bold()))];
    let focus = app.real_focus();
    let many = focus.is_some_and(|focus| focus.verdicts.loaded.names.len() > 1);
    let run = focus.map(|focus| {
        std::path::Path::new(&focus.report().run).file_name().unwrap_or_default().display().to_string()
    });
    let labels = [
        app.session.labels[0].clone(),
        app.session.labels[1].as_ref().map(|first| run.unwrap_or_else(|| first.clone())),
    ];
    parts.push((
        1,
        plain(&joined(labels.iter().flatten().map(|label| shortened(label, 28)), "  "), Style::new()),
    ));
    if let Some(report) = focus.map(|focus| focus.report()) {
        parts.extend(
            many.then(|| (6, plain(&shortened(&report.name, (app.size.0 / 4).into()), Style::new().bold()))),
        );
        if let (Some(expected), Some(actual)) = (&report.expected, &report.actual) {
            let dtypes = if expected.dtype == actual.dtype {
                actual.dtype.to_string()
            } else {
                format!("{} vs {}", expected.dtype, actual.dtype)
            };
            parts.extend([(3, plain(&dtypes, dim)), (4, plain(&bracketed(&expected.shape), dim))]);
        }
    }
    parts.extend(app.criteria().map(|criteria| {
        let rule = joined(
            [criteria.rule.to_string()].into_iter().chain(criteria.preset.map(|preset| preset.to_string())),
            " ",
        );
        (5, plain(&rule, Style::new()))
    }));
    parts
}

fn tabs(pen: &mut Pen, area: Rect) -> usize {
    let mut column = 0;
    for (number, view) in (1..).zip(View::ALL) {
        let style = if view == pen.app.view { pen.theme.accent().reversed().bold() } else { pen.theme.dim() };
        let label = if area.width >= 68 || view == pen.app.view {
            format!(" {number} {view:?} ")
        } else {
            format!(" {number} ")
        };
        let tab = Rect { x: area.x + column as u16, width: label.len() as u16, ..area };
        pen.line(area, (column, 0), plain(&label, style));
        pen.hotspot(tab, Target::Action(Action::Show(view)));
        column += label.len();
    }
    column
}

pub(super) fn draw(pen: &mut Pen, header: Rect, second_row: Rect) {
    let (verdict, mut parts) = (verdict(pen), subject_parts(pen));
    let room = usize::from(header.width).saturating_sub(verdict.width());
    while parts.iter().map(|(_, part)| part.width() + 2).sum::<usize>() > room {
        let weakest = parts.iter().map(|(rank, _)| *rank).min();
        parts.retain(|(rank, _)| Some(*rank) != weakest);
    }
    pen.line(
        header,
        (0, 0),
        Line::from_iter(parts.into_iter().flat_map(|(_, part)| [" ".into(), part, " ".into()])),
    );
    pen.line(header, (0, 0), verdict.right_aligned());

    let used = tabs(pen, second_row);
    let why = pen.app.known.details.why.current().and_then(|why| why.as_ref().as_ref());
    let nature = why.filter(|_| pen.app.view != View::Why && pen.app.what_if.is_none()).map(|why| {
        let (nature, first) = (
            why.diagnosis.nature,
            why.diagnosis.findings.first().map(|finding| format!(": {}", finding.kind)),
        );
        let style = if nature == Nature::Systematic { pen.theme.warning().bold() } else { pen.theme.dim() };
        [format!("{nature}{} ", joined(first, "")), format!("{nature} ")].map(|text| plain(&text, style))
    });
    if let Some(nature) =
        nature.into_iter().flatten().find(|text| used + text.width() < second_row.width.into())
    {
        pen.line(second_row, (0, 0), Line::from(nature).right_aligned());
    }
}
