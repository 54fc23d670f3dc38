use fastrand::Rng;
use serde_json::Value;

use crate::{CONV, Scratch, closeup, npy, root, samples};

const GREATER: &str = "assets/greater/expected.npy assets/greater/actual.npy";

fn as_flags(suggested: &Value) -> String {
    let flag = |(name, value): (&String, &Value)| format!(" --{}={value}", name.replace('_', "-"));
    suggested.as_object().unwrap().iter().map(flag).collect()
}

fn random_values(seed: u64, len: usize) -> Vec<f32> {
    let mut random = Rng::with_seed(seed);
    (0..len).map(|_| random.f32() + random.f32() + random.f32() - 1.5).collect()
}

/// `values`, off by a few steps at most.
fn with_noise(values: &[f32], seed: u64) -> Vec<f32> {
    values.iter().zip(random_values(seed, values.len())).map(|(value, noise)| value + 2e-7 * noise).collect()
}

/// `e.npy`, and `noise.npy` and `bug.npy`, whose last 9 of 41 columns are wrong. The folders `e` and `a` have both.
fn noise_and_bug() -> Scratch {
    let expected = random_values(0, 64 * 41);
    let noise = with_noise(&expected, 1);
    let mut bug = noise.clone();
    for (at, wrong) in random_values(2, bug.len()).into_iter().enumerate() {
        if at % 41 >= 32 {
            bug[at] = wrong;
        }
    }
    let scratch = Scratch::new();
    for (names, values) in [
        (&["e.npy", "e/good.npy", "e/bad.npy"][..], &expected),
        (&["noise.npy", "a/good.npy"], &noise),
        (&["bug.npy", "a/bad.npy"], &bug),
    ] {
        for name in names {
            scratch.floats(name, &[64, 41], values);
        }
    }
    scratch
}

#[test]
fn printed_suggestions_pass_as_printed_under_every_rule() {
    for rule in ["standard", "numpy", "torch", "nnapi", "kleidiai", "polygraphy", "nnfw", "ulp", "none"] {
        // Values on both sides of zero are so many steps apart that the steps allow zeros too.
        let force = if rule == "ulp" { "--force" } else { "" };
        let tuned =
            &closeup(root(), &format!("tune {CONV} --rule {rule} --json {force}")).gives(0, &[]).tensors()[0];
        closeup(root(), &format!("check {CONV} --rule {rule}{}", as_flags(&tuned["suggested"])))
            .gives(0, &[]);
    }
}

#[test]
fn each_check_gets_a_limit_that_passes_and_is_not_loose() {
    let folder = samples().join("logits-bf16");
    let inputs = "expected.npy actual.npy --rule none --logits -1";
    for (check, impossible) in [
        ("max-error", 0),
        ("bias", 0),
        ("mse", 0),
        ("min-cosine", 1),
        ("min-pcc", 1),
        ("min-sqnr", 200),
        ("max-nmse", 0),
        ("max-kl", 0),
        ("min-top1", 1),
    ] {
        let run = closeup(&folder, &format!("tune {inputs} --{check} {impossible} --margin 1 --json"));
        let tuned = &run.gives(0, &[]).tensors()[0];
        let key = check.replace('-', "_");
        let limit = tuned["suggested"][&key].as_f64().unwrap();
        assert!(tuned["snippet"].as_str().unwrap().contains(&format!("{key} = ")), "{tuned}");
        closeup(&folder, &format!("check {inputs} --{check} {limit}")).gives(0, &[]);
        let tighter = limit + 0.2 * (f64::from(impossible) - limit);
        closeup(&folder, &format!("check {inputs} --{check} {tighter}")).gives(1, &[]);
    }
}

#[test]
fn without_a_rule_or_a_check_it_picks_a_figure_that_is_defined() {
    let scratch = noise_and_bug();
    scratch.run("tune e.npy noise.npy --rule none").gives(0, &["min_sqnr = "]);
    scratch.run("tune e.npy e.npy --rule none").gives(0, &["max_error = 0.0"]);
}

