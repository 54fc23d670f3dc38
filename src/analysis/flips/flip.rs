//! One decision that changed.

use serde::Serialize;

use crate::check::outcome::optional_number;
use crate::tensor::Value;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Flip {
    pub index: Vec<usize>,
    pub expected: Value,
    pub actual: Value,
    /// How far the reference was from deciding otherwise.
    #[serde(serialize_with = "optional_number")]
    pub margin: Option<f64>,
    /// Whether the thresholds cover the margin.
    pub near_tie: bool,
    /// Whether they are known not to.
    #[serde(skip)]
    pub is_unexplained: bool,
    /// The side whose values were exactly tied, if one was.
    pub tie: Option<&'static str>,
}

impl Flip {
    /// What kind of flip this is, in a few words.
    pub fn label(&self) -> String {
        let kind = match self.margin {
            Some(_) if self.near_tie => "near tie",
            Some(_) if self.is_unexplained => "unexplained",
            _ => return String::new(),
        };
        match self.tie {
            Some(side) => format!("{kind}, exact tie in {side}"),
            None => kind.into(),
        }
    }
}
