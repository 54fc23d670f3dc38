//! Numbers as text: what is read, what is refused, and what the flags do to it.

use crate::Scratch;

const SIX: [f32; 6] = [1.5, -2.0, 3.0, 4.25, 5.0, 6000.0];

fn with_reference() -> Scratch {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[2, 3], &SIX);
    scratch
}

#[test]
fn each_way_of_saving_a_table_gives_the_same_values() {
    let scratch = with_reference();
    for text in [
        "1.5,-2,3\r4.25,5,6e3\r",
        "\"1.5\",\"-2\",\"3\"\n\"4.25\",\"5\",\"6000\"\n",
        "\"1,5\",-2,3\n\"4,25\",5,6000",
        "sep=;\n1,5;-2;3\n4,25;5;6000\n",
        "1,5\t-2\t3\n4,25\t5\t6000\n",
        "  1.5   -2    3  # first\n\n# between\n 4.25    5 6000\n",
        "1.5 | -2 | 3\n4.25 | 5 | 6000\n",
        "1.5 -2 3 4.25\n5 6000\n",
        "1.5, -2, 3, 4.25,\n5, 6000\n",
        "[INFO] layer 7 of the model\nt [s],u [V],w\n1.5,-2,3\n4.25,5,6000\n",
        ",a,b,c\n0,1.5,-2,3\n1,4.25,5,6000\n",
        "\t0\t1\t2\n0\t1.5\t-2\t3\n1\t4.25\t5\t6000\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,3\n\"2\",4.25,5,6000\n",
        "```\n1.5 -2 3\n4.25 5 6.0D+03\n```\n",
        "#pragma once\n/* 2 rows */\nstatic const float out[2][3] =\n{\n  {1.5f, -2, 3u}, // 1\n  {0x1.1p2, 5., 6E3,},\n};\n",
        "logits: tensor([[1.5, -2, 3],\n  [4.25, 5, 6000]], device='cuda:0', grad_fn=<AddBackward0>)\n",
        "tf.Tensor(\n[[1.5 -2. 3.]\n [4.25 5. 6000.]], shape=(2, 3), dtype=float32)\n",
        "((1.5, -2, 3), (4.25, 5, 6000))",
        "{\"out\": [[\"1.5\", -2, 3], [4.25, 5, 6000]], \"note\": \"a ] b\", \"next\": null}",
    ] {
        let run = scratch.write("a.txt", text).run("check e.npy a.txt --atol 0 --rtol 0");
        assert_eq!(run.code, 0, "{text}\n{}{}", run.stdout, run.stderr);
    }
    let utf16: Vec<u8> =
        "\u{feff}1.5 -2 3\r\n4.25 5 6000\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    scratch.write("redirected", utf16).run("check e.npy redirected").gives(0, &[]);
}