#[test]
fn a_cap_beside_an_element_test_is_never_loosened() {
    closeup(root(), &format!("tune {CONV} --max-error 0.01")).gives(1, &["max-error check fails"]);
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
        ("--rule polygraphy", "SimpleCompareFunc(atol=0.022, rtol=0.016)"),
        ("--rule kleidiai", "DefaultMismatchHandler handler(0.022F, 0.016F, 0, 0.0F);"),
        ("--rule nnapi", "f, .atol = 0.015f, .rtol = 0.016f}"),
        ("", "closeup::assert_close!(actual, expected, atol = 0.015, rtol = 0.016);"),
    ] {
        closeup(root(), &format!("tune {CONV} --margin 1 {flags}")).gives(0, &[line]);
    }
}

#[test]
fn booleans_get_a_ratio() {
    closeup(root(), &format!("tune {GREATER} --margin 0%")).gives(0, &["ratio 6.3e-4"]);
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
    scratch.run("tune e.npy nan.npy --rule none").gives(1, &["no tolerance can pass", "NaN"]);
    assert_eq!(scratch.run("tune e.npy nan.npy --json").tensors()[0]["advice"], "fix");
    scratch.run("tune e.npy nan.npy --max-mismatches 1").gives(0, &[]);
    scratch.run("tune e.npy long.npy").gives(1, &["the shapes differ"]);
    scratch.run("tune e.npy e.npy --region :1").gives(1, &["region check"]);
}

#[test]
fn a_bug_gets_no_line_to_paste_unless_it_is_forced() {
    let scratch = noise_and_bug();
    let text = scratch.run("tune e.npy bug.npy").gives(0, &["fix", "columns 32 to 40", "--force"]).stdout;
    assert!(!text.contains("assert_close") && !text.contains("passes from"), "{text}");
    assert!(
        !scratch.run("tune e.npy bug.npy --markdown").gives(0, &["**fix:**"]).stdout.contains("assert_close")
    );
    let tuned = &scratch.run("tune e.npy bug.npy --json").gives(0, &[]).tensors()[0];
    assert!(tuned["advice"] == "fix" && tuned["suggested"].is_object() && tuned["snippet"].is_string());

    let forced = scratch.run("tune e.npy bug.npy --force").gives(0, &[]).stdout;
    assert!(forced.find("warning").unwrap() < forced.find("assert_close").unwrap());
}

#[test]
fn the_file_leaves_a_bug_failing_and_says_why() {
    let scratch = noise_and_bug();
    scratch.write("old.toml", "version = 1\natol = 0\nrtol = 0\n[[override]]\nname = 'bad'\natol = 0.125");
    scratch.run("tune e a --config old.toml --write new.toml").gives(1, &["1 noise, 0 doubtful, 1 to fix"]);
    let file = scratch.read("new.toml");
    assert!(
        file.contains("# not tuned: a tolerance would cover a bug") && file.contains("atol = 0.125"),
        "{file}"
    );
    scratch.run("check e a --config new.toml").gives(1, &["1 of 2 tensors fail"]);

    scratch.run("tune e a --write forced.toml --force").gives(0, &[]);
    assert!(scratch.read("forced.toml").contains("# warning: this tolerance would cover"));
    scratch.run("check e a --config forced.toml").gives(0, &[]);

    scratch.run("tune e.npy bug.npy --write lone.toml").gives(1, &[]);
    scratch.run("check e.npy bug.npy --config lone.toml").gives(1, &[]);
}

#[test]
fn operands_turn_doubt_into_advice_to_loosen() {
    let scratch = Scratch::new();
    let file = scratch.path().join("tuned.toml").display().to_string();
    let text = closeup(root(), &format!("tune {GREATER} --write {file}")).gives(0, &["doubtful"]).stdout;
    assert!(text.find("warning").unwrap() < text.find("paste").unwrap());
    assert!(scratch.read("tuned.toml").contains("# warning: these errors may not be noise"));

    let operands = "--operands assets/greater/lhs.npy assets/greater/rhs.npy --op greater --atol 0.02";
    assert_eq!(
        closeup(root(), &format!("tune {GREATER} {operands} --json")).tensors()[0]["advice"],
        "loosen"
    );
}

