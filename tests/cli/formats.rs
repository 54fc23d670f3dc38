//! Binary formats and streams: everything numeric is compared, or said to be left out.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use crate::cases::agree;
use crate::{CLOSEUP, Run, Scratch, closeup, npy, random_values, root};

fn cases(kind: &str) -> PathBuf {
    root().join("tests/data/cases").join(kind)
}

fn case_file(path: &str) -> Vec<u8> {
    std::fs::read(cases(path)).unwrap()
}

fn left_out(run: &Run) -> String {
    run.json()["left_out"].to_string()
}

pub(crate) fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn safetensors(tensors: &[(&str, f32)]) -> Vec<u8> {
    let entry = |(place, (name, _)): (usize, &(&str, f32))| {
        format!(r#""{name}":{{"dtype":"F32","shape":[1],"data_offsets":[{},{}]}}"#, 4 * place, 4 * place + 4)
    };
    let header = format!("{{{}}}", tensors.iter().enumerate().map(entry).collect::<Vec<_>>().join(","));
    let data: Vec<u8> = tensors.iter().flat_map(|(_, value)| value.to_le_bytes()).collect();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
}

#[test]
fn every_new_input_gives_its_true_values() {
    agree("inputs", 80);
}

#[test]
fn packed_buffers_get_kleidiais_verdict() {
    agree("packed", 24);
}

#[test]
fn what_real_writers_save_opens_with_its_values() {
    agree("writers", 26);
}

#[test]
fn a_pt_opens_whatever_the_length_of_its_stem() {
    let scratch = Scratch::new();
    let mut stems = zip::ZipArchive::new(std::fs::File::open(cases("writers/stems.zip")).unwrap()).unwrap();
    stems.extract(scratch.path().join("a")).unwrap();
    for len in 1..=80 {
        scratch.floats(&format!("e/{}.npy", "x".repeat(len)), &[4, 6], &[len as f32; 24]);
    }
    scratch.run("check e a").gives(0, &["all 80 tensors pass"]);
}

#[test]
fn what_cannot_be_compared_is_in_the_last_line_and_the_json() {
    let folder = cases("writers");
    let listed = left_out(&closeup(&folder, "check left-out.pt left-out.pt --json").gives(0, &[]));
    assert!(["pt:seen", "pt:blob", "pt:huge"].iter().all(|name| listed.contains(name)), "{listed}");
    let text = closeup(&folder, "check left-out.pt left-out.pt").stdout;
    assert!(text.lines().last().unwrap().contains("left out"), "{text}");
    closeup(&folder, "check old.h5 new.h5").gives(2, &["a link to another file", "--ignore 'elsewhere'"]);
    closeup(&folder, "check old.h5 new.h5 --ignore elsewhere --strict").gives(0, &[]);
    let listed = left_out(&closeup(&folder, "check old.h5.ref.npz old.h5 --ignore elsewhere --json"));
    assert!(listed.contains("half@scale (an attribute)"), "{listed}");
    assert_eq!(left_out(&closeup(&folder, "check objects-2.pt objects-5.pt --json").gives(0, &[])), "[]");
}

#[test]
fn a_python_number_on_one_side_fails_nothing() {
    let run = closeup(&cases("inputs"), "check scalar-e.pt scalar-e.pt:w --json").gives(0, &[]);
    assert!(left_out(&run).contains("loss"));
}

#[test]
fn a_dtype_flag_never_reinterprets_a_python_number() {
    // As the bits of an f64, the step 3 and the step 4 would be within any tolerance.
    closeup(&cases("inputs"), "check ../formats/nested.pt ../formats/nested.pt --ignore out.1 --dtype f64")
        .gives(2, &["--dtype applies to"]);
}

#[test]
fn a_pt_of_arrays_alone_is_compared_in_a_folder() {
    let scratch = Scratch::new();
    scratch.write("e/x.pt", case_file("inputs/only-arrays-e.pt")).floats("e/y.npy", &[1], &[1.0]);
    scratch.write("a/x.pt", case_file("inputs/only-arrays-a.pt")).floats("a/y.npy", &[1], &[1.0]);
    scratch.run("check e a").gives(1, &["x/logits"]);
}

#[test]
fn a_tensor_that_its_index_lacks_is_compared() {
    let scratch = Scratch::new();
    for (side, stray) in [("e", 1.0), ("a", 2.0)] {
        scratch.write(
            &format!("{side}/m.safetensors.index.json"),
            r#"{"weight_map": {"w": "m-1.safetensors"}}"#,
        );
        scratch.write(&format!("{side}/m-1.safetensors"), safetensors(&[("w", 1.0), ("stray", stray)]));
    }
    scratch.run("check e a").gives(1, &["1 of 2 tensors fail", "m/stray"]);
    scratch.run("check e/m.safetensors.index.json a/m.safetensors.index.json").gives(1, &["stray"]);
}

#[test]
fn a_flipped_bit_in_a_stored_member_never_passes() {
    let scratch = Scratch::new();
    scratch.model("e.npz", &[("x", &[300, 1000], vec![1.0; 300_000])]);
    let mut bytes = std::fs::read(scratch.path().join("e.npz")).unwrap();
    let lowest_byte = 400_000 + bytes.windows(4).position(|bytes| bytes == 1_f32.to_le_bytes()).unwrap();
    bytes[lowest_byte] ^= 1;
    scratch.write("a.npz", bytes);
    for flags in ["", "--slice 0", "--argmax 1", "--reshape 1000,300 --permute 1,0"] {
        scratch.run(&format!("check e.npz e.npz {flags}")).gives(0, &[]);
        scratch.run(&format!("check e.npz a.npz {flags}")).gives(2, &["a.npz:x.npy", "checksum"]);
    }

    let mut bytes = case_file("inputs/scalar-e.pt");
    let loss = bytes.windows(8).position(|bytes| bytes == 0.5_f64.to_be_bytes()).unwrap();
    bytes[loss + 7] ^= 1;
    scratch.write("a.pt", bytes).run("check a.pt a.pt").gives(2, &["checksum"]);
}

#[test]
fn numpys_other_descriptors_are_read_but_a_long_double_is_no_half() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[1], &[-2.0]);
    for (code, data) in [
        ("float32", &(-2_f32).to_le_bytes()[..]),
        (">d", &(-2_f64).to_be_bytes()),
        ("|b", &[0xfe]),
        ("<i4", &(-2_i32).to_le_bytes()),
        ("int64", &(-2_i64).to_le_bytes()),
    ] {
        scratch.write("a.npy", npy(code, &[1], data)).run("check e.npy a.npy").gives(0, &[]);
    }
    scratch.write("a.npy", npy("<f16", &[1], &[0; 2])).run("check e.npy a.npy").gives(2, &["long double"]);
    let two = [npy("|u1", &[1], &[1]), npy("|u1", &[9], &[1])].concat();
    scratch.write("a.npy", two).run("check a.npy a.npy").gives(2, &["array 1", "truncated"]);
}

