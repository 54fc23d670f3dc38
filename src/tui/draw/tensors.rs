//! The Tensors view: every name with its verdict, under a plot of the error along the layers.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Span;

use super::plots::{self, Decades};
use super::{Pen, mark, plain, table};
use crate::check::TensorReport;
use crate::heatmap::palette::{BLUE, ORANGE};
use crate::load::Status;
use crate::text::{bracketed, grouped, joined, rounded};
use crate::tui::action::View;
use crate::tui::app::{App, TENSOR_ORDERS};
use crate::tui::verdicts::Verdicts;

/// The RMS error over the RMS of expected.
fn relative_error(tensor: &TensorReport) -> Option<f64> {
    Some(10_f64.powf(-tensor.sqnr_db / 20.0)).filter(|error| tensor.reason.is_none() && !error.is_nan())
}

/// The layers that deserve a look first.
struct Landmarks {
    first_failing: Option<usize>,
    /// With the factor by which the error grew.
    sharpest_rise: Option<(usize, f64)>,
}

impl Landmarks {
    fn of(layers: &[&TensorReport]) -> Self {
        let errors: Vec<_> = layers
            .iter()
            .enumerate()
            .filter_map(|(name, tensor)| Some((name, relative_error(tensor)?)))
            .collect();
        // An exact layer counts as one rounding of f32, so that leaving it is not always the sharpest rise.
        let rises = errors
            .windows(2)
            .map(|pair| (pair[1].0, pair[1].1 / if pair[0].1 == 0.0 { 3e-8 } else { pair[0].1 }));
        let sharpest_rise =
            rises.filter(|&(_, factor)| factor > 1.05).max_by(|left, right| left.1.total_cmp(&right.1));
        Self { first_failing: layers.iter().position(|tensor| !tensor.passed), sharpest_rise }
    }

    fn describe(&self, name: usize) -> String {
        let rise = self
            .sharpest_rise
            .filter(|&(own, _)| own == name)
            .map(|(_, factor)| format!("↑ {}×", rounded(factor, 2)));
        joined((self.first_failing == Some(name)).then(|| "◂ first".to_string()).into_iter().chain(rise), " ")
    }
}

fn plot(pen: &mut Pen, area: Rect, layers: &[&TensorReport], landmarks: &Landmarks, stale: bool) {
    let inner = pen.frame(area, "Error along the layers", "RMS error ÷ RMS expected");
    let (plot, theme) = (plots::inside(inner), pen.theme);
    let axis = Decades::covering(layers.iter().filter_map(|tensor| relative_error(tensor)), 9.0);
    let per_bar = layers.len().div_ceil(usize::from(plot.width).max(1));
    let pitch = (usize::from(plot.width) / layers.len().div_ceil(per_bar)).clamp(1, 8);
    for (nth, group) in layers.chunks(per_bar).enumerate() {
        let error = group.iter().filter_map(|tensor| relative_error(tensor)).fold(0.0, f64::max);
        let style = theme.unless_stale(
            stale,
            Style::new().fg(theme.rgb(if group.iter().all(|tensor| tensor.passed) { BLUE } else { ORANGE })),
        );
        (0..(pitch - 1).max(1)).for_each(|at| {
            pen.bar(
                plot,
                nth * pitch + at,
                if error > 0.0 { axis.place(error).max(0.01) } else { 0.0 },
                style,
            )
        });
    }
    pen.axis_left(inner, axis);
    let name = |name: usize| super::shortened(&layers[name].name, usize::from(area.width) / 5);
    let first = landmarks
        .first_failing
        .map(|first| plain(&format!(" ✗ first to fail: {} ", name(first)), theme.verdict(false)));
    let rise = landmarks
        .sharpest_rise
        .map(|(rise, _)| plain(&format!(" ↑ sharpest rise: {} ", name(rise)), theme.warning()));
    pen.line(
        area,
        (1, usize::from(area.height) - 1),
        first.filter(|_| !stale).into_iter().chain(rise).collect::<Vec<_>>(),
    );
    let signs = [
        (landmarks.sharpest_rise.map(|(name, _)| name), '↑', theme.warning()),
        (landmarks.first_failing, '✗', theme.verdict(false)),
        (Some(pen.app.name()), '▲', theme.accent()),
    ];
    for (nth, (name, glyph, style)) in signs.into_iter().enumerate() {
        let at = name.map(|name| {
            usize::from(plots::GUTTER)
                + name / per_bar * pitch
                + if pitch > 3 { nth + (pitch - 4) / 2 } else { 0 }
        });
        at.into_iter().for_each(|at| pen.cell(inner, (at, plot.height.into()), glyph, style.bold()));
    }
}

