use crate::{CONV, Scratch, closeup, npy, root, samples};

const GREATER: &str = "assets/greater/expected.npy assets/greater/actual.npy";
const OPERANDS: &str = "--operands assets/greater/lhs.npy assets/greater/rhs.npy --op";

#[test]
fn real_rounding_noise_is_noise_under_any_tolerance() {
    let runs: String = (0..20).map(|run| format!(" flaky-splitk/run-{run:02}.npy")).collect();
    let inputs = [
        &CONV.replace("assets", "../../../assets"),
        "conv-u8/expected.npy conv-u8/actual.npy",
        "logits-bf16/expected.npy logits-bf16/actual.npy",
        "resnet18-bf16/expected.safetensors resnet18-bf16/actual.pt",
        "resnet18-onnxruntime/expected.npz resnet18-onnxruntime/actual.npz",
        &format!("flaky-splitk/expected.npy{runs}"),
    ];
    let tolerances = [
        "",
        "--atol 0 --rtol 0",
        "--atol 1e-5 --rtol 0",
        "--atol 3e-3 --rtol 0",
        "--atol 0.1 --rtol 0",
        "--atol 0.6 --rtol 0",
        "--atol 0 --rtol 0.1",
    ];
    for (inputs, flags) in inputs.iter().flat_map(|inputs| tolerances.map(|flags| (inputs, flags))) {
        for tensor in closeup(&samples(), &format!("explain {inputs} {flags} --json")).tensors() {
            let nature = &tensor["nature"];
            assert!(
                nature == "noise" || nature == "unknown" && !flags.is_empty(),
                "{} {flags}: {nature} {}",
                tensor["name"],
                tensor["findings"]
            );
        }
    }
}

#[test]
fn every_reported_situation_gets_its_answer() {
    crate::cases::agree("reports", 20);
}

#[test]
fn near_ties_printed_text_and_giant_elements_get_their_answers() {
    crate::cases::agree("edges", 13);
}

#[test]
fn findings_come_with_their_proof() {
    let explain = |fault: &str| {
        closeup(
            &root().join("tests/data/cases/faults"),
            &format!("explain expected0.npy {fault}0.npy --atol 0.019 --rtol 0.016"),
        )
    };
    explain("tail").gives(
        1,
        &["mismatches lie in columns 32 to 40, after the last full tile of 32", "Check the remainder loop."],
    );
    explain("permuted")
        .gives(1, &["read as NHWC, 0 of 4,920 mismatch", "--reshape 1,20,41,6 --permute 0,3,1,2"]);
}

#[test]
fn a_fault_is_named_even_where_the_noise_fails_too() {
    let kinds = [
        "non-finite",
        "unwritten",
        "permuted",
        "shifted",
        "scaled",
        "offset",
        "tail",
        "periodic",
        "slice",
        "outliers",
    ];
    for (kind, set) in kinds.iter().flat_map(|kind| [(kind, 0), (kind, 1)]) {
        for flags in ["", "--atol 0 --rtol 0"] {
            let run = closeup(
                &root().join("tests/data/cases/faults"),
                &format!("explain expected{set}.npy {kind}{set}.npy --json {flags}"),
            );
            assert_eq!(run.tensors()[0]["findings"][0]["kind"], *kind, "{kind}{set} {flags}");
        }
    }
}

#[test]
fn a_transposed_tensor_is_recognised_across_shapes() {
    let (scratch, values) = (Scratch::new(), (0..60).map(|at| (at as f32).sin()).collect::<Vec<_>>());
    let transposed: Vec<_> = (0..60).map(|at| values[at % 6 * 10 + at / 6]).collect();
    scratch.floats("e.npy", &[6, 10], &values).floats("a.npy", &[10, 6], &transposed);
    scratch.run("explain e.npy a.npy").gives(1, &["systematic", "permuted", "0 of 60 mismatch"]);
}

