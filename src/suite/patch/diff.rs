//! Writes edits within lines as a unified diff.

use std::collections::HashMap;
use std::fmt::Write;

use crate::sort::Sort;

/// The unchanged lines around each change.
const CONTEXT: usize = 3;

/// Replaces `length` bytes at one place in one line.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Edit {
    /// Both from 0.
    pub line: usize,
    pub column: usize,
    pub length: usize,
    pub text: String,
}

impl Edit {
    pub fn overlaps(&self, other: &Self) -> bool {
        let starts_before_end = |one: &Self, other: &Self| one.column <= other.column + other.length;
        self.line == other.line && starts_before_end(self, other) && starts_before_end(other, self)
    }
}

fn write_line(out: &mut String, mark: char, line: &str) {
    out.push(mark);
    out.push_str(line);
    if !line.ends_with('\n') {
        out.push_str("\n\\ No newline at end of file\n");
    }
}

/// `lines` keep their line ends. No two edits may overlap.
pub(super) fn write(out: &mut String, path: &str, lines: &[&str], mut edits: Vec<Edit>) {
    let mut changed: HashMap<usize, String> = HashMap::new();
    // From the right, so that an edit does not move those that are still to come.
    edits.order_by_key(|edit| std::cmp::Reverse(edit.column));
    for Edit { line, column, length, text } in edits {
        changed
            .entry(line)
            .or_insert_with(|| lines[line].into())
            .replace_range(column..column + length, &text);
    }
    // The tab tells `patch` where a name with spaces ends.
    let end = if path.contains(' ') { "\t" } else { "" };
    _ = writeln!(out, "--- a/{path}{end}\n+++ b/{path}{end}");

    let mut numbers: Vec<_> = changed.keys().copied().collect();
    numbers.order_by(Ord::cmp);
    let mut lines_added = 0;
    for hunk in numbers.chunk_by(|earlier, later| later - earlier <= 2 * CONTEXT + 1) {
        let old = hunk[0].saturating_sub(CONTEXT)..lines.len().min(hunk[hunk.len() - 1] + CONTEXT + 1);
        let added: usize = hunk.iter().map(|line| changed[line].split_inclusive('\n').count() - 1).sum();
        let first = old.start + 1;
        _ = writeln!(out, "@@ -{first},{} +{},{} @@", old.len(), first + lines_added, old.len() + added);
        lines_added += added;
        for number in old {
            let Some(new) = changed.get(&number) else {
                write_line(out, ' ', lines[number]);
                continue;
            };
            write_line(out, '-', lines[number]);
            new.split_inclusive('\n').for_each(|line| write_line(out, '+', line));
        }
    }
}
