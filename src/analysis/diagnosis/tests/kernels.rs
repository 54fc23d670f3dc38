//! Bugs inside small working kernels, where they spread as real ones do.

use fastrand::Rng;

use super::trial::{Trial, kinds, normals, shown};
use crate::analysis::diagnosis::{FindingKind, Nature};
use crate::tensor::DType;

const ROWS: usize = 48;
const COLUMNS: usize = 48;
const TILE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Bug {
    DroppedRemainder,
    StaleTile,
    WrongStride,
    NarrowAccumulator,
    CausalLeak,
    UnmaskedDiagonalTile,
    SumNotRescaled,
    WrongEpsilon,
    NoHalfPixel,
}

/// The formula, or the kernel with a bug.
type Kernel = fn(&mut Rng, DType, Option<Bug>) -> Vec<f64>;

fn each_element(value: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    (0..ROWS * COLUMNS).map(|offset| value(offset / COLUMNS, offset % COLUMNS)).collect()
}

fn matmul(random: &mut Rng, dtype: DType, bug: Option<Bug>) -> Vec<f64> {
    const DEPTH: usize = 10 * TILE + 3;
    let (left, right) = (normals(random, ROWS * (DEPTH + 1)), normals(random, DEPTH * COLUMNS));
    let stride = DEPTH + usize::from(bug == Some(Bug::WrongStride));
    let depth = if bug == Some(Bug::DroppedRemainder) { DEPTH / TILE * TILE } else { DEPTH };
    each_element(|row, column| {
        let mut sum = 0.0;
        for k in 0..depth {
            let is_stale =
                bug == Some(Bug::StaleTile) && [row, column, k].map(|index| index / TILE) == [1, 1, 4];
            sum += left[row * stride + k - TILE * usize::from(is_stale)] * right[k * COLUMNS + column];
            if bug == Some(Bug::NarrowAccumulator) {
                sum = dtype.float().unwrap().round(sum);
            }
        }
        sum
    })
}

/// Causal, with an online softmax.
fn attention(random: &mut Rng, _: DType, bug: Option<Bug>) -> Vec<f64> {
    let (scores, values) = (normals(random, ROWS * ROWS), normals(random, ROWS * COLUMNS));
    each_element(|row, column| {
        let end = match bug {
            Some(Bug::CausalLeak) => ROWS.min(row + 2),
            Some(Bug::UnmaskedDiagonalTile) => (row + 1).next_multiple_of(TILE),
            _ => row + 1,
        };
        let (mut highest, mut sum, mut total) = (f64::NEG_INFINITY, 0.0, 0.0);
        for key in 0..end {
            // With one head and few rows, sharp scores would hide a trend in their scatter.
            let score = 0.3 * scores[row * ROWS + key];
            let rescale = (highest - score).min(0.0).exp();
            highest = highest.max(score);
            let weight = (score - highest).exp();
            sum = sum * if bug == Some(Bug::SumNotRescaled) { 1.0 } else { rescale } + weight;
            total = total * rescale + weight * values[key * COLUMNS + column];
        }
        total / sum
    })
}

fn layer_norm(random: &mut Rng, _: DType, bug: Option<Bug>) -> Vec<f64> {
    let (input, sizes, biases) =
        (normals(random, ROWS * COLUMNS), normals(random, ROWS), normals(random, COLUMNS));
    let epsilon = if bug == Some(Bug::WrongEpsilon) { 0.1 } else { 1e-5 };
    each_element(|row, column| {
        let values: Vec<_> =
            input[row * COLUMNS..][..COLUMNS].iter().map(|x| x * (0.5 * sizes[row]).exp()).collect();
        let mean = values.iter().sum::<f64>() / COLUMNS as f64;
        let variance = values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / COLUMNS as f64;
        (values[column] - mean) / (variance + epsilon).sqrt() + 0.7 * biases[column]
    })
}

/// Doubles the width of a smooth picture.
fn resize(random: &mut Rng, _: DType, bug: Option<Bug>) -> Vec<f64> {
    let phases = normals(random, ROWS);
    each_element(|row, column| {
        let source = |at: f64| (0.4 * at + 3.0 * phases[row]).sin();
        let at = if bug == Some(Bug::NoHalfPixel) {
            column as f64 / 2.0
        } else {
            (column as f64 + 0.5) / 2.0 - 0.5
        };
        let weight = at - at.floor();
        source(at.floor()) * (1.0 - weight) + source(at.floor() + 1.0) * weight
    })
}

#[test]
fn bugs_inside_kernels_are_named_and_correct_kernels_are_noise() {
    let bugs: [(Kernel, Bug, FindingKind); 9] = [
        (matmul, Bug::DroppedRemainder, FindingKind::LowRank),
        (matmul, Bug::StaleTile, FindingKind::Tile),
        (matmul, Bug::WrongStride, FindingKind::Intact),
        (matmul, Bug::NarrowAccumulator, FindingKind::LostBits),
        (attention, Bug::CausalLeak, FindingKind::Trend),
        (attention, Bug::UnmaskedDiagonalTile, FindingKind::Intact),
        (attention, Bug::SumNotRescaled, FindingKind::Scaled),
        (layer_norm, Bug::WrongEpsilon, FindingKind::Scaled),
        (resize, Bug::NoHalfPixel, FindingKind::Shifted),
    ];
    let mut failures = Vec::new();
    for (kernel, bug, kind) in bugs {
        for (seed, dtype) in [(1, DType::F16), (2, DType::Bf16)] {
            let run = |bug| kernel(&mut Rng::with_seed(seed), dtype, bug);
            let correct = run(None);
            let diagnose = |actual| Trial::of(&[ROWS, COLUMNS], dtype, correct.clone(), actual).diagnose();
            let (clean, buggy) = (diagnose(correct.clone()), diagnose(run(Some(bug))));
            if clean.nature != Nature::Noise {
                failures.push(format!("without {bug:?} in {dtype}: {}", shown(&clean)));
            }
            if kinds(&buggy).first() != Some(&kind) {
                failures.push(format!("{bug:?} in {dtype}: {}", shown(&buggy)));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
