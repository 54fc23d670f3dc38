//! What has been released keeps working. `tests/data/released` was written by commit 1ffb363.

use std::mem::discriminant;
use std::path::PathBuf;

use closeup::half::{bf16, f16};
use closeup::ndarray::{Array1, array};
use closeup::{
    Applied, Check, Criteria, CustomRule, DType, Element, Error, Flips, Judgement, Peak, Preset, Ratios,
    Report, Rule, Side, Status, TensorReport, Totals, Value, Warning, assert_close, assert_close_at, compare,
    compare_files,
};
use serde_json::Value as Json;

use crate::{closeup, root};

fn folder() -> PathBuf {
    root().join("tests/data/released")
}

fn stored(name: &str) -> Json {
    serde_json::from_slice(&std::fs::read(folder().join(name)).unwrap()).unwrap()
}

#[test]
fn every_flag_is_still_there() {
    for (subcommand, flags) in stored("flags.json").as_object().unwrap() {
        // The help of `closeup` itself lists commands, and no flags.
        let listing =
            if subcommand.is_empty() { "completions bash".into() } else { format!("{subcommand} --help") };
        let help = closeup(root(), &listing).stdout;
        for flag in flags.as_array().unwrap() {
            assert!(help.split_whitespace().any(|word| flag == word), "{subcommand} {flag}");
        }
    }
}

/// Sentences may be reworded, and a diagnosis may find less or more. Their fields stay.
const PROSE: [&str; 6] = ["text", "summary", "evidence", "next", "rationale", "reason"];

fn assert_kept(old: &Json, new: &Json, path: &str) {
    match (old, new) {
        (Json::Object(fields), _) => {
            for (key, old) in fields {
                let new = new.get(key).unwrap_or_else(|| panic!("{path}.{key} is gone"));
                match key.as_str() {
                    key if PROSE.contains(&key) => {
                        assert!(discriminant(old) == discriminant(new) || old.is_null(), "{path}.{key}")
                    }
                    // A corrected result, which the page on upgrading lists: no error was stated for these operands.
                    "unexplained" if path.contains("--operands") && !path.contains("tol") => {
                        assert_eq!(new, 0, "{path}")
                    }
                    "findings" => assert_eq!(old[0]["kind"], new[0]["kind"], "{path}"),
                    // A warning never changes a verdict, so more may join those that were there.
                    "warnings" => {
                        for old in old.as_array().unwrap() {
                            assert!(
                                new.as_array().unwrap().iter().any(|new| new["kind"] == old["kind"]),
                                "{path}: {old}"
                            );
                        }
                    }
                    _ => assert_kept(old, new, &format!("{path}.{key}")),
                }
            }
        }
        (Json::Array(old), Json::Array(new)) => {
            assert_eq!(old.len(), new.len(), "{path}");
            for (old, new) in old.iter().zip(new) {
                assert_kept(old, new, path);
            }
        }
        (Json::Number(old), Json::Number(new)) if old.is_f64() => {
            let gap = old.as_f64().unwrap() - new.as_f64().unwrap();
            assert!(gap.abs() <= 1e-6 * old.as_f64().unwrap().abs(), "{path}: {old} became {new}");
        }
        _ => assert_eq!(old, new, "{path}"),
    }
}

#[test]
fn tolerance_files_give_the_same_verdicts_and_reports_keep_their_fields() {
    for case in stored("reports.json").as_array().unwrap() {
        let arguments = case["args"].as_str().unwrap();
        let run = closeup(&folder(), &format!("{arguments} --json"));
        assert_eq!(case["exit"], run.code, "{arguments}: {}", run.stderr);
        assert_kept(&case["report"], &run.json(), arguments);
        for (key, _) in case["report"]["tensors"][0]["findings"][0].as_object().into_iter().flatten() {
            assert!(run.tensors()[0]["findings"][0].get(key).is_some(), "{arguments}: a finding's {key}");
        }
    }
}

struct NoSignChange;

impl CustomRule for NoSignChange {
    fn judge(&self, expected: Value, actual: Value) -> Judgement {
        match (expected.to_f64() * actual.to_f64()).partial_cmp(&0.0) {
            None => Judgement::HardFailure,
            Some(std::cmp::Ordering::Less) => Judgement::Mismatch,
            Some(_) => Judgement::Match,
        }
    }

    fn passes(&self, totals: &Totals) -> bool {
        let Totals { elements, mismatches, hard_failures, allowed, .. } = *totals;
        elements > 0 && hard_failures == 0 && mismatches <= allowed
    }

    fn name(&self) -> &str {
        "sign"
    }
}

fn dtype_of<T: Element>(value: T) -> DType {
    let array = Array1::from(vec![value]);
    compare(&array, &array, &Criteria::default()).unwrap().tensors[0].actual.as_ref().unwrap().dtype
}

fn is_shareable<T: Clone + std::fmt::Debug + PartialEq + Send + Sync + 'static>() {}

