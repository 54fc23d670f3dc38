//! The commands that made some capture folders, and the failures that those lack.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::text::{counted, grouped, joined};

/// A failure that left no tensors.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Missed {
    pub test: String,
    /// `FILE:LINE`
    pub place: Option<String>,
    pub reason: String,
}

impl Missed {
    pub fn describe(&self) -> String {
        let place = self.place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
        format!("{}{place}: {}", self.test, self.reason)
    }
}

/// A function of the project, and how many of the tests that called it failed and passed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SharedFunction {
    /// `NAME at FILE:LINE`
    pub function: String,
    pub failed: usize,
    pub passed: usize,
}

impl SharedFunction {
    pub fn describe(&self) -> String {
        let failed = counted(self.failed, "failed test");
        format!("{}, called by {failed} and {} that passed", self.function, grouped(self.passed))
    }
}

/// One command that ran the tests.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct TestCommand {
    pub command: Vec<String>,
    pub commit: Option<String>,
    pub platform: String,
    /// How many tests it ran.
    pub tests: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<SharedFunction>,
}

impl TestCommand {
    pub fn describe(&self) -> String {
        let commit = self.commit.as_ref().map(|commit| format!(", at commit {commit}")).unwrap_or_default();
        let show = |(nth, word): (usize, &String)| match Path::new(word).file_name() {
            // The program's folder is long, and differs on every machine.
            Some(program) if nth == 0 => program.display().to_string(),
            _ if word.contains(' ') => format!("'{word}'"),
            _ => word.clone(),
        };
        format!("{}{commit}, on {}", joined(self.command.iter().enumerate().map(show), " "), self.platform)
    }
}

/// What capture folders say beside their tensors.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Recording {
    pub commands: Vec<TestCommand>,
    /// While there are any, a report is no PASS.
    pub missed: Vec<Missed>,
}

impl Recording {
    /// `59 failed tests were not captured`
    pub fn describe_missed(&self) -> Option<String> {
        let verb = if self.missed.len() == 1 { "was" } else { "were" };
        (!self.missed.is_empty())
            .then(|| format!("{} {verb} not captured", counted(self.missed.len(), "failed test")))
    }

    /// For a report without any tensor.
    pub fn describe_nothing(&self) -> String {
        match self.commands.iter().map(|command| command.tests).sum() {
            _ if !self.missed.is_empty() => "nothing to compare".into(),
            0_usize => "the command passed, so there is nothing to compare".into(),
            tests => format!("{} passed, so there is nothing to compare", counted(tests, "test")),
        }
    }
}
