//! Small kernels with known answers, run and shaken in memory.

use fastrand::Rng;
use half::f16;

use super::evidence::{Evidence, FineShakes};
use super::judge::judge;
use super::reason::Reason;
use super::shakes::{COARSE, GROWTH, step_of};
use super::values::Values;
use crate::spec::Answer;
use crate::tensor::DType;

const INPUTS: usize = 2048;
const ROW: usize = 128;
const SEEDS: u64 = 12;

/// Gives expected and actual. It is told which replay it is, if any.
type Kernel = fn(&[f32], Option<u32>) -> Values;

fn shaken(inputs: &[f32], share: f64, pattern: u32) -> Vec<f32> {
    let mut rng = Rng::with_seed((pattern / 2).into());
    let share = if pattern.is_multiple_of(2) { share } else { -share };
    inputs.iter().map(|&x| (f64::from(x) * (1.0 + share * (2.0 * rng.f64() - 1.0))) as f32).collect()
}

/// As if the element with the largest error had failed.
fn evidence(kernel: Kernel, seed: u64) -> Evidence {
    let mut rng = Rng::with_seed(1000 + seed);
    let inputs: Vec<_> = (0..INPUTS).map(|_| 2.0 * rng.f32() - 1.0).collect();
    let errors = kernel(&inputs, None).errors();
    let worst =
        (0..errors.len()).max_by(|&one, &other| errors[one].abs().total_cmp(&errors[other].abs())).unwrap();
    let run = |inputs: &[f32], replay| {
        let Values { expected, actual } = kernel(inputs, replay);
        Values {
            expected: [&expected[worst..=worst], &expected].concat(),
            actual: [&actual[worst..=worst], &actual].concat(),
        }
    };
    let level = |nth| {
        let share = step_of(DType::F32) * GROWTH.powi(nth);
        FineShakes {
            share,
            by_pattern: (0..6)
                .map(|pattern| (pattern, run(&shaken(&inputs, share, pattern), None)))
                .collect(),
        }
    };
    let first = run(&inputs, None);
    Evidence {
        typical: crate::analysis::quantile(first.expected.iter().map(|value| value.abs()), 0.5),
        first,
        failing_count: 1,
        replays: (0..6).map(|nth| run(&inputs, Some(nth))).collect(),
        coarse: (0..12).map(|pattern| run(&shaken(&inputs, COARSE, 2 * pattern), None)).collect(),
        coarse_share: COARSE,
        fine: (0..5).map(level).collect(),
        dtype: Some(DType::F32),
        input_step: step_of(DType::F32),
        ..Evidence::default()
    }
}

fn reasons(kernel: Kernel) -> Vec<Reason> {
    (0..SEEDS).map(|seed| judge(&evidence(kernel, seed)).0).collect()
}

/// Most seeds get the answer, and the rest get none.
#[track_caller]
fn assert_answer(answer: Answer, kernel: Kernel) {
    let reasons = reasons(kernel);
    let count = |wanted| reasons.iter().filter(|reason| reason.answer() == wanted).count();
    assert!(count(answer) >= 10 && count(answer) + count(Answer::Unknown) == reasons.len(), "{reasons:?}");
}

fn by_row(inputs: &[f32], expected: impl Fn(&[f32]) -> f64, actual: impl Fn(&[f32]) -> f32) -> Values {
    let rows = inputs.chunks(ROW);
    Values {
        expected: rows.clone().map(expected).collect(),
        actual: rows.map(|row| actual(row).into()).collect(),
    }
}

fn wide_sum(row: &[f32]) -> f64 {
    row.iter().map(|&x| f64::from(x)).sum()
}

#[test]
fn a_sum_in_f32_is_noise() {
    assert_answer(Answer::Noise, |inputs, _| by_row(inputs, wide_sum, |row| row.iter().sum()));
}

#[test]
fn a_factor_far_below_the_shake_is_a_bug() {
    assert_answer(Answer::Bug, |inputs, _| by_row(inputs, wide_sum, |row| 1.00001 * row.iter().sum::<f32>()));
}

#[test]
fn a_dropped_term_is_a_bug() {
    assert_answer(Answer::Bug, |inputs, _| by_row(inputs, wide_sum, |row| row[1..].iter().sum()));
}

#[test]
fn inputs_that_pass_through_f16_are_lossy() {
    assert_answer(Answer::Lossy, |inputs, _| {
        by_row(inputs, wide_sum, |row| row.iter().map(|&x| f16::from_f32(x).to_f32()).sum())
    });
}

