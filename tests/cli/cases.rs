//! The verdicts of real harnesses, files from real writers, and real activations with known faults.

use serde_json::Value;

use crate::{Run, command, root};

fn agree(kind: &str, count: usize) {
    let folder = root().join("tests/data/cases").join(kind);
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(folder.join("cases.json")).unwrap()).unwrap();
    assert_eq!(cases.len(), count);
    for case in cases {
        let arguments = case["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
        let run = Run::of(command(&folder, "").args(arguments).arg("--json"));
        assert_eq!(case["exit"], run.code, "{case}\n{}", run.stderr);
        let phrase = case["stderr"].as_str().unwrap_or_default().to_lowercase();
        assert!(run.stderr.to_lowercase().contains(&phrase), "{case}\n{}", run.stderr);
        if run.code == 2 {
            continue;
        }
        let tensors = run.tensors();
        let total =
            |key| Value::from(tensors.iter().map(|tensor| tensor[key].as_u64().unwrap()).sum::<u64>());
        let mut warnings = tensors
            .iter()
            .flat_map(|tensor| tensor["warnings"].as_array().unwrap())
            .map(|warning| &warning["kind"]);
        let seen = [
            ("mismatches", total("mismatches")),
            ("elements", total("elements")),
            ("finding", tensors[0]["findings"][0]["kind"].clone()),
            ("nature", tensors[0]["nature"].clone()),
            ("warning", warnings.find(|&kind| *kind == case["warning"]).cloned().unwrap_or_default()),
        ];
        for (key, value) in seen.iter().filter(|(key, _)| case.get(key).is_some()) {
            assert_eq!(&case[key], value, "{key} of {case}");
        }
        if let Some(largest) = case["max_abs"].as_f64() {
            let own =
                tensors.iter().filter_map(|tensor| tensor["max_abs"]["value"].as_f64()).fold(0.0, f64::max);
            assert_eq!(own, largest, "{case}");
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
fn every_fault_is_named() {
    agree("faults", 33);
}
