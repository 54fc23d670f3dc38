use fastrand::Rng;

use super::*;
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::{Form, Rule};
use crate::scan::tests::tensor_of;
use crate::spec::Criteria;
use crate::tensor::DType;

fn usage_of(expected: &[f64], actual: &[f64], criteria: &Criteria) -> Usage {
    let [expected, actual] = [expected, actual].map(|side| tensor_of(DType::F64, &[side.len()], side));
    let pair = Pair::new(expected, actual);
    Usage::measure(&pair, &pair.resolve(criteria), &Progress::default()).unwrap()
}

#[test]
fn the_hull_gives_what_the_elements_would_under_any_bound() {
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let expected: Vec<_> =
            (0..random.usize(1..3000)).map(|_| (8.0 * random.f64() - 4.0).powi(3)).collect();
        let slope = random.f64().powi(4);
        let actual: Vec<_> = expected.iter().map(|e| e + 1e-4 * (1.0 + slope * e) * random.f64()).collect();
        let usage = usage_of(&expected, &actual, &Criteria::new());
        for form in [Form::Sum, Form::Either] {
            let bound = Bound { form, atol: 1e-3 * random.f64().powi(3), rtol: 1e-3 * random.f64().powi(3) };
            let shares = expected.iter().zip(&actual).map(|(e, a)| (a - e).abs() / bound.at(e.abs()));
            let ratio = usage.used_under(bound) / shares.fold(0.0, f64::max);
            let most = if form == Form::Sum { 1.0 + 1e-9 } else { 2.0 };
            assert!((1.0 - 1e-9..=most).contains(&ratio), "seed {seed}: {ratio}");
        }
    }
}

#[test]
fn a_smooth_error_keeps_few_corners_and_is_never_understated() {
    let expected: Vec<_> = (1..5000).map(f64::from).collect();
    let actual: Vec<_> = expected.iter().map(|e| e + 1e-3 * e.sqrt()).collect();
    let criteria = Criteria::new().atol(0.01).rtol(1e-4);
    let usage = usage_of(&expected, &actual, &criteria);
    assert!(usage.errors.to_string().split(' ').count() <= 32);
    let from_hull = usage.used_under(Bound { form: Form::Sum, atol: 0.01, rtol: 1e-4 });
    assert!((usage.used..1.3 * usage.used).contains(&from_hull), "{from_hull} {}", usage.used);
}

#[test]
fn used_and_catches_follow_their_definitions() {
    let usage = usage_of(&[0.0, 1.0, -4.0], &[0.125, 1.0, -4.25], &Criteria::new().atol(0.25).rtol(0.125));
    assert_eq!((usage.used, usage.catches), (0.5, 0.1875));
    assert_eq!((usage.smallest, usage.typical, usage.largest), (1.0, 2.0, 4.0));

    let in_steps = usage_of(&[1.0], &[1.0 + f64::EPSILON], &Criteria::new().rule(Rule::Ulp));
    assert_eq!(in_steps.used, 0.25);
    let budgeted = usage_of(&[1.0; 4], &[1.0, 1.0, 1.0, 9.0], &Criteria::new().max_mismatches(2));
    assert_eq!(budgeted.used, 0.5);
}

#[test]
fn values_of_f32_in_a_wider_type_have_the_rounding_of_f32() {
    let float_type = |actual: f64| usage_of(&[0.1], &[actual], &Criteria::new()).float_type();
    assert_eq!(float_type(0.1_f32.into()), Some(DType::F32));
    assert_eq!(float_type(0.1), Some(DType::F64));
    // It fits any type by chance.
    assert_eq!(float_type(0.5), Some(DType::F64));
}

#[test]
fn infinities_survive_json_and_toml() {
    let usage = usage_of(&[0.0, 0.0], &[1e-300, f64::NAN], &Criteria::new());
    assert_eq!((usage.used, usage.catches), (f64::INFINITY, f64::INFINITY));
    assert_eq!(serde_json::from_str::<Usage>(&serde_json::to_string(&usage).unwrap()).unwrap(), usage);
    assert_eq!(toml::from_str::<Usage>(&toml::to_string(&usage).unwrap()).unwrap(), usage);
}
