//! Reading a name or a number that a user typed.

use std::fmt::Display;

use crate::error::{Error, error};
use crate::text::joined;

/// The choice that `text` names, in any letter case and with `_` for `-`.
pub(crate) fn by_name<T: Copy + Display>(choices: &[T], noun: &str, text: &str) -> Result<T, Error> {
    let name = text.trim().to_ascii_lowercase().replace('_', "-");
    let found = choices.iter().copied().find(|choice| choice.to_string() == name);
    found.ok_or_else(|| error!("`{text}` is not a known {noun}; use one of {}", joined(choices, ", ")))
}

pub(crate) fn finite(text: &str) -> Result<f64, Error> {
    let number = text.trim().replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| error!("`{text}` is not a number such as 0.5 or 1e-3"))
}
