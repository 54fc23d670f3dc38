//! One line of a test with one tolerance, pooled over its parameters, loop passes, seeds and capture folders.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::analysis::tuning::{Advice, Conclusion, Direction, Proposal, restate};
use crate::analysis::{Bound, Usage};
use crate::rule::ResolvedCriteria;
use crate::spec::Call;

/// A row has the first of these that holds. They are in that order, apart from `exact`, which asks for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Failing,
    Tight,
    Vacuous,
    Loose,
    Ok,
    Exact,
}

impl Status {
    /// From the most urgent.
    pub const ALL: [Self; 6] =
        [Self::Failing, Self::Tight, Self::Vacuous, Self::Loose, Self::Ok, Self::Exact];

    /// Whether it is about a test that is red, or soon may be.
    pub fn is_urgent(self) -> bool {
        self <= Self::Tight
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Failing => "failed in some run",
            Self::Tight => "used over half of the tolerance, and may flake next",
            Self::Vacuous => "would pass an output of zeros",
            Self::Loose => "would hold at a tenth of the tolerance",
            Self::Ok => "neither tight nor loose",
            Self::Exact => "allow no error",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The test's file as some captures saw it.
#[derive(Clone, PartialEq)]
pub(super) struct Source {
    pub hash: Option<String>,
    /// The folder that the file's name starts from.
    pub root: Option<String>,
    pub call: Call,
}

/// One capture's part in a row.
pub(crate) struct Share {
    pub name: String,
    pub runs: usize,
    pub failures: usize,
    /// The members of one assertion share this folder.
    pub assertion: PathBuf,
    pub figures: Vec<RunFigures>,
}

/// What is known of a run without its tensors.
pub(crate) struct RunFigures {
    pub seed: Option<u64>,
    /// From 1, among the runs whose tensors were kept.
    pub number: Option<usize>,
    pub failed: bool,
    pub usage: Option<Usage>,
}

/// What the worst run on one platform used.
#[derive(Serialize)]
pub(crate) struct PlatformUse {
    pub platform: String,
    #[serde(serialize_with = "crate::check::outcome::number")]
    pub used: f64,
}

pub(crate) struct Row {
    pub file: String,
    pub line: u32,
    /// The id of each test, with that of the first capture first.
    pub tests: Vec<String>,
    /// The first is the one that the advice rests on, or else that of the worst run.
    pub captures: Vec<Share>,
    pub runs: usize,
    pub failures: usize,
    pub criteria: ResolvedCriteria,
    pub used: f64,
    /// There is none under a budget or a further check.
    pub catches: Option<f64>,
    pub status: Status,
    /// Of the captures that fail or nearly do, the gravest.
    pub judgement: Option<Conclusion>,
    /// What the figures alone ask for. [`Self::suggested`] also minds the advice.
    pub proposal: Option<Proposal>,
    /// The most demanding first. It is empty unless the need depends on the platform.
    pub platforms: Vec<PlatformUse>,
    /// The run that `catches` is of.
    pub(super) catching: Option<Usage>,
    pub(super) sources: Vec<Source>,
    /// Whether an argument of its call also sets another row's tolerance.
    pub(super) shares_arguments: bool,
}

impl Row {
    pub fn bound(&self) -> Bound {
        Bound::of(&self.criteria)
    }

    /// What `catches` would be under another bound. It is that of the same values as now.
    pub fn catches_under(&self, bound: Bound) -> f64 {
        self.catching.as_ref().map_or(f64::INFINITY, |usage| usage.catches_under(bound))
    }

    /// `tests/test_conv.py:42`
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    /// Only a row that fails or nearly does has any.
    pub fn advice(&self) -> Option<Advice> {
        self.judgement.as_ref().map(|judgement| judgement.assessment.advice)
    }

    /// The test's own statement with the numbers of `bound`, if it can say them.
    pub fn statement_with(&self, bound: Bound) -> Option<String> {
        restate(&self.sources.last()?.call, self.bound(), bound)
    }

    /// The change to make, if there is one.
    pub fn suggested(&self) -> Option<&Proposal> {
        self.proposal.as_ref().filter(|proposal| match proposal.direction {
            Direction::Looser => self.advice() == Some(Advice::Loosen),
            Direction::Tighter => true,
            Direction::Same => false,
        })
    }
}
