//! The plane of atol and rtol: where it passes, its edge, and how many mismatch elsewhere.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Span;

use super::plots::{self, Decades};
use super::{Pen, heatmap, plain};
use crate::analysis::tuning::TolerancePlane;
use crate::heatmap::palette::Ramp;
use crate::heatmap::picture::Shade;
use crate::rule::ResolvedCriteria;
use crate::text::{exact, grouped, rounded};
use crate::tui::app::Target;
use crate::tui::theme::Theme;

const PASSING: Shade = Shade::Level(Ramp::Matching, 0.2);
const EDGE: Shade = Shade::Level(Ramp::Matching, 1.0);

/// Where an rtol lies among the columns, from 0 to 1.
fn place_of(plane: &TolerancePlane, rtol: f64) -> f64 {
    let columns = &plane.columns;
    let below = columns.partition_point(|column| column.rtol <= rtol).max(1) - 1;
    let beyond = columns
        .get(below + 1)
        .filter(|_| below > 0)
        .map_or(0.0, |next| (rtol / columns[below].rtol).ln() / (next.rtol / columns[below].rtol).ln());
    (below as f64 + beyond) / (columns.len() - 1) as f64
}

fn legend(theme: Theme, most: f64, is_exact: bool) -> Vec<Span<'static>> {
    let swatch = |shade| super::legend::swatch(theme, shade, "■");
    let count = format!(
        " 1 to {}{} ",
        if is_exact { "" } else { "≈" },
        if most < 1e5 { grouped(most.round()) } else { rounded(most, 2) }
    );
    let ramp = [0.0, 0.33, 0.67, 1.0].map(|level| swatch(Shade::Level(Ramp::Failing, level)));
    [" ".into(), swatch(PASSING), plain(" passes ", theme.dim())]
        .into_iter()
        .chain(ramp)
        .chain([plain(&count, theme.dim())])
        .collect()
}

pub(super) fn draw(pen: &mut Pen, area: Rect, criteria: &ResolvedCriteria) {
    let slot = &pen.app.known.details.plane;
    let inner = pen.frame(area, "atol against rtol", &pen.remark(slot.is_stale(), "mismatches".into()));
    let Some(plane) = slot.latest() else { return pen.excuse(inner, &pen.pending()) };
    let (plot, columns) = (plots::inside(inner), &plane.columns);
    let edges = || columns.iter().filter_map(|column| column.edge);
    let reach = Decades::covering(edges().map(|edge| 10.0 * edge), 300.0).1;
    let axis = Decades::covering(
        [10_f64.powf(reach - 5.0), 10_f64.powf(reach - 0.1), criteria.atol(), criteria.atol() / 3.0],
        24.0,
    );
    let (dots, last) = (2 * usize::from(plot.height), f64::from(plot.width.max(2) - 1));
    // The lowest dot is an atol of 0.
    let atol_at =
        |dot: usize| if dot + 1 >= dots { 0.0 } else { axis.value(1.0 - dot as f64 / (dots - 1) as f64) };
    let most = plane.mismatches(&columns[0], 0.0).max(1.0);
    for (across, row) in
        (0..usize::from(plot.width)).flat_map(|across| (0..dots / 2).map(move |row| (across, row)))
    {
        let column = &columns
            [((across as f64 / last * (columns.len() - 1) as f64).round() as usize).min(columns.len() - 1)];
        let passes = |dot| column.edge.is_some_and(|edge| atol_at(dot) >= edge);
        let shade = |dot: usize| match passes(dot) {
            true => {
                if dot + 1 < dots && !passes(dot + 1) {
                    EDGE
                } else {
                    PASSING
                }
            }
            false => Shade::Level(
                Ramp::Failing,
                (plane.mismatches(column, atol_at(dot)).ln_1p() / most.ln_1p()) as f32,
            ),
        };
        pen.dots(plot, (across, row), [Some(shade(2 * row)), Some(shade(2 * row + 1))], [false; 2]);
    }
    pen.axis_left(inner, axis);
    pen.label_left(inner, 0.0, "0");
    for rtol in [0.0, 1e-6, 1e-4, 1e-2, 1.0] {
        pen.label_below(inner, place_of(plane, rtol), &exact(rtol));
    }
    let point = (
        (place_of(plane, criteria.rtol()) * last).round() as usize,
        ((1.0 - axis.place(criteria.atol())) * dots.saturating_sub(1) as f64).round() as usize / 2,
    );
    // A cell is coarser than the edge, so the point says for itself which side it is on.
    let passed = pen
        .app
        .focus()
        .filter(|_| !pen.app.is_focus_stale())
        .map(|focus| focus.alike().all(|(_, run)| run.mismatches() <= run.allowed()));
    let style = if pen.theme == Theme::Mono {
        Style::new().reversed()
    } else {
        heatmap::over(pen.theme, Some(Shade::NonFinite))
    };
    pen.cell(plot, point, passed.map_or('●', |passed| if passed { '✓' } else { '✗' }), style.bold());
    pen.line(
        area.inner(Margin::new(1, 0)),
        (0, usize::from(area.height).saturating_sub(1)),
        legend(pen.theme, most, plane.is_exact()),
    );
    pen.hotspot(plot, Target::Plane(axis.0, axis.1));
}
