//! Seeded property tests: the SIMD scan, on every instruction set, against plain scalar code.

use std::f64::consts::PI;
use std::sync::Arc;

use fastrand::Rng;
use fearless_simd::Level;

use super::*;
use crate::format::{npy, open_one};
use crate::load::{Pair, Parameters, Point};
use crate::progress::Progress;
use crate::rule::{ResolvedCriteria, Rule, Ruling, Threshold, Types};
use crate::spec::Criteria;
use crate::tensor::{Complex, DType, FloatFormat, Tensor, Tile, Value, unravel};

/// A tensor of the values of `dtype` that are nearest to `values`.
pub(crate) fn tensor_of(dtype: DType, shape: &[usize], values: &[f64]) -> Tensor<'static> {
    if dtype.is_complex() {
        return complex_tensor_of(
            dtype,
            shape,
            &values.iter().copied().map(Complex::real).collect::<Vec<_>>(),
        );
    }
    let bytes =
        values.iter().flat_map(|&value| bits_of(dtype, value).to_le_bytes().into_iter().take(dtype.size()));
    Tensor::stored(dtype, shape, Arc::new(bytes.collect::<Vec<u8>>()), 0)
}

/// As [`tensor_of`]. A real `dtype` takes the real parts.
pub(crate) fn complex_tensor_of(dtype: DType, shape: &[usize], values: &[Complex]) -> Tensor<'static> {
    if !dtype.is_complex() {
        return tensor_of(dtype, shape, &values.iter().map(|value| value.re).collect::<Vec<_>>());
    }
    let parts = tensor_of(dtype.part(), &[2 * values.len()], bytemuck::cast_slice(values));
    let mut bytes = vec![0; values.len() * dtype.size()];
    parts.read(&Tile::whole(parts.shape()), 0..parts.len(), &mut bytes).unwrap();
    Tensor::stored(dtype, shape, Arc::new(bytes), 0)
}

fn bits_of(dtype: DType, value: f64) -> u64 {
    let Some(format) = dtype.float() else {
        // Any byte but zero is true.
        let truth = u64::from(value > 0.0) * (1 + value.to_bits() % 255);
        return if dtype == DType::Bool { truth } else { value.round() as i128 as u64 };
    };
    if dtype == DType::F64 {
        return value.to_bits();
    }
    let rounded = format.round(value);
    let sign = 1 << (dtype.bits() - 1);
    let is_fnuz = matches!(dtype, DType::F8E4M3Fnuz | DType::F8E5M2Fnuz);
    let has_infinity = format.round(f64::MAX).is_infinite();
    if rounded.is_nan() || rounded.is_infinite() && !has_infinity {
        return if is_fnuz {
            sign
        } else if dtype == DType::E8M0 {
            0xff
        } else {
            sign - 1
        };
    }
    let magnitude = format.ordinal(rounded.abs()) as u64;
    if dtype == DType::E8M0 {
        return magnitude.saturating_sub(1);
    }
    let is_negative = value.is_sign_negative() && !(is_fnuz && magnitude == 0);
    if is_negative { magnitude | sign } else { magnitude }
}

