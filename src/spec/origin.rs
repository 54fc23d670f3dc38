//! The assertion and the run that a captured tensor came from, as every report says it.

use serde::Serialize;

use super::experiment::Experiment;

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
