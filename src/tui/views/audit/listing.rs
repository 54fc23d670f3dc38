//! Which rows of the audit are listed, and in what order.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::analysis::diagnosis::Nature;
use crate::sort::Sort;
use crate::suite::Row;
use crate::text::natural_order;
use crate::tui::app::App;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum RowOrder {
    #[default]
    Risk,
    Cause,
    Line,
}

pub(super) struct Cause {
    pub word: String,
    pub nature: Nature,
}

/// The experiment's answer, or else what the diagnosis found. Only a row that fails or nearly does has one.
pub(super) fn cause(row: &Row) -> Option<Cause> {
    let judgement = row.judgement.as_ref()?;
    let diagnosis = judgement.diagnosis.as_ref();
    let nature = diagnosis.map_or(Nature::Unknown, |diagnosis| diagnosis.nature);
    let word = match (judgement.answer, diagnosis.and_then(|diagnosis| diagnosis.findings.first())) {
        (Some(answer), _) => answer.to_string(),
        (None, Some(finding)) if nature == Nature::Systematic => finding.kind.to_string(),
        (None, _) => nature.to_string(),
    };
    Some(Cause { word, nature })
}

pub(super) fn cause_word(row: &Row) -> Option<String> {
    cause(row).map(|cause| cause.word)
}

pub(super) fn count_causes(rows: &[Row], listed: &[usize]) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for word in listed.iter().filter_map(|&nth| cause_word(&rows[nth])) {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

impl App {
    /// The places in the audit of the rows to list. They keep their places while they are tuned.
    pub fn listed_assertions(&self) -> Vec<usize> {
        let rows = self.suite().map_or(&[][..], |suite| &suite.audit.rows);
        let is_wanted = self.filter_test();
        let has_match = |row: &Row| {
            let mut words = [row.place(), row.status.to_string()].into_iter().chain(cause_word(row));
            row.tests.iter().any(|test| is_wanted(test)) || words.any(|word| is_wanted(&word))
        };
        let mut listed: Vec<_> =
            (0..rows.len()).filter(|&nth| self.filter.is_empty() || has_match(&rows[nth])).collect();
        match self.choices.get() {
            RowOrder::Risk => {}
            RowOrder::Line => listed.order_by(|&left, &right| {
                natural_order(&rows[left].file, &rows[right].file)
                    .then(rows[left].line.cmp(&rows[right].line))
            }),
            RowOrder::Cause => {
                let counts = count_causes(rows, &listed);
                listed.order_by_key(|&nth| {
                    let word = cause_word(&rows[nth]);
                    let is_bug = cause(&rows[nth]).is_some_and(|cause| cause.nature == Nature::Systematic);
                    (!is_bug, Reverse(word.as_ref().map(|word| counts[word])), word)
                });
            }
        }
        listed
    }

    /// The place among those of the assertion in focus.
    pub fn assertion_row(&self) -> usize {
        let chosen = self.assertion();
        self.listed_assertions().iter().position(|&nth| Some(nth) == chosen).unwrap_or(0)
    }
}