#[test]
fn operands_explain_flips_and_leave_the_verdict() {
    closeup(root(), &format!("explain {GREATER} {OPERANDS} greater --atol 2e-2"))
        .gives(1, &["46 near ties, 0 unexplained", "0.01232", "noise"]);
    closeup(root(), &format!("explain {GREATER} {OPERANDS} greater --precision bf16"))
        .gives(1, &["46 near ties, 0 unexplained in bf16", "noise"]);
    let unstated = closeup(root(), &format!("explain {GREATER} {OPERANDS} greater")).gives(1, &["unknown"]);
    assert!(!unstated.stdout.contains("unexplained"), "{}", unstated.stdout);
    closeup(root(), &format!("check {GREATER} {OPERANDS} less"))
        .gives(1, &["do not reproduce the expected output"]);
    let misfit = "--operands assets/greater/lhs.npy tests/data/samples/logits-bf16/expected.npy --op greater";
    closeup(root(), &format!("check {GREATER} {misfit}")).gives(2, &["does not broadcast"]);
}

#[test]
fn a_planted_flip_with_a_wide_margin_is_unexplained() {
    let (scratch, mut planted) =
        (Scratch::new(), std::fs::read(root().join("assets/greater/actual.npy")).unwrap());
    planted[128 + 45 * 96 + 76] ^= 1;
    let path = scratch.write("planted.npy", planted).path().join("planted.npy");
    let arguments =
        format!("explain assets/greater/expected.npy {} {OPERANDS} greater --atol 2e-2", path.display());
    closeup(root(), &arguments).gives(1, &["46 near ties, 1 unexplained", "systematic", "[0, 0, 45, 76]"]);
}

#[test]
fn quantised_operands_are_compared_as_real_values() {
    let scratch = Scratch::new();
    scratch.write("l.npy", npy("|u1", &[2], &[12, 30])).write("r.npy", npy("|i1", &[], &[4]));
    scratch.write("e.npy", npy("|b1", &[2], &[1, 0])).write("a.npy", npy("|b1", &[2], &[0, 0]));
    scratch
        .run("check e.npy a.npy --operands l.npy r.npy --op equal --lhs-quant 0.5,10 --rhs-quant 0.25,0")
        .gives(1, &["1 near tie", "exact tie"]);
}

#[test]
fn derived_decisions_show_which_changed() {
    let run = closeup(&samples().join("logits-bf16"), "check expected.npy actual.npy --argmax 1")
        .gives(0, &["9 of 62 decisions changed"]);
    assert_eq!(run.stdout.matches("exact tie in actual").count(), 9);
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[3], &[0.75, 0.5, 0.0]).floats("a.npy", &[3], &[0.25, 0.625, 0.1]);
    scratch
        .run("check e.npy a.npy --threshold 0.5")
        .gives(1, &["2 of 3 decisions changed", "widest margin is 0.25 at [0]", "exact tie in expected"]);
}

#[test]
fn the_noise_limit_grows_only_where_errors_accumulate() {
    let nature_of_last = |levels: [f32; 4]| {
        let mut random = fastrand::Rng::with_seed(1);
        let values: Vec<_> = (0..2000).map(|_| 2.0 * random.f32() - 1.0).collect();
        let mut noisy =
            |level: f32| values.iter().map(|value| value + level * 2e-3 * (random.f32() - 0.5)).collect();
        let names = ["a", "b", "c", "d"];
        let shape: &[usize] = &[2000];
        let actual: Vec<_> =
            names.iter().zip(levels).map(|(name, level)| (*name, shape, noisy(level))).collect();
        let scratch = Scratch::new();
        scratch.model("e.npz", &names.map(|name| (name, shape, values.clone()))).model("a.npz", &actual);
        scratch.run("explain e.npz a.npz --precision f16 --json").tensors()[3]["nature"].clone()
    };
    assert_eq!(nature_of_last([1.5, 2.4, 3.6, 5.0]), "noise");
    assert_eq!(nature_of_last([0.3, 0.3, 0.3, 5.0]), "unknown");
}
