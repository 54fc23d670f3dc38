//! Hostile names, hostile sizes, and an environment that fails.

use std::process::{Command, Stdio};

use crate::{CLOSEUP, CONV, Run, Scratch, command, npy, root};

#[test]
fn names_never_reach_the_output_as_controls_or_markup() {
    let (scratch, name) = (Scratch::new(), "x\u{1b}[2J\u{9b}\u{7}\n|<b>`[a](b)");
    scratch.floats(&format!("e/{name}.npy"), &[1], &[1.0]).floats(&format!("a/{name}.npy"), &[1], &[2.0]);
    scratch.floats("e/other.npy", &[1], &[1.0]).write(&format!("a/torn{name}.npy"), "\u{93}NUMPY");
    for arguments in ["check", "explain -v", "tune", "check --json", "explain --markdown", "tune --markdown"]
    {
        let run = Run::of(command(scratch.path(), &format!("{arguments} e a")).args(["--ignore", "\u{1b}x"]));
        assert!(
            run.code == 2
                && !(run.stdout.clone() + &run.stderr).contains(|c: char| c.is_control() && c != '\n'),
            "{arguments}"
        );
        assert!(
            !arguments.contains("markdown") || !run.stdout.contains("<b>") && !run.stdout.contains("[a]("),
            "{}",
            run.stdout
        );
    }
    assert!(scratch.run("check e a --json").tensors().iter().any(|tensor| tensor["name"] == name));
}

#[test]
fn what_is_past_a_limit_is_refused_under_a_memory_cap() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[1], &[1.0]);
    let deep = format!("deep/{}x.npy", "d/".repeat(70));
    let cases: [(&str, Vec<u8>, &str); 7] = [
        ("header.npy", [&b"\x93NUMPY\x02\x00\xff\xff\xff\xff"[..], &[b' '; 99]].concat(), "limit"),
        ("rank.npy", npy("<f4", &[1; 65], &[0; 4]), "limit is 64"),
        ("huge.npy", npy("<f4", &[1 << 40, 1 << 40], &[]), "limit"),
        ("large.npy", npy("<f4", &[1 << 40], &[]), "truncated"),
        ("nested.npy", npy(&"(".repeat(900), &[1], &[]), "nested"),
        ("header.safetensors", [&[0xff; 7][..], b"\x00{\"a\":1}"].concat(), "header.safetensors"),
        (&deep, Vec::new(), "64 nested folders"),
    ];
    for (name, bytes, message) in cases {
        let script = format!("ulimit -d 262144; exec \"$0\" check e.npy {}", name.split('/').next().unwrap());
        let mut shell = Command::new("sh");
        Run::of(
            shell
                .args(["-c", &script, CLOSEUP])
                .env("RAYON_NUM_THREADS", "2")
                .current_dir(scratch.write(name, bytes).path()),
        )
        .gives(2, &[message]);
    }
}

#[test]
fn a_closed_pipe_keeps_the_verdicts_code() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command(root(), &format!("check {CONV} -v --limit 0"))
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(1), 0));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    Run::of(command(root(), &format!("check {CONV} --atol 1")).stdout(full))
        .gives(2, &["cannot write the output"]);
}

#[test]
fn a_failed_write_leaves_the_old_file_whole() {
    let scratch = Scratch::new();
    let old = b"\x89PNG\r\n\x1a\nold";
    scratch.floats("e.npy", &[1], &[1.0]).write("map.png", old);
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" check e.npy e.npy --png map.png";
    Run::of(Command::new("sh").args(["-c", script, CLOSEUP]).current_dir(scratch.path()))
        .gives(2, &["cannot write map.png"]);
    assert_eq!(
        (std::fs::read(scratch.path().join("map.png")).unwrap(), scratch.path().read_dir().unwrap().count()),
        (old.into(), 2)
    );
}

#[test]
fn an_input_is_never_overwritten() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[1], &[1.0]);
    for flags in ["check --png ./e.npy", "tune --write e.npy"] {
        scratch.run(&format!("{flags} e.npy e.npy")).gives(2, &["is an input"]);
    }
}

#[test]
fn a_folder_may_hold_more_files_than_a_process_has_descriptors() {
    let scratch = Scratch::new();
    (0..300).for_each(|layer| _ = scratch.floats(&format!("e/{layer}.npy"), &[1], &[1.0]));
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -n 32; exec \"$0\" check e e", CLOSEUP]).env("RAYON_NUM_THREADS", "2");
    Run::of(shell.current_dir(scratch.path())).gives(0, &["all 300 tensors pass"]);
}