#[test]
fn an_offset_that_absorbs_the_finest_shakes_is_fragile() {
    assert_answer(Answer::Fragile, |inputs, _| {
        let far: Vec<_> = inputs.iter().map(|x| x + 1000.0).collect();
        let expected = |row: &[f32]| f64::from(row[0]) - wide_sum(row) / ROW as f64;
        by_row(&far, expected, |row| row[0] - wide_sum(row) as f32 / ROW as f32)
    });
}

#[test]
fn a_row_that_is_wrong_in_some_replays_is_a_race() {
    assert_answer(Answer::Race, |inputs, replay| {
        let mut values = by_row(inputs, wide_sum, |row| row.iter().sum());
        values.actual[3] += if replay.is_none_or(|nth| nth == 4) { 0.5 } else { 0.0 };
        values
    });
}

#[test]
fn a_sum_in_changing_order_is_no_race() {
    assert_answer(Answer::Noise, |inputs, replay| {
        let start = replay.map_or(0, |nth| 7 + 13 * nth as usize);
        by_row(inputs, wide_sum, |row| row[start..].iter().chain(&row[..start]).sum())
    });
}

#[test]
fn a_residual_of_inputs_that_the_seed_misses_is_no_race() {
    let kernel: Kernel = |inputs, replay| {
        let other: Vec<_> =
            inputs.iter().map(|x| x * (1.3 + replay.map_or(0, |nth| nth + 1) as f32)).collect();
        by_row(&other, |_| 0.0, |row| row.iter().sum::<f32>() - row.iter().rev().sum::<f32>())
    };
    assert!(reasons(kernel).iter().all(|reason| reason.answer() != Answer::Race));
}

#[test]
fn a_residual_of_rounding_is_noise() {
    assert_answer(Answer::Noise, |inputs, _| {
        by_row(inputs, |_| 0.0, |row| row.iter().sum::<f32>() - row.iter().rev().sum::<f32>())
    });
}

#[test]
fn a_mean_against_a_constant_may_be_sampling_error() {
    let kernel: Kernel = |inputs, _| by_row(inputs, |_| 0.0, |row| row.iter().sum::<f32>() / ROW as f32);
    assert!(reasons(kernel).iter().all(|&reason| reason == Reason::MayBeSampling));
}

#[test]
fn a_small_error_against_a_stored_value_is_a_bug() {
    for seed in 0..SEEDS {
        let mut evidence =
            evidence(|inputs, _| by_row(inputs, wide_sum, |row| 1.0002 * row.iter().sum::<f32>()), seed);
        let fine = evidence.fine.iter_mut().flat_map(|level| level.by_pattern.values_mut());
        for run in evidence.coarse.iter_mut().chain(fine) {
            run.expected = evidence.first.expected.clone();
        }
        assert_eq!(judge(&evidence).0.answer(), Answer::Bug, "seed {seed}");
    }
}

#[test]
fn truncation_in_place_of_rounding_is_never_excused() {
    let kernel: Kernel = |inputs, _| Values {
        expected: inputs.iter().map(|&x| (f64::from(x) * 5000.0).round()).collect(),
        actual: inputs.iter().map(|&x| (x * 5000.0).trunc().into()).collect(),
    };
    let is_excuse = |reason: &Reason| matches!(reason.answer(), Answer::Noise | Answer::Fragile);
    assert!(!reasons(kernel).iter().any(is_excuse), "{:?}", reasons(kernel));
}

#[test]
fn without_shakes_there_is_no_answer() {
    let mut evidence = evidence(|inputs, _| by_row(inputs, wide_sum, |row| row.iter().sum()), 0);
    evidence.coarse.clear();
    evidence.has_unshaken_runs = true;
    assert_eq!(judge(&evidence).0, Reason::NothingShaken);
}

#[test]
fn an_error_on_a_narrow_range_of_inputs_is_a_bug() {
    assert_answer(Answer::Bug, |inputs, _| Values {
        expected: inputs.iter().map(|&x| f64::from(x).exp()).collect(),
        actual: inputs
            .iter()
            .map(|&x| if (0.5..0.507).contains(&x) { 1.001 * x.exp() } else { x.exp() }.into())
            .collect(),
    });
}

#[test]
fn an_error_of_a_few_steps_that_stays_is_neither_blamed_nor_excused() {
    let kernel: Kernel = |inputs, _| Values {
        expected: inputs.iter().map(|&x| x.into()).collect(),
        actual: inputs.iter().map(|&x| (x * (1.0 + 5.0 * f32::EPSILON)).into()).collect(),
    };
    assert!(reasons(kernel).iter().all(|&reason| reason == Reason::MayBeConstants));
}
