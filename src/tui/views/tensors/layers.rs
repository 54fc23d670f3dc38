//! The chart of the error along a model's layers.

use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::analysis::quantile;
use crate::check::{Role, TensorReport};
use crate::heatmap::{Axis, Chart, Ink};
use crate::sort::Sort;
use crate::tui::action::Action;
use crate::tui::draw::{Pen, abbreviated, plot_in, styled};

const MOST_DECADES: f64 = 6.0;
/// The axis reaches this many times the median error. It ends at the power of ten above half the signal.
const ROOM_ABOVE_USUAL: f64 = 100.0;
const HALF_THE_SIGNAL: f64 = 0.5;
/// The least shares of the width for the entry's bar, and for all the bars before it.
const LEAST_ENTRY_WIDTH: f64 = 0.025;
const LEAST_WIDTH_BEFORE: f64 = 0.15;
const MOST_LABELS: usize = 16;
/// The least and the most cells for a name under the chart.
const LABEL_WIDTHS: [usize; 2] = [16, 26];

/// The layers that deserve a look first.
pub(super) struct NotableLayers {
    /// Where the error enters.
    pub entry: Option<usize>,
    pub first_failing: Option<usize>,
}

impl NotableLayers {
    pub fn describe(&self, name: usize) -> &'static str {
        match Some(name) {
            own if own == self.entry => "◂ enters",
            own if own == self.first_failing => "◂ first",
            _ => "",
        }
    }
}

/// The RMS error over the RMS of expected. A reordered pair's says nothing about the model.
fn relative_error(tensor: &TensorReport) -> Option<f64> {
    let is_measured = tensor.reason.is_none() && tensor.reordered.is_none();
    Some(10_f64.powf(-tensor.sqnr_db / 20.0)).filter(|error| is_measured && !error.is_nan())
}

/// Where each layer's bar starts, from 0 to 1, and where the last one ends.
///
/// Among hundreds of layers the first few would share a column, and the step with them. So the entry,
/// and the layers before it, each keep a part of the width.
fn bar_edges(count: usize, entry: Option<usize>) -> Vec<f64> {
    let even = |edge: usize| edge as f64 / count as f64;
    let Some(entry) = entry else { return (0..=count).map(even).collect() };
    let width = even(1).max(LEAST_ENTRY_WIDTH);
    let start = if entry == 0 { 0.0 } else { even(entry).max(LEAST_WIDTH_BEFORE.min(width * entry as f64)) };
    let start = start.min(1.0 - width);
    let end = start + width;
    let edge = |edge: usize| match edge.checked_sub(entry + 1) {
        None => start * edge as f64 / entry.max(1) as f64,
        Some(after) => end + (1.0 - end) * after as f64 / (count - entry - 1).max(1) as f64,
    };
    (0..=count).map(edge).collect()
}

/// It leaves room above the usual error, so that a sound model's bars stay low and a broken one's do not.
fn error_axis(layers: &[&TensorReport]) -> Axis {
    let errors = || layers.iter().filter_map(|tensor| relative_error(tensor)).filter(|&error| error > 0.0);
    let room = (ROOM_ABOVE_USUAL * quantile(errors(), 0.5)).min(HALF_THE_SIGNAL);
    Axis::decades(errors().map(|error| error.min(HALF_THE_SIGNAL)).chain([room]), MOST_DECADES)
}

fn chart_of(layers: &[&TensorReport], edges: &[f64]) -> Chart {
    let mut chart =
        Chart::new("Error along the layers", Axis::Linear { low: 0.0, high: 1.0 }, error_axis(layers));
    for (tensor, ends) in layers.iter().zip(edges.windows(2)) {
        let ink = match tensor.role {
            Role::Entry => Ink::Outline,
            Role::None if tensor.passed => Ink::Passing,
            Role::None => Ink::Guide,
            _ => Ink::Failing,
        };
        chart.add_bar(ends[0]..ends[1], relative_error(tensor).unwrap_or(0.0), ink);
    }
    // Where bars share a column, the one with the later ink is drawn on top.
    chart.marks.order_by_key(|(_, ink)| *ink);
    chart.keys = vec![
        (Ink::Outline, "the error enters"),
        (Ink::Failing, "inherits it"),
        (Ink::Guide, "past its tolerance"),
        (Ink::Passing, "passes"),
    ];
    chart
}

/// Names under the bars: the one in focus, the one where the error enters, and any others that fit.
fn draw_names(pen: &mut Pen, plot: Rect, layers: &[&TensorReport], edges: &[f64], notable: &NotableLayers) {
    let Pen { app, theme, .. } = *pen;
    let names: Vec<_> = layers.iter().map(|tensor| tensor.name.as_str()).collect();
    let width = (usize::from(plot.width) / 4).clamp(LABEL_WIDTHS[0], LABEL_WIDTHS[1]);
    // A label starts at its bar, or near the right end it ends there. The first to ask get the room.
    let mut taken: Vec<std::ops::Range<usize>> = Vec::new();
    let mut label = |name: usize, pointer: &str, style: Style| {
        let bar = ((edges[name] + edges[name + 1]) / 2.0 * f64::from(plot.width)) as usize;
        let text =
            abbreviated(names[name], &names, if name == app.tensor_place() { 2 * width } else { width });
        let len = text.chars().count() + 1;
        let (start, text) = match bar + len <= plot.width.into() {
            true => (bar, format!("{pointer}{text}")),
            false => ((bar + 1).saturating_sub(len), format!("{text}{pointer}")),
        };
        if taken.iter().all(|other| other.end < start || start + len < other.start) {
            taken.push(start..start + len);
            pen.line(Rect { y: plot.bottom(), height: 1, ..plot }, (start, 0), styled(&text, style));
        }
    };
    label(app.tensor_place().min(layers.len() - 1), "▲", theme.accent().bold());
    if let Some(entry) = notable.entry {
        label(entry, "↑", theme.ink(Ink::Outline));
    }
    for name in (0..layers.len()).step_by(layers.len().div_ceil(MOST_LABELS)) {
        label(name, "╵", theme.dim());
    }
}

pub(super) fn draw(pen: &mut Pen, area: Rect, layers: &[&TensorReport], notable: &NotableLayers) {
    let edges = bar_edges(layers.len(), notable.entry);
    let chart = chart_of(layers, &edges);
    let remark = pen.remark(pen.app.answers.verdicts.is_stale(), "RMS error ÷ RMS expected".into());
    let inside = pen.frame(area, &chart.title, &remark);
    pen.plot(inside, &chart);
    pen.chart_keys(area, &chart);
    let plot = plot_in(inside);
    draw_names(pen, plot, layers, &edges, notable);
    for column in 0..plot.width {
        let middle = (f64::from(column) + 0.5) / f64::from(plot.width);
        let name = edges[1..layers.len()].partition_point(|&edge| edge <= middle);
        pen.button(Rect { x: plot.x + column, width: 1, ..plot }, Action::SelectTensor(name));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_and_the_layers_before_it_keep_their_room_at_any_count() {
        for count in [2, 11, 394, 30_000] {
            for entry in [0, 1, 6, count / 2, count - 1].into_iter().filter(|&entry| entry < count) {
                let edges = bar_edges(count, Some(entry));
                assert!(edges.is_sorted() && edges[0] == 0.0 && (edges[count] - 1.0).abs() < 1e-9);
                assert!(edges[entry + 1] - edges[entry] > 0.02, "{entry} of {count}");
                assert!(edges[entry] >= 0.02 * entry.min(6) as f64, "{entry} of {count}");
            }
        }
    }
}
