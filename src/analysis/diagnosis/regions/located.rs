//! The region that holds a pair's large errors, and the finding that names it.

use super::region::Region;
use super::search::{Cell, Found, Search};
use super::selection::Tally;
use crate::analysis::diagnosis::errors::{Errors, STANDS_OUT, SizedPoint, level_of};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Finding, RERUN_ADVICE};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::sample::quantile;
use crate::error::Result;
use crate::text::{counted, figure, grouped};

/// A region holds the errors if it has this share of the marked ones, or of the mismatches.
pub(super) const HOLDS_MOST: f64 = 0.8;

/// Beyond this share of the tensor, a region leaves out no more than a first or a last row.
const ALL_BUT_A_SLIVER: f64 = 0.98;

pub(crate) struct Located {
    pub region: Region,
    pub kind: FindingKind,
    /// Its share of the elements.
    pub portion: f64,
    /// The levels of the errors in it, and in the rest.
    level: f64,
    other_level: f64,
    /// The error that most of the rest stays below, in units. A stray does not raise it.
    other_bulk: f64,
    /// Whether the rest has an error that is more than rounding, and stands out.
    has_other_fault: bool,
}

/// The threshold, in units, that best divides the errors into small and large ones.
fn dividing_threshold(evidence: &Evidence) -> f64 {
    let mut sizes: Vec<_> =
        evidence.probes.iter().map(|point| (evidence.bits(point.units()), point.units())).collect();
    sizes.sort_unstable_by(|left, right| left.1.total_cmp(&right.1));
    let (count, total) = (sizes.len() as f64, sizes.iter().map(|&(bits, _)| bits).sum::<f64>());
    let (mut below, mut most, mut threshold) = (0.0, 0.0, f64::INFINITY);
    for (pair, small) in sizes.windows(2).zip(1..) {
        let small = f64::from(small);
        below += pair[0].0;
        let apart = small * (count - small) * ((total - below) / (count - small) - below / small).powi(2);
        if apart > most && pair[0].1 < pair[1].1 {
            (most, threshold) = (apart, pair[0].1.midpoint(pair[1].1));
        }
    }
    threshold
}

/// The mean error of some points, in units and relative to their values.
fn mean_errors(points: &[&SizedPoint]) -> [f64; 2] {
    let sum =
        |term: fn(&SizedPoint) -> f64| points.iter().map(|point| point.weight * term(point)).sum::<f64>();
    let errors = sum(SizedPoint::units);
    [errors / sum(|_| 1.0), errors / sum(|point| point.in_units(point.e).max(1.0))]
}

/// The best region for the marked points, if the errors in it are far larger than the rest.
fn locate(
    is_marked: impl Fn(&SizedPoint) -> bool,
    points: &[SizedPoint],
    evidence: &Evidence,
) -> Option<(Located, f64)> {
    let mark_weight =
        points.iter().filter(|point| is_marked(point)).map(|point| point.weight).reduce(f64::max)?;
    let sampling = points.iter().map(|point| point.weight).fold(0.0, f64::max);
    let cell = |point: &SizedPoint| Cell {
        offset: point.offset,
        tally: Tally { all: point.weight, marked: if is_marked(point) { point.weight } else { 0.0 } },
    };
    let cells: Vec<_> = points.iter().map(cell).collect();
    let shape = evidence.shape();
    let Found { region, saved } = Search { shape, sampling, mark_weight }.best(&cells)?;

    let (inside, outside): (Vec<&SizedPoint>, Vec<_>) =
        evidence.points.iter().partition(|point| region.holds(point.offset));
    let weight = |points: &[&SizedPoint]| points.iter().map(|point| point.weight).sum::<f64>();
    let marks = |points: &[&SizedPoint]| {
        points.iter().filter(|point| is_marked(point)).map(|point| point.weight).sum::<f64>()
    };
    // Small values have small errors in units, which is no pattern. So the errors must be larger both ways.
    let stands_out = mean_errors(&inside)
        .into_iter()
        .zip(mean_errors(&outside))
        .all(|(own, other)| own > STANDS_OUT * other);
    if !stands_out || marks(&inside) < HOLDS_MOST * (marks(&inside) + marks(&outside)) {
        return None;
    }
    let portion = weight(&inside) / (weight(&inside) + weight(&outside));
    let region = region.plainest(portion, evidence.pair().len());
    let wrong_from = evidence.stand_out.max(evidence.rounding.peak_reach());
    let located = Located {
        kind: region.kind(shape),
        region,
        portion,
        level: level_of(inside),
        has_other_fault: outside.iter().any(|point| point.units() > wrong_from),
        other_bulk: quantile(outside.iter().map(|point| point.units()), HOLDS_MOST),
        other_level: level_of(outside),
    };
    Some((located, saved * mark_weight))
}

