//! The Tolerance view: the plane, a histogram of the errors, and the errors against |expected|.

use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Rect};
use ratatui::style::Color;
use ratatui::symbols::Marker;
use ratatui::widgets::canvas::{Canvas, Points};

use super::plots::{self, Decades};
use super::{Pen, plane};
use crate::analysis::tuning::Scatter;
use crate::analysis::{SampledPoint, quantile};
use crate::heatmap::palette::{BLUE, ORANGE};
use crate::rule::ResolvedCriteria;

/// An axis that is not stretched by a few values near zero.
fn axis_of(scatter: &Scatter, value: fn(&SampledPoint) -> f64) -> Decades {
    let values = || scatter.spots.iter().map(value).filter(|&value| value > 0.0);
    Decades::covering(
        [
            quantile(values().step_by(scatter.spots.len() / 4096 + 1), 0.002) / 1.5,
            values().fold(0.0, f64::max),
        ],
        9.0,
    )
}

fn against_size(pen: &mut Pen, area: Rect, scatter: &Scatter, criteria: &ResolvedCriteria, errors: Decades) {
    let (sizes, plot, theme) = (axis_of(scatter, |spot| spot.e.abs()), plots::inside(area), pen.theme);
    let errors = Decades(errors.0, errors.1 + 1.0);
    let mut points = [Vec::new(), Vec::new()];
    for spot in &scatter.spots {
        points[usize::from(spot.error() > criteria.allowed_error(spot.e, spot.a, None))]
            .push((sizes.place(spot.e.abs()), errors.place(spot.error())));
    }
    let steps = 8 * usize::from(plot.width);
    let bound = (0..=steps)
        .map(|step| step as f64 / steps as f64)
        .map(|place| (place, criteria.allowed_error(sizes.value(place), 0.0, None)));
    let bound: Vec<_> = bound
        .filter(|&(_, allowed)| allowed <= errors.value(1.0))
        .map(|(place, allowed)| (place, errors.place(allowed)))
        .collect();
    let canvas = Canvas::default().marker(Marker::Braille).x_bounds([0.0, 1.0]).y_bounds([0.0, 1.0]).paint(
        |context| {
            context.draw(&Points { coords: &points[0], color: theme.rgb(BLUE) });
            context.draw(&Points { coords: &bound, color: Color::Reset });
            // A cell has one colour, and the few mismatches lie right on the line.
            context.draw(&Points { coords: &points[1], color: theme.rgb(ORANGE) });
        },
    );
    pen.render(canvas, plot);
    pen.axis_left(area, errors);
    pen.axis_below(area, sizes);
}

pub(super) fn draw(pen: &mut Pen) {
    let (app, [left, right]) = (pen.app, pen.app.halves());
    let Some(criteria) = app.criteria() else { return };
    if criteria.has_tolerances() {
        plane::draw(pen, left, &criteria);
    } else {
        let inside = pen.frame(left, "atol against rtol", "");
        let threshold = if criteria.types.are_boolean() {
            "Only the budget excuses a flip: b B"
        } else {
            "This rule counts ULPs: a A"
        };
        pen.excuse(inside, &format!("{threshold} change it, and p jumps to the edge."));
    }
    let (slot, [upper, lower]) =
        (&app.known.details.spots, Layout::vertical([Fill(2), Fill(3)]).areas(right));
    let sampled = if slot.latest().is_some_and(|scatter| !scatter.is_whole) {
        "log counts, sampled"
    } else {
        "log counts"
    };
    let upper = pen.frame(upper, "Errors by size", &pen.remark(slot.is_stale(), sampled.into()));
    let lower = pen.frame(lower, "Error against |expected|", "line: the bound");
    match slot.latest() {
        None => pen.excuse(lower, &pen.pending()),
        Some(scatter) if scatter.spots.is_empty() => pen.excuse(lower, "No finite element differs."),
        Some(scatter) => {
            let errors = axis_of(scatter, SampledPoint::error);
            let fails = |spot: &SampledPoint| spot.error() > criteria.allowed_error(spot.e, spot.a, None);
            pen.histogram(
                upper,
                errors,
                [BLUE, ORANGE].map(|colour| pen.theme.rgb(colour).into()),
                scatter.spots.iter().map(|spot| (spot.error(), 1.0, fails(spot))),
            );
            against_size(pen, lower, scatter, &criteria, errors);
        }
    }
}