#[test]
fn a_baseline_sets_the_tolerance_whatever_actual_does() {
    let scratch = noise_and_bug();
    scratch.floats("other.npy", &[64, 41], &with_noise(&random_values(0, 64 * 41), 3));
    let tuned =
        |arguments| scratch.run(&format!("tune e.npy {arguments} --rtol 0 --json")).tensors().remove(0);
    let own = tuned("noise.npy");
    let honest = tuned("other.npy --baseline noise.npy");
    let buggy = tuned("bug.npy --baseline noise.npy");
    assert_eq!([&honest["suggested"], &buggy["suggested"]], [&own["suggested"]; 2]);
    assert_eq!([&honest["meets_baseline"], &buggy["meets_baseline"]], [true, false]);
    assert_eq!([&honest["advice"], &buggy["advice"]], ["loosen", "fix"]);
    scratch.run("tune e.npy bug.npy --baseline noise.npy").gives(0, &["actual does not meet that"]);
    scratch.run("tune e.npy bug.npy --baseline noise.npy --force --write t.toml").gives(1, &[]);
}

#[test]
fn a_mask_hides_its_elements_from_the_tolerance_and_the_advice() {
    let scratch = noise_and_bug();
    let kept: Vec<_> = (0..41).map(|column| u8::from(column < 32)).collect();
    scratch.write("mask.npy", npy("|b1", &[41], &kept));
    let tuned = &scratch.run("tune e.npy bug.npy --mask mask.npy --rule numpy --json").tensors()[0];
    assert!(tuned["advice"] == "loosen" && tuned["suggested"]["atol"].as_f64().unwrap() < 1e-6, "{tuned}");
    assert!(tuned["snippet"].as_str().unwrap().contains("(actual[mask], expected[mask], "));
}

#[test]
fn a_rare_race_is_found_although_noise_fails_more_elements_in_another_run() {
    let scratch = noise_and_bug();
    let expected = random_values(0, 64 * 41);
    let mut raced = expected.clone();
    for at in [100, 777, 2000] {
        raced[at] += 0.5;
    }
    scratch.floats("raced.npy", &[64, 41], &raced);
    let run = "tune e.npy noise.npy raced.npy noise.npy --atol 0 --rtol 0";
    scratch.run(run).gives(0, &["fix", "come and go", "look for a race"]);
    scratch.run("tune e.npy bug.npy bug.npy").gives(0, &["stay in place", "do not depend on timing"]);
}

#[test]
fn a_heavy_tail_gets_more_headroom_and_a_warning() {
    let scratch = Scratch::new();
    let expected = random_values(0, 256);
    let noise = random_values(1, 256);
    scratch.floats("e.npy", &[256], &expected);
    let mut runs = String::new();
    for run in 1..=20 {
        // The quantiles of one over a uniform number, as of a condition number.
        let size = 1e-6 * 21.0 / run as f32;
        let actual: Vec<_> = expected.iter().zip(&noise).map(|(e, noise)| e + size * noise).collect();
        scratch.floats(&format!("{run}.npy"), &[256], &actual);
        runs += &format!(" {run}.npy");
    }
    let tuned = &scratch.run(&format!("tune e.npy{runs} --json")).gives(0, &["heavy-tail"]).tensors()[0];
    assert!(tuned["advice"] != "loosen" && tuned["margin"].as_f64().unwrap() >= 10.0, "{tuned}");
}

