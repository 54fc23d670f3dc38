//! The audit for people: one screen of text, or Markdown with the evidence for each change.

use super::cells;
use super::review::{Change, Review};
use crate::analysis::describe_used;
use crate::analysis::tuning::Direction;
use crate::report::document::Document;
use crate::report::ink::Ink;
use crate::report::markdown::add_command;
use crate::report::text::verdict_word;
use crate::sort::Sort;
use crate::suite::{Row, Status};
use crate::text::{counted, grouped, joined, rounded};

/// With the lines around them, these fill a screen of 24.
const ROWS_ON_SCREEN: usize = 12;
const MISSED_ON_SCREEN: usize = 3;
/// A job summary on GitHub holds 1 MiB.
const ROWS_IN_MARKDOWN: usize = 1000;

const ROW_TITLES: [&str; 7] = ["status", "line", "used", "catches", "atol", "rtol", "test"];
const CHANGE_TITLES: [&str; 8] = ["line", "test", "atol", "rtol", "used", "catches", "evidence", "patch"];
const LEGEND: &str =
    "used: the largest error over its bound. catches: the smallest relative error that would fail.";

fn row_cells(row: &Row, test: &str) -> [String; 7] {
    let [atol, rtol] = cells::tolerance(row);
    let test = joined([test.into()].into_iter().chain(cells::remarks(row)), ", ");
    [
        row.status.to_string(),
        row.place(),
        describe_used(row.used),
        cells::catches(row.catches),
        atol,
        rtol,
        test,
    ]
}

fn evidence(Change { row, proposal, .. }: &Change) -> String {
    let runs = format!("{} of {}", counted(row.runs, "run"), counted(row.tests.len(), "test"));
    let outcome = match proposal.direction {
        Direction::Looser if row.failures > 0 => format!("{} failed, by noise alone", grouped(row.failures)),
        Direction::Looser => "the errors are noise".into(),
        _ => "none failed".into(),
    };
    format!("{}: {runs}; {outcome}; {}× headroom or more", row.status, rounded(proposal.margin, 2))
}

fn change_cells(change: &Change) -> [String; 8] {
    let Change { row, proposal, left } = change;
    let [atol, rtol] = cells::tolerance(row);
    [
        row.place(),
        row.tests[0].clone(),
        atol,
        rtol,
        cells::before_and_after(describe_used(row.used), describe_used(proposal.used)),
        cells::before_and_after(cells::catches(row.catches), cells::catches(Some(proposal.catches))),
        evidence(change),
        left.map_or("patched".into(), |reason| format!("left: {reason}")),
    ]
}

