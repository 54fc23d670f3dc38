use crate::{CONV, Scratch, closeup, root, samples};

#[test]
fn printed_suggestions_pass_as_printed_under_every_rule() {
    for rule in ["standard", "numpy", "torch", "nnapi", "kleidiai", "polygraphy", "nnfw", "ulp"] {
        let tuned = &closeup(root(), &format!("tune {CONV} --rule {rule} --json")).gives(0, &[]).tensors()[0];
        let suggested = tuned["suggested"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(knob, _)| rule != "ulp" || !knob.ends_with("tol"));
        let flags: String = suggested.map(|(knob, value)| format!(" --{knob} {value}")).collect();
        closeup(root(), &format!("check {CONV} --rule {rule}{flags}")).gives(0, &[]);
    }
}

#[test]
fn each_harness_gets_its_own_syntax() {
    for (flags, line) in [
        ("--rule numpy", "np.testing.assert_allclose(actual, expected, rtol=0.016, atol=0.015)"),
        (
            "--rule numpy --max-mismatches 5",
            "assert np.count_nonzero(~np.isclose(actual, expected, rtol=0.016, atol=0.012, equal_nan=True)) <= 5",
        ),
        (
            "--rule torch",
            "torch.testing.assert_close(actual, expected, rtol=0.016, atol=0.015, check_dtype=False)",
        ),
        ("--rule polygraphy", "CompareFunc.simple(atol=0.022, rtol=0.016)"),
        ("--rule kleidiai", "DefaultMismatchHandler handler(0.022F, 0.016F, 0, 0.0F);"),
        ("--rule nnapi", ".float16 = {.atol = 0.015f, .rtol = 0.016f, .bias = "),
        ("", "closeup::assert_close!(actual, expected, atol = 0.015, rtol = 0.016);"),
    ] {
        closeup(root(), &format!("tune {CONV} --margin 1 {flags}")).gives(0, &[line]);
    }
}

#[test]
fn booleans_get_a_ratio() {
    closeup(root(), "tune assets/greater/expected.npy assets/greater/actual.npy --margin 0%")
        .gives(0, &["ratio 6.3e-4"]);
}

#[test]
fn it_says_why_no_tolerance_can_pass() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[2], &[1.0, 2.0]).floats("nan.npy", &[2], &[1.0, f32::NAN]).floats(
        "long.npy",
        &[3],
        &[1.0; 3],
    );
    scratch.run("tune e.npy nan.npy").gives(1, &["no tolerance can pass", "NaN"]);
    scratch.run("tune e.npy nan.npy --max-mismatches 1").gives(0, &[]);
    scratch.run("tune e.npy long.npy").gives(1, &["the shapes differ"]);
    scratch.run("tune e.npy e.npy --region :1").gives(1, &["region check"]);
}

#[test]
fn it_warns_before_covering_a_bug() {
    let text = closeup(&root().join("tests/data/cases/faults"), "tune expected0.npy tail0.npy")
        .gives(0, &["systematic", "columns 32 to 40"])
        .stdout;
    assert!(text.find("warning") < text.find("suggested"));
}

#[test]
fn the_file_that_it_writes_makes_check_pass() {
    let scratch = Scratch::new();
    let file = scratch.path().join("tuned.toml").display().to_string();
    for (folder, inputs) in [
        ("resnet18-bf16", "expected.safetensors actual.pt"),
        ("flaky-splitk", "expected.npy run-00.npy run-01.npy"),
    ] {
        let folder = samples().join(folder);
        closeup(&folder, &format!("tune {inputs} --rule torch --write {file}")).gives(0, &[]);
        closeup(&folder, &format!("check {inputs} --config {file} -v")).gives(0, &["torch"]);
    }
}
