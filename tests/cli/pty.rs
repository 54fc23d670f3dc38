//! A program in a real pseudo-terminal. The benchmark uses it too.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

/// Long enough that only a hang reaches it.
const TIMEOUT: Duration = Duration::from_secs(120);

/// The last of the screen's queries, and a plain terminal's reply.
const ATTRIBUTES_QUERY: &str = "\x1b[c";
pub const ATTRIBUTES: &str = "\x1b[?62c";

pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    pub parser: vt100::Parser,
    /// Every byte that the program has written.
    pub written: Vec<u8>,
    /// Whether it replies to the query for its attributes by itself.
    pub replies: bool,
    output: Receiver<Vec<u8>>,
    input: Box<dyn Write + Send>,
    _master: Box<dyn MasterPty + Send>,
}

impl Terminal {
    pub fn spawn(
        program: &str,
        arguments: &[&str],
        folder: &std::path::Path,
        (cols, rows): (u16, u16),
    ) -> Self {
        let pty = native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(arguments);
        command.cwd(folder);
        command.env("TERM", "xterm-256color");
        for name in ["NO_COLOR", "TMUX", "STY", "ZELLIJ"] {
            command.env_remove(name);
        }
        let (mut reader, (sender, output)) = (pty.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                _ = sender.send(bytes[..count].to_vec());
            }
        });
        let (child, input) = (pty.slave.spawn_command(command).unwrap(), pty.master.take_writer().unwrap());
        Self {
            child,
            parser: vt100::Parser::new(rows, cols, 0),
            written: Vec::new(),
            replies: true,
            output,
            input,
            _master: pty.master,
        }
    }

    pub fn send(&mut self, keys: &str) {
        self.input.write_all(keys.as_bytes()).and_then(|()| self.input.flush()).unwrap();
    }

    pub fn text(&self) -> String {
        self.parser.screen().contents()
    }

    fn take_in(&mut self, bytes: &[u8]) {
        self.parser.process(bytes);
        let unread = self.written.len().saturating_sub(ATTRIBUTES_QUERY.len() - 1);
        self.written.extend(bytes);
        if self.replies && String::from_utf8_lossy(&self.written[unread..]).contains(ATTRIBUTES_QUERY) {
            _ = self.input.write_all(ATTRIBUTES.as_bytes());
        }
    }

    pub fn wait_until(&mut self, holds: impl Fn(&str) -> bool) {
        self.wait_until_state(|terminal| holds(&terminal.text()));
    }

    pub fn wait_until_state(&mut self, holds: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + TIMEOUT;
        while !holds(self) {
            let bytes = self.output.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            self.take_in(&bytes.unwrap_or_else(|_| panic!("the screen stayed at:\n{}", self.text())));
            while let Ok(bytes) = self.output.try_recv() {
                self.take_in(&bytes);
            }
        }
    }

    /// Reads the rest of the output, and returns the exit code.
    pub fn finish(&mut self) -> u32 {
        while let Ok(bytes) = self.output.recv_timeout(TIMEOUT) {
            self.take_in(&bytes);
        }
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
    }
}
