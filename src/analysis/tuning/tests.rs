use fastrand::Rng;

use super::headroom::Headroom;
use super::thresholds::Tuning;
use super::*;
use crate::analysis::Sample;
use crate::analysis::round_values::RoundValues;
use crate::check::JudgedPair;
use crate::format::open_one;
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::{ResolvedCriteria, Rule, Threshold};
use crate::scan::BoundsPlan;
use crate::scan::tests::{points, tensor_of};
use crate::spec::Criteria;
use crate::tensor::DType;

fn tuning_of(runs: &[JudgedPair]) -> Tuning {
    let progress = Progress::default();
    let sample = Sample::of(&runs[0].pair, &progress).unwrap();
    Tuning::of(runs, &sample, TuneOptions::default(), &progress).unwrap()
}

fn random_pair(random: &mut Rng, rule: Rule) -> JudgedPair {
    let dtypes = [DType::F32, DType::F32, DType::F16, DType::Bf16, DType::F64, DType::I16];
    let [expected_type, actual_type] = [(); 2].map(|()| dtypes[random.usize(..dtypes.len())]);
    let (len, scale) = (random.usize(1..4000), 10_f64.powi(random.i32(-3..4)));
    let (absolute, relative) = (scale * 10_f64.powi(random.i32(-7..0)), 10_f64.powi(random.i32(-8..0)));
    let expected: Vec<_> = (0..len)
        .map(|_| scale * (4.0 * random.f64() - 1.0).max(-0.5).powi(3).max(-0.1 * f64::from(len % 2 == 0)))
        .collect();
    let actual: Vec<_> =
        expected.iter().map(|e| e + (absolute + relative * e) * (random.f64() - 0.5).powi(3)).collect();
    let pair =
        Pair::new(tensor_of(expected_type, &[len], &expected), tensor_of(actual_type, &[len], &actual));
    let criteria = Criteria::new().rule(rule).ratio([0.0, 0.0, 0.001, 0.2][random.usize(..4)]);
    let criteria = pair.resolve(&criteria.max_mismatches([0, 0, 3][random.usize(..3)]));
    let plan = random
        .bool()
        .then(|| BoundsPlan::new(criteria.form(), rtols_to_try(&criteria, TuneOptions::default()), len));
    JudgedPair::first_scan(pair, criteria, plan, &Progress::default()).unwrap()
}

#[test]
fn frontier_points_pass_and_are_tight_under_every_rule() {
    let mut checked = 0;
    for (seed, &rule) in (0..400).zip(Rule::ALL.iter().cycle()) {
        let judged = random_pair(&mut Rng::with_seed(seed), rule);
        let elements = points(&judged.pair);
        let passes = |criteria: &ResolvedCriteria| {
            let failing =
                elements.iter().filter(|point| criteria.judge(point.expected, point.actual, None).fails());
            failing.count() as u64 <= judged.allowed()
        };
        let tuning = tuning_of(std::slice::from_ref(&judged));
        for FrontierPoint { atol, rtol } in tuning.frontier {
            let criteria = judged.criteria.with(Threshold::Rtol, rtol);
            assert!(passes(&criteria.with(Threshold::Atol, atol)), "seed {seed}: {rule} {atol} {rtol}");
            assert!(
                atol == 0.0 || !passes(&criteria.with(Threshold::Atol, 0.9 * atol)),
                "seed {seed}: {rule} {atol} {rtol}"
            );
            checked += 1;
        }
        assert!(passes(&tuning.suggestion.unwrap().criteria), "seed {seed}: {rule}");
    }
    assert!(checked > 800, "{checked}");
}

#[test]
fn any_ten_flaky_runs_cover_the_other_ten_without_being_loose() {
    let open = |name: String| {
        let path = format!("{}/tests/data/samples/flaky-splitk/{name}.npy", env!("CARGO_MANIFEST_DIR"));
        open_one(path.as_ref(), &Default::default()).unwrap()
    };
    let run = |run| {
        let pair = Pair::new(open("expected".into()), open(format!("run-{run:02}")));
        JudgedPair::first_scan(
            pair.clone(),
            pair.resolve(&Criteria::new().rtol(1e-3)),
            None,
            &Progress::default(),
        )
        .unwrap()
    };
    let runs: Vec<_> = (0..20).map(run).collect();
    let mut needs: Vec<_> =
        Edge::of(&runs, &Progress::default()).unwrap().needs.into_iter().flatten().collect();
    let mut random = Rng::with_seed(0);
    for _ in 0..2000 {
        random.shuffle(&mut needs);
        let ten = &needs[..10];
        let highest = ten.iter().copied().fold(0.0, f64::max);
        let atol = RoundValues::REAL.ceiling(highest * Headroom::of(ten, ten).factor);
        assert!((0.00334..=3.0 * 0.00334).contains(&atol), "{ten:?}: {atol}");
    }
    let suggestion = tuning_of(&runs[..10]).suggestion.unwrap();
    assert_eq!(suggestion.thresholds[Threshold::Rtol], Some(1e-3));
}