#[test]
fn complex_errors_are_moduli() {
    let scratch = Scratch::new();
    scratch.write("e.npy", npy("<c8", &[2], bytemuck::cast_slice(&[3.0_f32, 4.0, 1.0, 0.0])));
    scratch.write("a.npy", npy("<c8", &[2], bytemuck::cast_slice(&[3.0_f32, -4.0, 1.0, 0.0])));
    let run = scratch.run("tune e.npy a.npy --rule numpy --rtol 0 --margin 1 --max-error 9 --force");
    run.gives(0, &["rtol=0.0, atol=8.0)", "np.complex128(actual)"]);
}

#[test]
fn the_file_keeps_a_pairing_by_order() {
    let scratch = noise_and_bug();
    scratch.floats("renamed/first.npy", &[64, 41], &random_values(0, 64 * 41));
    scratch.floats("renamed/second.npy", &[64, 41], &with_noise(&random_values(0, 64 * 41), 1));
    scratch.run("tune e renamed --pair order --atol 0 --rtol 0 --write t.toml").gives(0, &[]);
    assert!(scratch.read("t.toml").contains("actual = \"second\""));
    scratch.run("check e renamed --config t.toml").gives(0, &[]);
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

#[test]
fn a_capture_gets_its_own_statement_back() {
    let scratch = Scratch::new();
    scratch.floats("capture/expected.npy", &[2], &[1.0, 2.0]).floats(
        "capture/actual.npy",
        &[2],
        &[1.0, 2.25],
    );
    scratch.write("capture/tolerances.toml", "version = 1\nrule = 'numpy'\natol = 0\nrtol = 0");
    scratch.write(
        "capture/capture.toml",
        "version = 2\nruns = 1\ntest = 'test_it'\nfunction = 'numpy.allclose'\nfile = 'test.py'\nline = 3\n[call]\n\
         template = 'assert np.allclose(out, ref, rtol={rtol}, atol={atol})'\nactual = 'out'\nexpected = 'ref'",
    );
    let tune = "tune capture --rtol 0 --force";
    scratch.run(tune).gives(0, &["assert np.allclose(out, ref, rtol=0.0, atol=0.5)"]);
    scratch.run(&format!("{tune} --rule torch")).gives(0, &["torch.testing.assert_close(out, ref, "]);
}

#[test]
fn a_tolerance_that_would_pass_zeros_needs_force() {
    let tune = format!("tune {CONV} --margin 10000");
    let text = closeup(root(), &tune).gives(0, &["output of zeros", "--force"]).stdout;
    assert!(!text.contains("assert_close"), "{text}");
    let tuned = &closeup(root(), &format!("{tune} --json")).tensors()[0];
    assert!(tuned["suggested"].is_null() && tuned["snippet"].is_null(), "{tuned}");
    let forced = &closeup(root(), &format!("{tune} --json --force")).tensors()[0];
    assert!(forced["catches"].as_f64().unwrap() >= 1.0 && forced["direction"] == "looser", "{forced}");
}

#[test]
fn a_tighter_tolerance_is_called_that() {
    let scratch = noise_and_bug();
    scratch.run("tune e.npy noise.npy --atol 0.1").gives(0, &["which is tighter", "catches"]);
}

#[test]
fn operands_that_do_not_give_expected_are_warned_of() {
    let operands = "--operands assets/greater/lhs.npy assets/greater/rhs.npy --op less";
    closeup(root(), &format!("tune {GREATER} {operands} --force")).gives(0, &["operands:"]);
}

#[test]
fn the_largest_doubles_get_a_tolerance() {
    let scratch = Scratch::new();
    scratch.write("e.npy", npy("<f8", &[2], bytemuck::cast_slice(&[1e307, 5e306])));
    scratch.write("a.npy", npy("<f8", &[2], bytemuck::cast_slice(&[1.000_000_05e307, 5e306])));
    let tuned = &scratch.run("tune e.npy a.npy --json").gives(0, &[]).tensors()[0];
    scratch.run(&format!("check e.npy a.npy{}", as_flags(&tuned["suggested"]))).gives(0, &[]);
}
