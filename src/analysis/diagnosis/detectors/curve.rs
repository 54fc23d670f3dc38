//! An error that is a function of expected's value, as from another formula or approximation.
//!
//! The values are cut into narrow ranges, and a line is fitted in each. Not all need fit: GELU, for one,
//! gives each negative value from two inputs, which have two errors.

use std::ops::Range;

use super::line::{Model, Sums};
use crate::analysis::diagnosis::errors::SizedPoint;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::diagnosis::picture::Picture;
use crate::analysis::sample::share;
use crate::error::Result;
use crate::text::{figure, rounded};

/// Narrower ranges would follow a curve no better.
const MOST_RANGES: usize = 64;
/// A line through fewer points, or a curve through fewer ranges, fits anything.
const MIN_POINTS_PER_RANGE: usize = 6;
const MIN_RANGES: usize = 4;
/// A line fits its range if it leaves no more than this share of the squared error.
const MOST_LEFT: f64 = 0.15;
/// This share of the values must lie in ranges that fit, or that have no error to speak of.
const MIN_CONSISTENT: f64 = 0.45;
/// And those lines must predict this share of the squared error.
const MIN_EXPLAINED: f64 = 0.05;
/// The level by which rounding scatters errors around a curve, in a narrow type and in a wide one.
const NARROW_SCATTER: f64 = 0.45;
const WIDE_SCATTER: f64 = 4.0;
/// In a narrow float, a curve is sought from this share of the shared reach on.
const LEAST_IN_NARROW: f64 = 0.4;
/// From this share of the least level on, a curve is faint but there.
const FAINT: f64 = 0.75;
/// Lines that predict this share of the squared error are suspicious, even if they do not fit.
const SUSPICIOUS: f64 = 0.4;
/// Values are in no order if the share of those that exceed the one before is in this range.
const UNORDERED: Range<f64> = 0.05..0.95;
/// The least share of the error to claim, since the ranges that do not fit are the curve's other branch.
const LEAST_SHARE: f64 = 0.5;

const ADVICE: &str = "Check the last element-wise function: its formula, its constants, and which approximation each side uses.";

/// Errors on one branch of a curve differ by less than this share, among so many neighbours each way.
const SAME_ERROR: f64 = 0.03;
const NEIGHBOURS: usize = 4;
/// Random errors have such a twin about one time in eight.
const MIN_TWINNED: f64 = 0.6;

#[derive(Default)]
struct Curve {
    squares: f64,
    /// What the lines predict in all ranges, and in those that they fit.
    predicted: f64,
    explained: f64,
    consistent_points: usize,
    /// The largest error on the curve, and the value that has it.
    peak: f64,
    peak_at: Option<SizedPoint>,
}

impl Curve {
    fn through_probes(evidence: &Evidence) -> Self {
        let count = evidence.probes.len();
        let mut sorted = evidence.probes.clone();
        sorted
            .sort_unstable_by(|left, right| left.e.total_cmp(&right.e).then(left.offset.cmp(&right.offset)));
        let mut curve = Self::default();
        let ranges = (count / MIN_POINTS_PER_RANGE).min(count.isqrt()).min(MOST_RANGES);
        for nth in 0..ranges {
            curve.add(&sorted[nth * count / ranges..(nth + 1) * count / ranges], evidence);
        }
        curve
    }

    fn add(&mut self, range: &[SizedPoint], evidence: &Evidence) {
        let middle = range[range.len() / 2];
        let mut sums = Sums::default();
        range.iter().for_each(|point| sums.add(point, 1.0, middle.e, evidence.typical));
        let solution =
            [Model::Offset, Model::Both].into_iter().filter_map(|model| sums.solve(model, evidence.typical));
        let Some(solution) = solution.min_by(|left, right| left.left.total_cmp(&right.left)) else { return };
        let predicted = (sums.yy - solution.left).max(0.0);
        let scatter = if evidence.rounding.is_wide() { WIDE_SCATTER } else { NARROW_SCATTER };
        let leaves_rounding = solution.left <= scatter.powi(2) * sums.points;
        self.squares += sums.yy;
        self.predicted += predicted;
        if leaves_rounding || solution.left <= MOST_LEFT * sums.yy {
            self.explained += predicted;
            self.consistent_points += range.len();
            if solution.line.intercept.abs() > self.peak.abs() {
                self.peak = solution.line.intercept;
                self.peak_at = Some(middle);
            }
        } else if evidence.rounding.is_wide() && has_branches(range, evidence) {
            self.explained += sums.yy;
            self.predicted += sums.yy - predicted;
            self.consistent_points += range.len();
        }
    }
}

