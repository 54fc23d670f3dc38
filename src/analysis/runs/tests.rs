use fastrand::Rng;

use super::recurrence::{Movement, Recurrence};
use crate::analysis::diagnosis::Nature;
use crate::check::JudgedPair;
use crate::load::Pair;
use crate::progress::Progress;
use crate::scan::tests::tensor_of;
use crate::spec::Criteria;
use crate::tensor::DType;

const LEN: usize = 20_000;

/// Eight runs with rounding noise of their own. `fault` gives a run's wrong places.
fn recurrence(input_seed: fn(u64) -> u64, fault: fn(u64) -> Vec<usize>) -> Recurrence {
    recurrence_at_scale(1.0, input_seed, fault)
}

fn recurrence_at_scale(scale: f64, input_seed: fn(u64) -> u64, fault: fn(u64) -> Vec<usize>) -> Recurrence {
    let run = |run| {
        let mut inputs = Rng::with_seed(input_seed(run));
        let mut noise = Rng::with_seed(100 + run);
        let expected: Vec<_> = (0..LEN).map(|_| scale * (inputs.f64() * 4.0 - 2.0)).collect();
        let mut actual: Vec<_> = expected.iter().map(|e| e + 1e-6 * (noise.f64() - 0.5)).collect();
        for place in fault(run) {
            actual[place] += inputs.f64() - 0.5;
        }
        let pair =
            Pair::new(tensor_of(DType::F32, &[LEN], &expected), tensor_of(DType::F32, &[LEN], &actual));
        let criteria = pair.resolve(&Criteria::new());
        JudgedPair::first_scan(pair, criteria, None, &Progress::default()).unwrap()
    };
    Recurrence::of(&(0..8).map(run).collect::<Vec<_>>(), &Progress::default()).unwrap().unwrap()
}

fn tile_at(tile: u64) -> Vec<usize> {
    (0..16).map(|at| 512 * tile as usize + at).collect()
}

#[test]
fn a_fault_in_one_place_stays_whatever_the_inputs() {
    let same = recurrence(|_| 0, |_| tile_at(3));
    assert_eq!((same.movement, same.same_expected, same.suggests_race()), (Movement::Stay, true, false));
    // More places than are kept of a run.
    let differing = recurrence(|run| run, |_| (0..LEN / 2 - 100).collect());
    assert_eq!((differing.movement, differing.same_expected), (Movement::Stay, false));
}

#[test]
fn a_fault_that_moves_suggests_a_race_only_against_the_same_expected() {
    let same = recurrence(|_| 0, tile_at);
    assert_eq!((same.movement, same.share), (Movement::Move, Some(0.0)));
    assert!(same.describe(Nature::Systematic).contains("look for a race"));
    let differing = recurrence(|run| run, tile_at);
    assert_eq!((differing.movement, differing.suggests_race()), (Movement::Move, false));
}

#[test]
fn a_fault_in_some_runs_comes_and_goes() {
    let rare = recurrence(|_| 0, |run| if run % 4 == 1 { tile_at(3) } else { Vec::new() });
    assert_eq!((rare.movement, rare.affected_runs, rare.suggests_race()), (Movement::ComeAndGo, 2, true));
    let ruined = recurrence(|_| 0, |run| if run == 5 { (0..LEN).collect() } else { Vec::new() });
    assert_eq!((ruined.movement, ruined.affected_runs), (Movement::ComeAndGo, 1));
}

#[test]
fn noise_that_varies_is_no_race() {
    let noise = recurrence(|_| 0, |_| Vec::new());
    assert_eq!((noise.movement, noise.stand_out, noise.suggests_race()), (Movement::Move, false, false));
}

#[test]
fn a_residual_against_zeros_says_nothing_of_the_inputs() {
    let residual = recurrence_at_scale(0.0, |run| run, tile_at);
    assert_eq!((residual.same_expected, residual.suggests_race()), (false, false));
    assert!(!residual.describe(Nature::Systematic).contains("look for a race"));
}
