//! The Why view: noise or a bug, the findings and the warnings, beside the picture that proves them.

use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::fit::wrapped;
use super::map_panel::MapPanel;
use super::pen::{Pen, plain};
use crate::analysis::diagnosis::{Diagnosis, Nature};
use crate::heatmap::Exhibit;
use crate::heatmap::plot::Chart;
use crate::tui::action::Action;
use crate::tui::app::Target;
use crate::tui::focus::Focus;

/// Longer lines are hard to read.
const WIDEST_TEXT: usize = 120;
const MOST_NOTES: usize = 8;
/// Once the nature has scrolled away, it stands in the border after the title.
const BADGE_COLUMN: usize = 7;
/// A chart needs this many rows, with its border and its labels.
const LEAST_CHART_HEIGHT: u16 = 6;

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
    page.gap();
    page.paragraph(None, badge(pen, diagnosis.nature), diagnosis.summary.as_deref().unwrap_or(gist), text);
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
    let Some(focus) = app.focus() else { return pen.pending_panel(area, "Why") };
    let inside = pen.frame(area, "Why", &pen.remark(app.known.details.why.is_stale(), String::new()));
    let inside = inside.inner(Margin::new(1, 0));
    let page = page_of(pen, focus, usize::from(inside.width).min(WIDEST_TEXT));
    let height = usize::from(inside.height);
    let is_selected = |line: &PageLine| line.finding == Some(app.selected_row());
    let start = page.lines.iter().position(is_selected).unwrap_or(0);
    let end = page.lines.iter().rposition(is_selected).map_or(0, |last| last + 1);
    // As little as shows the selected finding, and then what the user has scrolled past the last one.
    let hidden = page.lines.len().saturating_sub(height);
    let least = end.saturating_sub(height).min(start);
    let scroll = (least + app.why_scroll).min(hidden);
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

/// The last charts are kept where not all fit.
fn draw_charts(pen: &mut Pen, area: Rect, charts: &[Chart], is_stale: bool) {
    let fitting = usize::from(area.height / LEAST_CHART_HEIGHT).max(1);
    let charts = &charts[charts.len().saturating_sub(fitting)..];
    let heights = charts.iter().map(|chart| Fill(if chart.has_bars() { 3 } else { 5 }));
    for (chart, &panel) in charts.iter().zip(Layout::vertical(heights).split(area).iter()) {
        pen.chart(panel, chart, is_stale, None);
    }
}

fn draw_exhibit(pen: &mut Pen, area: Rect) {
    let slot = &pen.app.known.details.exhibit;
    match slot.latest().map(|exhibit| &**exhibit) {
        None => pen.pending_panel(area, "Evidence"),
        Some(Exhibit::Charts(charts)) => draw_charts(pen, area, charts, slot.is_stale()),
        Some(Exhibit::Map(map)) => {
            MapPanel::of_exhibit(map, &pen.remark(slot.is_stale(), map.remark.clone())).draw(pen, area);
        }
    }
}

pub(super) fn draw(pen: &mut Pen, area: Rect) {
    if pen.obstacle().is_some() {
        return draw_text(pen, area);
    }
    let [text, picture] = pen.app.why_panels();
    draw_text(pen, text);
    draw_exhibit(pen, picture);
}
