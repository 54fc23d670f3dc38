//! Every count and place in a sentence is exact. These tests read them back and count again.

use fastrand::Rng;

use super::trial::{Trial, shown};
use crate::analysis::diagnosis::FindingKind;
use crate::spec::Criteria;
use crate::tensor::{DType, unravel};

const ATOL: f64 = 0.05;

/// The whole numbers in a text.
fn numbers(text: &str) -> Vec<usize> {
    let words = text.split(' ').map(|word| word.trim_end_matches('.').replace(',', ""));
    words.filter_map(|word| word.parse().ok()).collect()
}

/// Whether `rows 3, 5 to 9 modulo 16` or `column 2` holds an index.
fn clause_holds(clause: &str, index: &[usize]) -> bool {
    let (noun, places) = clause.split_once(' ').unwrap();
    let axis = ["row", "column"].iter().position(|name| noun.starts_with(name)).unwrap();
    let (list, period) = places.split_once(" modulo ").unwrap_or((places, "1000000"));
    let place = index[axis] % numbers(period)[0];
    list.split(", ").map(numbers).any(|ends| (ends[0]..=ends[ends.len() - 1]).contains(&place))
}

/// Whether the place that a sentence names holds an index of a matrix.
fn place_holds(sentence: &str, index: &[usize]) -> bool {
    let sentence = sentence.split(", after the last").next().unwrap().trim_end_matches('.');
    let (clauses, is_outside) = match sentence.split_once("outside ") {
        Some((_, clauses)) => (clauses, true),
        None => (sentence.split_once(" in ").unwrap().1, false),
    };
    clauses.split(" and ").all(|clause| clause_holds(clause, index)) != is_outside
}

/// A matrix, which one seed in twenty makes too large to be read whole.
fn matrix(seed: u64) -> Trial {
    let mut random = Rng::with_seed(seed);
    let shape = if seed % 20 == 7 { [300, 500] } else { [random.usize(30..70), random.usize(30..70)] };
    Trial { criteria: Criteria::new().atol(ATOL).rtol(0.0), ..Trial::plain(&shape, DType::F64, seed) }
}

#[test]
fn a_named_region_holds_the_elements_and_the_mismatches_that_are_claimed() {
    for seed in 0..40 {
        let mut trial = matrix(seed);
        let [rows, columns] = trial.shape[..] else { unreachable!() };
        let (start, len, period) =
            (trial.random.usize(1..15), trial.random.usize(4..12), trial.random.usize(3..9));
        trial.corrupt(|index| match seed % 5 {
            0 => index[1] + len >= columns,
            1 => index[0] % period == start % period,
            2 => index.iter().all(|place| (start..start + len).contains(place)),
            3 => index[0] >= start,
            _ => !(1..rows - 1).contains(&index[0]) || !(1..columns - 1).contains(&index[1]),
        });
        // A stray error lies beside the pattern.
        trial.actual[columns + 1] += 1.0;
        let diagnosis = trial.diagnose();
        let finding = &diagnosis.findings[0];
        let context = format!("seed {seed}: {}", shown(&diagnosis));
        assert!(finding.text.contains(" mismatches lie "), "{context}");

        let is_inside = |&offset: &usize| place_holds(&finding.text, &unravel(offset, &trial.shape));
        let mismatches =
            (0..rows * columns).filter(|&at| (trial.actual[at] - trial.expected[at]).abs() > ATOL);
        let mut counted = vec![mismatches.clone().filter(is_inside).count(), mismatches.count()];
        counted.dedup();
        assert_eq!(numbers(finding.text.split(" lie ").next().unwrap()), counted, "{context}");
        let inside = (0..rows * columns).filter(is_inside).count();
        let sizes = ["in those ", "in the other "]
            .map(|words| numbers(finding.evidence.split_once(words).unwrap().1)[0]);
        assert_eq!(sizes, [inside, rows * columns - inside], "{context}");
    }
}

#[test]
fn scattered_faults_are_counted_to_the_element() {
    type Change = fn(f64) -> f64;
    let faults: [(FindingKind, Change); 5] = [
        (FindingKind::Unwritten, |_| 7.5),
        (FindingKind::Negated, |value| -value),
        (FindingKind::Wrapped, |value| value + 360.0),
        (FindingKind::NonFinite, |_| f64::NAN),
        (FindingKind::Outliers, |value| 20.0 + value.powi(2) * value.to_bits().count_ones() as f64),
    ];
    for seed in 0..20 {
        let (kind, change) = faults[seed as usize % faults.len()];
        let mut trial = matrix(seed);
        let mut places: Vec<_> = (0..trial.actual.len()).collect();
        trial.random.shuffle(&mut places);
        let count = trial.random.usize(10..20);
        places[..count].iter().for_each(|&at| trial.actual[at] = change(trial.actual[at]));
        let diagnosis = trial.diagnose();
        let finding = &diagnosis.findings[0];
        let is_counted = [" elements", " wrong", " scattered"]
            .iter()
            .any(|noun| finding.text.contains(&format!("{count}{noun}")));
        assert!(finding.kind == kind && is_counted, "{count}, seed {seed}: {}", shown(&diagnosis));
    }
}

#[test]
fn actual_is_only_roughly_something_unless_the_rest_is_rounding() {
    for (noise, text) in [(0.0, "Actual is 2 × expected."), (1e-4, "Actual is roughly 2 × expected.")] {
        let mut trial = matrix(1);
        trial.change(|_, _, value, random| 2.0 * value + noise * random);
        assert_eq!(trial.diagnose().findings[0].text, text);
    }
}
