//! The hook's records, and which of them are runs of one assertion.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::staging::{Shelf, Staging};
use crate::error::{Error, Result};
use crate::spec::{Call, Criteria};
use crate::store::capture::Manifest;
use crate::store::tolerances;

/// One pair of tensors in a record.
#[derive(Deserialize)]
pub(super) struct Member {
    /// Its place in a sequence or a mapping.
    pub member: Option<String>,
    /// `None` where only the whole assertion's verdict is known.
    pub failed: Option<bool>,
    pub objection: Option<String>,
    /// The keys of a tolerance file.
    criteria: toml::Table,
    pub call: Call,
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
    #[serde(flatten)]
    pub origin: Manifest,
    /// How many comparisons the test had made at this line before.
    occurrence: u32,
    run: u32,
    pub failed: bool,
    pub members: Vec<Member>,
    /// Why its tensors were not written.
    pub problem: Option<String>,
    #[serde(skip)]
    folder: PathBuf,
}

impl Record {
    fn read(folder: &Path) -> Result<Self> {
        let record =
            serde_json::from_slice(&std::fs::read(folder.join("record.json"))?).map_err(Error::new)?;
        Ok(Self { folder: folder.into(), ..record })
    }

    /// Expected and actual of a member.
    pub fn files(&self, member: usize) -> [PathBuf; 2] {
        ["expected", "actual"].map(|side| self.folder.join(format!("{member}-{side}.npy")))
    }

    pub fn has_tensors(&self) -> bool {
        self.files(0)[0].exists()
    }

    fn identity(&self) -> Identity {
        let members = self.members.iter().map(|each| (each.member.clone(), each.criteria.to_string()));
        Identity {
            file: self.origin.file.clone(),
            line: self.origin.line,
            test: self.origin.test.clone(),
            occurrence: self.occurrence,
            members: members.collect(),
        }
    }
}

/// What the runs of one assertion have in common. Runs under other criteria are another assertion's.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Identity {
    file: String,
    line: u32,
    test: String,
    occurrence: u32,
    members: Vec<(Option<String>, String)>,
}

/// The runs of each assertion, in order. A record that cannot be read becomes a warning.
pub(super) fn assertions(staging: &Staging, warnings: &mut Vec<String>) -> Vec<Vec<Record>> {
    let mut groups: BTreeMap<_, Vec<Record>> = BTreeMap::new();
    // Workers count their calls apart, so one run may have several records with one identity. The nth of
    // each run go together.
    let mut earlier: HashMap<_, usize> = HashMap::new();
    let decided = [Shelf::Failed, Shelf::Passed, Shelf::Lost];
    for folder in decided.into_iter().flat_map(|shelf| staging.records(shelf)) {
        match Record::read(&folder) {
            Ok(record) => {
                let identity = record.identity();
                let rank = earlier.entry((identity.clone(), record.run)).or_default();
                groups.entry((identity, *rank)).or_default().push(record);
                *rank += 1;
            }
            Err(error) => warnings.push(format!("a record could not be read: {error}")),
        }
    }
    let mut assertions: Vec<_> = groups.into_values().collect();
    for runs in &mut assertions {
        runs.sort_by_key(|record| record.run);
    }
    assertions
}
