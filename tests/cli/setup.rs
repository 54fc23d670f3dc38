//! Views, masks, references and logits; and the files and commands that go with a result.

use serde_json::json;

use crate::{CLOSEUP, Run, Scratch, random_values};

#[test]
fn an_override_sets_views_and_a_flag_spares_the_tensors_that_it_does_not_fit() {
    let scratch = Scratch::new();
    let values = || (0..6).map(|value| value as f32).collect::<Vec<_>>();
    scratch.model("e.npz", &[("conv", &[1, 2, 1, 3], values()), ("fc", &[2, 3], values())]);
    scratch
        .model("a.npz", &[("conv", &[1, 1, 3, 2], vec![0., 3., 1., 4., 2., 5.]), ("fc", &[2, 3], values())]);
    scratch
        .run("check e.npz a.npz --permute 0,3,1,2")
        .gives(0, &["does not fit 1 tensor, compared without it: fc"]);
    scratch.run("check e.npz a.npz --permute 0,1,2").gives(2, &["--permute"]);
    scratch.write("t.toml", "version = 1\n[[override]]\nname = 'conv'\nreshape = [1, 3, 1, -1]\npermute = '0,3,2,1'\nslice = '0, 1'");
    let tensors = scratch.run("check e.npz a.npz --config t.toml --json").gives(0, &[]).tensors();
    assert_eq!((&tensors[0]["elements"], &tensors[1]["elements"]), (&json!(3), &json!(6)));
}

fn padded() -> Scratch {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[2, 2, 2], &[1.0; 8]).floats(
        "a.npy",
        &[2, 2, 2],
        &[1., 9., 1., 1., 1., 9., 1., 1.],
    );
    scratch
}

#[test]
fn a_mask_is_aligned_with_either_end_and_refused_where_that_is_ambiguous() {
    let scratch = padded();
    scratch.floats("either.npy", &[2, 2], &[1., 0., 1., 1.]).floats(
        "last.npy",
        &[1, 2, 2],
        &[1., 0., 1., 1.],
    );
    scratch.run("check e.npy a.npy --mask either.npy").gives(2, &["[2, 2, 1] or [1, 2, 2]"]);
    for mask in ["last.npy", "tril", "TRIL"] {
        scratch
            .run(&format!("check e.npy a.npy --mask {mask}"))
            .gives(0, &["0 of 6 mismatch", "masked     2 elements"]);
    }
    scratch.run("check e.npy a.npy --mask triu").gives(1, &["2 of 6 mismatch"]);
    scratch.run("check e.npy a.npy --mask last.npy --slice 1").gives(0, &["0 of 3 mismatch"]);
    scratch
        .write("mask.csv", "1,0\n1,1\n")
        .run("check e.npy a.npy --mask mask.csv --slice 1,...,:")
        .gives(2, &["axes of length 1"]);
}

#[test]
fn a_tolerance_file_finds_its_mask_from_any_folder() {
    let scratch = padded();
    scratch.floats("ci/mask.npy", &[1, 2, 2], &[1., 0., 1., 1.]);
    scratch.run("tune e.npy a.npy --mask ci/mask.npy --write ci/t.toml").gives(0, &[]);
    assert!(scratch.read("ci/t.toml").contains("mask = \"mask.npy\""));
    scratch.run("check e.npy a.npy --config ci/t.toml").gives(0, &["0 of 6 mismatch"]);
}

#[test]
fn a_check_without_its_figure_never_passes_silently() {
    padded().run("check e.npy a.npy --max-kl 1").gives(2, &["--max-kl needs --logits"]);
    padded().run("check e.npy a.npy --max-rms-ratio 2").gives(2, &["needs --truth or --baseline"]);
    let scratch = Scratch::new();
    let layer = |name, value| (name, &[1][..], vec![value]);
    scratch
        .model("e.npz", &[layer("x", 1.0), layer("y", 1.0)])
        .model("a.npz", &[layer("x", 1.5), layer("y", 1.5)]);
    scratch.model("b.npz", &[layer("x", 1.5)]);
    let phrases = ["1 of 2 tensors fail", "the truth or the baseline lacks this tensor"];
    scratch.run("check e.npz a.npz --baseline b.npz --rule none --max-rms-ratio 2").gives(1, &phrases);
}

