//! The edits that give one call new numbers, or the reason why it must be left.

use super::diff::Edit;
use crate::analysis::Bound;
use crate::analysis::tuning::{Term, Unwritten};
use crate::spec::{Argument, number_suffix};

/// Why a line keeps its numbers.
pub(super) type Refusal = String;

pub(super) const NOT_AT_THE_LINE: &str = "the tolerance is not written at the test's line";

/// Where the argument stands in `lines`, counted from 0.
fn place(argument: &Argument, lines: &[&str]) -> Option<(usize, usize)> {
    let (line, column) = argument.at?;
    let line = line.checked_sub(1)?;
    let rest = lines.get(line)?.get(column..)?;
    rest.starts_with(argument.text.as_deref().unwrap_or_default()).then_some((line, column))
}

fn replacement(argument: &Argument, old: &str, number: &str, lines: &[&str]) -> Result<Edit, Refusal> {
    if argument.number().is_none() {
        return Err(format!("{} is `{old}`, not a number", argument.keyword));
    }
    let (line, column) = place(argument, lines).ok_or(NOT_AT_THE_LINE)?;
    Ok(Edit { line, column, length: old.len(), text: format!("{number}{}", number_suffix(old)) })
}

/// Adds a keyword after another one's number: on a line of its own if that has one.
fn addition(argument: &Argument, number: &str, lines: &[&str]) -> Result<Edit, Refusal> {
    let default = || format!("{} is a default", argument.keyword);
    let (line, column) = place(argument, lines).ok_or_else(default)?;
    let (before, after) = lines[line].split_at(column);
    // A number in brackets would become a tuple.
    if before.trim_end_matches(|c| c != '(' && c != '=' && c != ',').ends_with('(') {
        return Err(default());
    }
    let indent = &before[..before.len() - before.trim_start().len()];
    let is_alone = !before.contains([',', '(']) && after.trim_end() == ",";
    let separator =
        if is_alone { format!("{}{indent}", &after[after.trim_end().len()..]) } else { " ".into() };
    Ok(Edit { line, column, length: 0, text: format!(",{separator}{}={number}", argument.keyword) })
}

/// `arguments` are those of a call that had the bound `old`.
pub(super) fn of(
    arguments: &[Argument],
    old: Bound,
    new: Bound,
    lines: &[&str],
) -> Result<Vec<Edit>, Refusal> {
    let mut edits = Vec::new();
    let mut unwritten = Unwritten::between(old, new);
    for argument in arguments {
        let Some(term) = Term::of(argument, old) else { continue };
        if !unwritten.take(term) {
            continue;
        }
        let number =
            term.literal(new).ok_or_else(|| format!("{} cannot say these numbers", argument.keyword))?;
        edits.push(match &argument.text {
            Some(text) => replacement(argument, text, &number, lines)?,
            None => addition(argument, &number, lines)?,
        });
    }
    if unwritten.is_empty() { Ok(edits) } else { Err(NOT_AT_THE_LINE.into()) }
}
