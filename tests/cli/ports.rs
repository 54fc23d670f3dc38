//! Whole models: where the error enters, and pairing without names.

use serde_json::json;

use crate::{Scratch, closeup, random_values, samples};

const LEN: usize = 600;

/// The layer of this seed, with an error of about `size`.
fn off_by(seed: u64, size: f32) -> Vec<f32> {
    let errors = random_values(seed + 1000, LEN);
    random_values(seed, LEN).iter().zip(errors).map(|(value, error)| value + size * error).collect()
}

/// A model of flat layers, and a port with these sizes of error.
fn ported(sizes: &[f32]) -> Scratch {
    let scratch = Scratch::new();
    let names: Vec<_> = (b'a'..).take(sizes.len()).map(|letter| char::from(letter).to_string()).collect();
    for (file, is_port) in [("e.npz", false), ("a.npz", true)] {
        let layers = names.iter().zip(sizes).zip(0..).map(|((name, size), seed)| {
            (name.as_str(), &[LEN][..], off_by(seed, if is_port { *size } else { 0.0 }))
        });
        scratch.model(file, &layers.collect::<Vec<_>>());
    }
    scratch
}

#[test]
fn every_report_leads_with_the_entry_and_keeps_the_first_failure() {
    let scratch = ported(&[2e-5, 3e-5, 0.1, 0.1, 0.2]);
    let lead = "rror enters at c, from 90 dB to 20 dB; 2 later tensors inherit it";
    let checked = scratch.run("check e.npz a.npz").gives(1, &[]).stdout;
    assert!(checked.lines().next().unwrap().contains(lead), "{checked}");
    assert!(
        checked.lines().last().unwrap().contains(lead) && checked.ends_with("the first failure is a\n"),
        "{checked}"
    );
    scratch.run("check e.npz a.npz --markdown").gives(1, &[lead]);
    let explained =
        scratch.run("explain e.npz a.npz").gives(1, &[lead, "INHERITED  2 tensors, d to e"]).stdout;
    assert!(!explained.contains("UNMATCHED  d"), "{explained}");
    scratch.run("explain e.npz a.npz -v --limit 1").gives(1, &["UNMATCHED  d"]);
    let entry = &scratch.run("check e.npz a.npz --json").json()["entry"];
    assert_eq!((&entry["name"], &entry["inherited"]), (&json!("c"), &json!(2)));
}

#[test]
fn no_tolerance_is_saved_for_a_layer_that_inherits_a_bug() {
    let scratch = ported(&[1e-7, 1e-7, 0.5, 0.03, 0.03]);
    let tensors = scratch.run("tune e.npz a.npz --write t.toml --json").gives(1, &[]).tensors();
    assert!(tensors[2..].iter().all(|tensor| tensor["advice"] == "fix"));
    scratch.run("check e.npz a.npz --config t.toml").gives(1, &["3 of 5 tensors fail"]);
}

#[test]
fn error_that_only_accumulates_has_no_entry() {
    let scratch = ported(&[0.0, 1e-6, 3e-6, 1e-5, 3e-5, 1e-4]);
    scratch.run("check e.npz a.npz").gives(1, &["the error only accumulates"]);
    assert!(scratch.run("check e.npz a.npz --json").json()["entry"].is_null());
    for sample in [
        "resnet18-onnxruntime/expected.npz resnet18-onnxruntime/actual.npz",
        "resnet18-bf16/expected.safetensors resnet18-bf16/actual.pt",
    ] {
        assert!(
            closeup(&samples(), &format!("check {sample} --json")).gives(1, &[]).json()["entry"].is_null()
        );
    }
}

#[test]
fn one_dip_that_later_layers_recover_from_hides_no_later_bug() {
    let scratch = ported(&[1e-6, 1e-4, 1e-6, 1e-6, 1e-6, 1e-6, 1e-6, 1e-6, 1e-4, 1e-4]);
    scratch.run("check e.npz a.npz").gives(1, &["enters at i,"]);
}

#[test]
fn a_nan_and_a_second_bug_are_both_named() {
    ported(&[1e-6, 1e-2, 1e-2, f32::NAN, f32::NAN])
        .run("check e.npz a.npz")
        .gives(1, &["enters at b,", "also jumps at d,"]);
}

