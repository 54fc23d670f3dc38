//! The screen in a real pseudo-terminal.

use std::process::Command;

use vt100::{Color, MouseProtocolMode};

use crate::pty::{ATTRIBUTES, Terminal};
use crate::{CLOSEUP, CONV, Run, Scratch, root};

fn open(folder: &std::path::Path, arguments: &str) -> Terminal {
    Terminal::spawn(CLOSEUP, &arguments.split(' ').collect::<Vec<_>>(), folder, (150, 36))
}

impl Terminal {
    fn wait_for(&mut self, phrases: &[&str]) {
        self.wait_until(|screen| phrases.iter().all(|phrase| screen.contains(phrase)));
    }

    /// How often the program has written `sequence`.
    fn count(&self, sequence: &str) -> usize {
        String::from_utf8_lossy(&self.written).matches(sequence).count()
    }

    fn is_restored(&self) -> bool {
        let screen = self.parser.screen();
        !screen.alternate_screen()
            && !screen.hide_cursor()
            && !screen.bracketed_paste()
            && screen.mouse_protocol_mode() == MouseProtocolMode::None
    }
}

#[test]
fn quitting_prints_the_verdict_and_a_command_that_gives_it() {
    let mut terminal = open(root(), &format!("{CONV} --slice :,:4"));
    terminal.wait_for(&["mismatch  FAIL", "Absolute error", "pixel 2×2"]);
    terminal.wait_until_state(|terminal| {
        terminal.parser.screen().cell(10, 25).unwrap().bgcolor() != Color::Default
    });
    assert!(!terminal.is_restored());
    terminal.send(":rule torch\rAAAAAAAAAA");
    terminal.wait_for(&["atol  0.02", "PASS"]);
    terminal.send("q");
    assert!(terminal.finish() == 0 && terminal.is_restored());
    let text = terminal.text();
    let (verdict, command) = text.trim().split_once('\n').unwrap();
    assert_eq!(command, format!("closeup check {CONV} --slice :,:4 --rule torch --atol 0.02"));
    Run::of(Command::new(CLOSEUP).args(command.split(' ').skip(1)).current_dir(root())).gives(0, &[verdict]);
}

#[test]
fn signals_restore_the_terminal() {
    for (signal, code) in [("TERM", 143), ("HUP", 129), ("INT", 130)] {
        let mut terminal = open(root(), CONV);
        terminal.wait_for(&["FAIL"]);
        Run::of(
            Command::new("sh")
                .arg("-c")
                .arg(format!("kill -{signal} {}", terminal.child.process_id().unwrap())),
        )
        .gives(0, &[]);
        assert!(terminal.finish() == code && terminal.is_restored(), "{signal}");
    }
}

#[test]
fn ctrl_z_gives_the_shell_its_terminal_and_fg_takes_it_back() {
    let mut terminal = Terminal::spawn("bash", &["--norc", "--noprofile", "-i"], root(), (150, 36));
    // The wrapper must stop too, or the shell would go on waiting for it.
    terminal.send(&format!("sh -c \"'{CLOSEUP}' {CONV}; true\"\r"));
    terminal.wait_for(&["mismatch  FAIL"]);
    terminal.send("\x1a");
    terminal.wait_for(&["Stopped"]);
    assert!(!terminal.parser.screen().alternate_screen());
    terminal.send("fg\r");
    terminal.wait_for(&["mismatch  FAIL", "Absolute error"]);
    terminal.send("\x03");
    terminal.wait_for(&["FAIL: 3,058"]);
    assert!(!terminal.parser.screen().alternate_screen());
}

#[test]
fn a_bad_input_gets_its_message_on_a_restored_terminal() {
    let mut terminal = open(root(), "missing.npy Cargo.toml");
    assert!(
        terminal.finish() == 2
            && terminal.is_restored()
            && terminal.text().contains("missing.npy: no such file")
    );
}

#[test]
fn a_rerun_is_reloaded_and_a_torn_file_gives_no_verdict() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[2, 2], &[1.0; 4]).floats("a.npy", &[2, 2], &[2.0; 4]);
    let mut terminal = open(scratch.path(), "e.npy a.npy");
    terminal.wait_for(&["4 of 4 mismatch"]);
    terminal.send(":atol 0.5\r3");
    terminal.wait_for(&["Worst elements"]);
    scratch.floats("a.npy", &[2, 2], &[1.0]);
    terminal.wait_for(&["NO VERDICT", "truncated"]);
    scratch.floats("a.npy", &[2, 2], &[1.25; 4]);
    terminal.wait_for(&["0 of 4 mismatch  PASS", "Worst elements", "atol  0.5"]);
}

