//! Which criteria apply to which tensor: flags, a tolerance file's defaults, and its overrides by name.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use super::overrides::Overrides;
use super::{Criteria, Pattern};
use crate::choice::by_name;
use crate::error::{Error, Result};
use crate::rule::Rule;

/// How to find each expected tensor's counterpart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PairBy {
    #[default]
    Names,
    Order,
    Values,
}

impl PairBy {
    pub const ALL: &[Self] = &[Self::Names, Self::Order, Self::Values];
}

impl fmt::Display for PairBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Names => "names",
            Self::Order => "order",
            Self::Values => "values",
        })
    }
}

impl FromStr for PairBy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        by_name(Self::ALL, "way to pair", text)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Policy {
    pub defaults: Criteria,
    /// These beat the defaults.
    pub flags: Criteria,
    /// These beat the flags, and a later one beats an earlier one.
    pub overrides: Overrides,
    /// The names from `--exact`.
    pub exact: Vec<Pattern>,
    pub pair_by: PairBy,
    /// The real path of the tolerance file that it was read from.
    pub file: Option<PathBuf>,
}

impl Policy {
    /// `own` is what the tensor was captured or paired with. Everything else beats it.
    pub fn criteria(&self, name: &str, own: &Criteria) -> Criteria {
        let names = own.names_with(name);
        let mut criteria = self.flags.over(&self.defaults.over(own));
        for matching in self.overrides.matching_any(&names) {
            criteria = matching.criteria.over(&criteria);
        }
        let is_exact = self.exact.iter().any(|pattern| names.iter().any(|name| pattern.matches(name)));
        if is_exact { criteria.exact(true) } else { criteria }
    }

    /// Whether it is `--rule none` and nothing more, which is a request to see the figures and any NaN.
    pub fn asks_only_for_figures(&self) -> bool {
        let has_limits = self.flags.thresholds.given().next().is_some();
        self.flags.rule == Some(Rule::None) && !has_limits && self.file.is_none() && self.overrides.is_empty()
    }

    /// The flags, the defaults and each override.
    pub fn layers(&self) -> impl Iterator<Item = &Criteria> {
        [&self.flags, &self.defaults].into_iter().chain(self.overrides.iter().map(|each| &each.criteria))
    }
}
