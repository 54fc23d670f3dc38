//! An audit with its patch and its gate, which is what every form of the output starts from.

use crate::analysis::tuning::Proposal;
use crate::suite::{Audit, Patch, Row};

pub(crate) struct Review<'a> {
    pub audit: &'a Audit,
    pub patch: Patch,
    /// The rows that have a suggestion, in the order of the patch's changes.
    changed: Vec<(&'a Row, &'a Proposal)>,
    /// The share of its tolerance that a row may use.
    pub max_used: Option<f64>,
}

/// A suggestion, and why the patch lacks it, if it does.
pub(crate) struct Change<'a> {
    pub row: &'a Row,
    pub proposal: &'a Proposal,
    pub left: Option<&'a str>,
}

impl<'a> Review<'a> {
    pub fn of(audit: &'a Audit, max_used: Option<f64>) -> Self {
        let changed: Vec<_> = audit.rows.iter().filter_map(|row| Some((row, row.suggested()?))).collect();
        let bounds: Vec<_> = changed.iter().map(|&(row, proposal)| (row, proposal.bound)).collect();
        Self { audit, patch: Patch::of(&bounds), changed, max_used }
    }

    /// In the order of the rows.
    pub fn changes(&self) -> impl Iterator<Item = Change<'_>> {
        let changes = self.changed.iter().zip(&self.patch.left);
        changes.map(|(&(row, proposal), left)| Change { row, proposal, left: left.as_deref() })
    }

    pub(super) fn rows_over_limit(&self) -> impl Iterator<Item = &Row> {
        let is_over = |row: &&Row| self.max_used.is_some_and(|most| row.used > most || row.failures > 0);
        self.audit.rows.iter().filter(is_over)
    }

    /// Under a limit, a failure that has no figures does not pass either.
    pub fn passed(&self) -> bool {
        self.max_used.is_none()
            || (self.rows_over_limit().count() == 0 && self.audit.recording.missed.is_empty())
    }
}
