//! The other shapes that real work has, each against one plain tensor of the same size.

use crate::bench::Bench;
use crate::row::{Unit, row};

const CHECK: Unit = Unit::Run { name: "plain check", arguments: "check plain-e.npy plain-a.npy" };
const TUNE: Unit = Unit::Run { name: "plain tune", arguments: "tune plain-e.npy plain-a.npy" };
const NAMES: Unit =
    Unit::Run { name: "exact names", arguments: "check many-e.npz many-a.npz --config names.toml" };

pub fn measure(bench: &Bench) {
    for (name, arguments, unit, target) in [
        ("`check`, f32 against f16", "check plain-e.npy halves-a.npy", CHECK, 1.2),
        ("`check`, 512 layers", "check layers-e.npz layers-a.npz", CHECK, 2.0),
        ("`explain`, one tensor", "explain plain-e.npy plain-a.npy", CHECK, 8.0),
        ("`explain`, 512 layers", "explain layers-e.npz layers-a.npz", CHECK, 25.0),
        ("`tune`, 512 layers", "tune layers-e.npz layers-a.npz", CHECK, 25.0),
        ("`tune`, a budget of 1%", "tune plain-e.npy plain-a.npy --ratio 1%", TUNE, 1.5),
        ("`tune`, subnormals", "tune tiny-e.npy tiny-a.npy", TUNE, 5.0),
        ("`tune`, i64 above 2^53", "tune wide-e.npy wide-a.npy", TUNE, 8.0),
        ("`--argmax`, 1 row in 20 flips", "check rows-e.npy rows-a.npy --argmax -1", CHECK, 8.0),
        ("`--reshape` of a Fortran file", "check flat-e.npy plain-f.npy --reshape -1", CHECK, 8.0),
        (
            "a scale for each column",
            "check plain-e.npy codes-a.npy --scale columns-e.npy --quant-axis 1",
            CHECK,
            3.0,
        ),
        ("a scale for each block of 32", "check plain-e.npy codes-a.npy --scale blocks-e.npy", CHECK, 5.0),
        ("a scale for each element", "check plain-e.npy codes-a.npy --scale each-e.npy", CHECK, 5.0),
        ("3,000 glob overrides", "check many-e.npz many-a.npz --config globs.toml", NAMES, 5.0),
        ("a million mismatches listed", "check listed-e.npy listed-a.npy -v --limit 0", CHECK, 30.0),
    ] {
        row(bench, name, arguments, unit, Some(target));
    }
}
