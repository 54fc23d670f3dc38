//! Actual is a multiple of expected, or expected plus a constant: overall, or in each slice of an axis.

use std::sync::Arc;

use super::zone::Axis;
use super::{Case, Finding, WhatIf};
use crate::analysis::sample::{SampledPoint, mean};
use crate::error::Result;
use crate::load::Pair;
use crate::tensor::{DType, Tensor};
use crate::text::{counted, rounded};

const MAX_SLICES: usize = 1 << 14;
const MIN_SPOTS_PER_SLICE: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Model {
    Scale,
    Offset,
}

/// The error, fitted as a coefficient times the model's term, for each slice of `axis`.
struct Fit {
    axis: Option<usize>,
    coefficients: Vec<f64>,
    /// The value that scaling leaves in place.
    pivot: f64,
    /// The share of the errors' RMS that is left.
    residual: f64,
}

impl Fit {
    /// Fitting each slice has more freedom, so it must explain more.
    fn factor(&self) -> f64 {
        if self.axis.is_some() { 4.0 } else { 3.0 }
    }
}

/// Codes are scaled about their zero point, which is where a line through the errors crosses 0.
fn zero_point(case: &Case) -> f64 {
    if !case.judged.criteria.types.both(|dtype| dtype.is_integer() && dtype.size() == 1) {
        return 0.0;
    }
    let spots = &case.sample.spots;
    let (centre, shift) =
        (mean(spots.iter().map(|spot| spot.e)), mean(spots.iter().map(|spot| spot.a - spot.e)));
    let slope = mean(spots.iter().map(|spot| (spot.e - centre) * (spot.a - spot.e)))
        / mean(spots.iter().map(|spot| (spot.e - centre).powi(2)));
    let crossing = (centre - shift / slope).round();
    if (2.0..256.0).contains(&crossing.abs()) && slope.abs() > 0.01 { crossing } else { 0.0 }
}

fn fit(case: &Case, model: Model, axis: Option<usize>) -> Fit {
    let pivot = if model == Model::Scale && axis.is_none() { zero_point(case) } else { 0.0 };
    let along = axis.map(|axis| Axis::of(case.shape(), axis));
    let term = |spot: &SampledPoint| if model == Model::Scale { spot.e - pivot } else { 1.0 };
    let mut sums = vec![([0; 3], [0.0; 4]); along.map_or(1, |along| along.len)];
    // A sample of a large tensor can miss the slices that are wrong.
    for spot in case.sample.spots.iter().chain(case.marks.iter().filter(|_| !case.sample.is_whole())) {
        let ((signs, sums), d) =
            (&mut sums[along.map_or(0, |along| along.place(spot.offset))], spot.a - spot.e);
        signs[usize::from(d * term(spot) >= 0.0) + usize::from(d * term(spot) > 0.0)] += 1;
        *sums = [
            sums[0] + d * term(spot),
            sums[1] + term(spot).powi(2),
            sums[2] + d * d,
            sums[3] + spot.e * spot.e,
        ];
    }
    let (mut before, mut after) = (0.0, 0.0);
    let coefficient = |([below, level, above], [cross, criteria, errors, sizes]): ([usize; 3], [f64; 4])| {
        let (removed, count) = (cross * cross / criteria, (below + level + above) as f64);
        // One large value would otherwise settle a slice's factor by itself.
        let is_shared = below.max(above) >= 3 * below.min(above) && below + above >= MIN_SPOTS_PER_SLICE / 2;

        let real = count >= MIN_SPOTS_PER_SLICE as f64
            && is_shared
            && removed > errors / 2.0
            && (removed / count).sqrt() > case.shared_rounding((sizes / count).sqrt());
        before += errors;
        after += if real { errors - removed } else { errors };
        if real { cross / criteria } else { 0.0 }
    };
    let coefficients = sums.into_iter().map(coefficient).collect();
    Fit { axis, coefficients, pivot, residual: (after.max(0.0) / before).sqrt() }
}

