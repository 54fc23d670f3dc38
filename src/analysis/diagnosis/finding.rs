//! What a diagnosis says.

use std::fmt;

use serde::Serialize;

use super::kind::FindingKind;
use super::picture::Picture;
use crate::load::Pair;

/// Ends the advice of findings that a race could cause.
pub(super) const RERUN_ADVICE: &str = " Run it again: errors that move point to a race.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Nature {
    Systematic,
    Noise,
    Unknown,
}

impl fmt::Display for Nature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Systematic => "systematic",
            Self::Noise => "noise",
            Self::Unknown => "unknown",
        })
    }
}

/// The pair as it would be without a suspected fault.
#[derive(Clone)]
pub(crate) struct WhatIf {
    /// What was done, such as `read as NHWC`.
    pub label: String,
    pub pair: Pair<'static>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Finding {
    pub kind: FindingKind,
    /// What was found, in one sentence.
    pub text: String,
    pub evidence: String,
    /// What to check next.
    pub next: String,
    /// An element that shows it.
    pub index: Option<Vec<usize>>,
    /// A few words that are equal for equal faults, such as `1.001 × expected`.
    pub cause: String,
    /// The share of the summed squared error that it accounts for.
    pub share: f64,
    /// The axis that a map must show for the pattern to be seen.
    #[serde(skip)]
    pub axis: Option<usize>,
    #[serde(skip)]
    pub picture: Picture,
    #[serde(skip)]
    pub what_if: Option<WhatIf>,
    /// Whether the errors all stay within two steps.
    #[serde(skip)]
    pub within_two_steps: bool,
    /// Whether correct code could leave this pattern too.
    #[serde(skip)]
    pub(super) is_doubtful: bool,
}

impl Finding {
    /// A finding that accounts for all of the error, and has nothing to say yet.
    pub(super) fn of(kind: FindingKind) -> Self {
        Self {
            kind,
            text: String::new(),
            evidence: String::new(),
            next: String::new(),
            index: None,
            cause: kind.to_string(),
            share: 1.0,
            axis: None,
            picture: Picture::Map,
            what_if: None,
            within_two_steps: false,
            is_doubtful: false,
        }
    }
}

#[derive(Clone, Serialize)]
pub(crate) struct Diagnosis {
    pub nature: Nature,
    /// Why that nature, where the findings do not say.
    pub summary: Option<String>,
    /// How many leading bits of a typical value agree. Booleans and an expected of zeros have no figure.
    pub agreeing_bits: Option<f64>,
    /// The one that accounts for the most comes first.
    pub findings: Vec<Finding>,
}

impl Diagnosis {
    pub(super) fn without_findings(nature: Nature, summary: impl Into<String>) -> Self {
        Self { nature, summary: Some(summary.into()), agreeing_bits: None, findings: Vec::new() }
    }

    /// For when there are several runs already.
    pub fn drop_rerun_advice(&mut self) {
        for finding in &mut self.findings {
            if let Some(rest) = finding.next.strip_suffix(RERUN_ADVICE) {
                finding.next = rest.into();
            }
        }
    }
}