#[test]
fn faults_are_refused_with_their_line() {
    let scratch = Scratch::new();
    for (text, message) in [
        ("1,oops,3\n4,5,6\n", "line 1: `1,oops,3`"),
        ("oops,2\n3,4\n", "line 1: `oops,2`"),
        ("N/A\n1\n2\n", "line 1: `N/A`"),
        ("1\n#N/A\n2\n", "line 2: `#N/A`"),
        (",2,3\n4,5,6\n", "line 1: a value is missing"),
        ("1,2,3\n,\n4,5,6\n", "line 2: 2 numbers"),
        ("m is 1 2\n3 4\n", "line 1: `m is 1 2` holds numbers"),
        ("  1.0e+03 *\n1 2\n", "line 1: `1.0e+03 *` holds numbers"),
        ("a,b,c\n1,2,\n4,5,\n", "line 2: a value is missing"),
        ("1\t2\t3\n4\t\t6\n", "line 2: a value is missing"),
        ("1,2,3\r\n4,5\r\n", "line 2: 2 numbers"),
        ("1 2 3\n4 5\n6 7 8\n", "line 2: 2 numbers"),
        ("1,2\n3,4\nTotal,6\n", "line 3: `Total`"),
        (",a,b\n7,1,2\n9,3,4\n", "line 2: the first column has no header"),
        ("1,234;5\n2;3\n", "line 1: a comma may be"),
        ("1,5;2.5\n", "line 1: a comma may be"),
        ("1,5\n2,05\n", "line 2: the comma may be a decimal comma"),
        ("[[1, 2],\n [3]]", "line 2: a list has 1 element"),
        ("[[1, 2],\n 3]", "line 2: numbers and lists"),
        ("[1,\n, 2]", "line 2: a value is missing"),
        ("[1, null]", "line 1: a value is missing"),
        ("[\"n/a\", 1, 2]", "line 1: `n/a`"),
        ("[[1, 2],\n [3, 4", "line 2: the text ends inside brackets"),
        ("tensor([1.0,  ..., 2.0])", "line 1: `...`"),
        ("1 2 ... 8 9", "line 1: `...`"),
        ("{010, 7}", "octal"),
        ("[1, 2]\n3 4\n", "line 2: numbers follow the brackets"),
        ("[half2(1, 2)]", "followed by more"),
        ("1e999 1", "1e999"),
        ("only\nwords\n", "not a row of numbers"),
        ("1\0\0\0", "name it .bin"),
        (&"[".repeat(200), "limit of 128"),
        (&format!("{}1{}", "[".repeat(65), "]".repeat(65)), "limit is 64"),
    ] {
        let run = scratch.write("a.csv", text).run("check a.csv a.csv");
        assert!(run.code == 2 && run.stderr.contains(message), "{text}\n{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn a_dtype_converts_text_and_never_reads_its_bytes() {
    let scratch = Scratch::new();
    scratch
        .floats("e.npy", &[2], &[0.1, 1.0])
        .write("a.dat", "0.1 1\n")
        .write("bits.h", "{0x3dcccccd, 0x3f800000}");
    scratch.run("check e.npy a.dat --atol 0 --rtol 0").gives(1, &[]);
    scratch.run("check e.npy a.dat --atol 0 --rtol 0 --dtype f32").gives(0, &[]);
    scratch.run("check e.npy bits.h --atol 0 --rtol 0 --dtype f32").gives(0, &["the bits of f32"]);
    scratch.run("check e.npy a.dat --dtype i16").gives(2, &["0.1 at [0] is not a value of i16"]);
}

#[test]
fn only_flat_text_borrows_a_shape() {
    let scratch = with_reference();
    scratch.write("flat.txt", "1.5 -2 3 4.25 5 6000").write("tall.txt", "1.5 -2\n3 4.25\n5 6000\n");
    scratch.run("check flat.txt e.npy").gives(0, &["borrowing the other side's shape"]);
    scratch.run("check e.npy tall.txt").gives(1, &["actual [3, 2]"]);
    scratch.run("check e.npy tall.txt --shape 2x3").gives(0, &[]);
    scratch.run("check e.npy flat.txt --shape 4x2").gives(2, &["--shape", "6 elements"]);
}

#[test]
fn integers_stay_exact_or_say_that_they_did_not() {
    let scratch = Scratch::new();
    scratch.write("e.txt", "1 18446744073709551615").write("a.txt", "1 18446744073709551614");
    scratch.run("check e.txt a.txt").gives(1, &[]);
    scratch.write("e.txt", "9007199254740993 0.5").write("a.txt", "9007199254740992 0.5");
    let report = scratch.run("check e.txt a.txt --json").gives(0, &[]).json();
    assert!(report["left_out"][0].as_str().unwrap().contains("last digits"), "{report}");
}

#[test]
fn a_title_whose_number_differs_is_left_out() {
    let scratch = Scratch::new();
    scratch.write("e.txt", "The model\n[1, 2]\nloss: 0.5\n").write("a.txt", "The model\n[1, 2]\nloss: 0.6\n");
    let run = scratch.run("check e.txt a.txt --json").gives(0, &["The model"]);
    let phrases = ["a.txt (line 3, `loss: 0.6`)", "e.txt (line 3, `loss: 0.5`)"];
    assert_eq!(run.json()["left_out"], serde_json::json!(phrases));
    for flags in ["a.txt a.txt", "e.txt a.txt --ignore text"] {
        scratch.run(&format!("check --strict {flags}")).gives(0, &[]);
    }
}

#[test]
fn too_few_digits_for_the_tolerance_get_a_warning() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[2], &[1.234_567, 2.0]).write("a.txt", "tensor([1.2346, 2.0000])");
    scratch.run("check e.npy a.txt").gives(1, &["5 significant digits"]);
    assert!(!scratch.run("check e.npy a.txt --rtol 1e-3").gives(0, &[]).stdout.contains("significant"));
}

#[test]
fn text_longer_than_the_window_keeps_every_number_and_line() {
    let scratch = Scratch::new();
    // Integers first, so that the first fraction makes them all floats.
    let values: Vec<f32> = (0..90_000).map(|at| at as f32 + if at > 70_000 { 0.5 } else { 0.0 }).collect();
    let words: Vec<_> = values.iter().map(f32::to_string).collect();
    scratch.floats("e.npy", &[values.len()], &values);
    for text in [words.join(","), words.join("\r\n"), format!("[{}]", words.join(", "))] {
        scratch.write("a.txt", text).run("check e.npy a.txt --atol 0 --rtol 0").gives(0, &[]);
    }
    scratch
        .write("a.txt", words.join("\r\n") + "\r\nend")
        .run("check e.npy a.txt")
        .gives(2, &["line 90,001"]);
}

#[test]
fn an_array_of_text_in_a_folder_is_a_tensor_like_any_other() {
    let scratch = Scratch::new();
    for side in ["e", "a"] {
        scratch.floats(&format!("{side}/out.npy"), &[1], &[1.0]).write(&format!("{side}/out.txt"), "1 2 3");
        scratch
            .write(&format!("{side}/log.txt"), format!("{side} took {} s\n", side.as_bytes()[0]))
            .write(&format!("{side}/notes.txt"), "hello");
    }
    scratch.write("e/seed.txt", "7");
    let report = scratch.run("check e a --json").gives(0, &[]).json();
    let left_out = report["left_out"].to_string();
    assert!(
        left_out.contains("seed") && left_out.contains("log.txt") && !left_out.contains("notes"),
        "{left_out}"
    );
    scratch
        .write("e/extra.csv", "1,2")
        .run("check e a")
        .gives(1, &["missing from actual", "--ignore 'extra'"]);
    scratch.write("a/extra.csv", "1,2").write("a/out.txt", "1 2 4").run("check e a").gives(1, &["out.txt"]);
    scratch.run("check e a --slice :2 --dtype i16").gives(0, &[]);
    scratch.write("a/out.txt", "1 2 3\n4 x 6").run("check e a").gives(2, &["out.txt: line 2"]);
}

#[test]
fn trtexecs_export_is_read_although_it_is_not_json() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[1, 3], &[f32::NAN, f32::NEG_INFINITY, 2.0]).write(
        "a.json",
        "[\n  { \"name\" : \"out\"\n  , \"dimensions\" : \"1x3\"\n  , \"values\" : [ -nan, -inf, 2 ]\n  }\n]\n",
    );
    assert_eq!(scratch.run("check e.npy a.json --json").gives(0, &[]).tensors()[0]["name"], "out");
}
