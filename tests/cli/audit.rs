use serde_json::Value;

use crate::{Scratch, random_values};

const SOURCE: &str = "int main() {\r\n  CLOSE(out, ref, /*atol=*/2e-7f, 0);\r\n}";
const LEN: usize = 4096;

/// Writes a capture of line 2 of `SOURCE`, whose errors reach `noise`.
fn capture(scratch: &Scratch, folder: &str, atol: f64, noise: f32) {
    let expected = random_values(0, LEN);
    let errors = random_values(1, LEN);
    let actual: Vec<_> = expected.iter().zip(errors).map(|(value, error)| value + noise * error).collect();
    let hash = format!("{:08x}-{}", crc32fast::hash(SOURCE.as_bytes()), SOURCE.len());
    let manifest = format!(
        "version = 3\nruns = 1\ntest = 'Conv.Bias'\nfunction = 'CLOSE'\nfile = 'test.cc'\nline = 2\n\
         source_hash = '{hash}'\n[call]\ntemplate = 'CLOSE(out, ref, {{atol}}, {{rtol}})'"
    );
    scratch
        .floats(&format!("{folder}/001-a-L2/expected.npy"), &[LEN], &expected)
        .floats(&format!("{folder}/001-a-L2/actual.npy"), &[LEN], &actual)
        .write(
            &format!("{folder}/001-a-L2/tolerances.toml"),
            format!("version = 1\natol = {atol:e}\nrtol = 0"),
        )
        .write(&format!("{folder}/001-a-L2/capture.toml"), manifest)
        .write("test.cc", SOURCE);
}

fn only_row(scratch: &Scratch, folders: &str) -> Value {
    let json = scratch.run(&format!("audit {folders} --json")).gives(0, &[]).json();
    assert_eq!(json["assertions"].as_array().unwrap().len(), 1, "{json}");
    json["assertions"][0].clone()
}

#[test]
fn folders_pool_in_every_command_and_the_platform_is_named() {
    let scratch = Scratch::new();
    capture(&scratch, "laptop", 2e-7, 3e-8);
    capture(&scratch, "ci", 2e-7, 3e-7);
    let row = only_row(&scratch, "laptop ci laptop");
    assert_eq!([&row["runs"], &row["failures"]], [2, 1]);
    assert_eq!(row["platforms"][0]["platform"], "ci");
    scratch.run("audit laptop ci").gives(0, &["test.cc:2 depends on the platform"]);
    scratch.run("explain laptop ci").gives(1, &["Conv.Bias at test.cc:2, in ci", "1 of 2"]);
    for tuned in scratch.run("tune laptop ci --json").gives(0, &[]).tensors() {
        assert_eq!(tuned["suggested"]["atol"], row["suggested"]["atol"]);
        assert_eq!(tuned["suggested"]["rtol"], 0.0);
        assert_eq!([&tuned["test"], &tuned["file"], &tuned["direction"]], ["Conv.Bias", "test.cc", "looser"]);
    }
}

#[test]
fn folders_with_other_data_are_compared_and_not_pooled() {
    let scratch = Scratch::new();
    capture(&scratch, "left", 1.0, 0.0);
    capture(&scratch, "right", 1.0, 0.0);
    scratch.floats("left/out.npy", &[1], &[1.0]).floats("right/out.npy", &[1], &[2.0]);
    scratch.run("check left right").gives(1, &["out"]);
}

#[test]
fn the_diff_changes_one_number_and_keeps_the_line_ends() {
    let scratch = Scratch::new();
    capture(&scratch, "ci", 2e-7, 3e-7);
    let atol = only_row(&scratch, "ci")["suggested"]["atol"].as_f64().unwrap();
    let new = format!("+  CLOSE(out, ref, /*atol=*/{atol:e}f, 0);\r\n }}\n\\ No newline at end of file\n");
    scratch.run("audit ci --diff").gives(0, &["--- a/test.cc\n", "@@ -1,3 +1,3 @@", &new]);
    scratch.run("audit ci --markdown").gives(0, &["1 failed, by noise alone", "patched"]);
    assert_eq!(scratch.read("test.cc"), SOURCE);

    scratch.write("test.cc", format!("{SOURCE}\n"));
    let stale = scratch.run("audit ci --diff").gives(0, &[]);
    assert!(stale.stdout.is_empty() && stale.stderr.contains("has changed since"), "{}", stale.stderr);
}

#[test]
fn the_gate_fails_before_the_test_does() {
    let scratch = Scratch::new();
    capture(&scratch, "ci", 1e-3, 9e-4);
    assert_eq!(only_row(&scratch, "ci")["status"], "tight");
    scratch.run("check ci").gives(0, &[]);
    scratch.run("audit ci --max-used 80%").gives(1, &["FAIL", "test.cc:2"]);
    scratch.run("audit ci --max-used 0.95").gives(0, &["PASS"]);
    scratch.run("audit ci --max-used 80").gives(2, &["80%"]);
    scratch.run("audit test.cc").gives(2, &["not a capture folder"]);
}

#[test]
fn an_exact_assertion_and_an_error_beyond_noise_are_never_patched() {
    let scratch = Scratch::new();
    capture(&scratch, "exact", 0.0, 3e-7);
    capture(&scratch, "wrong", 2e-7, 0.05);
    for folder in ["exact", "wrong"] {
        let row = only_row(&scratch, folder);
        assert!(row["status"] == "failing" && row["suggested"].is_null(), "{row}");
    }
    assert!(!scratch.run("tune exact").gives(0, &["the assertion is exact"]).stdout.contains("CLOSE(out"));
    scratch.run("tune exact --force").gives(0, &["CLOSE(out, ref, "]);
}

#[test]
fn folders_of_earlier_versions_are_audited_and_not_patched() {
    let folder = crate::root().join("tests/data/captures");
    crate::closeup(&folder, "audit version-2").gives(0, &["failing", "test_helper"]);
    assert_eq!(crate::closeup(&folder, "audit version-2 --diff").gives(0, &[]).stdout, "");
}