#[test]
fn inputs_without_a_running_order_name_no_entry() {
    let scratch = Scratch::new();
    for (names, has_entry) in [(["query", "key", "value"], false), (["layer1", "layer2", "layer10"], true)] {
        for (seed, (name, size)) in names.into_iter().zip([1e-6, 0.1, 0.1]).enumerate() {
            scratch.floats(&format!("{has_entry}/e/{name}.npy"), &[LEN], &off_by(seed as u64, 0.0));
            scratch.floats(&format!("{has_entry}/a/{name}.npy"), &[LEN], &off_by(seed as u64, size));
        }
        let report = scratch.run(&format!("check {has_entry}/e {has_entry}/a --json")).json();
        assert_eq!(report["entry"].is_object(), has_entry);
    }
}

/// `[1, 6, 10, 10]` as `[1, 10, 10, 6]`.
fn channels_last(values: &[f32]) -> Vec<f32> {
    (0..LEN).map(|at| values[at % 6 * 100 + at / 6]).collect()
}

fn renamed() -> Scratch {
    let scratch = Scratch::new();
    let layer = |seed| off_by(seed, 0.0);
    scratch.model(
        "e.npz",
        &[
            ("conv", &[1, 6, 10, 10], layer(0)),
            ("query", &[2, 3, 100], layer(1)),
            ("key", &[2, 3, 100], layer(2)),
            ("out", &[LEN], layer(3)),
        ],
    );
    scratch.model(
        "a.npz",
        &[
            ("conv_0", &[1, 10, 10, 6], channels_last(&layer(0))),
            ("mm_0", &[6, 100], off_by(2, 0.01)),
            ("addmm_0", &[6, 100], layer(2)),
            ("addmm_1", &[6, 100], layer(1)),
            ("relu_0", &[LEN], layer(3)),
        ],
    );
    scratch
}

#[test]
fn values_pair_through_other_names_layouts_orders_and_extra_tensors() {
    let scratch = renamed();
    scratch.run("check e.npz a.npz").gives(1, &["none of expected's 4 names", "try --pair values"]);
    let phrases = [
        "conv_0, permute 0,3,1,2",
        "addmm_1, reshape 2,3,100",
        "left out: 1 extra tensor in a.npz: mm_0",
        "some data was left out",
    ];
    scratch.run("check e.npz a.npz --pair values").gives(0, &phrases);
}

#[test]
fn a_saved_pairing_can_be_reused_and_edited() {
    let scratch = renamed();
    scratch.run("tune e.npz a.npz --pair values --write pairs.toml").gives(0, &[]);
    let saved = scratch.read("pairs.toml");
    assert!(saved.contains("actual = \"addmm_1\"") && !saved.contains("pair ="), "{saved}");
    scratch.run("check e.npz a.npz --config pairs.toml").gives(0, &["all 4 tensors pass"]);
    scratch.write("pairs.toml", saved.replace("addmm_0", "mm_0").replace("relu_0", "absent"));
    scratch
        .run("check e.npz a.npz --config pairs.toml")
        .gives(1, &["2 of 4 tensors fail", "which has no `absent`"]);
}

#[test]
fn a_destroyed_tensor_is_a_guess_and_one_left_over_is_missing() {
    let scratch = Scratch::new();
    let flat = |name, seed| (name, &[LEN][..], off_by(seed, 0.0));
    scratch.model("e.npz", &[flat("a", 0), flat("b", 1), flat("c", 2), ("d", &[5], random_values(3, 5))]);
    scratch.model("a.npz", &[flat("x0", 7), flat("x1", 0), flat("x2", 8), flat("x3", 2), flat("x4", 9)]);
    let tensors = scratch.run("check e.npz a.npz --pair values --json").gives(1, &[]).tensors();
    assert_eq!((&tensors[1]["actual_name"], &tensors[1]["pairing_is_guess"]), (&json!("x2"), &json!(true)));
    assert_eq!((&tensors[1]["status"], &tensors[3]["status"]), (&json!("missing"), &json!("missing")));
    let explained = scratch.run("explain e.npz a.npz --pair values --json").gives(1, &[]).json();
    assert!(explained["entry"].is_null() && explained["tensors"][1]["nature"] != "systematic");
    let by_order = scratch.run("check e.npz a.npz --pair order --json").tensors();
    assert_eq!(
        (&by_order[1]["actual_name"], &by_order[3]["status"]),
        (&json!("x1"), &json!("shape-mismatch"))
    );
}

