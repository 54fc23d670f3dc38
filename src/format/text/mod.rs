//! Numbers as text: tables, and anything in brackets. The text is read once, through a small window, and its
//! numbers are copied to the spill.

mod cells;
mod document;
mod lookahead;
mod members;
mod nested;
mod number;
mod polygraphy;
mod read;
mod scanner;
mod table;
mod tree;
mod trtexec;

pub(super) use read::{ENDINGS, looks_like_numbers, read};
