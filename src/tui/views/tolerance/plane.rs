//! The plane of atol and rtol: where it passes, its edge, and how many mismatch elsewhere.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use crate::analysis::tuning::TolerancePlane;
use crate::check::JudgedPair;
use crate::heatmap::palette::{Ink, Ramp, Shade, TOP_LEVEL};
use crate::heatmap::{Axis, Raster};
use crate::rule::ResolvedCriteria;
use crate::text::{exact, grouped, rounded};
use crate::tui::app::Target;
use crate::tui::draw::{Pen, mark, plot_in, styled, swatch};
use crate::tui::questions::question;

use crate::tui::theme::Theme;

pub(super) const TITLE: &str = "atol against rtol";
const PASSING: Shade = Shade::Level(Ramp::Matching, TOP_LEVEL / 5);
const EDGE: Shade = Shade::Level(Ramp::Matching, TOP_LEVEL);
/// The atol axis shows at least this many decades under the edge.
const DECADES_SHOWN: f64 = 5.0;
/// The atol axis grows to show the current atol, up to this many decades.
const MOST_DECADES: f64 = 24.0;
/// As good as no limit, for an f64.
const ALL_DECADES: f64 = 300.0;
/// The size in pixels of the point that stands for the thresholds.
const POINT: usize = 9;

question!(
    /// The pairs have atol and rtol set to 0, since the plane covers all their values.
    Plane { runs: Vec<JudgedPair>, shown: JudgedPair } -> TolerancePlane,
    |this, progress| TolerancePlane::of(&this.runs, &this.shown, progress)
);

/// Where an rtol lies among the columns, from 0 to 1.
fn place_of(plane: &TolerancePlane, rtol: f64) -> f64 {
    let columns = &plane.columns;
    let below = columns.partition_point(|column| column.rtol <= rtol).max(1) - 1;
    let above = columns.get(below + 1).filter(|_| below > 0);
    let beyond = above
        .map_or(0.0, |above| (rtol / columns[below].rtol).ln() / (above.rtol / columns[below].rtol).ln());
    (below as f64 + beyond) / (columns.len() - 1) as f64
}

fn atol_axis(plane: &TolerancePlane, atol: f64) -> Axis {
    let edges = plane.columns.iter().filter_map(|column| column.edge);
    let top = Axis::decades(edges.map(|edge| 10.0 * edge), ALL_DECADES).value(1.0);
    // An axis ends at the next power of ten above its values, so a value just under `top` ends it there.
    Axis::decades([top / 10_f64.powf(DECADES_SHOWN), 0.8 * top, atol, atol / 3.0], MOST_DECADES)
}

/// The most that mismatch anywhere.
fn most_mismatches(plane: &TolerancePlane) -> f64 {
    plane.mismatches(&plane.columns[0], 0.0).max(1.0)
}

fn paint(plane: &TolerancePlane, axis: Axis, [height, width]: [usize; 2], edge_thickness: usize) -> Raster {
    let mut raster = Raster::filled([height, width], Shade::Blank);
    // The lowest dot is an atol of 0.
    let atol_at =
        |dot: usize| if dot + 1 >= height { 0.0 } else { axis.value(1.0 - dot as f64 / (height - 1) as f64) };
    let most = most_mismatches(plane);
    let last = plane.columns.len() - 1;
    let start_of = |nth: usize| ((2 * nth).saturating_sub(1) * width).div_ceil(2 * last);
    for (nth, column) in plane.columns.iter().enumerate() {
        let passes = |dot| column.edge.is_some_and(|edge| atol_at(dot) >= edge);
        for dot in 0..height {
            let shade = match (passes(dot), passes(dot + edge_thickness)) {
                (true, true) => PASSING,
                (true, false) => EDGE,
                (false, _) => {
                    Ramp::Failing.at((plane.mismatches(column, atol_at(dot)).ln_1p() / most.ln_1p()) as f32)
                }
            };
            raster.fill([dot..dot + 1, start_of(nth)..start_of(nth + 1)], shade);
        }
    }
    raster
}

fn legend(theme: Theme, plane: &TolerancePlane) -> Vec<Span<'static>> {
    let most = most_mismatches(plane);
    let about = if plane.is_exact() { "" } else { "≈" };
    let count = if most < 1e5 { grouped(most.round()) } else { rounded(most, 2) };
    let mut spans = vec![" ".into(), swatch(theme, PASSING, "■"), styled(" passes ", theme.dim())];
    spans.extend([0.0, 0.33, 0.67, 1.0].map(|place| swatch(theme, Ramp::Failing.at(place), "■")));
    spans.push(styled(&format!(" 1 to {about}{count} "), theme.dim()));
    spans
}

pub(super) fn draw(pen: &mut Pen, area: Rect, criteria: &ResolvedCriteria) {
    let app = pen.app;
    let slot = app.slot::<Plane>();
    let inside = pen.frame(area, TITLE, &pen.remark(slot.is_stale(), "mismatches".into()));
    let Some(plane) = slot.latest() else { return pen.message(inside, &pen.pending()) };
    let plot = plot_in(inside);
    let axis = atol_axis(plane, criteria.atol());
    let point_in = |[height, width]: [usize; 2]| {
        let places = [(1.0 - axis.place(criteria.atol()), height), (place_of(plane, criteria.rtol()), width)];
        places.map(|(place, len)| (place * len.saturating_sub(1) as f64).round() as usize)
    };
    if let Some(dots) = pen.pixels_in(plot) {
        let mut raster = paint(plane, axis, dots, 2);
        raster.spot(point_in(dots), POINT + 4, Shade::Ink(Ink::Shadow));
        raster.spot(point_in(dots), POINT, Shade::Ink(Ink::Bright));
        pen.image(plot, raster);
    } else {
        let dots = [2 * usize::from(plot.height), plot.width.into()];
        pen.half_blocks(plot, &paint(plane, axis, dots, 1), &Default::default());
        // A cell is coarser than the edge, so the point says for itself which side it is on.
        let focus = app.counted_focus();
        let passed = focus.map(|focus| focus.alike().all(|(_, run)| run.mismatches() <= run.allowed()));
        let style =
            if pen.theme == Theme::Mono { Style::new().reversed() } else { pen.theme.over(Shade::NonFinite) };
        let [row, column] = point_in(dots);
        pen.line(plot, (column, row / 2), styled(passed.map_or("●", mark), style.bold()));
    }
    pen.axis_left(inside, axis);
    pen.label_left(inside, 0.0, "0");
    for rtol in [0.0, 1e-6, 1e-4, 1e-2, 1.0] {
        pen.label_below(inside, place_of(plane, rtol), &exact(rtol), pen.theme.dim());
    }
    pen.bottom_line(area, legend(pen.theme, plane));
    pen.hotspot(plot, Target::Plane(axis));
}
