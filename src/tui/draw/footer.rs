//! The bottom row: the prompt, a notice, or the keys of this view.

use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::pen::{Pen, plain};
use crate::analysis::diagnosis::Nature;
use crate::report::text::verdict_word;
use crate::tui::action::{Action, Prompt, View};
use crate::tui::app::{App, Mode, Notice, WhatIf};
use crate::tui::keys::{BINDINGS, Binding};

/// Whether an action would do anything for the tensor in focus.
fn applies(app: &App, action: &Action) -> bool {
    let shape = app.shape.as_deref().unwrap_or_default();
    let viewport = &app.viewport;
    let can_zoom = || !shape.contains(&0) && viewport.deepest_zoom(shape, app.map_room()) > 0;
    match action {
        Action::StepAxis(_) | Action::StepSlice(_) | Action::StepFacets => {
            !viewport.hidden_axes(shape).is_empty()
        }
        Action::Zoom(_) => app.shape.is_some() && can_zoom(),
        Action::ToggleFold => viewport.fold.is_some() || app.frame().is_some_and(|frame| !frame.is_readable),
        Action::StepMismatch(_) | Action::StepOverlay if app.view != View::Tensors => {
            app.judged().is_some_and(|judged| judged.mismatches() > 0)
        }
        Action::WhatIf => app.findings().iter().any(|finding| finding.what_if.is_some()),
        Action::Open if app.view == View::Why => !app.findings().is_empty(),
        _ => true,
    }
}

/// The shortest of a label's alternatives. A comma that starts a label is a key itself.
fn short_label(binding: &Binding) -> &'static str {
    let label = binding.label;
    if label.starts_with(',') {
        return label;
    }
    label.rsplit(", ").min_by_key(|part| part.len()).unwrap_or(label)
}

/// Where not all fit, the last ones go first, and the general ones stay longest.
fn hints(pen: &Pen, width: usize) -> Line<'static> {
    let here = BINDINGS.iter().filter(|binding| binding.hint.views.contains(&pen.app.view));
    let mut shown: Vec<_> = here.filter(|binding| applies(pen.app, &binding.keys[0].1)).collect();
    let width_of = |binding: &&Binding| short_label(binding).len() + binding.hint.word.len() + 3;
    while shown.iter().map(width_of).sum::<usize>() > width + 1 {
        shown.remove(shown.iter().rposition(|binding| binding.group != "General").unwrap_or(0));
    }
    let spans = shown.into_iter().flat_map(|binding| {
        let keys = plain(&format!(" {} ", short_label(binding)), pen.theme.accent());
        [keys, plain(&format!("{} ", binding.hint.word), pen.theme.dim())]
    });
    Line::from_iter(spans)
}

/// What the user must know for as long as it lasts.
fn banner(pen: &Pen) -> Option<String> {
    let app = pen.app;
    let what_if = app.what_if.as_ref().map(|WhatIf { label, .. }| {
        let outcome = match app.known.what_if_verdicts.current().map(|verdicts| &verdicts.report) {
            Some(report) => {
                format!("{}, would {}", report.describe_count(), verdict_word(report.passed).to_lowercase())
            }
            None => pen.pending(),
        };
        let is_noise =
            app.known.details.explanation().is_some_and(|why| why.diagnosis.nature == Nature::Noise);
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
        let text = if typed.is_empty() { plain(example, theme.dim()) } else { plain(&typed, Style::new()) };
        pen.line(area, (1, 0), vec![plain(sign, theme.accent().bold()), text]);
        return Some(Position::new(area.x + 2 + input.visual_cursor().saturating_sub(scroll) as u16, area.y));
    }
    match (banner(pen), &app.notice) {
        (_, Some(Notice::Complaint(text))) => pen.line(area, (1, 0), plain(text, theme.verdict(false))),
        (Some(banner), _) => pen.line(
            area,
            (0, 0),
            Line::from(plain(&format!(" {banner}"), Style::new())).style(theme.warning().reversed().bold()),
        ),
        (_, Some(Notice::Remark(text))) => pen.line(area, (1, 0), plain(text, Style::new())),
        _ => pen.line(area, (0, 0), hints(pen, area.width.into())),
    }
    None
}