#[test]
fn the_screen_exports_what_it_shows() {
    let (scratch, inputs) =
        (Scratch::new(), CONV.replace("assets", &root().join("assets").to_string_lossy()));
    let mut terminal = open(scratch.path(), &inputs);
    terminal.wait_for(&["FAIL", "pixel"]);
    terminal.send("AAA:go 0,1,16,67\rs++++");
    for (key, file) in [
        ("P", "closeup-1.png"),
        ("M", "closeup-1.md"),
        ("W", "closeup-1.toml"),
        ("X", "closeup-1-expected.npy"),
    ] {
        terminal.wait_for(&["passes from"]);
        terminal.send(key);
        terminal.wait_for(&[&format!("Saved {file}")]);
    }
    scratch
        .run("check closeup-1-expected.npy closeup-1-actual.npy --config closeup-1.toml -v")
        .gives(1, &["atol 1e-4", "-0.08611313"]);
    assert!(std::fs::read_to_string(scratch.path().join("closeup-1.md")).unwrap().contains("--atol 1e-4"));
}

#[test]
fn the_patch_of_the_suggested_rows_is_that_of_audit() {
    let (scratch, folder) = (Scratch::new(), root().join("tests/data/suite"));
    let path = scratch.path().join("tolerances.patch");
    let mut terminal = open(&folder, "green");
    terminal.wait_for(&["2 loose"]);
    terminal.send("C");
    terminal.wait_for(&["no row has changed"]);
    terminal.send(&format!("g:patch {}\r", path.display()));
    terminal.wait_for(&["2 of 2 changed rows"]);
    let audit =
        Command::new(CLOSEUP).args(["audit", "green", "--diff"]).current_dir(folder).output().unwrap();
    assert_eq!(std::fs::read(path).unwrap(), audit.stdout);
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_that_is_lost_without_a_signal_ends_the_program() {
    let pty = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
    let tty =
        || std::fs::File::options().read(true).write(true).open(pty.master.tty_name().unwrap()).unwrap();
    let mut command = Command::new("timeout");
    command
        .args(["-s", "KILL", "60", "setsid", CLOSEUP])
        .args(CONV.split(' '))
        .current_dir(root())
        .env("TERM", "xterm");
    let mut child = command.stdin(tty()).stdout(tty()).spawn().unwrap();
    std::io::Read::read_exact(&mut pty.master.try_clone_reader().unwrap(), &mut [0; 500]).unwrap();
    drop(pty);
    assert!(matches!(child.wait().unwrap().code(), Some(129 | 2)));
}

#[test]
fn each_protocol_can_be_forced_and_no_image_outlives_the_program() {
    for (graphics, image) in [("kitty", "\x1b_Ga=T"), ("sixel", "\x1bP0;1q"), ("iterm2", "\x1b]1337;File=")] {
        let mut terminal = open(root(), &format!("{CONV} --graphics {graphics}"));
        terminal
            .wait_until_state(|terminal| terminal.count(image) > 0 && terminal.text().contains("pixel 1×1"));
        terminal.send("q");
        assert!(terminal.finish() == 0 && terminal.is_restored());
        assert_eq!(terminal.count("\x1b_Ga=d,d=A"), usize::from(graphics == "kitty"));
    }
    let mut terminal = open(root(), &format!("{CONV} --graphics text"));
    terminal.wait_for(&["pixel 2×2"]);
    assert_eq!(terminal.count("\x1b_G"), 0);
}

#[test]
fn replies_and_pastes_are_never_taken_for_keys() {
    let mut terminal = open(root(), CONV);
    terminal.replies = false;
    terminal.wait_for(&["FAIL"]);
    terminal.send("\x1b[200~AAq\x1b[201~\x1b[?62c");
    terminal.wait_for(&["Pasted text is ignored"]);
    // A reply that comes after the terminal's last, as on a link that stalled.
    terminal.send("\x1b_Gi=31;OK\x1b\\R");
    terminal.wait_for(&["rtol  0.02"]);
    terminal.send("\x1b[200~AAq\x1b[201~q");
    assert_eq!(terminal.finish(), 0);
    assert!(terminal.text().trim().ends_with("actual.npy --rtol 0.02"), "{}", terminal.text());
}

#[test]
fn a_reply_that_comes_after_quitting_does_not_reach_the_shell() {
    let script = format!("'{CLOSEUP}' {CONV}; echo ready; read -r line; echo \"got <$line>\"");
    let mut terminal = Terminal::spawn("sh", &["-c", &script], root(), (150, 36));
    terminal.replies = false;
    terminal.wait_for(&["FAIL"]);
    terminal.send("q");
    std::thread::sleep(std::time::Duration::from_millis(300));
    terminal.send(ATTRIBUTES);
    terminal.wait_for(&["ready"]);
    terminal.send("typed\r");
    terminal.wait_for(&["got <"]);
    assert!(terminal.text().contains("got <typed>"), "{}", terminal.text());
}

#[test]
fn a_program_that_is_killed_leaves_a_restored_terminal() {
    let script =
        format!("sh -c 'echo $$ > pid; exec \"$@\"' - '{CLOSEUP}' e.npy e.npy; read -r line; stty -a");
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[4], &[1.0; 4]);
    let mut terminal = Terminal::spawn("sh", &["-c", &script], scratch.path(), (150, 36));
    terminal.wait_for(&["PASS"]);
    Run::of(Command::new("sh").args(["-c", "kill -KILL $(cat pid)"]).current_dir(scratch.path()))
        .gives(0, &[]);
    terminal.wait_for(&["closeup was killed"]);
    assert!(terminal.is_restored());
    terminal.send("\r");
    terminal.wait_for(&[" icanon", " echo "]);
}

