//! What every part draws with. It clips, so that no size of terminal can make a part panic.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Paragraph, Widget, Wrap};

use super::fit::wrapped;
use crate::heatmap::Raster;
use crate::text::printable;
use crate::tui::action::Action;
use crate::tui::app::{App, Hotspots, Target};
use crate::tui::graphics::Image;
use crate::tui::theme::Theme;

pub(in crate::tui) struct Pen<'a> {
    pub app: &'a App,
    pub theme: Theme,
    pub buffer: &'a mut Buffer,
    pub hotspots: Hotspots,
    pub images: Vec<Image>,
}

/// Text that may come from a file.
pub(in crate::tui) fn styled(text: &str, style: Style) -> Span<'static> {
    Span::styled(printable(text), style)
}

pub(in crate::tui) fn plain(text: &str) -> Span<'static> {
    styled(text, Style::new())
}

/// The same, broken into lines.
pub(in crate::tui) fn paragraph(text: &str, style: Style, width: usize) -> Vec<Line<'static>> {
    wrapped(text, width).iter().map(|line| styled(line, style).into()).collect()
}

pub(in crate::tui) fn mark(passed: bool) -> &'static str {
    if passed { "✓" } else { "✗" }
}

impl Pen<'_> {
    pub fn render(&mut self, widget: impl Widget, area: Rect) {
        let area = area.intersection(self.buffer.area);
        if !area.is_empty() {
            widget.render(area, self.buffer);
        }
    }

    /// Draws `line` on a row of `area`, from a column of it.
    pub fn line(&mut self, area: Rect, (column, row): (usize, usize), line: impl Into<Line<'static>>) {
        if column < area.width.into() && row < area.height.into() {
            let rest = Rect::new(area.x + column as u16, area.y + row as u16, area.width - column as u16, 1);
            self.render(line.into(), rest);
        }
    }

    /// Draws as many of `lines` as fit, from the top of `area`.
    pub fn lines(&mut self, area: Rect, lines: Vec<Line<'static>>) {
        for (line, row) in lines.into_iter().zip(area.rows()) {
            self.render(line, row);
        }
    }

    pub fn cell(&mut self, area: Rect, (column, row): (usize, usize), glyph: char, style: Style) {
        let is_inside = column < area.width.into() && row < area.height.into();
        if is_inside && let Some(cell) = self.buffer.cell_mut((area.x + column as u16, area.y + row as u16)) {
            cell.set_char(glyph).set_style(style);
        }
    }

    /// Draws a border with a title and a remark, and returns what is inside.
    pub fn frame(&mut self, area: Rect, title: &str, remark: &str) -> Rect {
        let title = styled(&format!(" {title} "), Style::reset().bold());
        let fits = |remark: &str| title.width() + remark.chars().count() + 5 <= area.width.into();
        // Of a map's remark, what the axes do matters most.
        let axes = remark.split_inclusive(']').next().unwrap_or_default();
        let remark = if fits(remark) { remark } else { axes };
        let shown_remark = styled(&format!(" {remark} "), self.theme.dim());
        let has_remark = !remark.is_empty() && fits(remark);
        let border = Block::bordered().border_type(BorderType::Rounded).border_style(self.theme.border());
        let mut block = border.title(title);
        if has_remark {
            block = block.title(Line::from(shown_remark).right_aligned());
        }
        self.render(block, area);
        area.inner(Margin::new(1, 1))
    }

    /// The same for text, which stands clear of the border.
    pub fn text_frame(&mut self, area: Rect, title: &str, remark: &str) -> Rect {
        self.frame(area, title, remark).inner(Margin::new(1, 0))
    }

    /// Says, a quarter of the way down `area`, why there is nothing else in it.
    pub fn message(&mut self, area: Rect, text: &str) {
        let area = area.inner(Margin::new(2, area.height.saturating_sub(4) / 4));
        self.render(
            Paragraph::new(styled(text, self.theme.dim())).centered().wrap(Wrap { trim: true }),
            area,
        );
    }

    /// What is being waited for, such as `scanning 43%`.
    pub fn pending(&self) -> String {
        let app = self.app;
        let scanned = app.scheduler.scanned();
        let elements = match app.answers.verdicts.is_stale() {
            true => app.answers.loaded.current().map(|loaded| loaded.elements),
            false => app.judged().map(|judged| judged.pair.len()),
        };
        match elements {
            _ if app.inputs_changing => "an input is changing".into(),
            _ if app.scheduler.failure.is_some() => "not available".into(),
            Some(elements) if (1..elements as u64).contains(&scanned) => {
                format!("scanning {}%", 100 * scanned / elements as u64)
            }
            Some(_) => "scanning…".into(),
            // Nothing else scans while the inputs are opened.
            None if scanned > 0 => "auditing the captures…".into(),
            None => "opening…".into(),
        }
    }

    /// The remark for a panel whose content may be out of date.
    pub fn remark(&self, stale: bool, otherwise: String) -> String {
        if stale { self.pending() } else { otherwise }
    }

    /// The dots in `area`, where the terminal shows images.
    pub fn pixels_in(&self, area: Rect) -> Option<[usize; 2]> {
        let [height, width] = self.app.pixels?.cell;
        Some([usize::from(area.height) * height, usize::from(area.width) * width])
    }

    /// Shows a raster from the corner of `area`, whose cells must be left blank.
    pub fn image(&mut self, area: Rect, raster: Raster) {
        let area = area.intersection(self.buffer.area);
        if !area.is_empty() {
            self.images.push(Image { area, raster });
        }
    }

    /// Draws a border, and in it why there is nothing else.
    pub fn message_panel(&mut self, area: Rect, title: &str, text: &str) {
        let inside = self.frame(area, title, "");
        self.message(inside, text);
    }

    pub fn pending_panel(&mut self, area: Rect, title: &str) {
        self.message_panel(area, title, &self.pending());
    }

    /// Draws `line` on the bottom border of a panel.
    pub fn bottom_line(&mut self, panel: Rect, line: impl Into<Line<'static>>) {
        self.line(panel.inner(Margin::new(1, 0)), (0, usize::from(panel.height).saturating_sub(1)), line);
    }

    pub fn hotspot(&mut self, area: Rect, target: Target) {
        self.hotspots.push((area.intersection(self.buffer.area), target));
    }

    /// Makes a click on `area` ask for `action`.
    pub fn button(&mut self, area: Rect, action: Action) {
        self.hotspot(area, Target::Action(action));
    }

    /// Why the tensor in focus has no picture, if it has none.
    pub fn why_no_picture(&self) -> Option<String> {
        if self.app.has_only_figures() {
            return Some("Only the figures of this assertion were kept. `closeup capture` keeps its tensors once it fails.".into());
        }
        let Some(focus) = self.app.focus() else { return Some(self.pending()) };
        let empty = (focus.report().elements == 0).then(|| "The tensors have no elements.".into());
        focus.report().reason.as_ref().map(|reason| format!("Not compared: {reason}")).or(empty)
    }
}
