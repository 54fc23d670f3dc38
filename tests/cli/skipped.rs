//! What is not compared never passes in silence.

use crate::cases::agree;
use crate::{Scratch, closeup, npy, root};

fn case_file(name: &str) -> Vec<u8> {
    std::fs::read(root().join("tests/data/cases").join(name)).unwrap()
}

#[test]
fn no_difference_is_skipped_into_a_pass() {
    agree("skipped", 33);
}

#[test]
fn data_that_cannot_be_read_passes_only_if_it_is_equal_or_waived() {
    let scratch = Scratch::new();
    for side in ["e", "a"] {
        scratch
            .floats(&format!("{side}/x.npy"), &[1], &[1.0])
            .write(&format!("{side}/y.mat"), "MATLAB 5.0 MAT 1");
    }
    scratch.run("check e a --strict").gives(0, &["both sides have the same", "y.mat"]);
    scratch
        .write("a/y.mat", "MATLAB 5.0 MAT 2")
        .run("check e a")
        .gives(2, &["a MATLAB file", "--ignore 'y.mat'"]);
    for waiver in ["--ignore y.mat", "--ignore y", "--only x"] {
        scratch.run(&format!("check e a --strict {waiver}")).gives(0, &[]);
    }
}

#[test]
fn strict_refuses_what_is_otherwise_left_out() {
    let scratch = Scratch::new();
    scratch.write("e.json", r#"{"x": [1, 2], "step": 3}"#).write("a.json", r#"{"x": [1, 2]}"#);
    scratch.run("check e.json a.json").gives(0, &["left out", "step"]);
    scratch.run("check e.json a.json --strict").gives(2, &["step", "--ignore"]);
    scratch.run("check e.json a.json --strict --ignore step").gives(0, &[]);
    closeup(
        &root().join("tests/data/cases/skipped"),
        "check attribute.expected.h5 attribute.actual.h5 --strict --ignore a@scale",
    )
    .gives(0, &[]);
    scratch.run("check e.json e.json --rule none").gives(0, &["checks only NaN and Inf"]);
    scratch.run("check e.json e.json --rule none --strict").gives(2, &["give a limit"]);
}

#[test]
fn a_log_is_refused_with_the_command_to_run() {
    let scratch = Scratch::new();
    scratch.write(
        "ci.log",
        "E   AssertionError:\nE   Mismatched elements: 2 / 3\nE    x: array([1., 2., 3.])\n",
    );
    for arguments in ["explain ci.log", "check ci.log ci.log"] {
        scratch.run(arguments).gives(2, &["ci.log", "too little", "closeup capture -- "]);
    }
}

#[test]
fn a_pass_on_text_with_too_few_digits_gets_a_warning() {
    let scratch = Scratch::new();
    scratch.write("a.txt", "tensor([1.2346, 2.7183])").write("whole.txt", "1 2 3");
    scratch.run("check a.txt a.txt").gives(0, &["5 significant digits", "hide an error"]);
    for arguments in ["a.txt a.txt --rtol 1e-3", "whole.txt whole.txt"] {
        assert!(!scratch.run(&format!("check {arguments}")).gives(0, &[]).stdout.contains("significant"));
    }
}

#[test]
fn an_additive_mask_gets_a_warning() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[3], &[1.0; 3]);
    for (hidden, is_additive) in [(f32::NEG_INFINITY, true), (f32::MIN, true), (-1e4, true), (1.0, false)] {
        let run =
            scratch.floats("mask.npy", &[3], &[0.0, 0.0, hidden]).run("check e.npy e.npy --mask mask.npy");
        assert_eq!(run.stdout.contains("looks additive"), is_additive, "{}", run.stdout);
    }
}

#[test]
fn pandas_rows_of_nan_keep_their_places() {
    let scratch = Scratch::new();
    let nan = f32::NAN;
    scratch.floats("e.npy", &[4, 2], &[nan, nan, 1.0, 2.0, nan, nan, nan, nan]);
    for text in ["a,b\n,\n1,2\n,\n,\n", ",a,b\n0,,\n1,1,2\n2,,\n3,,\n", "\t\n1\t2\n\t\n\t\n"] {
        scratch.write("a.csv", text).run("check e.npy a.csv").gives(0, &["read as NaN"]);
    }
    scratch.floats("e.npy", &[3], &[nan, 1.0, nan]);
    scratch.write("a.csv", "x\n\"\"\n1\n\"\"\n").run("check e.npy a.csv").gives(0, &[]);
}

#[test]
fn a_truncated_hdf5_file_is_an_error() {
    let scratch = Scratch::new();
    for name in ["writers/old.h5", "writers/new.h5", "skipped/userblock.h5"] {
        let whole = case_file(name);
        for kept in [whole.len() - 1, whole.len() * 3 / 4] {
            scratch.write("a.h5", &whole[..kept]).run("check a.h5 a.h5").gives(2, &["truncated"]);
        }
    }
}

#[test]
fn a_damaged_hdf5_shape_is_refused_before_anything_is_copied() {
    closeup(&root().join("tests/data/cases/writers"), "check unwritten.h5 unwritten.h5")
        .gives(2, &["more than the file can hold"]);
}

#[test]
fn a_dataset_with_a_damaged_header_does_not_vanish() {
    let scratch = Scratch::new();
    let mut bytes = case_file("writers/linked.h5");
    // The header of a dataset starts with its version, and its first message is its shape.
    let is_header =
        |bytes: &[u8]| bytes[..2] == [1, 0] && bytes[4..8] == [1, 0, 0, 0] && bytes[16..18] == [1, 0];
    let header = bytes.windows(18).rposition(is_header).unwrap();
    bytes[header + 2..header + 4].fill(0);
    bytes[header + 8..header + 12].fill(0);
    scratch.write("a.h5", bytes).run("check a.h5 a.h5").gives(2, &["damaged"]);
}

#[test]
fn an_empty_integer_tensor_can_be_explained_with_a_truth_and_a_baseline() {
    let scratch = Scratch::new();
    scratch.write("z.npy", npy("<i4", &[0], &[]));
    for subcommand in ["explain", "tune"] {
        scratch.run(&format!("{subcommand} z.npy z.npy --truth z.npy --baseline z.npy")).gives(0, &[]);
    }
}
