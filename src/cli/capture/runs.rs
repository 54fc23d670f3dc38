//! Runs the command once or many times, and gathers what the hook says of each run.

use std::io::{Result, Seek};
use std::process::Command;

use super::staging::{Event, Staging};
use super::supervisor::Supervisor;
use crate::cli::console::say;
use crate::cli::progress;
use crate::text::counted;

pub(super) struct Runs<'a> {
    staging: &'a Staging,
    supervisor: &'a mut Supervisor,
    pub events: Vec<Event>,
    /// The exit code of each run that failed.
    pub failures: Vec<u8>,
    count: u32,
}

impl<'a> Runs<'a> {
    pub fn new(staging: &'a Staging, supervisor: &'a mut Supervisor) -> Self {
        Self { staging, supervisor, events: Vec::new(), failures: Vec::new(), count: 0 }
    }

    /// Says whether the run passed.
    pub fn once(&mut self, command: &mut Command) -> Result<bool> {
        let code = self.supervisor.run(command.env("CLOSEUP_RUN", self.count.to_string()), self.staging)?;
        self.count += 1;
        if code != 0 {
            self.failures.push(code);
        }
        let events = self.staging.take_events();
        let is_explained = events.iter().any(|event| matches!(event, Event::Runner | Event::Failure(_)));
        // A script may report a failure by its exit code alone.
        if code != 0 && !is_explained && !self.supervisor.is_stopped {
            self.staging.adopt_undecided()?;
        }
        self.events.extend(events);
        // A process that the command left behind may be in the way, which costs only room.
        _ = self.staging.drop_undecided();
        Ok(code == 0)
    }

    /// Holds back the command's output, apart from that of the first run that fails.
    pub fn repeat(&mut self, command: &mut Command, times: u32) -> Result<()> {
        let bar = progress::bar(times.into(), "run {pos} of {len} {bar:30} {msg}");
        while self.count < times && !self.supervisor.is_stopped {
            bar.tick();
            let mut log = tempfile::tempfile()?;
            let passed = self.once(command.stdout(log.try_clone()?).stderr(log.try_clone()?))?;
            if !passed && self.failures.len() == 1 {
                log.rewind()?;
                bar.suspend(|| _ = std::io::copy(&mut log, &mut std::io::stdout()));
            }
            bar.set_message(format!("{} failed", self.failures.len()));
            bar.inc(1);
            if bar.is_hidden() {
                let outcome = if passed { "passed" } else { "failed" };
                say(format_args!("run {} of {times}: {outcome}", self.count));
            }
        }
        bar.finish_and_clear();
        say(format_args!("{} of {} failed", self.failures.len(), counted(self.count, "run")));
        Ok(())
    }
}