#[test]
fn in_a_multiplexer_a_protocol_that_it_lacks_gives_text_and_no_title() {
    let mut arguments = vec!["TERM=screen-256color", CLOSEUP, "--graphics", "kitty"];
    arguments.extend(CONV.split(' '));
    let mut terminal = Terminal::spawn("env", &arguments, root(), (150, 36));
    terminal.wait_for(&["Showing text", "pixel 2×2"]);
    assert_eq!(terminal.count("\x1b_"), 0);
}

#[test]
fn after_random_keys_the_printed_command_gives_the_printed_verdict() {
    let scratch = Scratch::new();
    let expected: Vec<_> = (0..60).map(|at| at as f32 / 7.0 - 4.0).collect();
    let actual: Vec<_> = expected.iter().map(|value| value + 1e-3 * (97.0 * value).sin()).collect();
    scratch.floats("e.npy", &[3, 4, 5], &expected).floats("a.npy", &[3, 4, 5], &actual);
    let commands = [
        ":argmax 1\r",
        ":argmax 7\r",
        ":threshold 0.5\r",
        ":rule none\r",
        ":rule ulp\r",
        ":preset strict\r",
        ":bias off\r",
        ":min-sqnr 70\r",
        ":min-pcc 0.999\r",
        ":max-kl 1\r",
        ":equal-nan off\r",
        "6g",
        "1",
    ];
    let keys = "aAAAArRbBvVeEiIzZdDtTpgu124589FS";
    for seed in 0..10 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut terminal = Terminal::spawn(CLOSEUP, &["e.npy", "a.npy"], scratch.path(), (250, 36));
        terminal.wait_for(&["FAIL"]);
        for _ in 0..25 {
            let key = random.usize(..keys.len());
            terminal.send(if random.u8(..4) == 0 {
                commands[random.usize(..commands.len())]
            } else {
                &keys[key..=key]
            });
        }
        // Going to an index ends any search that could still change a threshold.
        terminal.send(":go 0\r:the-end\r");
        terminal.wait_until(|screen| screen.contains("`the-end`") && !screen.contains("PENDING"));
        terminal.send("q");
        assert_eq!(terminal.finish(), 0);
        let text = terminal.text();
        let (verdict, command) = text.trim().rsplit_once("\ncloseup ").unwrap();
        scratch.run(command).gives(i32::from(verdict.contains("FAIL")), &[verdict]);
    }
}

#[test]
fn a_verdict_is_not_printed_for_a_file_that_has_just_changed() {
    let scratch = Scratch::new();
    scratch.floats("e.npy", &[4], &[1.0; 4]).floats("a.npy", &[4], &[1.0; 4]);
    let mut terminal = open(scratch.path(), "e.npy a.npy");
    terminal.wait_for(&["PASS"]);
    scratch.floats("a.npy", &[4], &[2.0; 4]);
    terminal.send("q");
    assert!(terminal.finish() == 0 && !terminal.text().contains("PASS"), "{}", terminal.text());
}
