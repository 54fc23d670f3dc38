//! `--only`, `--ignore` and `--strict`.

use crate::spec::Pattern;

#[derive(Clone, Default)]
pub(crate) struct Selection {
    pub only: Vec<Pattern>,
    pub ignore: Vec<Pattern>,
    /// Whether it is an error to leave out anything that they include.
    pub is_strict: bool,
}

impl Selection {
    pub fn includes(&self, name: &str) -> bool {
        self.includes_any(&[name])
    }

    /// `names` are those of one tensor.
    pub(super) fn includes_any(&self, names: &[&str]) -> bool {
        let any = |patterns: &[Pattern]| {
            patterns.iter().any(|pattern| names.iter().any(|name| pattern.matches(name)))
        };
        (self.only.is_empty() || any(&self.only)) && !any(&self.ignore)
    }

    pub(super) fn is_everything(&self) -> bool {
        self.only.is_empty() && self.ignore.is_empty()
    }
}
