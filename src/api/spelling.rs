//! How a test wrote its `assert_close!`.

use crate::spec::{Call, Language};
use crate::text::joined;

pub(super) const MACRO: &str = "assert_close!";
/// The setters whose numbers a suggestion may change.
const TUNED_SETTERS: [&str; 3] = ["atol", "rtol", "ulps"];

/// The source of each argument.
pub struct Spelling<'a> {
    /// The first.
    pub actual: &'a str,
    /// The second.
    pub expected: &'a str,
    /// Each name and value, unless the test gave a `Criteria`.
    pub setters: Option<&'a [(&'a str, &'a str)]>,
}

impl Spelling<'_> {
    pub(super) fn call(&self) -> Call {
        let argument = |&(name, value): &(&str, &str)| match TUNED_SETTERS.contains(&name) {
            true => format!(", {name} = {{{name}}}"),
            false => format!(", {name} = {value}"),
        };
        let statement = |setters: &[(&str, &str)]| {
            format!(
                "{MACRO}({}, {}{});",
                self.actual,
                self.expected,
                joined(setters.iter().map(argument), "")
            )
        };
        Call {
            language: Language::Rust,
            template: self.setters.map(statement),
            actual: Some(self.actual.into()),
            expected: Some(self.expected.into()),
            ..Call::default()
        }
    }
}
