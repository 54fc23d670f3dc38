//! Where captured tensors came from, as every report says it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::experiment::Experiment;
use crate::text::{counted, grouped, joined};

/// The assertion of one captured run.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Origin {
    /// The test runner's own id.
    pub test: String,
    pub file: String,
    pub line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub experiment: Option<Experiment>,
    /// Its place in a sequence or a mapping.
    #[serde(skip)]
    pub member: Option<String>,
    /// Which of the capture's runs it is, from 1, if it has several.
    #[serde(skip)]
    pub run: Option<usize>,
    /// The capture folder that the user named, if there are several.
    #[serde(skip)]
    pub folder: Option<String>,
    #[serde(skip)]
    pub function: String,
    /// `FILE:LINE` of the assertion itself, where that is in a helper.
    #[serde(skip)]
    pub helper: Option<String>,
    #[serde(skip)]
    pub is_guess: bool,
    /// The places of its capture and of its run among all that were opened.
    #[serde(skip)]
    pub place_in_pool: (usize, usize),
}

impl Origin {
    /// `test_conv.py::test_bias[f16] at test_conv.py:42`
    pub fn describe_assertion(&self) -> String {
        let Self { test, file, line, .. } = self;
        let member = self.member.as_ref().map(|member| format!(", member {member}")).unwrap_or_default();
        let guess = if self.is_guess { ", a guess" } else { "" };
        let test = if test == file { String::new() } else { format!("{test} at ") };
        format!("{test}{file}:{line}{member}{guess}")
    }

    /// The same, with what tells this run from the others.
    pub fn describe_run(&self) -> String {
        let run =
            self.seed.map(|seed| format!(", seed {seed}")).or(self.run.map(|run| format!(", run {run}")));
        let folder = self.folder.as_ref().map(|folder| format!(", in {folder}"));
        format!("{}{}{}", self.describe_assertion(), run.unwrap_or_default(), folder.unwrap_or_default())
    }

    /// `numpy.allclose, through helpers.py:12`
    pub fn describe_call(&self) -> String {
        let through = self.helper.as_ref().map(|helper| format!(", through {helper}")).unwrap_or_default();
        let caution = ". It is a guess: the test's own limit may differ, and its passing runs are not here";
        format!("{}{through}{}", self.function, if self.is_guess { caution } else { "" })
    }
}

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
