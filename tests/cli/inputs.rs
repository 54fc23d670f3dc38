//! Folders, containers, views, quantisation and tolerance files.

use serde_json::Value;

use crate::{Scratch, closeup, npy, samples};

fn column(tensors: &[Value], key: &str) -> Vec<String> {
    tensors.iter().map(|tensor| tensor[key].as_str().unwrap().into()).collect()
}

#[test]
fn models_are_compared_in_running_order() {
    let tensors =
        closeup(&samples().join("resnet18-bf16"), "check expected.safetensors actual.pt --json").tensors();
    assert_eq!(
        column(&tensors, "name").join(" "),
        "stem layer1.0 layer1.1 layer2.0 layer2.1 layer3.0 layer3.1 layer4.0 layer4.1 pool logits"
    );
    let folder = samples().join("resnet18-onnxruntime");
    closeup(&folder, "check expected.npz actual.npz")
        .gives(1, &["6 of 11 tensors fail", "the first failure is layer1.1"]);
    closeup(&folder, "check expected.npz:layer1.1 actual.npz:layer1.1").gives(1, &["48 of 36,864"]);
    closeup(&folder, "check expected.npz actual.npz --ignore layer*").gives(0, &["all 3 tensors pass"]);
}

#[test]
fn one_bad_tensor_hides_no_other_and_never_passes() {
    let scratch = Scratch::new();
    for name in ["e/layer10.npy", "e/layer2.npy", "e/sub/gone.npy", "e/torn.npy", "a/layer10.npy"] {
        scratch.floats(name, &[2], &[1.0, 2.0]);
    }
    scratch
        .write("a/layer2.bin", bytemuck::cast_slice(&[1.0_f32, 2.0]))
        .write("a/torn.npy", npy("<f4", &[2], &[0]))
        .write("a/log.txt", "hello");
    let run = scratch.run("check e a --json").gives(2, &["torn.npy", "truncated"]);
    assert_eq!(column(&run.tensors(), "name"), ["layer2", "layer10", "sub/gone", "torn"]);
    assert_eq!(column(&run.tensors(), "status"), ["compared", "compared", "missing", "unreadable"]);
    scratch.run("check e a --ignore torn").gives(1, &["missing from actual", "log.txt"]);
    scratch.floats("a/layer2.npy", &[2], &[1.0, 2.0]).run("check e a").gives(2, &["both named `layer2`"]);
}

#[test]
fn a_shape_mismatch_suggests_the_flag_that_fits() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[2, 3], &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]).floats(
        "t.npy",
        &[3, 2],
        &[0.0, 3.0, 1.0, 4.0, 2.0, 5.0],
    );
    scratch.floats("padded.npy", &[2, 4], &[0.0, 1.0, 2.0, 9.0, 3.0, 4.0, 5.0, 9.0]).floats(
        "one.npy",
        &[1, 3],
        &[0.0, 1.0, 2.0],
    );
    for (actual, flag) in [("t.npy", "--permute 1,0"), ("padded.npy", "--slice :,:3")] {
        scratch.run(&format!("check e.npy {actual}")).gives(1, &["expected [2, 3]", flag]);
        scratch.run(&format!("check e.npy {actual} {flag}")).gives(0, &[]);
    }
    scratch.run("check e.npy one.npy").gives(1, &["actual [1, 3]"]);
}

#[test]
fn codes_are_compared_with_floats_through_their_scale() {
    let inputs = "../../../assets/conv-bf16/expected.npy conv-u8/actual.npy";
    closeup(&samples(), &format!("check {inputs} --scale 0.29029354 --zero-point 95"))
        .gives(0, &["0.79 quantisation steps"]);
    let scratch = Scratch::new();
    scratch
        .floats("e.npy", &[2, 2], &[1.0, 20.0, 2.4, 40.0])
        .floats("scale.npy", &[2], &[0.1, 10.0])
        .write("a.npy", npy("|i1", &[2, 2], &[10, 2, 20, 4]));
    scratch
        .run("check e.npy a.npy --scale scale.npy --quant-axis 1")
        .gives(1, &["1 of 4 mismatch", "4 quantisation steps"]);
}

#[test]
fn flags_beat_a_tolerance_files_defaults_and_its_overrides_beat_both() {
    let scratch = Scratch::new();
    for (name, actual) in [("conv", 1.5), ("scale", 1.25)] {
        scratch.floats(&format!("e/{name}.npy"), &[1], &[1.0]).floats(
            &format!("a/{name}.npy"),
            &[1],
            &[actual],
        );
    }
    scratch.write("t.toml", "version = 1\natol = 0.3\n[[override]]\nmatch = 'con*'\natol = 0.5\n");
    scratch.run("check e a --config t.toml").gives(0, &[]);
    scratch.run("check e a --config t.toml --atol 0").gives(1, &["1 of 2 tensors fail; the first is scale"]);
    scratch.run("check e a --config t.toml --exact sca* --ratio 1").gives(1, &["exact: 1 differ"]);
    scratch
        .write("t.toml", "version = 1\natoll = 1\n")
        .run("check e a --config t.toml")
        .gives(2, &["t.toml: line 2: unknown key `atoll`"]);
}

#[test]
fn a_masked_argmax_picks_a_kept_element_and_keeps_every_digit() {
    let scratch = Scratch::new();
    let large = 1_i64 << 60;
    scratch
        .write("mask.npy", npy("|b1", &[1, 3], &[0, 1, 1]))
        .floats("inf-e.npy", &[1, 3], &[5.0, f32::NEG_INFINITY, f32::NEG_INFINITY])
        .floats("inf-a.npy", &[1, 3], &[5.0, -1e9, f32::NEG_INFINITY])
        .write("wide-e.npy", npy("<i8", &[1, 3], bytemuck::cast_slice(&[5, large + 1, large])))
        .write("wide-a.npy", npy("<i8", &[1, 3], bytemuck::cast_slice(&[5, large, large + 1])));
    scratch
        .run("check inf-e.npy inf-a.npy --argmax 1 --mask mask.npy")
        .gives(1, &["0 of 1 decision changed"]);
    scratch
        .run("check wide-e.npy wide-a.npy --argmax 1 --mask mask.npy")
        .gives(1, &["1 of 1 decision changed"]);
}
