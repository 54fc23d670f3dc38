//! Whether the large errors of several runs stay in place or move.
//!
//! On the same inputs, errors that stay come from the data, and errors that move or come and go from
//! timing. Where the inputs differ too, only staying tells anything.

mod places;
mod recurrence;
#[cfg(test)]
mod tests;

pub(crate) use recurrence::Recurrence;