#[test]
fn pipes_and_gzip_are_read_like_files() {
    let scratch = Scratch::new();
    scratch
        .floats("e.npy", &[2], &[1.0, 2.0])
        .model("m.npz", &[("x", &[2], vec![1.0, 2.0]), ("y", &[1], vec![0.0])]);
    scratch.write("a.csv.gz", [gzipped(b"1\n"), gzipped(b"2\n")].concat());
    scratch.write("a.bin.gz", gzipped(bytemuck::cast_slice(&[1.0_f32, 2.0])));
    let shell = |script: &str| {
        Run::of(Command::new("bash").args(["-c", script, CLOSEUP]).current_dir(scratch.path()))
    };
    shell("\"$0\" check <(cat e.npy) <(echo 1 3)").gives(1, &["1 of 2"]);
    shell("cat a.csv.gz | \"$0\" check e.npy -").gives(0, &[]);
    shell("cat m.npz | \"$0\" check -- e.npy -:x").gives(0, &[]);
    shell("\"$0\" check e.npy a.bin.gz").gives(0, &["raw f32 [2]"]);
    shell("true | \"$0\" check e.npy -").gives(2, &["empty"]);
    shell("head -c 15 a.bin.gz | \"$0\" check e.npy -").gives(2, &["gzip"]);
    shell("\"$0\" check e.npy - --png m.npz < m.npz").gives(2, &[]);

    scratch.floats("e/x.npy", &[1], &[1.0]).write("a/x.npy.gz", gzipped(&npy("|u1", &[1], &[1])));
    scratch.run("check e a").gives(0, &[]);
}

