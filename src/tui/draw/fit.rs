//! Makes text fit a width.

use crate::text::printable;

/// Breaks `text` at spaces, and inside any word that is longer than a line.
pub(in crate::tui) fn wrapped(text: &str, width: usize) -> Vec<String> {
    textwrap::wrap(&printable(text), width.max(1)).into_iter().map(Into::into).collect()
}

/// Cuts the end off a sentence that is too long.
pub(in crate::tui) fn clipped(text: &str, width: usize) -> String {
    let text = printable(text);
    match width.checked_sub(1) {
        Some(room) if text.chars().count() > width => text.chars().take(room).chain(['…']).collect(),
        _ => text,
    }
}

/// Cuts the middle out of a word that is too long.
pub(in crate::tui) fn shortened(name: &str, width: usize) -> String {
    let name: Vec<_> = printable(name).chars().collect();
    match width.checked_sub(1) {
        Some(room) if name.len() > width => {
            name[..room / 3].iter().chain(&['…']).chain(&name[name.len() - (room - room / 3)..]).collect()
        }
        _ => name.into_iter().collect(),
    }
}
