use closeup::half::bf16;
use closeup::ndarray::{Array, Axis, Slice, arr0, array};
use closeup::{Criteria, Rule, Status, assert_close, compare, compare_files};

use crate::{CONV, Run, Scratch, command, random_values, root};

#[test]
fn the_typed_report_is_the_json() {
    let (expected, actual) = CONV.split_once(' ').unwrap();
    let report = compare_files(expected, actual, &Criteria::new().rule(Rule::Nnapi)).unwrap();
    assert_eq!(
        serde_json::to_value(report).unwrap(),
        crate::closeup(root(), &format!("check {CONV} --rule nnapi --json")).json()
    );
}

#[test]
fn views_of_any_strides_and_types_are_compared() {
    let expected = Array::from_shape_fn((40, 70, 3), |(i, j, k)| (i + 2 * j + k) as i64);
    let backward = Slice::new(0, None, -1);
    let mut stored = expected.t().slice_axis(Axis(1), backward).mapv(|value| bf16::from_f32(value as f32));
    stored[[2, 0, 5]] = bf16::NAN;
    let report =
        compare(&expected, &stored.slice_axis(Axis(1), backward).t(), &Criteria::new().atol(0.0).rtol(0.0))
            .unwrap();
    assert_eq!((report.tensors[0].mismatches, report.tensors[0].nan_disagreements), (1, 1));
    assert!(compare(&arr0(true), &arr0(true), &Criteria::new()).unwrap().passed);
    assert_eq!(
        compare(&array![1.0], &arr0(1.0), &Criteria::new()).unwrap().tensors[0].status,
        Status::ShapeMismatch
    );
    assert!(compare(&arr0(1.0), &arr0(1.0), &Criteria::new().atol(-1.0)).is_err());
}

#[test]
#[should_panic(expected = "1 of 2 mismatch")]
fn a_failed_assertion_prints_the_report() {
    assert_close!(array![1.0_f32, 2.5], array![1.0_f32, 2.0], rule = Rule::Torch, atol = 0.25);
}

#[test]
fn a_failed_assertion_is_captured_where_closeup_dir_says() {
    let scratch = Scratch::new();
    for _ in 0..2 {
        let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
        Run::of(
            tests.arg("a_failed_assertion_prints_the_report").env("CLOSEUP_DIR", scratch.path().join("out")),
        )
        .gives(0, &["1 passed"]);
    }
    scratch.run("check out -v").gives(
        1,
        &["2 of 2 captured runs fail", "torch, atol 0.25", "prints_the_report at tests/cli/library.rs"],
    );
    scratch.run("check out --atol 0.5").gives(0, &[]);
}

/// A sum in two orders. It passes on seed 0, and so outside closeup.
#[test]
fn seeded_sums() {
    let mut terms =
        Array::from_vec(random_values(closeup::seed(), 32 * 256)).into_shape_with_order((32, 256)).unwrap();
    closeup::shake(&mut terms);
    let forward = terms.map_axis(Axis(1), |row| row.iter().sum::<f32>());
    let backward = terms.map_axis(Axis(1), |row| row.iter().rev().sum::<f32>());
    assert_close!(forward, backward, atol = 1.2e-5, rtol = 0.0);
}

#[test]
fn cargo_tests_are_captured_with_seeds_and_get_their_own_macro_to_paste() {
    let scratch = Scratch::new();
    let tests = std::env::current_exe().unwrap();
    let capture = |flags, test| Run::of(command(scratch.path(), flags).arg(&tests).arg(test));
    let run = capture("capture --seeds 12 --", "seeded_sums").gives(101, &[]);
    assert!(run.stderr.contains("Next, run"), "{}", run.stderr);
    let tuned = &scratch.run("tune .closeup --json").tensors()[0];
    assert_eq!(
        (&tuned["test"], &tuned["file"]),
        (&"library::seeded_sums".into(), &"tests/cli/library.rs".into())
    );
    assert!(
        tuned["snippet"].as_str().unwrap().starts_with("assert_close!(forward, backward, atol = "),
        "{tuned}"
    );
    capture("flaky --seeds 12 --out flaky --", "seeded_sums").gives(1, &["  noise  "]);
    // A panic that the test expects is no failure.
    let run = capture("capture --out expected --", "a_failed_assertion_prints_the_report").gives(0, &[]);
    assert!(run.stderr.contains("0 tests failed, 0 captured"), "{}", run.stderr);
}
