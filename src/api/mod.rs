//! The library's entry points.

mod assertion;
mod compare;
mod inputs;
mod record;
mod spelling;

pub use assertion::{assert_close_as, assert_close_at};
pub use compare::{compare, compare_files};
pub use inputs::{seed, shake};
pub use spelling::Spelling;
