//! Single situations, each with the one right answer.

use std::sync::Arc;

use fastrand::Rng;

use super::trial::{Trial, assert_finds, diagnosis_of, kinds, normals, shown};
use crate::analysis::diagnosis::FindingKind::*;
use crate::analysis::diagnosis::{Nature, Picture};
use crate::load::Pair;
use crate::rule;
use crate::scan::tests::tensor_of;
use crate::spec::Criteria;
use crate::tensor::{DType, Tensor};

#[test]
fn what_and_where_are_one_finding_even_in_a_sampled_tensor() {
    let mut trial = Trial::plain(&[256, 1024], DType::F32, 1);
    trial.change(|index, _, value, _| value + 0.5 * f64::from(index[0] % 8 == 7 && index[1] >= 512));
    let diagnosis = trial.diagnose();
    assert_finds(&diagnosis, &[Offset], "expected + 0.5 in rows 7 modulo 8 and columns 512 to 1023");
    assert_eq!(diagnosis.findings[0].picture, Picture::Fold { axis: 0, period: 8 });
}

#[test]
fn a_period_that_starts_late_in_a_long_axis_is_named_with_its_start() {
    let mut trial = Trial::plain(&[20_000], DType::F32, 1);
    trial.corrupt(|index| index[0] >= 5000 && index[0] % 8 != 0);
    assert_finds(
        &trial.diagnose(),
        &[Periodic],
        "indices 5001 to 19999 of axis 0 and indices 1 to 7 modulo 8",
    );
}

#[test]
fn a_single_element_can_be_wrapped() {
    let mut trial = Trial::plain(&[20, 20], DType::F32, 1);
    trial.actual[64] += std::f64::consts::TAU;
    assert_finds(&trial.diagnose(), &[Wrapped], "plus a multiple of 2π at 1 wrong element.");
}

#[test]
fn two_faults_are_ranked_by_their_share_of_the_error() {
    for (factor, order) in [(1.01, [Tail, Scaled]), (3.0, [Scaled, Tail])] {
        let mut trial = Trial::plain(&[40, 130], DType::F32, 2);
        trial.change(|index, _, value, noise| factor * value + f64::from(index[1] >= 128) * noise);
        assert_finds(&trial.diagnose(), &order, "columns 128, 129");
    }
}