fn levels() -> Vec<Level> {
    let best = Level::new();
    let levels = [Level::baseline(), best].into_iter();
    #[cfg(target_arch = "x86_64")]
    let levels = levels.chain(best.as_avx512().and(best.as_avx2()).map(Level::Avx2));
    levels.collect()
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn random_criteria(random: &mut Rng, rule: Rule) -> Criteria {
    let mut threshold = |choices: &[f64]| pick(random, choices) * pick(random, &[1.0, 1.0, 1.37]);
    let atol = threshold(&[0.0, 0.0, 1e-42, 1e-7, 1e-5, 1e-3, 0.25, 1.0, 2.0, 300.0, 7e4, 1e31]);
    let rtol = threshold(&[0.0, 0.0, 1e-44, 1e-12, 1e-7, 1e-6, 1e-3, 2e-2, 0.5, 3.0]);
    let criteria =
        Criteria::new().rule(rule).atol(atol).rtol(rtol).ulps(pick(random, &[0, 1, 4, 900, 1 << 40]));
    let equal_nan = pick(random, &[None, None, Some(true), Some(false)]);
    Criteria { equal_nan, ..criteria.restricted_to(rule) }
}

/// A pair whose errors crowd around the bound of `criteria`, where rounding decides. `rare` of them do.
fn random_pair(random: &mut Rng, criteria: &Criteria, len: usize, rare: f64) -> Pair<'static> {
    let dtypes: Vec<_> = DType::all()
        .chain([DType::F32; 6])
        .chain([DType::F16, DType::Bf16, DType::F64, DType::I64, DType::U64, DType::C64, DType::C128])
        .collect();
    let expected_type = pick(random, &dtypes);
    let actual_type = if random.bool() { expected_type } else { pick(random, &dtypes) };
    let types = Types { expected: expected_type, actual: actual_type };
    let criteria = Criteria::resolved(criteria, types, None);
    let scale =
        pick(random, &[1e-44, 1e-38, 1e-20, 1e-6, 1.0, 1.0, 1.0, 100.0, 100.0, 3e3, 6e4, 1e8, 1e18, 3e38]);
    let odd =
        [0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1000.0, 65504.0, FloatFormat::F32.max, 1e300];
    let oddness = pick(random, &[0.0, 0.0, 0.01, 0.3]) * rare;
    let part = |random: &mut Rng| {
        if random.f64() < oddness { pick(random, &odd) } else { scale * (2.0 * random.f64() - 1.0).powi(3) }
    };
    let expected: Vec<_> = (0..len).map(|_| Complex { re: part(random), im: part(random) }).collect();
    let expected = complex_tensor_of(expected_type, &[len], &expected);
    let actual = expected.read_complex(&Tile::whole(&[len]), 0..len).unwrap().into_iter().map(|e| {
        let nearness =
            pick(random, &[0.0, 1e-16, 1e-9, 1e-7, 1e-6, 1e-3, 1e-2, 1.0]) * (2.0 * random.f64() - 1.0);
        let reach = if random.f64() < rare { 1.0 + nearness } else { pick(random, &[0.0, 0.3]) };
        let error =
            pick(random, &[-1.0, 1.0]) * criteria.allowed_error(e.modulus(), e.modulus(), None) * reach;
        let angle = if actual_type.is_complex() { PI * random.f64() } else { 0.0 };
        match random.f64() {
            chance if chance < oddness => Complex { re: pick(random, &odd), ..e },
            chance if chance < 0.05 * rare => Complex { re: e.re + scale * nearness, ..e },
            _ if !e.is_finite() => e,
            _ => Complex { re: e.re + error * angle.cos(), im: e.im + error * angle.sin() },
        }
    });
    let actual = complex_tensor_of(actual_type, &[len], &actual.collect::<Vec<_>>());
    let mut pair = Pair::new(expected, actual);
    if random.u8(..4) == 0 {
        let share = pick(random, &[0.001, 0.5, 0.999]);
        let mask: Vec<_> = (0..len).map(|_| random.f64() - share).collect();
        pair.mask = Some(tensor_of(DType::Bool, &[len], &mask));
    }
    pair
}

/// Every element that is not masked.
pub(crate) fn points(pair: &Pair) -> Vec<Point> {
    let indices = (0..pair.len()).map(|offset| unravel(offset, pair.shape()));
    indices.filter(|index| !pair.is_masked(index).unwrap()).map(|index| pair.point(&index).unwrap()).collect()
}

fn found(offsets: impl IntoIterator<Item = usize>) -> Found {
    let offsets: Vec<_> = offsets.into_iter().collect();
    Found { count: offsets.len() as u64, first: offsets.first().copied() }
}

fn scalar_tally(points: &[Point], criteria: &ResolvedCriteria) -> Tally {
    let mut tally = Tally::default();
    for point in points {
        let here = found([point.offset]);
        match criteria.judge(point.expected, point.actual, point.step) {
            Ruling::Mismatch => tally.mismatches.add(here),
            Ruling::Unchecked(reason) => {
                tally.merge(Tally { blind: vec![(reason, here)], ..Tally::default() })
            }
            _ => {}
        }
    }
    tally
}

/// The seeds to try: the usual number, times `CLOSEUP_TEST_EFFORT`, which may be a fraction.
pub(crate) fn cases(usual: u64) -> std::ops::Range<u64> {
    let effort = std::env::var("CLOSEUP_TEST_EFFORT").map_or(1.0, |effort| effort.parse().unwrap());
    0..(usual as f64 * effort).ceil() as u64
}

