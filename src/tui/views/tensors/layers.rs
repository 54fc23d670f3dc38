//! The chart of the error along a model's layers.

use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::check::TensorReport;
use crate::heatmap::palette::Ink;
use crate::heatmap::plot::{Axis, Chart};
use crate::tui::action::Action;
use crate::tui::app::Target;
use crate::tui::draw::chart::plot_in;
use crate::tui::draw::names::abbreviated;
use crate::tui::draw::pen::{Pen, plain};

const MOST_DECADES: f64 = 9.0;
/// The least and the most cells for a name under the chart.
const LABEL_WIDTHS: [usize; 2] = [16, 26];

/// The layers that deserve a look first.
pub(super) struct Landmarks {
    /// Where the error enters.
    pub entry: Option<usize>,
    pub first_failing: Option<usize>,
}

impl Landmarks {
    pub fn describe(&self, name: usize) -> &'static str {
        match Some(name) {
            own if own == self.entry => "◂ enters",
            own if own == self.first_failing => "◂ first",
            _ => "",
        }
    }
}

/// The RMS error over the RMS of expected.
fn relative_error(tensor: &TensorReport) -> Option<f64> {
    Some(10_f64.powf(-tensor.sqnr_db / 20.0)).filter(|error| tensor.reason.is_none() && !error.is_nan())
}

fn chart_of(layers: &[&TensorReport], landmarks: &Landmarks) -> Chart {
    let y = Axis::decades(layers.iter().filter_map(|tensor| relative_error(tensor)), MOST_DECADES);
    let mut chart = Chart::new("Error along the layers", Axis::Indices { start: 0, end: layers.len() }, y);
    for (nth, tensor) in layers.iter().enumerate() {
        let ink = if landmarks.entry == Some(nth) { Ink::Outline } else { Ink::of_verdict(!tensor.passed) };
        chart.add_bar(nth as f64..(nth + 1) as f64, relative_error(tensor).unwrap_or(0.0), ink);
    }
    chart.keys = vec![(Ink::Outline, "the error enters"), (Ink::Failing, "fails"), (Ink::Passing, "passes")];
    chart
}

/// Names under the bars: the one in focus, the one where the error enters, and any others that fit.
fn draw_names(pen: &mut Pen, plot: Rect, layers: &[&TensorReport], landmarks: &Landmarks) {
    let Pen { app, theme, .. } = *pen;
    let names: Vec<_> = layers.iter().map(|tensor| tensor.name.as_str()).collect();
    let width = (usize::from(plot.width) / 4).clamp(LABEL_WIDTHS[0], LABEL_WIDTHS[1]);
    // A label starts at its bar, or near the right end it ends there. The first to ask get the room.
    let mut taken: Vec<std::ops::Range<usize>> = Vec::new();
    let mut label = |name: usize, pointer: &str, style: Style| {
        let bar = (2 * name + 1) * usize::from(plot.width) / (2 * layers.len());
        let text = abbreviated(names[name], &names, if name == app.name() { 2 * width } else { width });
        let len = text.chars().count() + 1;
        let (start, text) = match bar + len <= plot.width.into() {
            true => (bar, format!("{pointer}{text}")),
            false => ((bar + 1).saturating_sub(len), format!("{text}{pointer}")),
        };
        if taken.iter().all(|other| other.end < start || start + len < other.start) {
            taken.push(start..start + len);
            pen.line(
                Rect { height: plot.height + 1, ..plot },
                (start, plot.height.into()),
                plain(&text, style),
            );
        }
    };
    label(app.name().min(layers.len() - 1), "▲", theme.accent().bold());
    if let Some(entry) = landmarks.entry {
        label(entry, "↑", theme.ink(Ink::Outline));
    }
    for name in (0..layers.len()).step_by(layers.len().div_ceil(usize::from(plot.width).max(1))) {
        label(name, "╵", theme.dim());
    }
}

pub(super) fn draw(pen: &mut Pen, area: Rect, layers: &[&TensorReport], landmarks: &Landmarks) {
    let chart = chart_of(layers, landmarks);
    let remark = pen.remark(pen.app.known.verdicts.is_stale(), "RMS error ÷ RMS expected".into());
    let inside = pen.frame(area, &chart.title, &remark);
    pen.plot(inside, &chart);
    pen.chart_keys(area, &chart);
    let plot = plot_in(inside);
    draw_names(pen, plot, layers, landmarks);
    for column in 0..plot.width {
        let name = (2 * usize::from(column) + 1) * layers.len() / (2 * usize::from(plot.width));
        pen.hotspot(
            Rect { x: plot.x + column, width: 1, ..plot },
            Target::Action(Action::SelectTensor(name)),
        );
    }
}
