//! The assertion that a capture came from.

use serde::{Deserialize, Serialize};

/// How a captured test spelled its assertion, as far as that could be read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    /// The whole statement, with `{atol}`, `{rtol}` or `{ulps}` where its thresholds go.
    pub template: Option<String>,
    /// The source of each argument.
    pub actual: Option<String>,
    pub expected: Option<String>,
}
