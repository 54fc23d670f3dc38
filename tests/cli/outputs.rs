//! An output replaces only a file of its own kind, and a tolerance file is updated in place.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use crate::{Scratch, random_values};

const LEN: usize = 4096;

/// The folders `e` and `a`, where `conv` and `head` differ by rounding and `bug` by a factor.
fn folders() -> Scratch {
    let scratch = Scratch::new();
    let expected = random_values(1, LEN);
    let rounded: Vec<_> = expected.iter().map(|&value| half::f16::from_f32(value).to_f32()).collect();
    let scaled: Vec<_> = expected.iter().map(|value| 1.5 * value).collect();
    for (name, actual) in [("conv", &rounded), ("head", &rounded), ("bug", &scaled)] {
        scratch.floats(&format!("e/{name}.npy"), &[LEN], &expected);
        scratch.floats(&format!("a/{name}.npy"), &[LEN], actual);
    }
    scratch
}

fn mode(scratch: &Scratch, name: &str) -> u32 {
    scratch.path().join(name).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn a_forgotten_file_name_destroys_no_tensor() {
    let scratch = folders();
    scratch.write("pyproject.toml", "[project]\nname = 'kernels'\n");
    for (arguments, victim, cause) in [
        ("tune e/conv.npy --write a/conv.npy a/head.npy", "a/conv.npy", "no tolerance file"),
        ("check --png e/conv.npy a/conv.npy a/head.npy", "e/conv.npy", "no PNG"),
        ("tune e/conv.npy a/conv.npy --write pyproject.toml", "pyproject.toml", "unknown key `project`"),
    ] {
        let before = std::fs::read(scratch.path().join(victim)).unwrap();
        scratch.run(arguments).gives(2, &[victim, cause]);
        assert_eq!(std::fs::read(scratch.path().join(victim)).unwrap(), before, "{arguments}");
    }
}

#[test]
fn a_file_of_the_same_kind_is_replaced_and_keeps_its_permissions() {
    let scratch = folders();
    let set_mode =
        |name, mode| std::fs::set_permissions(scratch.path().join(name), Permissions::from_mode(mode));
    for (flag, name) in [("--png", "map.png"), ("--write", "t.toml")] {
        let arguments = format!("tune e/conv.npy a/conv.npy {flag} {name}");
        scratch.write(name, "").run(&arguments).gives(0, &[]);
        set_mode(name, 0o640).unwrap();
        scratch.run(&arguments).gives(0, &[]);
        assert_eq!(mode(&scratch, name), 0o640);
        set_mode(name, 0o444).unwrap();
        scratch.run(&arguments).gives(2, &["read-only"]);
    }
}

#[test]
fn retuning_changes_only_the_thresholds_that_were_tuned() {
    let before = "# Reviewed in March.\nVersion = 1\nratio = '0%'   # no budget\n\n\
                  # The first layer.\n[[override]]\nname = 'conv'\n# It adds in f16.\natol = 1e-9  # too tight\n\n\
                  [[override]]\nmatch = 'other*'\nmask = 'tril'\nmax_error = 1_000\n# The end.\n";
    for config in ["", "--config t.toml"] {
        for line_end in ["\n", "\r\n"] {
            let scratch = folders();
            scratch.write("t.toml", before.replace('\n', line_end));
            let tune = format!("tune e a --ignore bug --write t.toml {config}");
            scratch.run(&tune).gives(0, &[]);
            let after = scratch.read("t.toml");
            let mut lines = after.split(line_end);
            for kept in before.lines() {
                let is_it =
                    |line: &str| line == kept || kept.ends_with("tight") && line.ends_with("  # too tight");
                assert!(lines.any(is_it), "`{kept}` is gone or has moved:\n{after}");
            }
            assert!(!after.contains("1e-9") && after.contains("name = \"head\""), "{after}");
            scratch.run("check e a --ignore bug --config t.toml").gives(0, &[]);
            scratch.run(&tune).gives(0, &[]);
            assert_eq!(scratch.read("t.toml"), after);
        }
    }
}

#[test]
fn a_retuned_tensor_passes_whatever_else_the_file_says() {
    for old in [
        "rule = 'ulp'\nulps = 2\n",
        "override = [{ name = 'conv', atol = 0 }]\n",
        "[[override]]\nname = 'conv'\natol = 0\n[[override]]\nmatch = '*'\natol = 0\nrtol = 0\n",
        "[[override]]\nmatch = 'c*'\nrule = 'ulp'\nulps = 0\n",
    ] {
        let scratch = folders();
        scratch.write("t.toml", format!("version = 1\n{old}"));
        scratch.run("tune e a --only conv --write t.toml").gives(0, &[]);
        let run = scratch.run("check e a --only conv --config t.toml");
        assert_eq!(run.code, 0, "{}{}{}", scratch.read("t.toml"), run.stdout, run.stderr);
    }
}

#[test]
fn another_rule_leaves_the_other_entries_their_meaning() {
    let scratch = folders();
    scratch.write("t.toml", "version = 1\nrule = 'ulp'\n[[override]]\nname = 'head'\nulps = 1e9\n");
    scratch.run("tune e a --only conv --rule torch --write t.toml").gives(0, &[]);
    scratch.run("check e a --ignore bug --config t.toml").gives(0, &[]);
}

#[test]
fn the_remark_on_a_bug_goes_once_it_is_mended() {
    let scratch = folders();
    for only in ["", "", "--only conv"] {
        scratch.run(&format!("tune e a --write t.toml {only}"));
        assert_eq!(scratch.read("t.toml").matches("name = \"bug\"\n# not tuned").count(), 1);
        assert_eq!(scratch.read("t.toml").matches("not tuned").count(), 1);
    }
    std::fs::copy(scratch.path().join("a/conv.npy"), scratch.path().join("a/bug.npy")).unwrap();
    scratch.run("tune e a --write t.toml").gives(0, &[]);
    assert!(!scratch.read("t.toml").contains("not tuned"));
}

#[test]
fn a_file_that_withholds_a_tolerance_for_a_bug_does_not_pass_it() {
    let scratch = folders();
    scratch.run("tune e a --rule none --write t.toml").gives(1, &[]);
    scratch.run("check e a --config t.toml").gives(1, &["no rule or limit applies", "--ignore 'bug'"]);
    scratch.run("check e a --config t.toml --ignore bug").gives(0, &[]);
}
