//! An error that rises or falls steadily along an axis.

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::errors::SLIGHT;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::{mean, share};
use crate::error::Result;
use crate::text::rounded;

/// An axis is cut into eighths.
const PARTS: usize = 8;
/// With fewer points, a part's mean error is chance.
const MIN_POINTS_PER_PART: f64 = 6.0;
/// One end has this many times the other's error.
const MIN_RATIO: f64 = 3.0;
/// And this many times as a share of its own values, or the error only follows their size.
const MIN_RELATIVE_RATIO: f64 = 1.8;
/// This share of all pairs of parts must be in order.
const MIN_ORDERED: f64 = 0.89;

const IF_RISING: &str = "Check what grows with the index: a position encoding, a coordinate's scale, or a state that is carried along.";
const IF_FALLING: &str =
    "Check what weighs most where there are few terms: a mask that is off by one, or a wrong initial state.";

#[derive(Clone, Copy, Default)]
struct Part {
    count: f64,
    units: f64,
    /// Sums of sizes, in units of the typical one. Unlike squares, they are not swayed by one bad row.
    errors: f64,
    values: f64,
}

impl Part {
    fn level(&self) -> f64 {
        self.units / self.count
    }

    fn relative(&self) -> f64 {
        self.errors / self.values
    }
}

struct Trend {
    axis: Axis,
    rises: bool,
    /// From the quiet end to the other.
    parts: [Part; PARTS],
}

impl Trend {
    fn along(axis: Axis, evidence: &Evidence) -> Option<Self> {
        let mut parts = [Part::default(); PARTS];
        for point in &evidence.probes {
            let part = &mut parts[axis.place(point.offset) * PARTS / axis.len];
            part.count += 1.0;
            part.units += point.units().abs();
            part.errors += point.error() / evidence.typical;
            part.values += point.e.abs() / evidence.typical;
        }
        let rises = parts[PARTS - 1].level() > parts[0].level();
        if !rises {
            parts.reverse();
        }
        let trend = Self { axis, rises, parts };
        let pairs = (0..PARTS).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
        let is_steady =
            share(pairs, |(earlier, later)| parts[earlier].level() < parts[later].level()) >= MIN_ORDERED;
        let is_seen = parts.iter().all(|part| part.count >= MIN_POINTS_PER_PART);
        let is_steep =
            trend.ratio(Part::level) >= MIN_RATIO && trend.ratio(Part::relative) >= MIN_RELATIVE_RATIO;
        (is_seen && is_steady && is_steep).then_some(trend)
    }

    /// The last quarter's over the first's.
    fn ratio(&self, measure: fn(&Part) -> f64) -> f64 {
        mean(self.parts[PARTS - 2..].iter().map(measure)) / mean(self.parts[..2].iter().map(measure))
    }
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    if evidence.is_within_rounding() {
        return Ok(Detection::Nothing);
    }
    let axes = Axis::long(evidence.shape()).into_iter().filter(|axis| axis.len >= PARTS);
    let trends = axes.filter_map(|axis| Trend::along(axis, evidence));
    let Some(trend) =
        trends.max_by(|left, right| left.ratio(Part::level).total_cmp(&right.ratio(Part::level)))
    else {
        return Ok(Detection::Nothing);
    };
    let verb = if trend.rises { "rises" } else { "falls" };
    let name = trend.axis.name(evidence.pair());
    let (quiet, loud) = (trend.parts[0], trend.parts[PARTS - 1]);
    // Rounding errors pile up along a scan or a recurrence too, but stay small.
    if loud.relative() < SLIGHT || loud.level() < evidence.rounding.peak_reach() {
        return Ok(Detection::Suspicious(format!("the error {verb} steadily along {name}")));
    }
    let (first, last) = if trend.rises { (quiet, loud) } else { (loud, quiet) };
    let axis = trend.axis.number();
    Ok(Finding {
        text: format!("The error {verb} steadily along {name}."),
        evidence: format!(
            "It is {}% of the values in the first eighth, and {}% in the last.",
            rounded(100.0 * first.relative(), 2),
            rounded(100.0 * last.relative(), 2)
        ),
        next: if trend.rises { IF_RISING } else { IF_FALLING }.into(),
        cause: format!("{verb} along {name}"),
        axis,
        picture: axis.map_or(Picture::Map, |axis| Picture::Profile { axis, marked: Vec::new() }),
        ..Finding::of(FindingKind::Trend)
    }
    .into())
}
