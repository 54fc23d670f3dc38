//! The Why view: noise or a bug, the findings, and the warnings.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Pen, plain};
use crate::analysis::diagnosis::Nature;
use crate::text::printable;
use crate::tui::action::Action;
use crate::tui::app::Target;

const INDENT: usize = 15;

/// Breaks `text` at spaces, and inside any word that is longer than a line.
pub(super) fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    let text: Vec<_> = printable(text).chars().collect();
    for word in text.split(|&c| c == ' ').flat_map(|word| word.chunks(width.max(1))) {
        match lines.last_mut().filter(|line| line.is_empty() || line.chars().count() + word.len() < width) {
            Some(line) if !line.is_empty() => line.push(' '),
            Some(_) => {}
            None => lines.push(String::new()),
        }
        lines.last_mut().into_iter().for_each(|line| line.extend(word));
    }
    lines
}

/// The lines of the view, each with the finding that it belongs to.
struct Page {
    lines: Vec<(Option<usize>, Line<'static>)>,
    width: usize,
}

impl Page {
    fn paragraph(&mut self, finding: Option<usize>, label: Span<'static>, text: &str, style: Style) {
        for (nth, line) in wrapped(text, self.width.saturating_sub(INDENT + 1)).into_iter().enumerate() {
            let label = if nth == 0 { label.clone() } else { Span::default() };
            let gap = " ".repeat((INDENT + 1).saturating_sub(label.width()).max(1));
            self.lines.push((finding, Line::from_iter([label, gap.into(), plain(&line, style)])));
        }
    }

    fn gap(&mut self) {
        self.lines.push((None, Line::default()));
    }
}

pub(super) fn draw(pen: &mut Pen, area: Rect) {
    let (app, slot, theme, selected) =
        (pen.app, &pen.app.known.details.why, pen.theme, pen.app.selected_row());
    let inside = pen.frame(area, "Why", &pen.remark(slot.is_stale(), String::new())).inner(Margin::new(1, 0));
    let Some(focus) = app.focus() else { return pen.excuse(inside, &pen.pending()) };
    let (mut page, text) = (
        Page { lines: Vec::new(), width: usize::from(inside.width).min(120) },
        theme.unless_stale(slot.is_stale(), Style::new()),
    );
    let why = slot.latest().and_then(|why| why.as_ref().as_ref());
    if let Some(reason) = &focus.report().reason {
        page.paragraph(None, plain("not compared", theme.verdict(false).bold()), reason, Style::new());
        page.gap();
    }
    if let Some(diagnosis) = why.map(|why| &why.diagnosis) {
        let (style, gist) = match diagnosis.nature {
            Nature::Systematic => (
                theme.verdict(false),
                "The errors follow a pattern. Look for the cause before you loosen a tolerance.",
            ),
            Nature::Noise => (theme.verdict(true), ""),
            Nature::Unknown => (theme.warning(), ""),
        };
        let label = plain(
            &format!(" {} ", diagnosis.nature.to_string().to_uppercase()),
            theme.unless_stale(slot.is_stale(), style.reversed().bold()),
        );
        page.paragraph(None, label, diagnosis.summary.as_deref().unwrap_or(gist), text);
        for (nth, finding) in diagnosis.findings.iter().enumerate() {
            page.gap();
            let label = plain(
                &format!("{} {}", if nth == selected { "▸" } else { " " }, finding.kind),
                theme.accent().bold(),
            );
            page.paragraph(Some(nth), label, &finding.text, text.bold());
            page.paragraph(Some(nth), plain("    evidence", theme.dim()), &finding.evidence, text);
            page.paragraph(Some(nth), plain("    next", theme.dim()), &finding.next, text);
            if finding.what_if.is_some() {
                page.paragraph(Some(nth), Span::default(), "f shows what would remain.", theme.dim());
            }
        }
    } else if slot.is_stale() {
        page.paragraph(None, Span::default(), &pen.pending(), theme.dim());
    }
    for warning in focus.report().warnings.iter().chain(why.into_iter().flat_map(|why| &why.warnings)) {
        page.gap();
        page.paragraph(None, plain(warning.kind, theme.warning().bold()), &warning.text, text);
    }
    let own = |note: &&String| {
        focus.verdicts.loaded.names.len() == 1
            || focus.verdicts.report.notes.len() < 4
            || note.starts_with(&focus.report().name)
    };
    for note in focus.verdicts.report.notes.iter().filter(own).take(8) {
        page.gap();
        page.paragraph(None, plain("note", theme.dim()), note, theme.dim());
    }
    let is_last = why.is_some_and(|why| selected > 0 && selected + 1 == why.diagnosis.findings.len());
    let [start, end] = [
        page.lines.iter().position(|(own, _)| *own == Some(selected)),
        page.lines.iter().rposition(|(own, _)| *own == Some(selected)),
    ];
    let scroll = if is_last { page.lines.len() } else { end.map_or(0, |end| end + 1) }
        .saturating_sub(inside.height.into())
        .min(start.unwrap_or(0));
    for ((finding, line), row) in page.lines.into_iter().skip(scroll).zip(inside.rows()) {
        pen.render(line, row);
        finding.into_iter().for_each(|nth| pen.hotspot(row, Target::Action(Action::SelectRow(nth))));
    }
}