#[test]
fn tiny_tensors_get_findings_too() {
    let tiny = |change: &dyn Fn(&[usize], f64, f64) -> f64| {
        let mut trial = Trial::plain(&[4, 6], DType::F32, 3);
        trial.change(|index, _, value, noise| change(index, value, noise));
        trial.diagnose()
    };
    assert_finds(&tiny(&|_, value, _| 1.001 * value), &[Scaled], r#""cause":"1.001 × expected""#);
    assert_finds(&tiny(&|index, value, _| value + index[0] as f64), &[Offset], "each row");
    assert_finds(&tiny(&|index, value, noise| if index[0] == 1 { noise } else { value }), &[Slice], "row 1");
    assert_finds(
        &tiny(&|index, value, _| if index[1] == 2 { -value } else { value }),
        &[Negated],
        "column 2",
    );
    assert_finds(&tiny(&|index, value, _| if index == [2, 3] { 9.0 } else { value }), &[Outliers], "[2, 3]");
    assert_finds(&tiny(&|_, _, noise| noise), &[Gross], "No bits agree");
}

#[test]
fn axes_are_called_by_their_names_and_masked_elements_are_left_out() {
    let mut trial = Trial::plain(&[2, 4, 12, 16], DType::F16, 4);
    trial.corrupt(|index| index[1] == 2);
    let axes: Arc<[String]> = ["batch", "head", "token", "dim"].map(String::from).into();
    let pair = Pair { axes: Some(axes), ..trial.pair() };
    assert_finds(&diagnosis_of(pair.clone(), &trial.criteria), &[Slice], "in head 2");
    let mask = tensor_of(DType::Bool, &[4, 1, 1], &[1.0, 1.0, 0.0, 1.0]).broadcast(&trial.shape).unwrap();
    assert_eq!(diagnosis_of(Pair { mask: Some(mask), ..pair }, &trial.criteria).nature, Nature::Noise);
}

#[test]
fn precision_and_references_settle_lost_bits() {
    let run = |size: f64, seed| {
        let mut trial = Trial { random: Rng::with_seed(seed), ..Trial::plain(&[30, 40], DType::F32, 5) };
        trial.change(|_, _, value, noise| value + size * noise);
        trial.pair()
    };
    let diagnose = |pair| diagnosis_of(pair, &Criteria::new());
    let pair = run(3e-4, 6);
    let alone = diagnose(pair.clone());
    assert_finds(&alone, &[LostBits], "About 12 of f32's 24 bits agree");
    assert_eq!(alone.nature, Nature::Unknown);
    assert_eq!(
        diagnose(Pair { precision: Some(rule::Precision::Tf32), ..pair.clone() }).nature,
        Nature::Noise
    );
    assert_eq!(diagnose(Pair { baseline: Some(run(2e-4, 7).actual), ..pair.clone() }).nature, Nature::Noise);
    assert_eq!(
        diagnose(Pair { baseline: Some(run(3e-7, 7).actual), ..pair.clone() }).nature,
        Nature::Systematic
    );
    let reference_is_off = diagnose(Pair { truth: Some(pair.actual.clone()), ..pair });
    assert_eq!(reference_is_off.nature, Nature::Noise);
    assert!(reference_is_off.summary.unwrap().contains("the reference that is off"));
}

#[test]
fn faults_in_codes_and_formulas_are_not_noise() {
    let values = normals(&mut Rng::with_seed(2), 6000);
    let diagnose = |dtype, expected: &dyn Fn(f64) -> f64, actual: &dyn Fn(f64) -> f64| {
        let [expected, actual] = [expected, actual].map(|side| values.iter().map(|&x| side(x)).collect());
        Trial::of(&[60, 100], dtype, expected, actual).diagnose()
    };
    let code = |gain: f64| move |x: f64| (95.0 + 16.0 * gain * x).round();
    assert_finds(&diagnose(DType::U8, &code(1.0), &code(1.2)), &[Scaled], "zero point of 95");
    assert_finds(&diagnose(DType::I8, &|x| (60.0 * x).clamp(-128.0, 127.0), &|x| 60.0 * x), &[Wrapped], "i8");
    assert_finds(
        &diagnose(DType::F16, &|x| 3e4 * x, &|x| (3e4 * x).clamp(-65504.0, 65504.0)),
        &[NonFinite],
        "saturates",
    );
    assert_finds(&diagnose(DType::F32, &|x| x, &|x| x.min(1.5)), &[Curve], "clamped from above at 1.5");
    // Most inputs are negative, where each value comes from two of them.
    let gelu = |gain: f64| move |x: f64| (x - 1.0) / (1.0 + (-gain * (x - 1.0)).exp());
    assert_eq!(kinds(&diagnose(DType::F32, &gelu(1.702), &gelu(1.7))), [Curve]);
    assert_ne!(diagnose(DType::Bf16, &|x| x.max(0.0), &|x| x.max(0.01 * x)).nature, Nature::Noise);
    assert_ne!(
        diagnose(DType::F16, &f64::tanh, &|x| x.tanh() + 0.004 * (3.0 * x).sin()).nature,
        Nature::Noise
    );
}

#[test]
fn a_fit_that_fixes_nothing_does_not_come_first() {
    let mut permuted = Trial::plain(&[30, 96], DType::F32, 9);
    let means = normals(&mut permuted.random, 96);
    permuted.expected.iter_mut().enumerate().for_each(|(at, e)| *e += 3.0 * means[at % 96]);
    permuted.actual = (0..30 * 96).map(|at| permuted.expected[at - at % 96 + at % 96 * 7 % 96]).collect();
    assert_finds(&permuted.diagnose(), &[Moved], "column 1 matches column 7");

    let mut pixels = Trial::plain(&[20, 20, 3], DType::F32, 10);
    let shared = normals(&mut pixels.random, 400);
    pixels.change(|_, offset, value, noise| value + shared[offset / 3] + 0.2 * noise);
    assert_finds(&pixels.diagnose(), &[Gross], "Their correlation is 0.");

    let mut garbage = Trial::plain(&[20, 20], DType::F64, 11);
    garbage.change(|_, offset, value, noise| if offset % 97 == 5 { 1e243 * noise } else { value });
    assert_finds(&garbage.diagnose(), &[Outliers], "5 scattered elements");

    garbage.change(|_, _, _, noise| (200.0 * noise).exp2());
    assert_finds(&garbage.diagnose(), &[Unwritten], "of every size");

    let few = [0.5, -1.0, 2.0, -0.25, 1.5, 3.0, 0.75, 1.25, -2.0];
    let three = Trial::of(&[3, 3], DType::F32, few.into(), few.map(|e| e.max(0.0)).into()).diagnose();
    assert!(three.nature == Nature::Systematic && !kinds(&three).contains(&Curve), "{}", shown(&three));
}

#[test]
fn plain_faults_are_found_beside_others_and_in_any_layout() {
    let mut line = Trial::plain(&[30, 100], DType::F32, 12);
    line.change(|index, _, value, noise| if index[1] % 27 == 3 { noise } else { 1.5 * value + 2.0 });
    assert_finds(&line.diagnose(), &[Scaled, Slice], "roughly 1.5 × expected + 2");

    let mut border = Trial::plain(&[1, 16, 16, 8], DType::F32, 13);
    border.corrupt(|index| index[1..3].iter().any(|place| place % 15 == 0));
    assert_finds(&border.diagnose(), &[Tail], "on the border, outside indices 1 to 14 of axis 1");

    let mut overflow = Trial::plain(&[30, 40], DType::F32, 14);
    overflow.change(|_, _, value, _| if value > 1.5 { f64::INFINITY } else { value });
    assert_finds(&overflow.diagnose(), &[NonFinite], "where expected is about 1.5");

    let mut masked_rows = Trial::plain(&[30, 40], DType::F32, 15);
    masked_rows.change(|index, _, value, _| if index[0] == 17 { f64::NAN } else { value });
    assert_finds(&masked_rows.diagnose(), &[NonFinite], "All of them lie in row 17.");
}

#[test]
fn rounding_that_large_arguments_amplify_in_some_channels_is_not_systematic() {
    let mut trial = Trial::plain(&[40, 100], DType::F32, 16);
    let arguments =
        trial.expected.iter().enumerate().map(|(at, x)| x * if at % 100 == 37 { 3000.0 } else { 1.0 });
    (trial.expected, trial.actual) = arguments.map(|x| (x.sin(), f64::from(x as f32).sin())).unzip();
    let diagnosis = trial.diagnose();
    assert_finds(&diagnosis, &[Slice], "column 37");
    assert_eq!(diagnosis.nature, Nature::Unknown);
}

#[test]
fn the_residue_beside_a_spectrums_peaks_is_not_called_a_bug() {
    let mut trial = Trial::plain(&[512], DType::F32, 17);
    trial.expected.iter_mut().for_each(|e| *e *= 1e-13);
    trial.change(|_, _, _, noise| 1e-6 * noise);
    for peak in [5, 507] {
        (trial.expected[peak], trial.actual[peak]) = (256.0, 256.0);
    }
    assert_ne!(trial.diagnose().nature, Nature::Systematic);
}

#[test]
fn an_empty_tensor_with_both_references_has_equal_sides() {
    let empty = || tensor_of(DType::I32, &[0, 3], &[]);
    let pair = Pair { truth: Some(empty()), baseline: Some(empty()), ..Pair::new(empty(), empty()) };
    assert_finds(&diagnosis_of(pair, &Criteria::new()), &[], "The two sides are equal.");
}

#[test]
fn complex_faults_are_named() {
    let mut random = Rng::with_seed(8);
    let [re, im, other] = [(); 3].map(|()| normals(&mut random, 400));
    let complex = |re: &[f64], im: &[f64]| {
        Tensor::from_parts(tensor_of(DType::F32, &[20, 20], re), tensor_of(DType::F32, &[20, 20], im))
    };
    let diagnose = |actual| diagnosis_of(Pair::new(complex(&re, &im), actual), &Criteria::new());
    let negated: Vec<_> = im.iter().map(|value| -value).collect();
    assert_finds(&diagnose(complex(&re, &negated)), &[Negated], "conjugate");
    assert_finds(&diagnose(complex(&negated, &re)), &[Scaled], "turned by 90°");
    assert_finds(&diagnose(complex(&re, &[0.0; 400])), &[Unwritten], "imaginary parts alone");
    assert_finds(&diagnose(complex(&other, &im)), &[Gross], "");
}

#[test]
fn a_box_in_a_corner_is_not_named_by_its_diagonals() {
    let mut trial = Trial::plain(&[160, 204], DType::F32, 18);
    trial.corrupt(|index| (16..32).contains(&index[0]) && (160..192).contains(&index[1]));
    assert_finds(&trial.diagnose(), &[Tile], "rows 16 to 31 and columns 160 to 191");
}
