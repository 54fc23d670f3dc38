//! Flat buffers: a shape for both sides, and padded rows.

use serde_json::json;

use crate::{Scratch, random_values};

#[test]
fn reshape_gives_two_flat_sides_and_their_mask_one_shape() {
    let scratch = Scratch::new();
    let expected = random_values(0, 24);
    let mut actual = expected.clone();
    actual[17] += 1.0;
    let mask: Vec<_> = (0..24).map(|at| f32::from(at != 17)).collect();
    scratch.floats("e.npy", &[24], &expected).floats("a.npy", &[24], &actual).floats("m.npy", &[24], &mask);
    let tensors = scratch.run("check e.npy a.npy --reshape 2,-1,4 --json").gives(1, &[]).tensors();
    assert_eq!(tensors[0]["max_abs"]["index"], json!([1, 1, 1]));
    scratch.run("check e.npy a.npy --reshape 2,3,4 --slice 0").gives(0, &["0 of 12"]);
    scratch.run("check e.npy a.npy --reshape 2,3,4 --mask m.npy").gives(0, &["0 of 23"]);
    scratch.run("check e.npy a.npy --reshape 4,6 --mask tril --truth e.npy").gives(0, &["0 of 10"]);
}

#[test]
fn reshape_never_scrambles_an_expected_with_a_layout_of_its_own() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[4, 6], &random_values(0, 24)).floats("a.npy", &[24], &random_values(0, 24));
    scratch.run("check e.npy a.npy --reshape 6,4").gives(1, &["--permute 1,0 would fit"]);
}

#[test]
fn a_raw_file_may_have_padded_rows() {
    let scratch = Scratch::new();
    let values = random_values(0, 30);
    let padded: Vec<_> = values.chunks(5).flat_map(|row| [row, &[f32::NAN; 3]].concat()).collect();
    scratch.floats("e.npy", &[2, 3, 5], &values).write("e.bin", bytemuck::cast_slice(&values));
    scratch
        .write("a.bin", bytemuck::cast_slice(&padded))
        .write("short.bin", bytemuck::cast_slice(&padded[..45]));
    scratch.run("check e.npy a.bin").gives(2, &["--row-stride 8"]);
    scratch.run("check e.npy a.bin --row-stride 8").gives(0, &["0 of 30", "padding is not compared"]);
    scratch.run("check e.bin short.bin --dtype f32 --shape 6,5 --row-stride 8").gives(0, &["0 of 30"]);
    scratch.run("check e.npy a.bin --row-stride 32").gives(2, &["the stride counts elements"]);
    scratch.run("check e.npy a.bin --row-stride 4").gives(2, &["shorter than a row"]);
    scratch.run("check a.bin a.bin --dtype f32 --row-stride 8").gives(2, &["needs --shape"]);
    scratch.run("check e.npy e.npy --row-stride 8").gives(2, &["applies to raw files"]);
}

#[test]
fn logits_have_the_same_figures_along_any_axis() {
    let scratch = Scratch::new();
    let (positions, entries) = (700, 300);
    for (name, seed) in [("e", 0), ("a", 1)] {
        let values = random_values(seed, positions * entries);
        let transposed: Vec<_> =
            (0..values.len()).map(|at| values[at % positions * entries + at / positions]).collect();
        scratch.floats(&format!("{name}.npy"), &[positions, entries], &values);
        scratch.floats(&format!("{name}t.npy"), &[entries, positions], &transposed);
    }
    let last = &scratch.run("check e.npy a.npy --logits 1 --json").tensors()[0]["logits"];
    let first = &scratch.run("check et.npy at.npy --logits 0 --json").tensors()[0]["logits"];
    assert_eq!((&first["worst"], &first["top1"]), (&last["worst"], &last["top1"]));
    assert!((first["kl_mean"].as_f64().unwrap() - last["kl_mean"].as_f64().unwrap()).abs() < 1e-12);
}
