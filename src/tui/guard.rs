//! Restores the terminal if the program is killed or runs out of memory, when none of its own code runs.

use std::io::Write;
use std::process::{Child, Command, Stdio};

/// It waits for a line, and gets none if the program dies. By then it runs in the background, where
/// changing the terminal's modes would stop it unless it ignores SIGTTOU.
const SCRIPT: &str = r#"trap '' TTOU; read -r line || { stty sane </dev/tty; printf '%s' "$1"; }"#;
const MESSAGE: &str = "closeup was killed, perhaps for lack of memory. --only opens fewer tensors.\r\n";

/// A shell that outlives the program, until it is dropped.
pub(super) struct Guard(Child);

impl Guard {
    /// `restoring` is the text that gives the terminal back. Without a shell there is no guard.
    pub fn start(restoring: &str) -> Option<Self> {
        let mut shell = Command::new("sh");
        shell.args(["-c", SCRIPT, "closeup-guard", &format!("{restoring}{MESSAGE}")]);
        shell.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().ok().map(Self)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if let Some(mut input) = self.0.stdin.take() {
            _ = writeln!(input);
        }
        _ = self.0.wait();
    }
}
