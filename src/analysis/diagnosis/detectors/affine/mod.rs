//! Actual is a multiple of expected, or expected plus a constant: overall, in a zone, in each slice of an
//! axis, in each row, or in each block of a row.

mod choice;
mod correction;
mod fit;
mod report;
mod search;

pub(super) use report::detect;
