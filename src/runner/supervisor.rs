//! Runs the command, and passes on the signals that ask it to stop, so that its captures can still be saved.

use std::io::Result;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::staging::Staging;

/// How long a command may take to stop. CI services kill the whole job after about ten seconds.
const GRACE: Duration = Duration::from_secs(5);
/// How often to look whether it has.
const GRACE_STEP: Duration = Duration::from_millis(20);
/// A running command is looked at after each twentieth of its age, within these limits.
const PAUSES_IN_AGE: u32 = 20;
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Whether hangups are ignored, as under `nohup`. A handler would undo that, for the command too.
/// Without `unsafe`, only a child can tell.
fn ignores_hangups() -> bool {
    Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).status().is_ok_and(|status| status.success())
}

/// A shell gives this plus the signal's number for a command that a signal ended.
pub(super) const SIGNAL_CODES: u8 = 128;

fn code_of_signal(signal: i32) -> u8 {
    SIGNAL_CODES + signal as u8
}

fn exit_code(status: ExitStatus) -> u8 {
    status.signal().map(code_of_signal).or(status.code().map(|code| code as u8)).unwrap_or(1)
}

/// Signals the command, and the Pythons under it, since a shell or `make` would leave those running.
fn signal_all(child: &Child, staging: &Staging, signal: Signal) {
    let command = Pid::from_child(child);
    let pythons = staging.process_ids().into_iter().filter_map(Pid::from_raw);
    // An id may have passed to another program since, but hardly to one in this group.
    let ours = pythons.filter(|&id| id != command && getpgid(Some(id)) == Ok(getpgrp()));
    for id in ours.chain([command]) {
        _ = kill_process(id, signal);
    }
}

fn stop(child: &mut Child, staging: &Staging, signal: Signal) -> Result<()> {
    signal_all(child, staging, signal);
    let deadline = Instant::now() + GRACE;
    while child.try_wait()?.is_none() {
        if Instant::now() > deadline {
            signal_all(child, staging, Signal::KILL);
        }
        std::thread::sleep(GRACE_STEP);
    }
    Ok(())
}

pub(super) struct Running {
    child: Child,
    since: Instant,
}

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        Ok(Self { child: command.spawn()?, since: Instant::now() })
    }
}

pub(super) struct Supervisor {
    signals: Signals,
    /// Whether a signal has asked for no more runs.
    pub is_stopped: bool,
}

impl Supervisor {
    pub fn new() -> Result<Self> {
        let signals = Signals::new([SIGINT, SIGTERM])?;
        if !ignores_hangups() {
            signals.add_signal(SIGHUP)?;
        }
        Ok(Self { signals, is_stopped: false })
    }

    /// The command's exit code as a shell would give it, if it has ended.
    pub fn wait_a_little(&mut self, running: &mut Running, staging: &Staging) -> Result<Option<u8>> {
        std::thread::sleep((running.since.elapsed() / PAUSES_IN_AGE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        let status = running.child.try_wait()?;
        let arrived: Vec<_> = self.signals.pending().collect();
        // Ctrl-C has reached the command too, which decides for itself what that means.
        self.is_stopped |= !arrived.is_empty();
        for (number, signal) in [(SIGTERM, Signal::TERM), (SIGHUP, Signal::HUP)] {
            if arrived.contains(&number) {
                if status.is_none() {
                    stop(&mut running.child, staging, signal)?;
                }
                return Ok(Some(code_of_signal(number)));
            }
        }
        Ok(status.map(exit_code))
    }
}