fn row(
    app: &App,
    verdicts: &Verdicts,
    (name, entry): (usize, usize),
    landmarks: &Landmarks,
) -> Vec<Span<'static>> {
    let (theme, tensor, stale) = (app.theme, &verdicts.report.tensors[entry], app.known.verdicts.is_stale());
    let runs = &verdicts.report.tensors[verdicts.loaded.names[name].clone()];
    let failing = (runs.len() > 1)
        .then(|| format!(" {}/{}", runs.iter().filter(|run| !run.passed).count(), runs.len()));
    let side = tensor.actual.as_ref().or(tensor.expected.as_ref());
    let mut dtypes: Vec<_> = tensor.expected.iter().chain(&tensor.actual).map(|side| side.dtype).collect();
    dtypes.dedup();
    let figures = match tensor.status {
        Status::Compared => [
            grouped(tensor.mismatches),
            tensor.max_abs.value.rounded(3),
            format!("{} dB", rounded(tensor.sqnr_db, 3)),
        ],
        Status::ShapeMismatch => ["shapes differ".into(), String::new(), String::new()],
        Status::Missing => ["missing".into(), String::new(), String::new()],
        _ => ["unreadable".into(), String::new(), String::new()],
    };
    let [mismatches, max_error, sqnr] = figures;
    vec![
        plain(
            &format!("{}{}", mark(tensor.passed), joined(failing, "")),
            theme.unless_stale(stale, theme.verdict(tensor.passed)),
        ),
        plain(&tensor.name, Style::new()),
        plain(&side.map(|side| bracketed(&side.shape).replace(' ', "")).unwrap_or_default(), theme.dim()),
        plain(&joined(dtypes, "/"), theme.dim()),
        plain(
            &mismatches,
            theme.unless_stale(stale, if tensor.passed { Style::new() } else { theme.verdict(false) }),
        ),
        max_error.into(),
        sqnr.into(),
        plain(&landmarks.describe(name), theme.unless_stale(stale, theme.warning())),
    ]
}

pub(super) fn draw(pen: &mut Pen, area: Rect) {
    let (app, stale) = (pen.app, pen.app.known.verdicts.is_stale());
    let Some(verdicts) = app.known.verdicts.latest() else {
        let inside = pen.frame(area, "Tensors", "");
        return pen.excuse(inside, &pen.pending());
    };
    let layers: Vec<_> = (0..verdicts.loaded.names.len())
        .map(|name| &verdicts.report.tensors[verdicts.worst_run(name)])
        .collect();
    let (landmarks, listed, order) = (
        Landmarks::of(&layers),
        app.listed_tensors(),
        app.orders[View::Tensors as usize] % TENSOR_ORDERS.len(),
    );
    let spare = area.height.saturating_sub(layers.len().min(1000) as u16 + 3);
    let plot_height = if layers.len() > 1 && area.height >= 12 {
        spare.clamp(area.height / 3, 18.max(area.height / 3))
    } else {
        0
    };
    let [upper, lower] = Layout::vertical([Length(plot_height), Fill(1)]).areas(area);
    if plot_height > 0 {
        plot(pen, upper, &layers, &landmarks, stale);
    }
    let filter = if app.filter.is_empty() { String::new() } else { format!(" matching {}", app.filter) };
    let remark = format!(
        "{} of {}{filter}, by {}",
        grouped((app.selected_row() + 1).min(listed.len())),
        grouped(listed.len()),
        TENSOR_ORDERS[order]
    );
    let inside = pen.frame(lower, "Tensors", &pen.remark(stale, remark));
    let titles = [
        ("", 9),
        ("name", 8),
        ("shape", 2),
        ("dtype", 1),
        ("mismatches", 7),
        ("max abs", 4),
        ("SQNR", 5),
        ("", 6),
    ];
    table::draw(
        pen,
        inside,
        &table::columns(&titles, [None, Some(4), Some(5), Some(6), Some(1)][order]),
        listed.len(),
        |nth| row(app, verdicts, listed[nth], &landmarks),
    );
}
