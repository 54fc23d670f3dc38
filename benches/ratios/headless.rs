//! The subcommands on one large tensor.

use crate::bench::{Bench, F32};
use crate::row::{Unit, row};

const CHECK: Unit = Unit::Run { name: "check", arguments: "check f32-e.npy f32-a.npy" };
const FAILING: &str = "--atol 0 --rtol 0";
/// A further input or check may cost its extra bytes, and half as much again.
const HALF_AGAIN: f64 = 1.5;

pub fn check(bench: &Bench) {
    row(bench, "`check`, f32, passing", &format!("check {F32}"), Unit::Cat, Some(1.0));
    row(bench, "`check`, f32, failing everywhere", &format!("check {F32} {FAILING}"), Unit::Cat, Some(1.25));
}

pub fn cold(bench: &Bench) {
    row(bench, "`check`, f32, from the disk", &format!("check {F32}"), Unit::ColdCat, None);
}

pub fn dtypes_and_layouts(bench: &Bench) {
    for dtype in ["f16", "bf16", "u8", "bool"] {
        row(
            bench,
            &format!("`check`, {dtype}"),
            &format!("check {dtype}-e.npy {dtype}-a.npy"),
            Unit::Cat,
            Some(1.5),
        );
    }
    row(bench, "`check`, c64", "check c64-e.npy c64-a.npy", CHECK, Some(3.0));
    row(bench, "`check`, Fortran against C order", "check f32-e.npy f32-f.npy", Unit::Cat, Some(5.0));
}

pub fn rules(bench: &Bench) {
    for rule in ["numpy", "torch", "nnapi", "kleidiai", "polygraphy", "nnfw", "ulp"] {
        row(
            bench,
            &format!("`check --rule {rule}`"),
            &format!("check {F32} --rule {rule}"),
            CHECK,
            Some(2.0),
        );
    }
}

pub fn containers(bench: &Bench) {
    // A zip's members have checksums to compute.
    for (ending, target) in [("npz", 1.5), ("safetensors", 1.25)] {
        row(
            bench,
            &format!("`check`, .{ending}"),
            &format!("check {}", F32.replace("npy", ending)),
            CHECK,
            Some(target),
        );
    }
}

pub fn extras(bench: &Bench) {
    for (name, flags, target) in [
        ("`--mask`, for each row", "--mask padding-e.npy", HALF_AGAIN),
        ("`--mask`, for each element", "--mask scattered-e.npy", 9.0 / 8.0 * HALF_AGAIN),
        ("`--mask tril`", "--mask tril", HALF_AGAIN),
        ("`--baseline`", "--baseline f32-b.npy", 3.0 / 2.0 * HALF_AGAIN),
        (
            "cosine, PCC, SQNR and NMSE",
            "--min-cosine 0.9 --min-pcc 0.9 --min-sqnr 9 --max-nmse 0.1",
            HALF_AGAIN,
        ),
        ("`--logits`", "--logits -1", 5.0),
    ] {
        let target = (target * 100.0).round() / 100.0;
        row(bench, &format!("`check`, {name}"), &format!("check {F32} {flags}"), CHECK, Some(target));
    }
}

pub fn analyses(bench: &Bench) {
    // `tune` keeps the default rtol, as most people's first try does.
    for (subcommand, failing, target) in [("tune", "--atol 0", 5.0), ("explain", FAILING, 10.0)] {
        for (case, flags) in
            [("passing", ""), ("failing everywhere", failing), ("with a budget of 1%", "--atol 0 --ratio 1%")]
        {
            row(
                bench,
                &format!("`{subcommand}`, {case}"),
                &format!("{subcommand} {F32} {flags}"),
                CHECK,
                Some(target),
            );
        }
    }
}