#[test]
fn a_large_rtol_multiplies_the_rounding_of_subnormal_inputs() {
    let step = f64::from(f32::from_bits(1));
    let (expected, actual) =
        (tensor_of(DType::F64, &[1], &[0.51 * step]), tensor_of(DType::F64, &[1], &[9.4 * step]));
    let pair = Pair::new(expected, actual);
    let criteria = pair.resolve(&Criteria::new().rule(Rule::Kleidiai).rtol(8.0));
    assert_eq!(first_scan(&pair, &criteria, None, &Progress::default()).unwrap().tally.mismatches.count, 0);
}

#[test]
fn every_rule_counts_as_its_scalar_version_on_every_level() {
    for seed in cases(4000) {
        let mut random = Rng::with_seed(seed);
        let criteria = random_criteria(&mut random, Rule::ALL[seed as usize % Rule::ALL.len()]);
        let len = random.usize(0..1400);
        let mut pair = random_pair(&mut random, &criteria, len, 1.0);
        let criteria = pair.resolve(&criteria);
        let all = points(&pair);
        let wanted = scalar_tally(&all, &criteria);
        let fails = |point: &&Point| criteria.judge(point.expected, point.actual, point.step).fails();
        let failing: Vec<_> = all.iter().filter(fails).map(|point| point.offset).collect();
        let count = wanted.mismatches.count;
        let budgets = [count.saturating_sub(1), count, count + 1]
            .map(|most| criteria.with(Threshold::Ratio, 0.0).with(Threshold::MaxMismatches, most as f64));
        let fitting = budgets.each_ref().map(|budget| count <= budget.allowed_mismatches(all.len() as u64));
        let search = Search { within: 0..len, backward: false, limit: len + 1 };
        let progress = Progress::default();
        for level in levels() {
            pair.level = level;
            let tally = first_scan(&pair, &criteria, None, &progress).unwrap().tally;
            assert_eq!(tally, wanted, "seed {seed}, {level:?}, {criteria:?}");
            let located = locate(&pair, &criteria, None, &search, &progress).unwrap();
            assert!(located.iter().map(|point| &point.offset).eq(&failing), "seed {seed}, {level:?}");
            assert_eq!(within_budget(&pair, &budgets, None, &progress).unwrap(), fitting, "seed {seed}");
        }
    }
}

#[test]
fn statistics_match_scalar_code_and_are_identical_on_every_level() {
    for seed in cases(600) {
        let mut random = Rng::with_seed(seed);
        let mut criteria = random_criteria(&mut random, Rule::Standard);
        criteria.thresholds[Threshold::Bias] = (seed % 2 == 0).then_some(1.0);
        let len = random.usize(0..3000);
        let mut pair = random_pair(&mut random, &criteria, len, 1.0);
        let (criteria, all) = (pair.resolve(&criteria), points(&pair));
        let stats = first_scan(&pair, &criteria, None, &Progress::default()).unwrap().stats;
        for level in levels() {
            pair.level = level;
            let again = first_scan(&pair, &criteria, None, &Progress::default()).unwrap().stats;
            assert_eq!(format!("{again:?}"), format!("{stats:?}"), "seed {seed}");
        }

        let finite: Vec<_> = all.iter().filter(|p| p.expected.is_finite() && p.actual.is_finite()).collect();
        let first_largest = |error: fn(&Point) -> Value| {
            finite
                .iter()
                .rev()
                .max_by(|left, right| error(left).compare(error(right)))
                .map(|point| point.offset)
        };
        assert_eq!(stats.max_abs.as_ref().map(|p| p.offset), first_largest(Point::abs), "seed {seed}");
        assert_eq!(
            stats.max_rel.as_ref().map(|p| p.offset),
            first_largest(|p| Value::Float(p.rel())),
            "seed {seed}"
        );
        assert_eq!(
            stats.nan,
            found(all.iter().filter(|p| p.expected.is_nan() != p.actual.is_nan()).map(|p| p.offset))
        );
        let errors = finite.iter().map(|point| point.actual.minus(point.expected));
        assert_eq!(stats.sums.differing, errors.clone().filter(|&d| d != 0.0).count() as u64, "seed {seed}");
        let rms = errors.fold(0.0, f64::hypot) / (finite.len().max(1) as f64).sqrt();
        assert!(stats.rms_error() == rms || (stats.rms_error() / rms - 1.0).abs() < 1e-5, "seed {seed}");
        assert_eq!(stats.finite, found(finite.iter().map(|point| point.offset)), "seed {seed}");
        assert_eq!(stats.masked as usize, pair.len() - all.len(), "seed {seed}");
        assert_eq!(pair.compared(), all.len(), "seed {seed}");
        let is_infinite = |point: &&Point| {
            let has_nan = point.expected.is_nan() || point.actual.is_nan();
            let are_finite = point.expected.is_finite() && point.actual.is_finite();
            !has_nan && !are_finite && !point.expected.equals(point.actual)
        };
        assert_eq!(stats.infinite, found(all.iter().filter(is_infinite).map(|p| p.offset)), "seed {seed}");
        let kept = finite.iter().filter(|point| point.expected.to_f64().abs() <= 1000.0).count();
        assert_eq!(
            stats.residuals.map(|residuals| residuals.kept),
            (seed % 2 == 0).then_some(kept as u64),
            "seed {seed}"
        );
    }
}