/// The simplest fit that explains the errors.
fn best_fit(case: &Case, model: Model) -> Option<Fit> {
    let slices = (0..case.shape().len()).filter(|&axis| (2..=MAX_SLICES).contains(&case.shape()[axis]));
    let fits = [None].into_iter().chain(slices.map(Some)).map(|axis| fit(case, model, axis));
    fits.filter(|fit| fit.residual * fit.factor() <= 1.0)
        .reduce(|best, fit| if fit.residual < best.residual / 2.0 { fit } else { best })
}

/// It changes expected, so that actual keeps its dtype and with it the size of its steps.
fn apply(pair: &Pair<'static>, model: Model, fit: &Fit) -> Result<Pair<'static>> {
    let mut shape = vec![1; pair.shape().len()];
    fit.axis.into_iter().for_each(|axis| shape[axis] = fit.coefficients.len());
    let bytes: Vec<u8> = fit.coefficients.iter().flat_map(|coefficient| coefficient.to_le_bytes()).collect();
    let inputs = [
        pair.expected.clone(),
        Tensor::stored(DType::F64, &shape, Arc::new(bytes), 0).broadcast(pair.shape())?,
    ];
    let (whole, dtype) =
        (pair.types().are_whole(), if pair.types().both(DType::fits_f32) { DType::F32 } else { DType::F64 });
    let pivot = fit.pivot;
    let expected = Tensor::combined(inputs, dtype, move |[e, coefficient]| {
        let value = e + coefficient * if model == Model::Scale { e - pivot } else { 1.0 };
        if whole { value.round() } else { value }
    });
    Ok(Pair { expected, ..pair.clone() })
}

fn detect(case: &Case, model: Model) -> Result<Option<Finding>> {
    let Some(fit) = best_fit(case, model).filter(|_| !case.is_boolean()) else { return Ok(None) };
    // Values far from zero let either model stand in for the other.
    let rival = best_fit(case, if model == Model::Scale { Model::Offset } else { Model::Scale });
    let cost = |fit: &Fit| (fit.residual + 1e-7) * if fit.axis.is_some() { 2.0 } else { 1.0 };
    if rival.is_some_and(|rival| cost(&rival) < cost(&fit)) {
        return Ok(None);
    }
    let changed: Vec<_> =
        fit.coefficients.iter().copied().enumerate().filter(|(_, value)| *value != 0.0).collect();
    let (slice, largest) =
        changed.iter().fold((0, 0.0_f64), |best, &own| if own.1.abs() > best.1.abs() { own } else { best });
    let (formula, noun, next) = match model {
        Model::Scale => (
            format!(
                "{} × expected",
                rounded(1.0 + largest, 3 + (-largest.abs().log10()).clamp(1.0, 12.0) as usize)
            ),
            "factor",
            "Check for a scale, a normalisation or an average that is missing or applied twice.",
        ),
        Model::Offset => (
            format!("expected {} {}", if largest < 0.0 { '−' } else { '+' }, rounded(largest.abs(), 4)),
            "offset",
            "Check the bias, the zero point, and what the accumulator starts from.",
        ),
    };
    let text = match (fit.axis, changed.len()) {
        (None, _) if fit.pivot != 0.0 => {
            format!("Actual is {formula}, about a zero point of {}.", fit.pivot)
        }
        (None, _) => format!("Actual is {formula} throughout."),
        (Some(axis), 1) => format!("Actual is {formula} at index {slice} of axis {axis}."),
        (Some(axis), count) => format!(
            "{} of axis {axis} each have their own {noun}: at index {slice}, actual is {formula}.",
            counted(count, "slice")
        ),
    };
    let what_if = WhatIf {
        label: format!("with the {noun} allowed for"),
        pair: apply(&case.judged.pair, model, &fit)?,
    };
    Ok(what_if.verify(case, fit.factor() * 0.75)?.map(|finding| Finding {
        text,
        next: next.into(),
        axis: fit.axis,
        ..finding
    }))
}

pub(super) fn detect_scale(case: &Case) -> Result<Option<Finding>> {
    detect(case, Model::Scale)
}

pub(super) fn detect_offset(case: &Case) -> Result<Option<Finding>> {
    detect(case, Model::Offset)
}
