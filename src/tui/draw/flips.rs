//! The Flips view: where decisions changed, a list of them, and their margins.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::pen::{Pen, plain};
use super::tolerance::bins_in;
use super::{map_panel, table};
use crate::analysis::flips::Changes;
use crate::engine::Decisions;
use crate::heatmap::picture::Picture;
use crate::heatmap::plot::{Axis, Chart, Occurrences};
use crate::load::Decision;
use crate::tensor::Value;
use crate::text::{bracketed, counted, grouped, rounded};

/// Below the first width the list uses its shortest words, and from the second it shows values in full.
const NARROW: u16 = 56;
const WIDE: u16 = 70;
/// A lower panel has no room for the histogram under the list.
const HISTOGRAM_FROM: u16 = 14;
/// The histogram takes a third of the panel, within these bounds.
const HISTOGRAM_HEIGHTS: [u16; 2] = [6, 12];
const MOST_DECADES: f64 = 8.0;

fn summary(pen: &Pen, decision: Option<&Decision>, changes: &Changes) -> Vec<Line<'static>> {
    let theme = pen.theme;
    let Some(report) = pen.app.focus().map(|focus| focus.report()) else { return Vec::new() };
    let budget = |noun| {
        format!("{}, {} allowed", counted(report.mismatches, noun), grouped(report.allowed_mismatches))
    };
    let (count, detail) = match (report.flips, decision) {
        (Some(flips), _) => {
            let [fell, rose] = [flips.true_to_false, flips.false_to_true].map(grouped);
            (budget("flip"), format!("{fell} true→false, {rose} false→true"))
        }
        (None, Some(decision)) => {
            let decisions = counted(changes.decisions, "decision");
            (format!("{} of {decisions} changed", grouped(changes.changed)), Decisions::source_of(decision))
        }
        (None, None) => {
            let pooled = pen.app.known.details.pooled.current();
            let signs =
                pooled.map(|pooled| format!("{} on the map", counted(pooled.heat.sign_flips, "sign flip")));
            (budget("mismatch"), signs.unwrap_or_default())
        }
    };
    let mut lines = vec![Line::from(plain(&count, Style::new().bold())), detail.into()];
    if changes.has_margins {
        let unexplained = plain(
            &format!("{} unexplained", grouped(changes.unexplained)),
            theme.verdict(changes.unexplained == 0),
        );
        lines.push(Line::from_iter([
            format!("{}, ", counted(changes.near_ties, "near tie")).into(),
            unexplained,
        ]));
    } else if decision.is_some() {
        lines.push(plain("The operands do not give expected.", theme.warning()).into());
    }
    lines
}

fn margins(pen: &mut Pen, area: Rect, changes: &Changes) {
    let middle = |bin: i32| 10_f64.powf((f64::from(bin) + 0.5) / Changes::BINS_PER_DECADE);
    let atol = pen.app.criteria().map(|criteria| criteria.atol());
    let axis = Axis::decades(changes.histogram.keys().map(|&bin| middle(bin)).chain(atol), MOST_DECADES);
    let counts = changes.histogram.iter().flat_map(|(&bin, &[near_ties, unexplained])| {
        let value = middle(bin);
        [
            Occurrences { value, count: near_ties as f64, fails: false },
            Occurrences { value, count: unexplained as f64, fails: true },
        ]
    });
    let mut chart = Chart::histogram("Flips by margin", axis, bins_in(pen, area), counts);
    chart.remark = "blue: near ties".into();
    pen.chart(area, &chart, false, None);
}

fn list(pen: &mut Pen, area: Rect, changes: &Changes) {
    let theme = pen.theme;
    let types = pen.app.judged().map(|judged| judged.criteria.types);
    let index = pen.app.index_title();
    let columns = table::columns(
        &[(&index, 5), ("e→a", 3), (if changes.has_margins { "margin" } else { "" }, 4), ("", 2), ("", 1)],
        changes.has_margins.then_some(2),
    );
    table::draw(pen, area, &columns, changes.flips.len(), |row| {
        let flip = &changes.flips[row];
        let values = types.map(|types| match flip.expected {
            Value::Bool(was) if area.width < NARROW => if was { "T→F" } else { "F→T" }.into(),
            _ if area.width < WIDE => format!("{} → {}", flip.expected.rounded(3), flip.actual.rounded(3)),
            _ => format!("{} → {}", flip.expected.show(types.expected), flip.actual.show(types.actual)),
        });
        let kind = flip.margin.map_or("", |_| match (area.width, flip.near_tie) {
            (..NARROW, true) => "near",
            (..NARROW, false) => "wide",
            (_, true) => "near tie",
            _ => "unexplained",
        });
        let cells = [
            bracketed(&flip.index).replace(' ', if area.width < NARROW { "" } else { " " }),
            values.unwrap_or_default(),
            flip.margin.map(|margin| rounded(margin, 3)).unwrap_or_default(),
        ]
        .map(Into::into);
        let tie = flip.tie.map(|side| format!("tied in {side}")).unwrap_or_default();
        cells
            .into_iter()
            .chain([plain(kind, theme.verdict(flip.near_tie)), plain(&tie, theme.dim())])
            .collect()
    });
}

pub(super) fn draw(pen: &mut Pen, _: Rect) {
    let [left, right] = pen.app.halves();
    let slot = &pen.app.known.details.flips;
    map_panel::draw_live(pen, left, "Flips", pen.app.describe_map().join(" "), 0, Picture::of_flips);
    let Some((decision, changes)) = slot.latest().map(|found| (found.decision.as_ref(), &found.changes))
    else {
        return pen.pending_panel(right, "List");
    };
    let has_histogram = changes.has_margins && changes.changed > 0 && right.height >= HISTOGRAM_FROM;
    let plot_height =
        if has_histogram { (right.height / 3).clamp(HISTOGRAM_HEIGHTS[0], HISTOGRAM_HEIGHTS[1]) } else { 0 };
    let [upper, lower] = Layout::vertical([Fill(1), Length(plot_height)]).areas(right);
    let shown = if changes.flips.len() as u64 == changes.changed {
        String::new()
    } else {
        format!("{} of them", grouped(changes.flips.len()))
    };
    let inside = pen.frame(upper, "List", &pen.remark(slot.is_stale(), shown));
    let lines = if slot.is_stale() {
        vec![plain(&pen.pending(), pen.theme.warning()).into(), Line::default()]
    } else {
        summary(pen, decision, changes)
    };
    let [head, rest] =
        Layout::vertical([Length(lines.len() as u16 + u16::from(inside.height > 12)), Fill(1)]).areas(inside);
    for (row, line) in lines.into_iter().enumerate() {
        pen.line(head.inner(Margin::new(1, 0)), (0, row), line);
    }
    if changes.changed > 0 {
        list(pen, rest, changes);
    }
    if has_histogram {
        margins(pen, lower, changes);
    }
}