impl Review<'_> {
    /// `340 tolerances on 333 lines, asserted 12,440 times`
    fn describe_size(&self) -> String {
        let rows = &self.audit.rows;
        if rows.is_empty() {
            return "No assertion was recorded; `closeup capture --all` records those that pass too".into();
        }
        let mut lines: Vec<_> = rows.iter().map(|row| (&row.file, row.line)).collect();
        lines.order_by(Ord::cmp);
        lines.dedup();
        format!(
            "{} on {}, asserted {}",
            counted(rows.len(), "tolerance"),
            counted(lines.len(), "line"),
            counted(rows.iter().map(|row| row.runs).sum::<usize>(), "time")
        )
    }

    fn add_overview(&self, document: &mut Document, most_missed: usize) {
        let audit = self.audit;
        document.title(self.describe_size());
        audit.recording.add_to(document, most_missed);
        audit.notes.iter().for_each(|note| document.line(format!("note: {note}")));
        let width = grouped(audit.rows.len()).len();
        for status in Status::ALL.into_iter().filter(|_| !audit.rows.is_empty()) {
            let count = audit.count(status);
            let text = format!("{:>width$}  {}", grouped(count), status.meaning());
            if count > 0 && status.is_urgent() {
                document.verdict(false, &status.to_string(), text);
            } else {
                document.item(&status.to_string(), text);
            }
        }
    }

    /// The worst rows that ask for attention. The statuses take turns, until the screen is full.
    fn worst_rows(&self) -> Vec<&Row> {
        let is_over_limit = |row: &Row| self.max_used.is_some_and(|most| row.used > most);
        let mut ranked = Vec::new();
        for rows in self.audit.rows.chunk_by(|left, right| left.status == right.status) {
            ranked
                .extend(rows.iter().filter(|row| row.status < Status::Ok || is_over_limit(row)).enumerate());
        }
        ranked.order_by_key(|&(rank, _)| rank);
        ranked.truncate(ROWS_ON_SCREEN);
        ranked.order_by_key(|&(_, row)| row.status);
        ranked.into_iter().map(|(_, row)| row).collect()
    }

    fn add_platforms(&self, document: &mut Document, most: usize) {
        let rows: Vec<_> = self.audit.rows.iter().filter(|row| !row.platforms.is_empty()).collect();
        for row in rows.iter().take(most) {
            document.line(format!(
                "{} depends on the platform: it uses {}",
                row.place(),
                cells::platforms(row)
            ));
        }
        if rows.len() > most {
            document.line(format!("The platform matters to {} more.", grouped(rows.len() - most)));
        }
    }

    /// `--diff tightens 12 tolerances, loosens 1, and leaves 3 changes for you to make by hand`
    pub fn describe_patch(&self) -> String {
        let patched = |direction| {
            self.changes()
                .filter(|change| change.left.is_none() && change.proposal.direction == direction)
                .count()
        };
        let by_hand = match self.changes().filter(|change| change.left.is_some()).count() {
            0 => String::new(),
            left => format!(", and leaves {} for you to make by hand", counted(left, "change")),
        };
        match (patched(Direction::Tighter), patched(Direction::Looser)) {
            (0, 0) => format!("--diff has nothing to patch{by_hand}"),
            (tighter, looser) => {
                format!(
                    "--diff tightens {}, loosens {}{by_hand}",
                    counted(tighter, "tolerance"),
                    grouped(looser)
                )
            }
        }
    }

    /// The verdict of `--max-used`.
    pub fn describe_gate(&self) -> Option<String> {
        let limit = format!("{}%", rounded(100.0 * self.max_used?, 6));
        let over = match self.rows_over_limit().count() {
            0 => format!("no assertion uses more than {limit} of its tolerance"),
            1 => format!("1 assertion uses more than {limit} of its tolerance"),
            count => format!("{} assertions use more than {limit} of their tolerance", grouped(count)),
        };
        let clauses = [over].into_iter().chain(self.audit.recording.describe_missed());
        Some(format!("{}: {}", verdict_word(self.passed()), joined(clauses, "; ")))
    }

    pub fn to_text(&self, ink: Ink) -> String {
        let mut document = Document::default();
        self.add_overview(&mut document, MISSED_ON_SCREEN);
        let rows = self.worst_rows();
        document.table(ROW_TITLES, rows.iter().map(|row| row_cells(row, cells::short_test(row))));
        self.add_platforms(&mut document, 1);
        if !rows.is_empty() {
            document.line(LEGEND);
            document.line(format!("{}. --markdown lists every row.", self.describe_patch()));
        }
        if let Some(gate) = self.describe_gate() {
            document.strong_line(gate);
        }
        document.to_text(ink)
    }

    /// `command` reproduces the report.
    pub fn to_markdown(&self, command: &str) -> String {
        let mut document = Document::default();
        self.add_overview(&mut document, ROWS_IN_MARKDOWN);
        if let Some(gate) = self.describe_gate() {
            document.strong_line(gate);
        }
        self.add_platforms(&mut document, ROWS_IN_MARKDOWN);

        let changes: Vec<_> = self.changes().collect();
        if !changes.is_empty() {
            document.heading(None, "Suggested changes", format!("{}.", self.describe_patch()));
            document.table(CHANGE_TITLES, changes.iter().take(ROWS_IN_MARKDOWN).map(change_cells));
        }
        let others: Vec<_> = self.audit.rows.iter().filter(|row| row.suggested().is_none()).collect();
        if !others.is_empty() {
            document.heading(None, "Without a suggestion", "The most urgent come first.".into());
            document.table(
                ROW_TITLES,
                others.iter().take(ROWS_IN_MARKDOWN).map(|row| row_cells(row, &row.tests[0])),
            );
        }
        if changes.len().max(others.len()) > ROWS_IN_MARKDOWN {
            document
                .line(format!("A table ends after {} rows; --json has them all.", grouped(ROWS_IN_MARKDOWN)));
        }
        if !self.audit.rows.is_empty() {
            document.line(LEGEND);
        }
        add_command(&mut document, command);
        document.to_markdown()
    }
}
