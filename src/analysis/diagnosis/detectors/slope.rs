//! A shift by a fraction of a place, which leaves an error that follows expected's slope.

use crate::analysis::diagnosis::axis::Axis;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::evidence::Window;
use crate::analysis::diagnosis::finding::{Detection, Finding};
use crate::analysis::diagnosis::kind::FindingKind;
use crate::error::Result;
use crate::tensor::c_strides;
use crate::text::{joined, rounded};

/// The slopes must predict this share of the squared error.
const MIN_EXPLAINED: f64 = 0.6;
const MOST_POINTS: usize = 1 << 11;
const MIN_AXIS_LEN: usize = 8;
const MOST_AXES: usize = 3;
/// A smaller shift, in places, is not mentioned beside a larger one.
const NEGLIGIBLE: f64 = 0.1;

/// Solves `matrix · x = targets` by elimination. The matrix is one of products, so it needs no pivoting.
fn solve(mut matrix: Vec<Vec<f64>>, mut targets: Vec<f64>) -> Vec<f64> {
    for pivot in 0..targets.len() {
        // Keeps an axis along which nothing changes from dividing by zero.
        matrix[pivot][pivot] = matrix[pivot][pivot].max(0.0) * (1.0 + 1e-9) + 1e-9;
        let (row, target) = (matrix[pivot].clone(), targets[pivot]);
        for other in (0..targets.len()).filter(|&other| other != pivot) {
            let factor = matrix[other][pivot] / row[pivot];
            matrix[other].iter_mut().zip(&row).for_each(|(value, own)| *value -= factor * own);
            targets[other] -= factor * target;
        }
    }
    targets.iter().enumerate().map(|(at, target)| target / matrix[at][at]).collect()
}

struct Fit {
    /// For each axis, how many places later actual is: at the axis's start, and at its end.
    shifts: Vec<[f64; 2]>,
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
    for at in (0..window.points.len()).step_by((window.points.len() / MOST_POINTS) | 1) {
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
    let shifts = solve(products, targets.clone());
    let explained = shifts.iter().zip(&targets).map(|(shift, target)| shift * target).sum::<f64>() / squares;
    (count >= 8 * terms && explained >= MIN_EXPLAINED)
        .then(|| Fit { shifts: shifts.as_chunks().0.to_vec(), explained })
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

    let extent = |[start, end]: [f64; 2]| start.abs().max(end.abs());
    let largest = shifts.iter().copied().map(extent).fold(0.0, f64::max);
    let notable: Vec<_> =
        axes.into_iter().zip(shifts).filter(|&(_, shift)| extent(shift) >= NEGLIGIBLE * largest).collect();
    let is_stretch = |[start, end]: [f64; 2]| (start - end).abs() > 0.5 * extent([start, end]);
    let describe = |&(axis, [start, end]): &(usize, [f64; 2])| {
        let name = Axis::of(shape, axis).name(evidence.pair());
        match is_stretch([start, end]) {
            true => format!(
                "by {} places at the start of {name} and {} at its end",
                rounded(start, 2),
                rounded(end, 2)
            ),
            false => format!("by {} places along {name}", rounded(start.midpoint(end), 2)),
        }
    };
    let is_stretched = notable.iter().any(|&(_, shift)| is_stretch(shift));
    Ok(Finding {
        text: format!("Actual is expected, shifted {}.", joined(notable.iter().map(describe), ", and ")),
        evidence: format!(
            "Expected's slopes predict {}% of the squared error.",
            rounded(100.0 * explained, 2)
        ),
        next: match is_stretched {
            true => "Check how output coordinates map to the input: the scale, and align_corners.",
            false => {
                "Check how output coordinates map to the input: the half-pixel offset, and a filter's centre."
            }
        }
        .into(),
        cause: if is_stretched { "stretched by under a place" } else { "shifted by a fraction of a place" }
            .into(),
        axis: notable.first().map(|&(axis, _)| axis),
        share: explained,
        ..Finding::of(FindingKind::Shifted)
    }
    .into())
}
