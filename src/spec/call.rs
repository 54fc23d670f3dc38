//! The assertion that a capture came from.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Language {
    #[default]
    Python,
    /// Or C.
    Cpp,
    Rust,
}

impl Language {
    fn is_python(&self) -> bool {
        *self == Self::Python
    }
}

/// How a captured test spelled its assertion, as far as that could be read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    #[serde(default, skip_serializing_if = "Language::is_python")]
    pub language: Language,
    /// The whole statement, with a hole such as `{atol}` for each [`Setting`].
    pub template: Option<String>,
    /// The source of each argument.
    pub actual: Option<String>,
    pub expected: Option<String>,
    /// The tolerances of the call at the test's own line. Only Python records them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Argument>,
}

/// What an argument of an assertion sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Setting {
    Atol,
    Rtol,
    Ulps,
    /// NumPy's `decimal`, which stands for an atol of 1.5·10^−decimal.
    Decimal,
    /// A helper's `tol`. Its value shows whether it became atol, rtol or both.
    Tolerance,
}

impl Setting {
    pub const ALL: [Self; 5] = [Self::Atol, Self::Rtol, Self::Ulps, Self::Decimal, Self::Tolerance];

    /// Its place in a template.
    pub fn hole(self) -> String {
        format!("{{{self:?}}}").to_lowercase()
    }
}

/// A parameter that sets a tolerance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Argument {
    pub keyword: String,
    pub sets: Setting,
    /// Its source, unless the call leaves it at its default.
    pub text: Option<String>,
    /// The line, from 1, and the byte in it, from 0, where the text starts or where the keyword can be added.
    pub at: Option<(usize, usize)>,
}

impl Argument {
    /// The value of its text, if that is a plain number in Python, C++ or Rust.
    pub fn number(&self) -> Option<f64> {
        let text = self.text.as_deref()?;
        let digits = text.strip_suffix(number_suffix(text))?.replace('_', "");
        // Rust would read the name `inf` too.
        digits.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

/// What gives a literal its type, as the `f` of `1e-5f` does.
pub(crate) fn number_suffix(literal: &str) -> &'static str {
    ["_f64", "f64", "f", "F", "L"].into_iter().find(|suffix| literal.ends_with(suffix)).unwrap_or_default()
}
