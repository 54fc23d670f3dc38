//! How a message points into the text.

use std::fmt::Display;

use crate::error::{Error, error};
use crate::text::grouped;

/// The most characters of the text that a message quotes.
const QUOTED_CHARS: usize = 40;

/// The start of `text`, between backticks.
pub(super) fn quoted(text: &[u8]) -> String {
    let start = String::from_utf8_lossy(&text[..text.len().min(size_of::<char>() * QUOTED_CHARS)]);
    let more = if start.chars().count() > QUOTED_CHARS { "…" } else { "" };
    format!("`{start:.QUOTED_CHARS$}{more}`")
}

pub(super) fn error_at(line: u64, problem: impl Display) -> Error {
    error!("line {}: {problem}", grouped(line))
}