#[test]
fn a_known_format_is_named_and_never_read_as_raw_bytes() {
    let scratch = Scratch::new();
    scratch.floats("e/x.npy", &[4], &[0.0; 4]).floats("a/x.npy", &[4], &[0.0; 4]);
    for (name, bytes, format) in [
        ("model.bin", b"GGUF\x01\0\0\0\0\0\0\0\0\0\0\0", "GGUF version 1"),
        ("saved", b"MATLAB 5.0 MAT-f", "MATLAB"),
        ("a/net.tflite", &[1; 16], "TensorFlow Lite"),
    ] {
        scratch.write(name, bytes).run(&format!("check e/x.npy {name} --dtype f32")).gives(2, &[format]);
    }
    scratch.run("check e a").gives(2, &["TensorFlow Lite", "--ignore 'net.tflite'"]);
}

#[test]
fn trtexecs_dumps_are_read_by_their_names() {
    let scratch = Scratch::new();
    scratch.floats("e/out.0.npy", &[2], &[1.0, 2.0]);
    scratch.write("a/out.0.output.1.2.fp16.raw", [0, 0x3c, 0, 0x40]).write("a/ids.input.1.int32.raw", [0; 4]);
    let run = scratch.run("check e a --json").gives(0, &[]);
    assert!(run.tensors()[0]["name"] == "out.0" && left_out(&run).contains("ids"));
    scratch.run("check a a").gives(0, &["all 2 tensors pass"]);
}

#[test]
fn polygraphys_iterations_are_runs() {
    let folder = cases("writers");
    let tensors =
        closeup(&folder, "check feeds.json:logits runners.json:logits --json").gives(1, &[]).tensors();
    let passed: Vec<_> = tensors.iter().map(|run| run["mismatches"] == 0).collect();
    assert_eq!(passed, [true, false, true, false]);
    closeup(&folder, "check runners.json runners.json:trt").gives(2, &["4 runs", "FILE:RUNNER"]);
}

#[test]
fn external_data_must_lie_beside_its_tensor() {
    let scratch = Scratch::new();
    let mut tensor = case_file("writers/external/x.pb");
    scratch.write("x.pb", &tensor).run("check x.pb x.pb").gives(2, &["weights.bin", "no such file"]);
    let location = tensor.windows(3).position(|bytes| bytes == b"wei").unwrap();
    tensor[location..location + 3].copy_from_slice(b"../");
    scratch.write("x.pb", &tensor).run("check x.pb x.pb").gives(2, &["outside the tensor's folder"]);
}

#[test]
fn a_wrong_packed_layout_is_refused() {
    let run = |flags: &str| {
        closeup(&cases("packed"), &format!("check bias.expected.bin bias.same.bin --dtype f32 {flags}"))
    };
    run("--shape 8x16 --packed block=4x8").gives(2, &["544 bytes", "takes 512"]);
    run("--shape 8x16 --packed block=4x8,sub-block=3x2,bias=f32").gives(2, &["whole number of sub-blocks"]);
    run("--shape 128 --packed block=4x8").gives(2, &["height and width"]);
    run("--shape 8x16 --packed bias=f32").gives(2, &["needs its block"]);
    run("--packed block=4x8").gives(2, &["--shape"]);
    closeup(&cases("inputs"), "check piped.npy piped.npy --dtype f32 --shape 4x6 --packed block=2x2")
        .gives(2, &["--packed applies to raw files"]);
}

#[test]
fn hdf5_with_a_chunk_for_each_row_is_copied_whole() {
    let scratch = Scratch::new();
    let (rows, width) = (1100, 1024);
    let values = random_values(0, rows * width);
    let mut file = hdf5_pure::FileBuilder::new();
    let shape = [rows as u64, width as u64];
    file.create_dataset("x").with_f32_data(&values).with_shape(&shape).with_chunks(&[1, shape[1]]);
    scratch.write("a.h5", file.finish().unwrap()).floats("e.npy", &[rows, width], &values);
    scratch.run("check e.npy a.h5 --atol 0 --rtol 0").gives(0, &[]);
}
