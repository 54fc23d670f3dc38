use fastrand::Rng;

use super::Changes;
use crate::load::{Decision, Derivation, Pair};
use crate::progress::Progress;
use crate::scan::tests::tensor_of;
use crate::spec::Criteria;
use crate::tensor::DType;

fn pair_of(shape: &[usize], expected: &[f64], actual: &[f64]) -> Pair<'static> {
    Pair::new(tensor_of(DType::F64, shape, expected), tensor_of(DType::F64, shape, actual))
}

fn changes(pair: &Pair, derivation: Derivation, limit: usize) -> Changes {
    let decision = Decision::derive(pair, derivation).unwrap();
    Changes::of(pair, Some(&decision), &pair.resolve(&Criteria::new()), limit, &Progress::default()).unwrap()
}

fn listed(changes: &Changes) -> Vec<(Vec<usize>, f64)> {
    changes.flips.iter().map(|flip| (flip.index.clone(), flip.margin.unwrap())).collect()
}

#[test]
fn any_limit_lists_the_widest_margins_and_of_equal_ones_the_first() {
    let mut random = Rng::with_seed(0);
    let expected: Vec<_> = (0..5000).map(|_| f64::from(random.u8(1..40))).collect();
    let actual: Vec<_> = expected.iter().map(|e| if random.bool() { -e } else { *e }).collect();
    let mut all: Vec<_> =
        (0..5000).filter(|&at| actual[at] < 0.0).map(|at| (vec![at], expected[at])).collect();
    all.sort_by(|left, right| right.1.total_cmp(&left.1));
    for limit in [1, 7, 1000, usize::MAX] {
        let found = changes(&pair_of(&[5000], &expected, &actual), Derivation::Threshold(0.0), limit);
        assert_eq!(found.changed, all.len() as u64);
        assert_eq!(listed(&found), all[..limit.min(all.len())]);
    }
}

#[test]
fn an_argmax_has_the_same_margins_along_any_axis() {
    let mut random = Rng::with_seed(1);
    let expected: Vec<_> = (0..3000 * 5).map(|_| random.f64()).collect();
    let actual: Vec<_> = expected.iter().map(|e| e + 0.1 * random.f64()).collect();
    let rows = pair_of(&[3000, 5], &expected, &actual);
    let columns = Pair::new(rows.expected.permuted(&[1, 0]).unwrap(), rows.actual.permuted(&[1, 0]).unwrap());
    let along_rows = listed(&changes(&rows, Derivation::Argmax(1), usize::MAX));
    assert!(along_rows.len() > 100);
    assert_eq!(along_rows, listed(&changes(&columns, Derivation::Argmax(0), usize::MAX)));
}

#[test]
fn masked_elements_decide_nothing() {
    let expected = [1.0, 2.0, 0.0, 5.0, 1.0, 0.0, 1.0, 2.0, 0.0, 9.0, 3.0, 1.0];
    let actual = [1.0, 2.0, 9.0, 1.0, 2.0, 0.0, 2.0, 1.0, 0.0, 0.0, 1.0, 3.0];
    let kept = [1.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0];
    let pair =
        Pair { mask: Some(tensor_of(DType::Bool, &[4, 3], &kept)), ..pair_of(&[4, 3], &expected, &actual) };
    let winners = changes(&pair, Derivation::Argmax(-1), 10);
    assert_eq!((winners.decisions, listed(&winners)), (3, vec![(vec![3], 2.0)]));
    let above = changes(&pair, Derivation::Threshold(1.5), 10);
    assert_eq!((above.decisions, above.changed), (5, 3));
}
