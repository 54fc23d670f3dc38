//! Draws the state, and changes none of it. One file for each view or panel.
//!
//! ```text
//! closeup  expected.npy f32  actual.npy bf16       3,058 of 73,728 mismatch  FAIL   header
//! 1 Map  2 Flips  3 Worst  4 Tolerance  5 Why  6 Tensors  7 Rules
//! fails 6 of 20  ✓▂✗▆✓▃                                                            runs
//! ╭ Absolute error ───╮╭ Relative error ───╮╭ Thresholds ─╮
//! │ the view          ││                   │╭ Checks ─────╮   panels: beside the view,
//! │                   ││                   │╭ Error ──────╮   or on a small screen
//! ╰───────────────────╯╰───────────────────╯╭ At [0, 3] ──╮   docked under it
//! hjkl move   + - zoom   ? help                                                     footer
//! ```

mod flips;
mod footer;
mod header;
mod heatmap;
mod help;
mod legend;
mod map;
mod panels;
mod plane;
mod plots;
mod readout;
mod rules;
mod runs;
mod table;
mod tensors;
mod thresholds;
mod tolerance;
mod why;
mod worst;

pub(super) use help::overflow as help_overflow;
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Paragraph, Widget, Wrap};

use super::action::View;
use super::app::{App, Hotspots, Mode, Target};
use super::theme::Theme;
use crate::text::printable;

/// What every part draws with.
struct Pen<'a> {
    app: &'a App,
    theme: Theme,
    buffer: &'a mut Buffer,
    hotspots: Hotspots,
}

/// Text that may come from a file.
fn plain(text: &str, style: Style) -> Span<'static> {
    Span::styled(printable(text), style)
}

/// Cuts the middle out of a name that is too long, since both its ends tell it from its neighbours.
fn shortened(name: &str, width: usize) -> String {
    let name: Vec<_> = printable(name).chars().collect();
    match width.checked_sub(1) {
        Some(room) if name.len() > width => {
            name[..room / 3].iter().chain(&['…']).chain(&name[name.len() - (room - room / 3)..]).collect()
        }
        _ => name.into_iter().collect(),
    }
}

fn mark(passed: bool) -> &'static str {
    if passed { "✓" } else { "✗" }
}

impl Pen<'_> {
    fn render(&mut self, widget: impl Widget, area: Rect) {
        let area = area.intersection(self.buffer.area);
        if !area.is_empty() {
            widget.render(area, self.buffer);
        }
    }

    /// Draws `line` on a row of `area`, from a column of it.
    fn line(&mut self, area: Rect, (column, row): (usize, usize), line: impl Into<Line<'static>>) {
        if column < area.width.into() && row < area.height.into() {
            self.render(
                line.into(),
                Rect::new(area.x + column as u16, area.y + row as u16, area.width - column as u16, 1),
            );
        }
    }

    fn cell(&mut self, area: Rect, (column, row): (usize, usize), glyph: char, style: Style) {
        let inside = column < area.width.into() && row < area.height.into();
        if let Some(cell) =
            inside.then(|| self.buffer.cell_mut((area.x + column as u16, area.y + row as u16))).flatten()
        {
            cell.set_char(glyph).set_style(style);
        }
    }

    /// Draws a border with a title and a remark, and returns what is inside.
    fn frame(&mut self, area: Rect, title: &str, remark: &str) -> Rect {
        let (title, border) = (plain(&format!(" {title} "), Style::reset().bold()), self.theme.border());
        let remark = Some(plain(&format!(" {remark} "), self.theme.dim()))
            .filter(|span| span.width() > 2 && title.width() + span.width() + 3 <= area.width.into());
        let block = Block::bordered().border_type(BorderType::Rounded).border_style(border).title(title);
        self.render(
            remark.into_iter().fold(block, |block, remark| block.title(Line::from(remark).right_aligned())),
            area,
        );
        area.inner(Margin::new(1, 1))
    }

    /// Says, in the middle of `area`, why there is nothing else in it.
    fn excuse(&mut self, area: Rect, text: &str) {
        let area = area.inner(Margin::new(2, area.height.saturating_sub(4) / 2 / 2));
        self.render(Paragraph::new(plain(text, self.theme.dim())).centered().wrap(Wrap { trim: true }), area);
    }

    /// `scanning 43%`
    fn pending(&self) -> String {
        let (app, scanned) = (self.app, self.app.scheduler.scanned());
        let elements = match app.known.verdicts.is_stale() {
            true => app.known.loaded.current().map(|loaded| loaded.elements),
            false => app.judged().map(|judged| judged.pair.len()),
        };
        match elements {
            _ if app.inputs_changing => "an input is changing".into(),
            _ if app.scheduler.failure.is_some() => "not available".into(),
            Some(elements) if (1..elements as u64).contains(&scanned) => {
                format!("scanning {}%", 100 * scanned / elements as u64)
            }
            Some(_) => "scanning…".into(),
            None => "opening…".into(),
        }
    }

    /// The remark for a panel whose content may be out of date.
    fn remark(&self, stale: bool, otherwise: String) -> String {
        if stale { self.pending() } else { otherwise }
    }

    fn hotspot(&mut self, area: Rect, target: Target) {
        self.hotspots.push((area.intersection(self.buffer.area), target));
    }

    /// Why the tensor in focus has no picture, if it has none.
    fn obstacle(&self) -> Option<String> {
        let Some(focus) = self.app.focus() else { return Some(self.pending()) };
        let empty = (focus.report().elements == 0).then(|| "The tensors have no elements.".into());
        focus.report().reason.as_ref().map(|reason| format!("Not compared: {reason}")).or(empty)
    }
}

/// Returns what the mouse can act on.
pub(super) fn draw(app: &App, frame: &mut ratatui::Frame) -> Hotspots {
    let (areas, whole) = (app.areas(), frame.area());
    let pen = &mut Pen { app, theme: app.theme, buffer: frame.buffer_mut(), hotspots: Vec::new() };
    match (app.view, pen.obstacle()) {
        (View::Tensors, _) => tensors::draw(pen, areas.view),
        (View::Why, _) => why::draw(pen, areas.view),
        (view, Some(obstacle)) => {
            let inside = pen.frame(areas.view, &format!("{view:?}"), "");
            pen.excuse(inside, &obstacle);
        }
        (View::Map, _) => map::draw(pen),
        (View::Flips, _) => flips::draw(pen),
        (View::Worst, _) => worst::draw(pen, areas.view),
        (View::Tolerance, _) => tolerance::draw(pen),
        (View::Rules, _) => rules::draw(pen, areas.view),
    }
    panels::draw(pen, areas.panels, areas.has_sidebar);
    runs::draw(pen, areas.runs);
    header::draw(pen, areas.header, areas.tabs);
    let caret = footer::draw(pen, areas.footer);
    match &app.mode {
        Mode::Help(scroll) => help::draw(pen, whole, *scroll),
        Mode::Popup(title, paragraphs) => help::popup(pen, whole, title, paragraphs),
        _ => {}
    }
    let hotspots = std::mem::take(&mut pen.hotspots);
    caret.into_iter().for_each(|caret| frame.set_cursor_position(caret));
    hotspots
}
