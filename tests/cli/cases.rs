//! The verdicts of real harnesses, files from real writers, and real activations with known faults.

use serde_json::Value;

use crate::{Run, command, root};

/// Whether `value` is the right answer, or one of several.
fn is_among(value: &Value, right: &Value) -> bool {
    right.as_array().map_or(value == right, |answers| answers.contains(value))
}

fn check_report(case: &Value, report: &Value) {
    let tensors = report["tensors"].as_array().unwrap();
    let total = |key| Value::from(tensors.iter().map(|tensor| tensor[key].as_u64().unwrap()).sum::<u64>());
    let warnings = tensors.iter().flat_map(|tensor| tensor["warnings"].as_array().unwrap());
    let warning = warnings.map(|warning| &warning["kind"]).find(|&kind| *kind == case["warning"]);
    let seen = [
        ("mismatches", total("mismatches")),
        ("elements", total("elements")),
        ("finding", tensors[0]["findings"][0]["kind"].clone()),
        ("nature", tensors[0]["nature"].clone()),
        ("advice", tensors[0]["advice"].clone()),
        ("warning", warning.cloned().unwrap_or_default()),
    ];
    for (key, value) in seen.iter().filter(|(key, _)| case.get(key).is_some()) {
        assert!(is_among(value, &case[key]), "{key} is {value} in {case}");
    }
    if let Some(largest) = case["max_abs"].as_f64() {
        let own = tensors.iter().filter_map(|tensor| tensor["max_abs"]["value"].as_f64()).fold(0.0, f64::max);
        assert_eq!(own, largest, "{case}");
    }
    if let Some(never) = case.get("never") {
        assert!(tensors.iter().all(|tensor| tensor["nature"] != *never), "{case}");
    }
    for (path, right) in case["fields"].as_object().into_iter().flatten() {
        let value = report
            .pointer(&format!("/{}", path.replace('.', "/")))
            .unwrap_or_else(|| panic!("no {path} in {case}"));
        match value.as_f64().zip(right.as_f64()) {
            Some((own, right)) => {
                assert!((own - right).abs() <= 1e-6 * right.abs() + 1e-12, "{path} is {own} in {case}")
            }
            None => assert_eq!(value, right, "{path} in {case}"),
        }
    }
}

/// Runs the `count` cases of one folder. `tests/data/README.md` describes a case.
pub(crate) fn agree(kind: &str, count: usize) {
    let folder = root().join("tests/data/cases").join(kind);
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(folder.join("cases.json")).unwrap()).unwrap();
    assert_eq!(cases.len(), count);
    for case in cases {
        let mut command = command(&folder, "");
        command
            .args(case["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()))
            .arg("--json");
        if let Some(piped) = case["stdin"].as_str() {
            command.stdin(std::fs::File::open(folder.join(piped)).unwrap());
        }
        let run = Run::of(&mut command);
        assert!(is_among(&run.code.into(), &case["exit"]), "exit {} in {case}\n{}", run.code, run.stderr);
        let phrase = case["stderr"].as_str().unwrap_or_default().to_lowercase();
        assert!(run.stderr.to_lowercase().contains(&phrase), "{case}\n{}", run.stderr);
        if run.code != 2 {
            check_report(&case, &run.json());
        }
    }
}

#[test]
fn every_rule_gives_its_harness_verdict() {
    agree("rules", 541);
}

#[test]
fn every_format_gives_its_true_values() {
    agree("formats", 56);
}

#[test]
fn every_quantised_type_has_the_values_that_the_gguf_package_gives() {
    agree("gguf", 18);
}

#[test]
fn a_correct_llama_cpp_port_is_not_blamed() {
    agree("llama", 4);
}

#[test]
fn every_fault_is_named() {
    agree("faults", 33);
}

#[test]
fn every_figure_is_that_of_numpy_and_scipy() {
    agree("metrics", 34);
}

#[test]
fn every_planted_bug_is_found_where_it_enters() {
    agree("ports", 8);
}
