//! The bottom row: the prompt, a notice, or the keys of this view.

use ratatui::layout::{Position, Rect};
use ratatui::text::Line;

use super::pen::{Pen, plain, styled};
use crate::analysis::diagnosis::Nature;
use crate::report::text::verdict_word;
use crate::tui::action::{Action, Prompt};
use crate::tui::app::{Mode, Notice, WhatIf};
use crate::tui::keys::Binding;

/// The hint for the other figures comes after this many of the view's own.
const FIGURES_HINT_PLACE: usize = 4;

/// The shortest of a label's alternatives. A comma that starts a label is a key itself.
fn short_label(binding: &Binding) -> &'static str {
    let label = binding.label;
    if label.starts_with(',') {
        return label;
    }
    label.rsplit(", ").min_by_key(|part| part.len()).unwrap_or(label)
}

/// Where not all fit, the view's last ones go first.
fn hints(pen: &Pen, width: usize) -> Line<'static> {
    let view = pen.app.view;
    let mut hints = (pen.app.definition().hints)(pen.app);
    if !pen.app.areas().has_sidebar && view.definition().metrics.is_some() {
        hints.insert(hints.len().min(FIGURES_HINT_PLACE), (Action::ToggleFigures, "figures"));
    }
    let general = [(Action::Type(Prompt::Command), "type"), (Action::Help, "help"), (Action::Quit, "quit")];
    let own_count = hints.len();
    hints.extend(general);
    let spans_of = |(action, word): (Action, &str)| {
        let keys = view.bindings().find(|binding| binding.has(&action)).map_or("", short_label);
        [styled(&format!(" {keys} "), pen.theme.accent()), styled(&format!("{word} "), pen.theme.dim())]
    };
    let mut shown: Vec<_> = hints.into_iter().map(spans_of).collect();
    for last in (0..own_count).rev() {
        if shown.iter().flatten().map(|span| span.width()).sum::<usize>() > width + 1 {
            shown.remove(last);
        }
    }
    shown.into_iter().flatten().collect()
}

/// What the user must know for as long as it lasts.
fn banner(pen: &Pen) -> Option<String> {
    let app = pen.app;
    let what_if = app.what_if.as_ref().map(|WhatIf { label, .. }| {
        let outcome = match app.answers.what_if_verdicts.current().map(|verdicts| &verdicts.report) {
            Some(report) => {
                format!("{}, would {}", report.describe_count(), verdict_word(report.passed).to_lowercase())
            }
            None => pen.pending(),
        };
        let is_noise = app.details.explanation().is_some_and(|why| why.diagnosis.nature == Nature::Noise);
        let rest = if is_noise { "only noise remains; " } else { "" };
        format!("WHAT-IF, Esc leaves: {rest}{outcome} ({label})")
    });
    let changing = app
        .inputs_changing
        .then(|| "An input is being written. It will be reloaded once it stops changing.".into());
    changing.or(app.scheduler.failure.as_ref().map(ToString::to_string)).or(what_if)
}

/// Returns where the caret goes.
pub(super) fn draw(pen: &mut Pen, area: Rect) -> Option<Position> {
    let Pen { app, theme, .. } = *pen;
    if let Mode::Typing(prompt, input) = &app.mode {
        let (sign, example) = match prompt {
            Prompt::Command => (":", " atol 3e-4, ratio 1%, rule torch, go 0,3,7,1, tile 64x32, argmax 1"),
            Prompt::Filter => ("/", " part of a name, or a glob"),
        };
        let scroll = input.visual_scroll(usize::from(area.width).saturating_sub(3));
        let typed = input.value().chars().skip(scroll).collect::<String>();
        let text = if typed.is_empty() { styled(example, theme.dim()) } else { plain(&typed) };
        pen.line(area, (1, 0), vec![styled(sign, theme.accent().bold()), text]);
        return Some(Position::new(area.x + 2 + input.visual_cursor().saturating_sub(scroll) as u16, area.y));
    }
    match (banner(pen), &app.notice) {
        (_, Some(Notice::Complaint(text))) => pen.line(area, (1, 0), styled(text, theme.verdict(false))),
        (Some(banner), _) => {
            let line = Line::from(plain(&format!(" {banner}")));
            pen.line(area, (0, 0), line.style(theme.warning().reversed().bold()));
        }
        (_, Some(Notice::Remark(text))) => pen.line(area, (1, 0), plain(text)),
        _ => pen.line(area, (0, 0), hints(pen, area.width.into())),
    }
    None
}
