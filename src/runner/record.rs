//! What a test says of one comparison. Its file has this as a line of JSON, and then each member's two arrays.

use serde::Deserialize;

use crate::error::Result;
use crate::spec::{Call, Criteria};
use crate::store::capture::Manifest;
use crate::store::tolerances;

#[derive(Deserialize)]
pub(super) struct Side {
    /// NumPy's code or name for the type.
    pub dtype: String,
    /// Whether `dtype` is closeup's name instead. The two disagree on `i8` and `f16`.
    #[serde(skip)]
    pub is_named: bool,
    pub shape: Vec<usize>,
}

/// One pair of tensors in a record.
#[derive(Deserialize)]
pub(super) struct Member {
    /// Its place in a sequence or a mapping.
    pub member: Option<String>,
    /// `None` where only the whole assertion's verdict is known.
    pub failed: Option<bool>,
    pub objection: Option<String>,
    /// The keys of a tolerance file.
    pub criteria: toml::Table,
    #[serde(default)]
    pub call: Call,
    /// Expected, then actual.
    pub sides: [Side; 2],
}

impl Member {
    pub fn criteria(&self) -> Result<Criteria> {
        let policy = tolerances::parse(&format!("version = 1\n{}", self.criteria))?;
        Ok(policy.criteria("", &Criteria::new()))
    }
}

/// One call in one run.
#[derive(Deserialize)]
pub(super) struct Record {
    pub test: String,
    pub function: String,
    pub file: String,
    pub line: u32,
    /// `FILE:LINE` of the assertion itself, where the test reached it through a helper.
    pub helper: Option<String>,
    /// Whether the arrays and the tolerance were inferred from the failing line.
    pub guess: bool,
    /// How many comparisons the test had made at this line before.
    pub occurrence: u32,
    pub run: usize,
    /// Where that is not its trial's.
    pub seed: Option<u64>,
    /// How many arrays had been shaken.
    #[serde(default)]
    pub shaken: u64,
    /// One step at 1 of the narrowest float type among the test's inputs, where that is known.
    pub input_step: Option<f64>,
    pub failed: bool,
    pub members: Vec<Member>,
    /// Why its arrays were not written.
    pub problem: Option<String>,
    #[serde(skip)]
    pub is_of_googletest: bool,
}

impl Record {
    /// What the manifests of all its members have in common.
    pub fn manifest(&self) -> Manifest {
        Manifest {
            test: self.test.clone(),
            function: self.function.clone(),
            file: self.file.clone(),
            line: self.line,
            helper: self.helper.clone(),
            guess: self.guess,
            ..Manifest::default()
        }
    }
}
