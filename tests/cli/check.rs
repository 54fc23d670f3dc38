use serde_json::json;

use crate::{CONV, Run, Scratch, closeup, command, root, samples};

#[test]
fn the_bundled_samples_give_their_known_figures() {
    let report = closeup(root(), &format!("check {CONV} --json")).gives(1, &[]).json();
    let tensor = &report["tensors"][0];
    assert_eq!(
        (&report["schema"], &tensor["status"], &tensor["mismatches"]),
        (&json!(1), &json!("compared"), &json!(3058))
    );
    assert_eq!(tensor["max_abs"]["index"], json!([0, 0, 45, 76]));
    closeup(root(), &format!("{CONV} --atol 0.014422"))
        .gives(1, &["UNMATCHED", "0.142948 at [0, 0, 45, 76]"]);
    closeup(root(), &format!("check --atol 0.014423 {CONV}")).gives(0, &["MATCHED", "PASS"]);
    let flips = "check assets/greater/expected.npy assets/greater/actual.npy";
    closeup(root(), flips).gives(1, &["34 true to false, 12 false to true"]);
    closeup(root(), &format!("{flips} --ratio 1e-3")).gives(0, &[]);
}

#[test]
fn verbose_lists_mismatches_up_to_the_limit() {
    let listed = |flags: &str, variable: &str| {
        let run = Run::of(command(root(), &format!("check {CONV} {flags}")).env("VERBOSE", variable));
        run.stdout.lines().filter(|line| line.trim_start().starts_with(|c: char| c.is_ascii_digit())).count()
    };
    assert_eq!(
        [
            listed("", "0"),
            listed("", "yes"),
            listed("", "2"),
            listed("-v --limit 7", ""),
            listed("-v --limit 0", "")
        ],
        [0, 0, 1000, 7, 3058]
    );
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[2, 2], &[1.0; 4]).floats("a.npy", &[2, 2], &[1.0, 1.0, 4.0, 1.0]);
    scratch
        .run("check e.npy a.npy -v --rule nnfw")
        .gives(1, &["symmetric rel", "2       [1, 0]  1         4       3    0.75"]);
    // What is not zero outside a region is listed too, and so counts among the rest.
    scratch
        .run("check e.npy e.npy -v --limit 1 --region :1,:1")
        .gives(1, &["and 2 more; --limit 0 lists all"]);
}

#[test]
fn numbers_that_json_lacks_are_strings_and_hide_no_finite_error() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[3], &[0.0, 1.0, 1.0]).floats("a.npy", &[3], &[0.25, f32::NAN, f32::INFINITY]);
    let tensor = &scratch.run("check e.npy a.npy --json").tensors()[0];
    assert_eq!(
        [&tensor["max_abs"]["value"], &tensor["max_rel"]["value"], &tensor["nan_disagreements"]],
        [&json!(0.25), &json!("inf"), &json!(1)]
    );
}

#[test]
fn a_flag_that_would_be_ignored_is_refused() {
    for (flags, message) in [
        ("--ulps 3", "means nothing under the standard rule"),
        ("--rule ulp --atol 1", "means nothing under the ulp rule"),
        ("--preset strict", "add --rule nnapi"),
        ("--atol -1", "must be 0 or more"),
        ("--rtol nan", "must be 0 or more"),
        ("--ratio 5", "write 5%"),
        ("--only nothing", "--only"),
        ("--exact nothing", "matches no tensor"),
        ("--scale 0.5", "integer codes"),
        ("--shape 2,3", "raw files"),
        ("--argmax 7", "no axis 7"),
    ] {
        closeup(root(), &format!("check {CONV} {flags}")).gives(2, &[message]);
    }
}

#[test]
fn each_check_reports_its_own_outcome() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[4], &[1.0; 4]).floats("a.npy", &[4], &[1.0, 3.0, 0.0, 5.0]);
    let phrases = [
        "passes     mismatches: 1, 1 allowed",
        "fails      max-error: 2, limit 1",
        "fails      region: 1 non-zero outside, first at [3]",
    ];
    scratch.run("check e.npy a.npy --region :2 --max-mismatches 1 --max-error 1").gives(1, &phrases);
}

#[test]
fn markdown_and_png_carry_the_verdict() {
    let scratch = Scratch::new();
    let picture = scratch.path().join("map.png");
    let run = Run::of(command(root(), &format!("explain {CONV} --atol 5e-3 --markdown --png")).arg(&picture));
    run.gives(
        1,
        &["## FAIL: 244 of 73,728 mismatch", "near-zero", &format!("closeup explain {CONV} --atol 5e-3\n")],
    );
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(std::fs::read(picture).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    let count = |holds: fn(&[u8]) -> bool| pixels.chunks(3).filter(|pixel| holds(pixel)).count();
    assert!(
        count(|pixel| pixel[2] / 2 > pixel[0]) > 100_000 && count(|pixel| pixel[0] / 2 > pixel[2]) > 5000
    );
}

#[test]
fn several_actuals_are_runs() {
    let run = closeup(
        &samples().join("flaky-splitk"),
        "check expected.npy run-00.npy run-01.npy expected.npy --json",
    )
    .gives(1, &[]);
    let ratios: Vec<_> = run
        .tensors()
        .iter()
        .map(|run| (run["passed"].clone(), run["versus_first_run"]["rms_error"].as_f64().unwrap().round()))
        .collect();
    assert_eq!(ratios, [(json!(false), 1.0), (json!(false), 1.0), (json!(true), 0.0)]);
}

#[test]
fn help_names_every_command_in_one_screen_and_the_man_page_has_every_flag() {
    let help = closeup(root(), "--help").gives(0, &[]).stdout;
    assert!(help.lines().count() < 24, "{help}");
    let completions = closeup(root(), "completions bash").stdout;
    let commands: Vec<_> = completions
        .lines()
        .filter_map(|line| line.trim().strip_prefix("closeup,")?.strip_suffix(')'))
        .collect();
    assert!(commands.contains(&"flaky"), "{commands:?}");
    for command in commands.into_iter().filter(|&command| command != "help") {
        assert!(help.contains(&format!("closeup {command}")), "{command} is not in\n{help}");
    }
    closeup(root(), "man").gives(0, &[".TH closeup", "max\\-mismatches"]);
    closeup(root(), "completions zsh").gives(0, &["--zero-point"]);
}
