//! GGUF files that are made here. The cases hold each quantised type to the `gguf` package.

use crate::{Scratch, random_values};

const ROW: usize = 256;
const ROWS: usize = 8;
const F32: u32 = 0;
const Q8_0: u32 = 8;
const IQ2_XXS: u32 = 16;
const ALIGNMENT: usize = 32;

fn text(name: &str) -> Vec<u8> {
    [&(name.len() as u64).to_le_bytes(), name.as_bytes()].concat()
}

/// A model with one setting, and tensors of a name, a type and bytes.
fn model(epsilon: f32, tensors: &[(&str, u32, Vec<u8>)]) -> Vec<u8> {
    let mut file = b"GGUF\x03\0\0\0".to_vec();
    file.extend([tensors.len() as u64, 1].map(u64::to_le_bytes).concat());
    file.extend([&text("llama.epsilon")[..], &6_u32.to_le_bytes(), &epsilon.to_le_bytes()].concat());
    let mut data = Vec::new();
    for (name, type_code, bytes) in tensors {
        file.extend(text(name));
        file.extend(2_u32.to_le_bytes());
        file.extend([ROW as u64, ROWS as u64].map(u64::to_le_bytes).concat());
        file.extend(type_code.to_le_bytes());
        file.extend((data.len() as u64).to_le_bytes());
        data.extend(bytes);
        data.resize(data.len().next_multiple_of(ALIGNMENT), 0);
    }
    file.resize(file.len().next_multiple_of(ALIGNMENT), 0);
    [file, data].concat()
}

fn plain(seed: u64) -> Vec<u8> {
    bytemuck::cast_slice(&random_values(seed, ROWS * ROW)).to_vec()
}

/// The same values in Q8_0, with this step between codes.
fn quantised(seed: u64, step: f32) -> Vec<u8> {
    let mut bytes = Vec::new();
    for block in random_values(seed, ROWS * ROW).chunks(32) {
        bytes.extend(closeup::half::f16::from_f32(step).to_le_bytes());
        bytes.extend(block.iter().map(|value| (value / step).round() as i8 as u8));
    }
    bytes
}

#[test]
fn weights_are_ranked_and_quantising_them_is_no_bug() {
    let scratch = Scratch::new();
    let source = [("a", F32, plain(0)), ("b", F32, plain(1)), ("c", F32, plain(2)), ("d", F32, plain(3))];
    scratch.write("source.gguf", model(1e-5, &source));
    let step = 1.0 / 64.0;
    let smaller = [
        ("a", F32, plain(0)),
        ("b", Q8_0, quantised(1, step)),
        ("c", Q8_0, quantised(2, 2.0 * step)),
        ("d", F32, plain(3)),
    ];
    scratch.write("smaller.gguf", model(1e-5, &smaller));
    scratch
        .run("check source.gguf smaller.gguf --rule none --min-sqnr 30")
        .gives(0, &["lost most are c (36 dB), b"]);
    let report = scratch.run("explain source.gguf smaller.gguf --json").gives(1, &[]).json();
    assert!(report["entry"].is_null());
    assert!([1, 2].iter().all(|&nth| report["tensors"][nth]["nature"] == "noise"), "{report}");
}

#[test]
fn a_changed_setting_fails() {
    let scratch = Scratch::new();
    scratch.write("e.gguf", model(1e-5, &[("a", F32, plain(0))]));
    scratch.write("a.gguf", model(1e-3, &[("a", F32, plain(0))]));
    scratch.run("check e.gguf a.gguf").gives(1, &["UNMATCHED  llama.epsilon"]);
}

#[test]
fn a_type_that_cannot_be_decoded_is_named_and_not_passed() {
    let scratch = Scratch::new();
    let with_codes = |code| model(1e-5, &[("a", F32, plain(0)), ("b", IQ2_XXS, vec![code; 66 * ROWS])]);
    scratch.write("e.gguf", with_codes(1)).write("a.gguf", with_codes(2));
    let run = scratch.run("check e.gguf a.gguf");
    assert!(run.code == 2 && run.stdout.contains("IQ2_XXS"), "{}{}", run.stdout, run.stderr);
    scratch.run("check e.gguf a.gguf --ignore b").gives(0, &[]);
    scratch.run("check e.gguf e.gguf").gives(0, &["as both sides have the same bytes: b"]);
    scratch.write("source.gguf", model(1e-5, &[("a", F32, plain(0)), ("b", F32, plain(1))]));
    assert_eq!(scratch.run("check source.gguf a.gguf").code, 2);
}