#[test]
fn a_program_that_uses_each_public_item_still_builds_and_runs() {
    let _: fn() -> std::process::ExitCode = closeup::run_cli;
    assert_eq!(
        [Judgement::Match, Judgement::Mismatch, Judgement::HardFailure].map(|own| own as u8),
        [0, 1, 2]
    );
    is_shareable::<(Criteria, Report, Error, Rule, Preset, Totals, Judgement, Value, DType)>();

    let floats =
        [dtype_of(0_f64), dtype_of(0_f32), dtype_of(f16::ZERO), dtype_of(bf16::ZERO), dtype_of(true)];
    assert_eq!(floats, [DType::F64, DType::F32, DType::F16, DType::Bf16, DType::Bool]);
    assert_eq!(
        [dtype_of(0_i8), dtype_of(0_i16), dtype_of(0_i32), dtype_of(0_i64)],
        [DType::I8, DType::I16, DType::I32, DType::I64]
    );
    assert_eq!(
        [dtype_of(0_u8), dtype_of(0_u16), dtype_of(0_u32), dtype_of(0_u64)],
        [DType::U8, DType::U16, DType::U32, DType::U64]
    );
    for dtype in [DType::F8E4M3, DType::F8E5M2] {
        assert_eq!(dtype.to_string().parse(), Ok(dtype));
    }
    for rule in [
        Rule::Standard,
        Rule::Numpy,
        Rule::Torch,
        Rule::Nnapi,
        Rule::Kleidiai,
        Rule::Polygraphy,
        Rule::Nnfw,
        Rule::Ulp,
    ] {
        assert_eq!(rule.to_string().parse(), Ok(rule));
    }
    for preset in [Preset::Strict, Preset::Medium, Preset::Relaxed, Preset::SmallGraph, Preset::LargeGraph] {
        assert_eq!(preset.to_string().parse(), Ok(preset));
    }
    assert_eq!([Value::Float(2.0), Value::Int(2), Value::Bool(true)].map(Value::to_f64), [2.0, 2.0, 1.0]);

    let (expected, actual) = (array![1.0_f32, 2.0], array![1.0_f32, 2.5]);
    assert_close!(actual, expected, atol = 1.0, rtol = 0.0);
    assert_close!(actual, expected, Criteria::new().custom(NoSignChange));
    assert_close_at(&actual, &expected, &Criteria::new().rule(Rule::Ulp).ulps(1 << 30));
    let criteria =
        Criteria::new().rule(Rule::Nnapi).preset(Preset::Strict).ratio(0.0).max_mismatches(1).max_error(1.0);
    let criteria = criteria.bias(1.0).mse(1.0).equal_nan(true).region(":").exact(false);
    let Report { schema, passed, tensors, notes, .. } = compare(&expected, &actual, &criteria).unwrap();
    assert_eq!((schema, passed, notes), (1_u32, true, Vec::<String>::new()));

    let tensor: TensorReport = tensors[0].clone();
    let _: (String, String, Option<String>, bool) = (tensor.name, tensor.run, tensor.reason, tensor.passed);
    let counts: [u64; 4] =
        [tensor.elements, tensor.mismatches, tensor.allowed_mismatches, tensor.hard_failures];
    assert_eq!((counts, tensor.nan_disagreements, tensor.inf_disagreements), ([2, 1, 1, 0], 0_u64, 0_u64));
    let _: ([f64; 4], Option<f64>) =
        ([tensor.mean_error, tensor.rms_error, tensor.sqnr_db, tensor.cosine], tensor.max_steps);
    let Side { dtype, shape, .. } = tensor.expected.or(tensor.actual).unwrap();
    assert_eq!((dtype, shape), (DType::F32, vec![2_usize]));
    let Applied { rule, preset, atol, rtol, ulps, ratio, text, .. } = tensor.criteria.unwrap();
    let _: ([String; 2], Option<String>) = ([rule, text], preset);
    let _: ([Option<f64>; 2], Option<u64>, f64) = ([atol, rtol], ulps, ratio);
    let [Peak { value, index, expected, actual, .. }, _] = [tensor.max_abs, tensor.max_rel];
    assert_eq!(
        (value, index, expected, actual),
        (Value::Float(0.5), Some(vec![1]), Some(Value::Float(2.0)), Some(Value::Float(2.5)))
    );
    let Check { name, value, limit, passed, text, .. } = tensor.checks[0].clone();
    let _: (String, f64, f64, bool, String) = (name, value, limit, passed, text);
    let _: Vec<(&'static str, String)> =
        tensor.warnings.into_iter().map(|Warning { kind, text, .. }| (kind, text)).collect();
    let _: Option<[u64; 2]> =
        tensor.flips.map(|Flips { true_to_false, false_to_true, .. }| [true_to_false, false_to_true]);
    let _: Option<[f64; 2]> =
        tensor.versus_first_run.map(|Ratios { rms_error, max_abs, .. }| [rms_error, max_abs]);
    assert_eq!(tensor.status, Status::Compared);
    assert!(![Status::ShapeMismatch, Status::Missing, Status::Unreadable].contains(&tensor.status));

    let error: Box<dyn std::error::Error + Send + Sync> =
        compare_files("absent", "absent", &criteria).unwrap_err().into();
    assert!(error.to_string().contains("absent"));
}