#[test]
fn one_pass_over_16_bit_floats_finds_what_their_f32_copies_give() {
    for seed in cases(200) {
        let mut random = Rng::with_seed(seed);
        let dtype = pick(&mut random, &[DType::F16, DType::Bf16]);
        let len = random.usize(1..6000);
        let scale = pick(&mut random, &[1e-6, 1.0, 1.0, 3e4]);
        let noise = pick(&mut random, &[0.0, 1e-4, 1e-2, 1.0]) * scale;
        let mean = pick(&mut random, &[0.0, 0.0, 0.5, 1.0]);
        let expected: Vec<_> = (0..len).map(|_| scale * (mean + (random.f64() - 0.5).powi(3))).collect();
        let mut actual: Vec<_> = expected.iter().map(|e| e + noise * (random.f64() - 0.5)).collect();
        actual[random.usize(..len)] = pick(&mut random, &[-0.0, scale, 1e20, f64::NAN, f64::NEG_INFINITY]);
        let mut pair = Pair::new(tensor_of(dtype, &[len], &expected), tensor_of(dtype, &[len], &actual));
        pair.level = pick(&mut random, &levels());
        let widened = |side: &Tensor<'static>| Tensor::combined([side.clone()], DType::F32, |[value]| value);
        let copy = Pair::new(widened(&pair.expected), widened(&pair.actual));

        let criteria =
            Criteria::new().atol(noise * random.f64()).rtol(pick(&mut random, &[0.0, 1e-3, 1.6e-2]));
        let [found, wanted] = [&pair, &copy]
            .map(|pair| first_scan(pair, &pair.resolve(&criteria), None, &Progress::default()).unwrap());
        assert_eq!(found.tally, wanted.tally, "seed {seed}");
        let exact = |stats: &Stats| {
            (
                stats.max_abs.clone(),
                stats.max_rel.clone(),
                stats.finite,
                stats.sums.differing,
                stats.sums.max_expected,
            )
        };
        assert_eq!(exact(&found.stats), exact(&wanted.stats), "seed {seed}");
        for figure in [Stats::rms_error, Stats::rms_expected, Stats::cosine, Stats::pcc] {
            let (found, wanted) = (figure(&found.stats), figure(&wanted.stats));
            let is_close = (found - wanted).abs() <= 1e-5 * wanted.abs() + 1e-6 * found.abs().min(1.0);
            assert!(is_close || found.is_nan() && wanted.is_nan(), "seed {seed}: {found} is not {wanted}");
        }
    }
}

