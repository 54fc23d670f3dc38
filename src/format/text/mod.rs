//! Numbers as text: tables, and anything in brackets. The text is read once, through a small window, and its
//! numbers are copied to the spill.

mod cells;
mod document;
mod lookahead;
mod members;
mod mentions;
mod message;
mod nested;
mod number;
mod plain_rows;
mod polygraphy;
mod read;
mod scanner;
mod skipped_text;
mod table;
mod tree;
mod trtexec;

pub(crate) use read::refuse_log;
pub(super) use read::{ENDINGS, looks_like_numbers, looks_like_text, read, skip};