/// Whether the errors of a range lie on a few lines, so that most have a neighbour with the same error.
fn has_branches(range: &[SizedPoint], evidence: &Evidence) -> bool {
    let has_twin = |at: usize| {
        let own = range[at];
        let neighbours = &range[at.saturating_sub(NEIGHBOURS)..range.len().min(at + NEIGHBOURS + 1)];
        // A repeated row repeats its errors, which shows nothing.
        let is_twin = |other: &SizedPoint| {
            other.e != own.e && ((other.a - other.e) - (own.a - own.e)).abs() < SAME_ERROR * own.error()
        };
        own.units().abs() > evidence.rounding.reach && neighbours.iter().any(is_twin)
    };
    share(0..range.len(), has_twin) >= MIN_TWINNED
}

/// The squared error that one line through all the values accounts for.
fn predicted_by_one_line(evidence: &Evidence) -> f64 {
    let mut sums = Sums::default();
    evidence.probes.iter().for_each(|point| sums.add(point, 1.0, 0.0, evidence.typical));
    sums.solve(Model::Both, evidence.typical).map_or(0.0, |solution| (sums.yy - solution.left).max(0.0))
}

fn report(curve: &Curve, peak_at: &SizedPoint, evidence: &Evidence) -> Finding {
    Finding {
        text: format!(
            "The error is a function of expected's value: it is {} where expected is near {}.",
            rounded(curve.peak, 2),
            rounded(peak_at.e, 2)
        ),
        evidence: format!(
            "Curves through the values hold {}% of the squared error, whose RMS is {}.",
            rounded(100.0 * curve.predicted / curve.squares, 2),
            figure(evidence.judged.stats.rms_error())
        ),
        next: ADVICE.into(),
        cause: "another element-wise formula".into(),
        index: Some(evidence.index(peak_at.offset)),
        share: (curve.predicted / curve.squares).max(LEAST_SHARE),
        picture: Picture::ErrorAgainstExpected,
        ..Finding::of(FindingKind::Curve)
    }
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    let rounding = &evidence.rounding;
    // Rounding is itself a function of the input, but it averages out over a range.
    let least_level = if rounding.is_wide() || rounding.is_fixed_point() { 1.0 } else { LEAST_IN_NARROW }
        * rounding.shared_reach;
    let count = evidence.probes.len();
    if evidence.level < FAINT * least_level || count < MIN_RANGES * MIN_POINTS_PER_RANGE {
        return Ok(Detection::Nothing);
    }
    let curve = Curve::through_probes(evidence);
    let level = |squares: f64| (squares / count as f64).sqrt();
    // Where values only grow, as in a running sum, any slow drift is a function of them.
    let rising = share(evidence.probes.windows(2), |pair| pair[0].e <= pair[1].e);
    let least_found = if UNORDERED.contains(&rising) { least_level } else { rounding.peak_reach() };
    // Rounded weights and biases leave a slight factor or offset, which is no formula's doing.
    let bend = curve.predicted - predicted_by_one_line(evidence);
    let is_bent = level(bend.max(0.0)) > FAINT * least_level;
    let is_curve = is_bent
        && curve.consistent_points as f64 >= MIN_CONSISTENT * count as f64
        && curve.explained >= MIN_EXPLAINED * curve.squares
        && level(curve.predicted) > least_found
        && level(curve.explained) > least_found / 2.0;
    if is_curve && let Some(peak_at) = &curve.peak_at {
        return Ok(report(&curve, peak_at, evidence).into());
    }
    let is_faint_curve =
        curve.predicted > SUSPICIOUS * curve.squares && level(curve.predicted) > FAINT * least_level;
    if is_faint_curve && evidence.is_within_rounding() {
        let clause = "the errors follow the values, as from another formula or approximation";
        return Ok(Detection::Suspicious(clause.into()));
    }
    Ok(Detection::Nothing)
}
