use fastrand::Rng;

use super::suggestion::headroom;
use super::*;
use crate::analysis::Subject;
use crate::analysis::ladder::Ladder;
use crate::compare::tests::{points, tensor_of};
use crate::compare::{BoundsPlan, Pair, Watch};
use crate::format::open_one;
use crate::rule::{Criteria, Knob, Rule, Terms};
use crate::tensor::DType;

fn random_subject(random: &mut Rng, rule: Rule) -> Subject {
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
    let terms = pair.terms(&criteria.max_mismatches([0, 0, 3][random.usize(..3)]));
    let plan =
        random.bool().then(|| BoundsPlan::new(terms.form(), rtols_to_try(&terms, Wishes::default()), len));
    Subject::survey(pair, terms, plan, &Watch::default()).unwrap()
}

#[test]
fn frontier_points_pass_and_are_tight_under_every_rule() {
    let mut checked = 0;
    for (seed, &rule) in (0..400).zip(Rule::ALL.iter().cycle()) {
        let subject = random_subject(&mut Rng::with_seed(seed), rule);
        let elements = points(&subject.pair);
        let passes = |terms: &Terms| {
            let failing =
                elements.iter().filter(|point| terms.judge(point.expected, point.actual, None).fails());
            failing.count() as u64 <= subject.allowed()
        };
        let tuning =
            Tuning::of(std::slice::from_ref(&subject), Wishes::default(), &Watch::default()).unwrap();
        for FrontierPoint { atol, rtol } in tuning.frontier {
            let terms = subject.terms.with(Knob::Rtol, rtol);
            assert!(passes(&terms.with(Knob::Atol, atol)), "seed {seed}: {rule} {atol} {rtol}");
            assert!(
                atol == 0.0 || !passes(&terms.with(Knob::Atol, 0.9 * atol)),
                "seed {seed}: {rule} {atol} {rtol}"
            );
            checked += 1;
        }
        assert!(passes(&tuning.suggestion.unwrap().subject.terms), "seed {seed}: {rule}");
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
        Subject::survey(pair.clone(), pair.terms(&Criteria::new().rtol(1e-3)), None, &Watch::default())
            .unwrap()
    };
    let runs: Vec<_> = (0..20).map(run).collect();
    let mut needs: Vec<_> = Edge::of(&runs, &Watch::default()).unwrap().needs.into_iter().flatten().collect();
    needs.sort_by(f64::total_cmp);
    // A suggestion depends on the lowest and the highest of its runs alone, so these stand for every ten.
    for (low, high) in (0..11).flat_map(|low| (low + 9..20).map(move |high| (low, high))) {
        let ten = [&needs[low..low + 9], &needs[high..=high]].concat();
        let atol = Ladder::REAL.ceiling(needs[high] * headroom(&ten, false));
        assert!((0.00334..=3.0 * 0.00334).contains(&atol), "runs {low} to {high}: {atol}");
    }
    let suggestion =
        Tuning::of(&runs[..10], Wishes::default(), &Watch::default()).unwrap().suggestion.unwrap();
    assert_eq!(suggestion.knobs[Knob::Rtol], Some(1e-3));
}
