//! Ways in which two libraries disagree on one operator.

use fastrand::Rng;

use super::trial::{Trial, assert_finds, kinds, normals, shown};
use crate::analysis::diagnosis::FindingKind::*;
use crate::analysis::diagnosis::{Diagnosis, Nature};
use crate::tensor::DType;

/// Both sides as functions of two normal numbers for each element.
fn of_functions(
    dtype: DType,
    expected: impl Fn(f64, f64) -> f64,
    actual: impl Fn(f64, f64) -> f64,
) -> Diagnosis {
    let inputs = normals(&mut Rng::with_seed(3), 2 * 50 * 80);
    let side = |of: &dyn Fn(f64, f64) -> f64| inputs.chunks(2).map(|pair| of(pair[0], pair[1])).collect();
    Trial::of(&[50, 80], dtype, side(&expected), side(&actual)).diagnose()
}

#[test]
fn a_picture_with_edges_that_is_sampled_half_a_pixel_off_is_shifted() {
    let picture = |offset: f64| {
        let pixel = move |at: usize| {
            let (row, column) = ((at / 80) as f64, (at % 80) as f64 + offset);
            let disc = (18.0 - (row - 30.0).hypot(column - 35.0)).tanh();
            disc + 0.2 * (0.3 * column + 0.2 * row).sin()
        };
        (0..60 * 80).map(pixel).collect()
    };
    let diagnosis = Trial::of(&[60, 80], DType::F32, picture(0.0), picture(0.5)).diagnose();
    assert_finds(&diagnosis, &[Shifted], "of a place earlier along");
}

#[test]
fn a_remainder_with_the_sign_of_the_dividend_is_an_offset_in_some_elements() {
    let diagnosis = of_functions(DType::F32, |x, _| (9.0 * x).rem_euclid(2.5), |x, _| 9.0 * x % 2.5);
    assert_finds(&diagnosis, &[Offset], "2.5");
}

#[test]
fn a_division_that_truncates_is_a_rounding_bias() {
    let diagnosis = of_functions(DType::I32, |x, _| (90.0 * x).floor(), |x, _| (90.0 * x).trunc());
    assert_finds(&diagnosis, &[RoundingBias], "it truncates");
}

#[test]
fn a_product_that_overflows_many_times_is_wrapped() {
    let product = |x: f64, y: f64| (2e3 * x).round() * (2e3 * y).round();
    let diagnosis = of_functions(DType::I32, product, |x, y| f64::from(product(x, y) as i64 as i16));
    assert_finds(&diagnosis, &[Wrapped], "2^16");
}

#[test]
fn codes_that_leave_out_the_lowest_value_are_clamped() {
    let code = |lowest: f64| move |x: f64, _| (70.0 * x).round().clamp(lowest, 127.0);
    assert_finds(&of_functions(DType::I8, code(-128.0), code(-127.0)), &[Curve], "-127");
}

#[test]
fn errors_in_one_range_of_values_are_named_by_that_range() {
    let diagnosis = of_functions(DType::F32, |x, _| x, |x, y| if x < -1.0 { x + 0.3 * y } else { x });
    assert_finds(&diagnosis, &[Curve], "where expected is about -1");
}

#[test]
fn a_depth_to_space_in_the_other_order_has_moved_its_values() {
    let mut trial = Trial::plain(&[3, 20, 20], DType::F32, 4);
    let shuffled = |channel_of: fn(usize, usize) -> usize| {
        let value = |at: usize| {
            let (channel, row, column) = (at / 400, at / 20 % 20, at % 20);
            let source = channel_of(channel, row % 2 * 2 + column % 2);
            trial.expected[source * 100 + row / 2 * 10 + column / 2]
        };
        (0..1200).map(value).collect()
    };
    (trial.expected, trial.actual) =
        (shuffled(|channel, place| place * 3 + channel), shuffled(|channel, place| channel * 4 + place));
    let diagnosis = trial.diagnose();
    assert_eq!(kinds(&diagnosis), [Moved], "{}", shown(&diagnosis));
}

#[test]
fn rounding_beside_a_pole_is_not_systematic() {
    let argument = |x: f64, y: f64| 3.0 * x + y;
    let rounded = |x, y| f64::from(argument(x, y) as f32).tan();
    let diagnosis = of_functions(DType::F32, |x, y| argument(x, y).tan(), rounded);
    assert_ne!(diagnosis.nature, Nature::Systematic, "{}", shown(&diagnosis));
}

#[test]
fn small_values_that_lose_their_digits_are_not_noise() {
    let argument = |x: f64| 10_f64.powf(-3.0 * x.abs());
    let naive = |x, _| f64::from((argument(x) as f32).exp() - 1.0);
    let diagnosis = of_functions(DType::F32, |x, _| argument(x).exp_m1(), naive);
    assert_eq!(diagnosis.nature, Nature::Unknown, "{}", shown(&diagnosis));
    assert!(shown(&diagnosis).contains("over half of their own digits"), "{}", shown(&diagnosis));
}

#[test]
fn errors_that_follow_uneven_values_are_no_outliers() {
    let diagnosis = of_functions(DType::F32, |x, _| (3.0 * x).exp(), |x, y| (3.0 * x + y).exp());
    assert!(
        diagnosis.nature == Nature::Systematic && kinds(&diagnosis) != [Outliers],
        "{}",
        shown(&diagnosis)
    );
}

#[test]
fn a_box_that_fills_most_of_a_matrix_is_no_tile() {
    let mut trial = Trial::plain(&[48, 16], DType::F32, 5);
    trial.corrupt(|index| index[0] > 0 && index[1] % 8 != 0);
    assert_finds(&trial.diagnose(), &[Intact], "rows 1 to 47");
}

#[test]
fn what_a_curve_leaves_is_no_second_fault() {
    let unit = |width: f64| move |x: f64, _| if x > 0.0 { 3.0 * x } else { 2.0 * (3.0 * x / width).exp_m1() };
    assert_finds(&of_functions(DType::F32, unit(2.0), unit(1.0)), &[Curve], "a smooth function");
}
