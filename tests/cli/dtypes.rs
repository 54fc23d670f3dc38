//! Complex numbers, masks, and scales for blocks.

use crate::{Scratch, npy};

fn complex(scratch: &Scratch, name: &str, values: &[[f32; 2]]) {
    scratch.write(name, npy("<c8", &[values.len()], bytemuck::cast_slice(values)));
}

#[test]
fn complex_errors_on_the_bound_get_the_verdicts_of_numpy_and_torch() {
    crate::cases::agree("complex", 12);
}

#[test]
fn every_rule_sees_an_error_of_phase() {
    let scratch = Scratch::new();
    complex(&scratch, "e.npy", &[[3.0, 4.0], [1.0, 0.0], [0.0, -2.0]]);
    complex(&scratch, "a.npy", &[[3.0, -4.0], [1.0, 0.0], [0.0, -2.0]]);
    for rule in ["standard", "numpy", "torch", "nnapi", "kleidiai", "polygraphy", "nnfw", "ulp"] {
        let tensor =
            &scratch.run(&format!("check e.npy a.npy --json --rule {rule}")).gives(1, &[]).tensors()[0];
        assert_eq!(tensor["mismatches"], 1, "{rule}");
        assert_eq!(tensor["max_abs"]["value"], 8.0, "{rule}");
        assert_eq!(tensor["max_rel"]["value"], 1.6, "{rule}");
        assert_eq!(tensor["max_abs"]["actual"], serde_json::json!([3.0, -4.0]), "{rule}");
    }
    scratch.run("check e.npy a.npy -v").gives(1, &["3+4j", "3-4j"]);
    scratch.run("check e.npy a.npy --argmax 0").gives(2, &["complex"]);
}

#[test]
fn a_real_side_has_an_imaginary_part_of_zero() {
    let scratch = Scratch::new();
    scratch.floats("real.npy", &[3], &[-1.0, 2.0, f32::INFINITY]);
    complex(&scratch, "same.npy", &[[-1.0, 0.0], [2.0, -0.0], [f32::INFINITY, 0.0]]);
    complex(&scratch, "turned.npy", &[[1.0, 0.0], [0.0, 2.0], [f32::INFINITY, 1.0]]);
    for files in ["real.npy same.npy", "same.npy real.npy"] {
        scratch.run(&format!("check {files} --atol 0 --rtol 0")).gives(0, &[]);
    }
    let tensor = &scratch.run("check real.npy turned.npy --json").gives(1, &[]).tensors()[0];
    assert_eq!(tensor["mismatches"], 3);
    assert_eq!(tensor["inf_disagreements"], 1);
}

#[test]
fn masked_elements_leave_the_budget_the_figures_and_the_region() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[8], &[1.0; 8]);
    scratch.floats("a.npy", &[8], &[1.0, 1.0, 1.0, 3.0, f32::NAN, 99.0, 99.0, 99.0]);
    scratch.write("mask.npy", npy("|b1", &[8], &[1, 1, 1, 1, 0, 0, 0, 0]));
    let check = |flags: &str| scratch.run(&format!("check e.npy a.npy --mask mask.npy --json {flags}"));
    let tensor = &check("--ratio 0.24").gives(1, &[]).tensors()[0];
    for (field, value) in [("elements", 4), ("masked", 4), ("mismatches", 1), ("nan_disagreements", 0)] {
        assert_eq!(tensor[field], value, "{field}");
    }
    assert_eq!(tensor["rms_error"], 1.0);
    check("--ratio 0.25 --max-error 2 --region :4").gives(0, &[]);
}

#[test]
fn group_quantised_codes_take_a_scale_and_a_zero_point_for_each_block() {
    const COLUMNS: usize = 22;
    let scratch = Scratch::new();
    let code = |at: usize| (at * 7 % 16) as u8;
    // Blocks of 8, of which the last is short.
    let block = |at: usize| at / COLUMNS * 3 + at % COLUMNS / 8;
    let scales = [0.5, 2.0, 8.0, 0.25, 1.0, 4.0];
    let zero_points = [8.0, 7.0, 0.0, 15.0, 3.0, 8.0];
    let real = |at: usize| (f32::from(code(at)) - zero_points[block(at)]) * scales[block(at)];
    let mut values: Vec<_> = (0..2 * COLUMNS).map(real).collect();
    let packed: Vec<_> = (0..COLUMNS).map(|byte| code(2 * byte) | code(2 * byte + 1) << 4).collect();
    scratch.write("codes.bin", packed).floats("scales.npy", &[2, 3], &scales).floats(
        "zeros.npy",
        &[2, 3],
        &zero_points,
    );
    let check = |values: &[f32], flags: &str| {
        scratch.floats("e.npy", &[2, COLUMNS], values);
        scratch.run(&format!("check e.npy codes.bin --actual-dtype u4 --scale scales.npy --zero-point zeros.npy --rtol 0 {flags}"))
    };
    check(&values, "--atol 0").gives(0, &[]);
    check(&values, "--atol 0 --quant-axis 1 --slice 1:,5:").gives(0, &[]);
    check(&values, "--quant-axis 0").gives(2, &["--scale", "[2, 3]", "axis 1"]);

    scratch.floats("wide.npy", &[1, 21], &[0.0; 21]).write("wide.bin", [0; 21]).floats(
        "three.npy",
        &[1, 3],
        &[1.0; 3],
    );
    scratch
        .run("check wide.npy wide.bin --actual-dtype i8 --scale three.npy")
        .gives(2, &["blocks of 7, or of 8"]);

    // The default atol is each element's own step: 3 is within a step of 8, and not of 2.
    values[20] += 3.0;
    check(&values, "").gives(0, &[]);
    values[15] += 3.0;
    assert_eq!(check(&values, "--json").gives(1, &[]).tensors()[0]["mismatches"], 1);
}

#[test]
fn mx_codes_are_floats_with_a_power_of_two_for_each_block() {
    const FP4: [f32; 8] = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0];
    let scratch = Scratch::new();
    let scales = [0.125, 1024.0];
    let mut values: Vec<_> = (0..64).map(|at| FP4[at % 8] * scales[at / 32]).collect();
    scratch.write("codes.bin", [0x10, 0x32, 0x54, 0x76].repeat(8)).floats("scales.npy", &[1, 2], &scales);
    let check = |values: &[f32], flags: &str| {
        scratch.floats("e.npy", &[1, 64], values);
        scratch
            .run(&format!("check e.npy codes.bin --actual-dtype f4e2m1 --scale scales.npy --rtol 0 {flags}"))
    };
    check(&values, "--atol 0").gives(0, &[]);

    // A step is 2 at the code 6, and 0.5 at the code 1.
    values[39] -= 1.5 * 1024.0;
    check(&values, "").gives(0, &[]);
    values[34] -= 0.75 * 1024.0;
    assert_eq!(check(&values, "--json").gives(1, &[]).tensors()[0]["max_steps"], 1.5);
}