/// Marks the errors that stand out, or where much is wrong, all but the small ones.
pub(crate) fn locate_errors(evidence: &Evidence) -> Option<Located> {
    let rounding = &evidence.rounding;
    // Values where the other side has exact zeros show a mask's outline, whatever else the mask spoils.
    let fills_zero =
        |point: &SizedPoint| (point.e == 0.0 || point.a == 0.0) && point.units() > rounding.peak_reach();
    if let Some((located, _)) = locate(fills_zero, &evidence.points, evidence)
        && located.kind == FindingKind::Triangle
    {
        return Some(located);
    }
    let mut trials = vec![(evidence.stand_out, &evidence.points)];
    if !evidence.is_within_rounding() {
        // Where errors near rounding are common, a sample of them is enough.
        let is_far_off =
            quantile(evidence.probes.iter().map(SizedPoint::units), 0.5) > STANDS_OUT * rounding.peak_reach();
        let points = if is_far_off { &evidence.points } else { &evidence.probes };
        if evidence.stand_out > rounding.peak_reach() {
            trials.push((if rounding.is_whole { 0.0 } else { 2.0 * rounding.reach }, points));
        }
        trials.push((dividing_threshold(evidence), points));
    }
    let found = trials
        .into_iter()
        .filter_map(|(threshold, points)| locate(|point| point.units() > threshold, points, evidence));
    // Sizes of data make slices and trends, but never a period.
    let rank =
        |(located, saved): &(Located, f64)| (located.is_periodic() && located.is_clean(evidence), *saved);
    found
        .max_by(|left, right| rank(left).partial_cmp(&rank(right)).unwrap_or(std::cmp::Ordering::Equal))
        .map(|(located, _)| located)
}

/// The finite elements of a region, or of the rest.
#[derive(Clone, Copy, Default)]
struct Part {
    elements: u64,
    mismatches: u64,
    /// Of the errors over the largest.
    squares: f64,
}

/// Exact figures for a region and for the rest.
pub(crate) struct Counts {
    inside: Part,
    outside: Part,
    largest: f64,
}

impl Counts {
    fn rms(&self, part: Part) -> String {
        figure((part.squares / part.elements.max(1) as f64).sqrt() * self.largest)
    }

    /// Where the errors lie. It counts the mismatches, unless the tolerance passes the fault or fails the noise.
    pub fn sentence(&self, place: &str) -> String {
        let (count, total) = (self.inside.mismatches, self.inside.mismatches + self.outside.mismatches);
        match count {
            _ if count == 0 || (count as f64) < HOLDS_MOST * total as f64 => {
                format!("The errors are largest {place}.")
            }
            1 => format!("The one mismatch lies {place}."),
            _ if count == total => format!("All {} mismatches lie {place}.", grouped(count)),
            _ => format!("{} of {} mismatches lie {place}.", grouped(count), grouped(total)),
        }
    }

    fn comparison(&self) -> String {
        format!(
            "The RMS error is {} in those {}, and {} in the other {}.",
            self.rms(self.inside),
            counted(self.inside.elements, "element"),
            self.rms(self.outside),
            grouped(self.outside.elements)
        )
    }
}

impl Located {
    /// Whether a sentence can name it, and it leaves a good part of the tensor out.
    pub fn is_plain(&self) -> bool {
        self.region.is_short() && self.portion < 1.0 - (1.0 - HOLDS_MOST) / 2.0
    }

    /// Whether it has an edge that a steady trend would not give it.
    pub fn has_edge(&self, evidence: &Evidence) -> bool {
        let is_abrupt = self.is_clean(evidence) || self.level > STANDS_OUT.powi(2) * self.other_bulk;
        let spares_a_part = self.kind == FindingKind::Intact && self.is_plain() && is_abrupt;
        spares_a_part || self.is_periodic() || self.kind == FindingKind::Triangle
    }