#[test]
fn an_actual_of_nans_has_no_cosine_and_no_sqnr() {
    let scratch = padded();
    let tensor =
        &scratch.floats("nan.npy", &[2, 2, 2], &[f32::NAN; 8]).run("check e.npy nan.npy --json").tensors()[0];
    assert_eq!((&tensor["cosine"], &tensor["sqnr_db"]), (&json!("nan"), &json!("nan")));
}

#[test]
fn a_lone_tensor_is_matched_by_the_name_that_is_shown() {
    let scratch = padded();
    for name in ["a.npy", "e"] {
        scratch.write("t.toml", format!("version = 1\n[[override]]\nname = '{name}'\natol = 9"));
        scratch.run("check e.npy ./a.npy --config t.toml").gives(0, &["MATCHED    ./a.npy"]);
    }
}

#[test]
fn logits_warn_of_a_harmless_shift_and_of_a_loose_figure() {
    let scratch = Scratch::new();
    let expected: Vec<_> = random_values(0, 400).iter().map(|value| value + 30.0).collect();
    let shifted: Vec<_> = expected.iter().enumerate().map(|(at, value)| value + (at / 20) as f32).collect();
    let noisy: Vec<_> =
        expected.iter().zip(random_values(1, 400)).map(|(value, error)| value + error).collect();
    scratch.floats("e.npy", &[20, 20], &expected).floats("shifted.npy", &[20, 20], &shifted).floats(
        "noisy.npy",
        &[20, 20],
        &noisy,
    );
    scratch
        .run("check e.npy shifted.npy --logits -1")
        .gives(1, &["row-shift", "top-1 agrees in 100% of 20 positions, top-5 in 100%"]);
    scratch
        .run("check e.npy noisy.npy --logits 1 --rule none --min-cosine 0.999")
        .gives(0, &["loose-figure: it passes min-cosine, but", "argmax"]);
    scratch.run("check e.npy noisy.npy --logits 1 --rule none --min-top1 99%").gives(1, &["min-top1 fails"]);
}

#[test]
fn a_figure_that_fails_is_never_rounded_to_its_limit() {
    let scratch = Scratch::new();
    let expected = [1.0, 0.0].repeat(100_000);
    let mut actual = expected.clone();
    actual[1] = 2.0001;
    scratch.floats("e.npy", &[100_000, 2], &expected).floats("a.npy", &[100_000, 2], &actual);
    scratch
        .run("check e.npy a.npy --logits 1 --rule none --min-top1 1 --max-error 2")
        .gives(1, &["min-top1: 0.99999, at least 1", "max-error: 2.0001, limit 2"]);
}

#[test]
fn logits_along_any_axis_give_the_figures_of_the_definition() {
    let scratch = Scratch::new();
    let (expected, actual) = (random_values(0, 3 * 37 * 200), random_values(1, 3 * 37 * 200));
    scratch.floats("e.npy", &[3, 37, 200], &expected).floats("a.npy", &[3, 37, 200], &actual);
    let (mut kls, mut overlap) = (Vec::new(), 0);
    for position in 0..600 {
        let row = |values: &[f32]| {
            (0..37)
                .map(|at| f64::from(values[(position / 200 * 37 + at) * 200 + position % 200]))
                .collect::<Vec<_>>()
        };
        let softmax = |row: &[f64]| {
            row.iter().map(|x| x.exp() / row.iter().map(|x| x.exp()).sum::<f64>()).collect::<Vec<_>>()
        };
        let is_top = |row: &[f64], at: usize| row.iter().filter(|&&other| other > row[at]).count() < 5;
        let (e, a) = (row(&expected), row(&actual));
        kls.push(softmax(&e).iter().zip(softmax(&a)).map(|(p, q)| p * (p / q).ln()).sum::<f64>());
        overlap += (0..37).filter(|&at| is_top(&e, at) && is_top(&a, at)).count();
    }
    let logits = &scratch.run("check e.npy a.npy --logits 1 --json").tensors()[0]["logits"];
    let worst = (0..600).max_by(|&left, &right| kls[left].total_cmp(&kls[right])).unwrap();
    assert_eq!(logits["worst"][0]["index"], json!([worst / 200, worst % 200]));
    for (key, right) in [
        ("kl_mean", kls.iter().sum::<f64>() / 600.0),
        ("kl_max", kls[worst]),
        ("top5", overlap as f64 / 3000.0),
    ] {
        assert!((logits[key].as_f64().unwrap() - right).abs() < 1e-12, "{key}");
    }
}

