//! What the audit knows of the line that a capture came from. `tune` starts from that, so the two agree.

use std::collections::HashMap;
use std::sync::Arc;

use super::advice::Conclusion;
use super::proposal::{Direction, Proposal};
use super::suggestion::{Basis, Suggestion, describe_promise};
use crate::analysis::usage::describe_used;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;
use crate::rule::Thresholds;
use crate::text::{counted, rounded};

/// One tolerance of a test, over all its parameters, seeds and capture folders.
pub(crate) struct PooledLine {
    /// Its place in the audit, from the most urgent.
    pub rank: usize,
    pub tests: usize,
    pub runs: usize,
    pub failures: usize,
    pub used: f64,
    pub is_exact: bool,
    pub proposal: Option<Proposal>,
    /// A line that is far from failing has none.
    pub conclusion: Option<Conclusion>,
}

/// One capture's part in a line.
#[derive(Clone)]
pub(crate) struct Pooled {
    pub line: Arc<PooledLine>,
    /// The capture at place 0 speaks for the line.
    pub place: usize,
    pub runs: usize,
    pub failures: usize,
}

/// By the name of each capture. Plain files have none.
pub(crate) type PooledNames = HashMap<String, Pooled>;

impl PooledLine {
    fn reasons_for(&self, proposal: &Proposal) -> Vec<String> {
        let subject = match self.runs {
            1 => "This run".into(),
            runs => format!("The worst of {}", counted(runs, "run")),
        };
        let now = format!("{subject} uses {} of the test's tolerance", describe_used(self.used));
        let headroom = format!("{}× headroom (--margin sets it)", rounded(proposal.margin, 3));
        match proposal.direction {
            Direction::Same => vec![format!("{now}, which can stay.")],
            Direction::Tighter => {
                vec![format!("{now}. This leaves at least {headroom}, for other machines.")]
            }
            Direction::Looser => vec![
                format!("{now}. This is the smallest change to its own numbers that leaves {headroom}."),
                describe_promise(self.runs),
            ],
        }
    }

    /// The proposal, if `runs` pass when they are counted under it. There must be a run.
    pub(super) fn suggestion(&self, runs: &[JudgedPair], progress: &Progress) -> Result<Option<Suggestion>> {
        let Some(proposal) = &self.proposal else { return Ok(None) };
        let thresholds = if self.is_exact { Thresholds::default() } else { proposal.bound.thresholds() };
        for run in runs {
            if !run.under(run.criteria.with_all(thresholds), progress)?.report().passed {
                return Ok(None);
            }
        }
        Ok(Some(Suggestion {
            criteria: runs[0].criteria.with_all(thresholds),
            is_all_finite: runs[0].is_all_finite(),
            thresholds,
            margin: proposal.margin,
            catches: Some(proposal.catches),
            direction: proposal.direction,
            reasons: self.reasons_for(proposal),
            basis: Basis::Line { passes_zeros: proposal.passes_zeros },
            heavy_tail: None,
        }))
    }
}
