//! Thresholds, checks, error figures and the cursor, as boxes beside the view.

use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::pen::{Pen, styled};
use super::readout::Item;
use super::thresholds::{slider, widest_name};

/// Longer labels do not push the others' values aside.
const LONGEST_LABEL: usize = 12;

struct Panel {
    title: String,
    lines: Vec<Line<'static>>,
}

impl Panel {
    fn height(&self) -> usize {
        self.lines.len() + 2
    }
}

/// Items one under another, with their values lined up. A value that does not fit gets its own line.
fn stacked(title: &str, items: Vec<Item>, width: usize) -> Panel {
    let labels = items.iter().map(|item| item.label.width());
    let column = labels.filter(|&len| len <= LONGEST_LABEL).max().unwrap_or(0);
    let mut lines = Vec::new();
    for mut item in items {
        // A lone sign stays beside its words.
        if item.label.width() > 1 {
            item.label.content = format!("{:column$}", item.label.content).into();
        }
        if item.label.width() + 1 + item.value.width() > width {
            lines.push(std::mem::replace(&mut item.label, " ".into()).into());
        }
        lines.push(item.fitted(width));
    }
    Panel { title: title.into(), lines }
}

/// The sliders' rows are left blank. The rest always takes three, so that the boxes below do not jump.
fn thresholds_panel(pen: &Pen, sliders: usize) -> Panel {
    let criteria = pen.app.criteria().filter(|criteria| !criteria.types.are_boolean());
    let formula = criteria.map(|criteria| styled(criteria.formula(), pen.theme.dim()));
    let edge = pen.edge().map(|edge| [edge.value, edge.extra]).unwrap_or_default();
    let spans = vec![Span::default(); sliders].into_iter().chain([formula.unwrap_or_default()]).chain(edge);
    Panel { title: "Thresholds".into(), lines: spans.map(Line::from).collect() }
}

pub(super) fn draw(pen: &mut Pen, area: Rect) {
    let thresholds = pen.app.shown_thresholds();
    let width = usize::from(area.width).saturating_sub(4);
    let mut panels = vec![thresholds_panel(pen, thresholds.len()), stacked("Checks", pen.checks(), width)];
    let cursor = pen.cursor().map(|cursor| {
        let items = cursor.sides.into_iter().chain(cursor.errors).chain(cursor.verdict);
        stacked(&cursor.title, items.collect(), width)
    });
    // The error figures give way where the rest needs the room.
    let mut errors = stacked("Error", pen.errors(), width);
    let others: usize = panels.iter().chain(&cursor).map(Panel::height).sum();
    errors.lines.truncate(usize::from(area.height).saturating_sub(others + 2));
    panels.extend((!errors.lines.is_empty()).then_some(errors));
    panels.extend(cursor);

    let last = panels.len() - 1;
    let mut rest = area;
    for (nth, panel) in panels.into_iter().enumerate() {
        let height = if nth == last { rest.height } else { rest.height.min(panel.height() as u16) };
        let inside = pen.text_frame(Rect { height, ..rest }, &panel.title, "");
        pen.lines(inside, panel.lines);
        rest.y += height;
        rest.height -= height;
    }
    let Some(criteria) = pen.app.criteria() else { return };
    let name_width = widest_name(&thresholds);
    for (threshold, row) in thresholds.into_iter().zip(area.inner(Margin::new(2, 1)).rows()) {
        slider(pen, row, threshold, &criteria, name_width);
    }
}