#[test]
fn no_file_that_was_read_can_be_overwritten() {
    let scratch = padded();
    let header = br#"{"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}"#;
    scratch.write("shard.safetensors", [&(header.len() as u64).to_le_bytes()[..], header, &[0; 4]].concat());
    scratch
        .write("m.safetensors.index.json", r#"{"weight_map":{"w":"shard.safetensors"}}"#)
        .model("a.npz", &[("w", &[1], vec![0.0])]);
    scratch.write("t.toml", "version = 1\n").floats("b.npy", &[2, 2, 2], &[1.0; 8]);
    std::fs::hard_link(scratch.path().join("e.npy"), scratch.path().join("link.png")).unwrap();
    for (arguments, file) in [
        ("tune m.safetensors.index.json a.npz --write", "shard.safetensors"),
        ("check e.npy a.npy --config t.toml --png", "t.toml"),
        ("explain e.npy a.npy --baseline b.npy --png", "b.npy"),
        ("check e.npy a.npy --png", "link.png"),
    ] {
        let before = std::fs::read(scratch.path().join(file)).unwrap();
        scratch.run(&format!("{arguments} {file}")).gives(2, &["is an input"]);
        assert_eq!(std::fs::read(scratch.path().join(file)).unwrap(), before, "{arguments}");
    }
}

#[test]
fn the_command_in_a_markdown_report_gives_that_report() {
    let scratch = Scratch::new();
    let layer = |name, value| (name, &[1][..], vec![value]);
    scratch.model("e.npz", &[layer("-x", 1.0), layer("y", 1.0), layer("z z", 1.0)]);
    scratch.model("a.npz", &[layer("-x", 2.0), layer("y", 1.000_1), layer("z z", 1.0)]);
    for arguments in [
        "tune e.npz a.npz --margin 3 --force --ignore=-x",
        "check e.npz a.npz --only=-* --min-sqnr -3 --argmax -1",
    ] {
        let first = scratch.run(&format!("{arguments} --markdown")).stdout;
        let line = first.lines().rfind(|line| line.starts_with("closeup ")).unwrap();
        assert_eq!(line.matches(" --").count(), arguments.matches(" --").count(), "{line}");
        let script = format!("closeup() {{ \"$0\" \"$@\" --markdown; }}; {line}");
        let again = Run::of(
            std::process::Command::new("sh").args(["-c", &script, CLOSEUP]).current_dir(scratch.path()),
        );
        assert_eq!(again.stdout, first, "{}", again.stderr);
    }
}

#[test]
fn argmax_spares_a_boolean_tensor_among_others() {
    let scratch = Scratch::new();
    for side in ["e", "a"] {
        scratch
            .floats(&format!("{side}/logits.npy"), &[2], &[1.0, 2.0])
            .write(&format!("{side}/flag.npy"), crate::npy("|b1", &[2], &[0, 1]));
    }
    scratch.run("check e a --argmax 0").gives(0, &["0 of 1 decision changed", "compared without it: flag"]);
}

#[test]
fn a_long_listing_loses_no_mismatch_between_its_pages() {
    let scratch = Scratch::new();
    let is_wrong = |at: usize| at >= 40_000 && !at.is_multiple_of(3);
    let actual: Vec<_> = (0..100_000).map(|at| f32::from(is_wrong(at))).collect();
    scratch.floats("e.npy", &[100_000], &[0.0; 100_000]).floats("a.npy", &[100_000], &actual);
    let text = scratch.run("check e.npy a.npy -v --limit 0").stdout;
    let offsets = text.lines().filter_map(|line| line.split_whitespace().next()?.parse::<usize>().ok());
    assert!(offsets.eq((0..100_000).filter(|&at| is_wrong(at))));
}

#[test]
fn the_short_help_fits_one_screen() {
    for subcommand in ["", "check", "explain", "tune", "capture", "flaky"] {
        let help = Run::of(crate::command(crate::root(), &format!("{subcommand} -h")).env("COLUMNS", "80"))
            .gives(0, &["--help"])
            .stdout;
        assert!(help.lines().count() < 24 && help.lines().all(|line| line.chars().count() <= 80), "{help}");
    }
}