#[test]
fn a_recount_through_bounds_equals_a_full_scan() {
    let mut skipped = 0;
    for seed in cases(800) {
        let mut random = Rng::with_seed(seed);
        let rule = Rule::ALL[seed as usize % Rule::ALL.len()];
        let (near, first) = (random_criteria(&mut random, rule), random_criteria(&mut random, rule));
        let mut pair = random_pair(&mut random, &near, 6000, 1e-3);
        pair.level = pick(&mut random, &levels());
        let (near, progress) = (pair.resolve(&near), Progress::default());
        let first = if random.bool() { pair.resolve(&first) } else { near.clone() };
        let plan = BoundsPlan::live(&first, pick(&mut random, &[0, 1 << 29]));
        let bounds = first_scan(&pair, &first, Some(plan), &progress).unwrap().bounds.unwrap();
        let threshold = rule.harness().thresholds().first().copied().unwrap_or(Threshold::Ratio);
        let criteria = [1.0, 0.5, 2.0].map(|factor| near.with(threshold, near.get(threshold) * factor));
        let counts = recount(&pair, &criteria, Some(&bounds), &progress).unwrap();
        assert_eq!(counts, recount(&pair, &criteria, None, &progress).unwrap(), "seed {seed}, {near:?}");
        skipped += bounds
            .spans_to_judge(&Judge::new(&near))
            .into_iter()
            .flatten()
            .filter(|is_judged| !is_judged)
            .count();
    }
    assert!(
        2 * skipped > cases(800).count(),
        "only {skipped} spans were skipped, so the bounds were hardly tested"
    );
}

#[test]
fn layout_region_and_thread_count_do_not_change_the_outcome() {
    for (seed, shape) in [vec![700, 901], vec![3, 200_001], vec![5, 41, 37, 67]].into_iter().enumerate() {
        let mut random = Rng::with_seed(seed as u64);
        let len: usize = shape.iter().product();
        let actual: Vec<_> =
            (0..len).map(|_| if random.u16(..) < 300 { f64::from(random.u8(1..4)) } else { 0.0 }).collect();
        let reversed: Vec<_> = (0..shape.len()).rev().collect();
        let transposed = tensor_of(DType::F32, &shape, &actual).permuted(&reversed).unwrap();
        let stored = transposed.read_f64(&Tile::whole(transposed.shape()), 0..len).unwrap();
        let fortran = tensor_of(DType::F32, transposed.shape(), &stored).permuted(&reversed).unwrap();
        let criteria = Criteria::new().region(["1:,3:-5", "1:,...,::3"][seed % 2]).with(Threshold::Atol, 1.0);
        let pair =
            Pair::new(tensor_of(DType::U8, &shape, &vec![0.0; len]), fortran).with_region(&criteria).unwrap();
        let (criteria, progress) = (pair.resolve(&criteria), Progress::default());

        let inside = |offset: usize| pair.is_inside(&unravel(offset, &shape));
        let failing: Vec<_> =
            (0..len).filter(|&at| actual[at] > if inside(at) { 1.0 } else { 0.0 }).collect();
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| first_scan(&pair, &criteria, None, &progress).unwrap())
        };
        let seen = on(1);
        assert_eq!(seen.stats, on(5).stats);
        assert_eq!(seen.tally.mismatches, found(failing.iter().copied().filter(|&at| inside(at))));
        assert_eq!(seen.stats.strays, found(failing.iter().copied().filter(|&at| !inside(at))));
        assert_eq!(
            seen.stats.max_abs.unwrap().offset,
            (0..len).find(|&at| actual[at] == 3.0 && inside(at)).unwrap()
        );
        for backward in [false, true] {
            let search = Search { within: len / 3..len - 9, backward, limit: 700 };
            let mut wanted: Vec<_> =
                failing.iter().copied().filter(|at| search.within.contains(at)).collect();
            if backward {
                wanted.reverse();
            }
            let located = locate(&pair, &criteria, None, &search, &progress).unwrap();
            assert!(located.iter().map(|point| point.offset).eq(wanted.into_iter().take(700)));
        }
    }
}

