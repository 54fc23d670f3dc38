//! A shift by a fraction of a place, which leaves an error that follows expected's slope.

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::evidence::{Evidence, Window};
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::analysis::sample::odd_step;
use crate::error::Result;
use crate::tensor::c_strides;
use crate::text::{joined, rounded};

/// The slopes must predict this share of the squared error.
const MIN_EXPLAINED: f64 = 0.6;
/// Enough points to fit a few terms.
const MOST_POINTS: usize = 1 << 11;
/// A shorter axis holds channels or batches, which have no slope.
const MIN_AXIS_LEN: usize = 8;
/// A volume has this many axes that are resampled.
const MOST_AXES: usize = 3;
/// A smaller shift, in places, is not mentioned beside a larger one.
const NEGLIGIBLE: f64 = 0.1;
/// With fewer points, the terms fit by chance.
const MIN_POINTS_PER_TERM: usize = 8;
/// Added to the diagonal, so that an axis along which nothing changes does not divide by zero.
const RIDGE: f64 = 1e-9;

/// Solves `matrix · x = targets` by elimination. The matrix is one of products, so it needs no pivoting.
fn solve(mut matrix: Vec<Vec<f64>>, mut targets: Vec<f64>) -> Vec<f64> {
    for pivot in 0..targets.len() {
        matrix[pivot][pivot] = matrix[pivot][pivot].max(0.0) * (1.0 + RIDGE) + RIDGE;
        let (row, target) = (matrix[pivot].clone(), targets[pivot]);
        for other in (0..targets.len()).filter(|&other| other != pivot) {
            let factor = matrix[other][pivot] / row[pivot];
            matrix[other].iter_mut().zip(&row).for_each(|(value, own)| *value -= factor * own);
            targets[other] -= factor * target;
        }
    }
    targets.iter().enumerate().map(|(at, target)| target / matrix[at][at]).collect()
}

/// How many places later actual is at an axis's start, and at its end.
#[derive(Clone, Copy)]
struct Shift {
    axis: usize,
    start: f64,
    end: f64,
}

impl Shift {
    fn size(&self) -> f64 {
        self.start.abs().max(self.end.abs())
    }

    fn is_stretch(&self) -> bool {
        (self.start - self.end).abs() > self.size() / 2.0
    }

    fn describe(&self, evidence: &Evidence) -> String {
        let name = Axis::of(evidence.shape(), self.axis).name(evidence.pair());
        if self.is_stretch() {
            format!(
                "by {} places at the start of {name} and {} at its end",
                rounded(self.start, 2),
                rounded(self.end, 2)
            )
        } else {
            format!("by {} places along {name}", rounded(self.start.midpoint(self.end), 2))
        }
    }
}

struct Fit {
    shifts: Vec<Shift>,
    explained: f64,
}

/// Regresses the error on each axis's slope, with a shift that may change steadily along that axis.
fn fit(window: &Window, axes: &[usize], shape: &[usize]) -> Option<Fit> {
    let strides = c_strides(&window.tile.extent);
    let terms = 2 * axes.len();
    let mut products = vec![vec![0.0; terms]; terms];
    let mut targets = vec![0.0; terms];
    let (mut squares, mut count) = (0.0, 0);
    let mut row = Vec::with_capacity(terms);
    for at in (0..window.points.len()).step_by(odd_step(window.points.len(), MOST_POINTS)) {
        let point = window.points[at];
        row.clear();
        for &axis in axes {
            let stride = strides[axis] as usize;
            let place = at / stride % window.tile.extent[axis];
            if place > 0 && place + 1 < window.tile.extent[axis] {
                let slope =
                    (window.points[at + stride].e - window.points[at - stride].e) / 2.0 * point.per_unit;
                let along = (window.tile.origin[axis] + place) as f64 / (shape[axis] - 1) as f64;
                row.extend([-slope * (1.0 - along), -slope * along]);
            }
        }
        if row.len() < terms || !point.is_live() || !row.iter().all(|term| term.is_finite()) {
            continue;
        }
        for (nth, term) in row.iter().enumerate() {
            products[nth].iter_mut().zip(&row).for_each(|(sum, other)| *sum += term * other);
            targets[nth] += term * point.units();
        }
        squares += point.units().powi(2);
        count += 1;
    }
    let solution = solve(products, targets.clone());
    let explained =
        solution.iter().zip(&targets).map(|(shift, target)| shift * target).sum::<f64>() / squares;
    let shifts =
        axes.iter().zip(solution.as_chunks().0).map(|(&axis, &[start, end])| Shift { axis, start, end });
    (count >= MIN_POINTS_PER_TERM * terms && explained >= MIN_EXPLAINED)
        .then(|| Fit { shifts: shifts.collect(), explained })
}

pub(super) fn detect(evidence: &Evidence) -> Result<Detection> {
    if evidence.is_within_rounding() {
        return Ok(Detection::Nothing);
    }
    let window = evidence.window()?;
    let shape = evidence.shape();
    let long = (0..shape.len()).rev().filter(|&axis| window.tile.extent[axis] >= MIN_AXIS_LEN);
    let mut axes: Vec<_> = long.take(MOST_AXES).collect();
    axes.reverse();
    let Some(Fit { shifts, explained }) = fit(&window, &axes, shape) else { return Ok(Detection::Nothing) };

    let largest = shifts.iter().map(Shift::size).fold(0.0, f64::max);
    let notable: Vec<_> = shifts.into_iter().filter(|shift| shift.size() >= NEGLIGIBLE * largest).collect();
    let (cause, suspects) = if notable.iter().any(Shift::is_stretch) {
        ("stretched by under a place", "the scale, and align_corners")
    } else {
        ("shifted by a fraction of a place", "the half-pixel offset, and a filter's centre")
    };
    let described = joined(notable.iter().map(|shift| shift.describe(evidence)), ", and ");
    Ok(Finding {
        text: format!("Actual is expected, shifted {described}."),
        evidence: format!(
            "Expected's slopes predict {}% of the squared error.",
            rounded(100.0 * explained, 2)
        ),
        next: format!("Check how output coordinates map to the input: {suspects}."),
        cause: cause.into(),
        axis: notable.first().map(|shift| shift.axis),
        share: explained,
        ..Finding::of(FindingKind::Shifted)
    }
    .into())
}