#[test]
fn a_tensor_that_is_far_less_wrong_inherits_nothing() {
    let report = ported(&[1e-7, 1e-7, 0.5, 1e-4, 0.1]).run("check e.npz a.npz --json").json();
    assert_eq!((&report["entry"]["name"], &report["entry"]["inherited"]), (&json!("c"), &json!(1)));
}

#[test]
fn an_early_fall_to_half_precision_is_no_entry_but_a_later_or_deeper_one_is() {
    let sizes = |start: usize, size: f32| [vec![0.0; start], vec![size; 12 - start]].concat();
    ported(&sizes(2, 3e-4))
        .run("check e.npz a.npz")
        .gives(1, &["no layer stands out: from c on", "--precision"]);
    ported(&sizes(2, 3e-2)).run("check e.npz a.npz").gives(1, &["enters at c,"]);
    ported(&sizes(7, 3e-4)).run("check e.npz a.npz").gives(1, &["enters at h,"]);
}

#[test]
fn two_names_share_a_counterpart_and_reordered_columns_are_one() {
    let scratch = Scratch::new();
    let matrix = |name, values| (name, &[10, 60][..], values);
    let query = off_by(1, 1e-4);
    let interleaved = (0..LEN).map(|at| query[at / 60 * 60 + at % 2 * 30 + at % 60 / 2]).collect();
    let [first, last] = [off_by(0, 0.0), off_by(2, 0.0)];
    let expected =
        [("in", first.clone()), ("q", off_by(1, 0.0)), ("out", last.clone()), ("block", last.clone())];
    scratch.model("e.npz", &expected.map(|(name, values)| matrix(name, values)));
    scratch.model("a.npz", &[matrix("x", first), matrix("y", interleaved), matrix("z", last)]);
    let phrases = ["y, the same values, with the columns in another order", "1 of 4 tensors fail"];
    scratch.run("check e.npz a.npz --pair values").gives(1, &phrases);
    let report = scratch.run("explain e.npz a.npz --pair values --json").json();
    assert!(report["entry"].is_null() && report["tensors"][1]["nature"] == "unknown");
    assert!([2, 3].iter().all(|&nth| report["tensors"][nth]["actual_name"] == "z"));
}

#[test]
fn pairing_never_undoes_the_transposition_of_a_square() {
    let scratch = Scratch::new();
    let square = random_values(0, 400);
    let transposed = (0..400).map(|at| square[at % 20 * 20 + at / 20]).collect();
    scratch.model("e.npz", &[("a", &[LEN], off_by(1, 0.0)), ("b", &[20, 20], square)]);
    scratch.model("a.npz", &[("x", &[LEN], off_by(1, 0.0)), ("y", &[20, 20], transposed)]);
    scratch.run("check e.npz a.npz --pair values").gives(1, &["UNMATCHED  b"]);
}

#[test]
fn a_folder_of_captures_is_grouped_by_cause_and_has_no_entry() {
    let scratch = Scratch::new();
    for seed in 0..4 {
        let expected = random_values(seed, LEN);
        let actual: Vec<_> =
            expected.iter().map(|value| if seed == 0 { value + 0.5 } else { value * 1.001 }).collect();
        let folder = format!("out/001-test_{seed}");
        scratch.floats(&format!("{folder}/expected.npy"), &[LEN], &expected).floats(
            &format!("{folder}/actual.npy"),
            &[LEN],
            &actual,
        );
        scratch.write(&format!("{folder}/tolerances.toml"), "version = 1\n");
        scratch.write(
            &format!("{folder}/capture.toml"),
            "version = 1\nruns = 1\ntest = 't'\nfunction = 'f'\nfile = 't.py'\nline = 1\n",
        );
    }
    let text = scratch.run("explain out").gives(1, &["3 captures: 1.001 × expected", "1 capture: "]).stdout;
    assert!(text.matches("note:").count() < 2 && !text.contains("enters"), "{text}");
    assert_eq!(scratch.run("explain out --json").json()["causes"][0]["names"].as_array().unwrap().len(), 3);
}