#[test]
fn one_byte_integers_give_what_their_wider_copies_give() {
    for (seed, &rule) in cases(240).zip(Rule::ALL.iter().cycle()) {
        let mut random = Rng::with_seed(seed);
        let (len, spread) = (random.usize(1..9000), pick(&mut random, &[1, 2, 9, 255]));
        let (dtype, low, high) =
            pick(&mut random, &[(DType::U8, 0, 255), (DType::I8, -128, 127), (DType::Bool, 0, 1)]);
        let expected: Vec<_> = (0..len).map(|_| random.i32(low + i32::from(seed % 3 == 0)..=high)).collect();
        let actual: Vec<_> =
            expected.iter().map(|e| (e + random.i32(-spread..=spread)).clamp(low, high)).collect();
        let pair_as = |dtype| {
            let [e, a] =
                [&expected, &actual].map(|side| side.iter().map(|&value| value.into()).collect::<Vec<_>>());
            Pair::new(tensor_of(dtype, &[len], &e), tensor_of(dtype, &[len], &a))
        };
        let criteria = random_criteria(&mut random, rule).rtol(0.0).restricted_to(rule);
        let (mut narrow, wide) = (pair_as(dtype), pair_as(DType::I32));
        let (criteria, progress) = (narrow.resolve(&criteria), Progress::default());
        let figures = |stats: Stats| {
            let figures = [stats.mean_error(), stats.rms_error(), stats.nmse(), stats.cosine(), stats.pcc()];
            (
                figures.map(|figure| format!("{figure:.5e}")),
                stats.sums.differing,
                [stats.max_abs, stats.max_rel].map(|peak| peak.unwrap().offset),
            )
        };
        let reference = figures(first_scan(&wide, &criteria, None, &progress).unwrap().stats);
        for level in levels() {
            narrow.level = level;
            let found = first_scan(&narrow, &criteria, None, &progress).unwrap();
            assert_eq!(found.tally, scalar_tally(&points(&narrow), &criteria), "seed {seed}");
            assert_eq!(figures(found.stats), reference, "seed {seed}");
        }
    }
}

#[test]
fn a_file_that_changes_after_it_was_opened_gives_no_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let (path, other) = (folder.path().join("a.npy"), folder.path().join("b.npy"));
    let save = |path: &std::path::Path| {
        npy::write(&tensor_of(DType::F32, &[9], &[1.0; 9]), &mut std::fs::File::create(path).unwrap())
            .unwrap();
    };
    let truncate = || std::fs::write(&path, "").unwrap();
    let replace = || {
        save(&other);
        std::fs::rename(&other, &path).unwrap();
    };
    for change in [&truncate as &dyn Fn(), &replace, &|| std::fs::remove_file(&path).unwrap()] {
        save(&path);
        let tensor = open_one(&path, &Arc::default()).unwrap();
        let pair = Pair::new(tensor.clone(), tensor);
        change();
        let outcome = first_scan(&pair, &pair.resolve(&Criteria::new()), None, &Progress::default());
        assert!(outcome.is_err_and(|error| error.to_string().contains("a.npy")));
    }
}

#[test]
fn an_atol_of_each_elements_own_step_counts_as_its_scalar_version() {
    const LEN: usize = 1500;
    for (seed, &rule) in cases(90).zip(Rule::ALL.iter().cycle()) {
        let mut random = Rng::with_seed(seed);
        let size = pick(&mut random, &[1e-40, 1e-6, 1.0]);
        let scales: Vec<_> = (0..LEN).map(|_| size * (0.01 + random.f64())).collect();
        let codes: Vec<_> = (0..LEN).map(|_| f64::from(random.i8(-6..=6))).collect();
        let steps_off = [0.3, 0.999_999_9, 1.0, 1.000_000_1, 1.001, 3.0];
        let real: Vec<_> =
            (0..LEN).map(|at| (codes[at] + pick(&mut random, &steps_off)) * scales[at]).collect();
        let sides = [
            tensor_of(pick(&mut random, &[DType::F64, DType::F32, DType::F16]), &[LEN], &real),
            tensor_of(pick(&mut random, &[DType::I8, DType::I4, DType::F4E2M1]), &[LEN], &codes),
        ];
        let scale = tensor_of(DType::F64, &[LEN], &scales);
        let parameters = Parameters { scale, zero_point: Tensor::scalar(0.0), axis: None };
        let ([expected, actual], quantisation) =
            parameters.apply(&sides, |side| Ok(side.clone())).unwrap().unwrap();
        let pair = Pair { quantisation: Some(quantisation.into()), ..Pair::new(expected, actual) };
        let criteria = pair.resolve(&Criteria::new().rule(rule));
        let tally = first_scan(&pair, &criteria, None, &Progress::default()).unwrap().tally;
        assert_eq!(tally, scalar_tally(&points(&pair), &criteria), "seed {seed}");
    }
}
