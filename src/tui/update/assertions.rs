//! The assertion in focus, where the inputs are capture folders, and changes to its thresholds.

use std::sync::Arc;

use crate::analysis::tuning::Advice;
use crate::check::TensorReport;
use crate::spec::{Answer, Criteria, Experiment, Override, Pattern, Policy};
use crate::suite::{Row, Share};
use crate::text::{counted, grouped};
use crate::tui::action::{Action, View};
use crate::tui::app::App;
use crate::tui::suite::{LiveRow, Suite};

/// Gives each capture of `row` an override of its own, and changes that.
pub(super) fn change_row(policy: &mut Policy, row: &Row, change: impl Fn(&mut Criteria)) {
    for share in &row.captures {
        let pattern = Pattern::literal(&share.name);
        let place = policy.overrides.iter().rposition(|each| each.pattern == pattern).unwrap_or_else(|| {
            policy.overrides.push(Override { pattern, criteria: Criteria::new() });
            policy.overrides.len() - 1
        });
        change(&mut policy.overrides[place].criteria);
    }
}

impl App {
    pub fn suite(&self) -> Option<&Suite> {
        self.answers.verdicts.latest()?.loaded.suite.as_ref()
    }

    pub fn shows_audit(&self) -> bool {
        self.view == View::Tensors && self.suite().is_some()
    }

    /// The place in the audit of the row in focus.
    pub fn assertion(&self) -> Option<usize> {
        self.suite()?.row_of(&self.tensor.as_ref()?.name)
    }

    pub fn live_row(&self) -> Option<LiveRow<'_>> {
        Some(self.suite()?.live(self.assertion()?, &self.policy))
    }

    /// The capture in focus, among those of its row.
    pub fn share(&self) -> Option<&Share> {
        let name = &self.tensor.as_ref()?.name;
        self.suite()?.audit.rows[self.assertion()?].captures.iter().find(|share| share.name == *name)
    }

    pub fn experiment(&self) -> Option<&Experiment> {
        let capture = self.suite()?.capture(&self.tensor.as_ref()?.name)?;
        capture.experiment.as_ref().filter(|_| self.what_if.is_none())
    }

    pub fn decided_experiment(&self) -> Option<&Experiment> {
        self.experiment().filter(|experiment| experiment.answer != Answer::Unknown)
    }

    /// The verdicts on those of a capture's runs that have tensors.
    pub fn reports_of(&self, share: &Share) -> &[TensorReport] {
        let Some(verdicts) = self.answers.verdicts.latest() else { return &[] };
        verdicts.loaded.reports_of(share, &verdicts.report)
    }

    /// The row that a change of thresholds is for, unless it is for every tensor.
    pub fn row_to_change(&self) -> Option<&Row> {
        let rows = &self.suite()?.audit.rows;
        rows.get(self.assertion()?).filter(|_| rows.len() > 1)
    }

    /// Goes to the first of a row's captures that has tensors, or else to its first.
    pub fn focus_on_assertion(&mut self, row: usize) {
        let Some(suite) = self.suite().filter(|_| Some(row) != self.assertion()) else { return };
        let shares = &suite.audit.rows[row].captures;
        let chosen = shares.iter().find(|share| !self.reports_of(share).is_empty()).unwrap_or(&shares[0]);
        self.focus_on_name(chosen.name.clone());
    }

    /// In a suite the first `u` undoes the changes to the row in focus, and the next all the others.
    pub fn reset(&mut self) {
        let start = &self.session.policy;
        let mut policy = Policy::clone(&self.policy);
        if let Some(row) = self.row_to_change() {
            let is_its_own =
                |each: &Override| row.captures.iter().any(|share| share.name == each.pattern.text);
            let mut at_start = start.overrides.iter();
            policy.overrides.retain_mut(|each| match at_start.next() {
                Some(first) if is_its_own(each) => {
                    *each = first.clone();
                    true
                }
                first => first.is_some() || !is_its_own(each),
            });
        }
        if policy == *self.policy {
            policy = start.clone();
        } else if policy != *start {
            self.tell("This row is as it was. Another u undoes the changes to all the others.");
        }
        self.policy = Arc::new(policy);
    }

    /// Gives `rows` what `closeup audit` suggests.
    pub fn suggest_for_rows(&mut self, rows: &[usize]) {
        let Some(suite) = self.suite() else { return };
        let rows = || rows.iter().map(|&nth| &suite.audit.rows[nth]);
        let mut policy = Policy::clone(&self.policy);
        let mut changed = 0;
        for (row, proposal) in rows().filter_map(|row| Some((row, row.suggested()?))) {
            let thresholds = proposal.bound.thresholds();
            change_row(&mut policy, row, |own| {
                thresholds.given().for_each(|(threshold, value)| own.thresholds[threshold] = Some(value));
            });
            changed += 1;
        }
        let mut text = vec![format!("Changed {} of {}.", grouped(changed), counted(rows().count(), "row"))];
        for (advice, why) in
            [(Advice::Fix, "for what looks like a bug"), (Advice::Doubtful, "since it may not be noise")]
        {
            let left = rows().filter(|row| row.advice() == Some(advice) && row.suggested().is_none()).count();
            text.extend((left > 0).then(|| format!("Left {} alone, {why}.", counted(left, "row"))));
        }
        text.extend((changed > 0).then(|| "C saves the changes as a patch, and u goes back.".into()));
        self.policy = Arc::new(policy);
        self.update(Action::Popup("Suggested", text));
    }
}
