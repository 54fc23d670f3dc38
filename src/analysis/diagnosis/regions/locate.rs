//! Chooses which errors to mark, and takes the best region for them.

use super::located::{HOLDS_MOST, Located};
use super::search::{Cell, Found, Search};
use super::selection::Tally;
use crate::analysis::diagnosis::bits::MANY_VALUES;
use crate::analysis::diagnosis::errors::{PROBES, STANDS_OUT, SizedPoint, level_of, thinned};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::sample::quantile;

/// The threshold, in units, that best divides the errors into small and large ones.
fn dividing_threshold(evidence: &Evidence) -> f64 {
    let mut sizes: Vec<_> = evidence.probes.iter().map(SizedPoint::units).collect();
    sizes.sort_by(f64::total_cmp);
    let bits: Vec<_> = sizes.iter().map(|&units| evidence.bits(units)).collect();
    let (count, total) = (sizes.len() as f64, bits.iter().sum::<f64>());
    let (mut below, mut most, mut threshold) = (0.0, 0.0, f64::INFINITY);
    for at in 1..sizes.len() {
        let (small, large) = (at as f64, count - at as f64);
        below += bits[at - 1];
        let apart = small * large * ((total - below) / large - below / small).powi(2);
        if apart > most && sizes[at - 1] < sizes[at] {
            (most, threshold) = (apart, sizes[at - 1].midpoint(sizes[at]));
        }
    }
    threshold
}

fn is_near(units: f64, threshold: f64) -> bool {
    (threshold / 2.0..2.0 * threshold).contains(&units)
}

/// The sum of a term over the elements that the points stand for.
fn total<'a>(points: impl IntoIterator<Item = &'a SizedPoint>, term: impl Fn(&SizedPoint) -> f64) -> f64 {
    points.into_iter().map(|point| point.weight * term(point)).sum()
}

/// The mean error of some points, in units and relative to their values.
fn mean_errors(points: &[&SizedPoint]) -> [f64; 2] {
    let points = || points.iter().copied();
    let errors = total(points(), SizedPoint::units);
    [errors / total(points(), |_| 1.0), errors / total(points(), |point| point.in_units(point.e).max(1.0))]
}

/// The best region for the marked points and the bits that it saves, if the errors in it are far larger
/// than the rest.
fn locate(
    is_marked: &dyn Fn(&SizedPoint) -> bool,
    points: &[SizedPoint],
    evidence: &Evidence,
) -> Option<(Located, f64)> {
    let cell = |point: &SizedPoint| Cell {
        offset: point.offset,
        tally: Tally { all: point.weight, marked: if is_marked(point) { point.weight } else { 0.0 } },
    };
    let cells: Vec<_> = points.iter().map(cell).collect();
    let Found { region, saved } = Search::best(evidence.shape(), &cells)?;

    let (inside, outside): (Vec<&SizedPoint>, Vec<_>) =
        points.iter().partition(|point| region.holds(point.offset));
    // Small values have small errors in units, which is no pattern. So the errors must be larger both ways.
    let stands_out = mean_errors(&inside)
        .into_iter()
        .zip(mean_errors(&outside))
        .all(|(own, other)| own > STANDS_OUT * other);
    let share_inside =
        |term: &dyn Fn(&SizedPoint) -> f64| total(inside.iter().copied(), term) / total(points, term);
    if !stands_out || share_inside(&|point| f64::from(is_marked(point))) < HOLDS_MOST {
        return None;
    }
    let portion = share_inside(&|_| 1.0);
    let region = region.plainest(portion, evidence.pair().len());
    let wrong_from = evidence.stand_out.max(evidence.rounding.peak_reach());
    let kind = match region.kind(evidence.shape()) {
        // Of a box that fills most of the tensor, the lead is what it spares.
        FindingKind::Tile if portion > 0.5 => FindingKind::Intact,
        kind => kind,
    };
    let located = Located {
        kind,
        region,
        portion,
        level: level_of(inside),
        has_other_fault: outside.iter().any(|point| point.units() > wrong_from),
        other_bulk: quantile(outside.iter().map(|point| point.units()), HOLDS_MOST),
        other_level: level_of(outside),
    };
    Some((located, saved))
}

/// A few of the errors above a threshold, or of the others. Rare ones are sought among all the points.
fn some_errors(are_above: bool, threshold: f64, evidence: &Evidence) -> Vec<SizedPoint> {
    let among = |points: &[SizedPoint]| -> Vec<_> {
        points.iter().filter(|point| (point.units() > threshold) == are_above).copied().collect()
    };
    match among(&evidence.probes) {
        probes if probes.len() < 4 * MANY_VALUES => thinned(&among(&evidence.points), PROBES / 2),
        probes => thinned(&probes, PROBES / 2),
    }
}

/// Searching every point is slow, and most errors are noise. So where hardly any stand out, a few points must show
/// a region first.
fn may_have_region(threshold: f64, evidence: &Evidence) -> bool {
    if evidence.points.len() <= evidence.probes.len() || evidence.has_long_tail() {
        return true;
    }
    let [above, below] = [true, false].map(|are_above| some_errors(are_above, threshold, evidence));
    let rarer = if total(&above, |_| 1.0) < total(&below, |_| 1.0) { &above } else { &below };
    let near = rarer.iter().filter(|point| is_near(point.units(), threshold));
    // Errors of two distinct sizes are no noise, and may fill more slices than a few points can show.
    let are_distinct = near.count() < rarer.len() / 4 && rarer.len() >= 4 * MANY_VALUES;
    are_distinct || locate(&|point| point.units() > threshold, &[above, below].concat(), evidence).is_some()
}

/// Marks the errors that stand out, or where much is wrong, all but the small ones.
pub(crate) fn locate_errors(evidence: &Evidence) -> Option<Located> {
    let rounding = &evidence.rounding;
    // Values where the other side has exact zeros show a mask's outline, whatever else the mask spoils.
    let fills_zero =
        |point: &SizedPoint| (point.e == 0.0 || point.a == 0.0) && point.units() > rounding.peak_reach();
    if evidence.probes.iter().any(fills_zero)
        && let Some((located, _)) = locate(&fills_zero, &evidence.points, evidence)
        && located.kind == FindingKind::Triangle
    {
        return Some(located);
    }
    let mut thresholds = vec![evidence.stand_out];
    if !evidence.is_within_rounding() {
        if evidence.stand_out > rounding.peak_reach() {
            thresholds.push(if rounding.is_whole { 0.0 } else { 2.0 * rounding.reach });
        }
        let dividing = dividing_threshold(evidence);
        if !thresholds.iter().any(|&threshold| is_near(dividing, threshold)) {
            thresholds.push(dividing);
        }
    }
    thresholds.retain(|&threshold| threshold < evidence.worst && may_have_region(threshold, evidence));
    let found = thresholds
        .into_iter()
        .filter_map(|threshold| locate(&|point| point.units() > threshold, &evidence.points, evidence));
    // Sizes of data make slices and trends, but never a period.
    let is_clean_period = |located: &Located| located.is_periodic() && located.is_clean(evidence);
    let best = found.max_by(|(left, left_saved), (right, right_saved)| {
        is_clean_period(left).cmp(&is_clean_period(right)).then(left_saved.total_cmp(right_saved))
    });
    best.map(|(located, _)| located)
}