    fn is_periodic(&self) -> bool {
        self.region.period().is_some()
    }

    /// Whether only rounding lies outside it.
    pub fn is_clean(&self, errors: &Errors) -> bool {
        self.other_level <= errors.noise_limit()
    }

    pub fn may_leave_a_fault(&self, evidence: &Evidence) -> bool {
        self.kind != FindingKind::Intact && (self.has_other_fault || !self.is_clean(evidence))
    }

    pub fn count(&self, evidence: &Evidence) -> Result<Counts> {
        let largest = evidence.judged.stats.max_error();
        let [outside, inside] = evidence.fold(
            |parts: &mut [Part; 2], point, is_mismatch| {
                if point.is_finite() {
                    let part = &mut parts[usize::from(self.region.holds(point.offset))];
                    part.elements += 1;
                    part.mismatches += u64::from(is_mismatch);
                    part.squares += (point.error() / largest).powi(2);
                }
            },
            |parts, later| {
                for (part, later) in parts.iter_mut().zip(later) {
                    part.elements += later.elements;
                    part.mismatches += later.mismatches;
                    part.squares += later.squares;
                }
            },
        )?;
        Ok(Counts { inside, outside, largest })
    }

    fn advice(&self) -> String {
        match (self.kind, self.region.period()) {
            (FindingKind::Intact, Some(period)) => {
                format!("Check what differs within each group of {period}, such as the mask inside a tile.")
            }
            (FindingKind::Intact, None) => "Check what first matters beyond the part that is spared: a stride, a \
                window's edge, or the state that one chunk hands to the next."
                .into(),
            (_, Some(period)) => format!("Check what comes in groups of {period} there: vector lanes, packing or unrolling."),
            (FindingKind::Tail, _) if self.region.remainder_of().is_some() => "Check the remainder loop.".into(),
            (FindingKind::Tail, _) => "Check the padding, and how each side treats the edges.".into(),
            (FindingKind::Triangle, _) => "Check the mask or the loop bound along the diagonal. If that half is \
                not defined, give --mask tril or triu."
                .into(),
            (FindingKind::Tile, _) => {
                format!("Check the indices of that part, and how the threads that compute it wait for each other.{RERUN_ADVICE}")
            }
            _ => "Check what that slice alone uses: its inputs, stride, weights or scale. If it is padding, give --mask.".into(),
        }
    }

    /// There is none where the data alone could have put rounding errors of this size there.
    pub fn finding(&self, evidence: &Evidence) -> Result<Option<Finding>> {
        let rounding = &evidence.rounding;
        // Channels and positions differ in their inputs, but tiles, lanes and edges only in their code.
        let follows_data =
            matches!(self.kind, FindingKind::Slice | FindingKind::Intact) || !self.region.is_short();
        let beyond_rounding = if evidence.is_boolean() { 0.0 } else { 2.0 * rounding.reach };
        if follows_data && self.level <= beyond_rounding {
            return Ok(None);
        }
        // In related sides, a sliver that is right is where the wrong term happens to vanish.
        if self.portion > ALL_BUT_A_SLIVER && evidence.judged.stats.pcc() > 0.5 && !self.is_periodic() {
            return Ok(None);
        }
        let may_be_amplified = (follows_data || rounding.is_wide()) && !rounding.is_fixed_point();
        let certain_from = if may_be_amplified { rounding.amplified_reach() } else { beyond_rounding };
        let pair = evidence.pair();
        let counts = self.count(evidence)?;
        let place = self.region.name(pair);
        let first = evidence.standing_out().find(|point| self.region.holds(point.offset));
        Ok(Some(Finding {
            text: counts.sentence(&place),
            evidence: counts.comparison(),
            next: self.advice(),
            cause: format!("wrong {place}"),
            index: first.map(|point| evidence.index(point.offset)).or_else(|| evidence.worst_index()),
            axis: self.region.main_axis(),
            share: counts.inside.squares / (counts.inside.squares + counts.outside.squares),
            picture: self.region.picture(pair.shape()),
            is_doubtful: self.level <= certain_from,
            ..Finding::of(self.kind)
        }))
    }
}
