//! The checks that hold one figure to a limit. Each is a file here, and a line in `rule/limits.rs`.

mod definition;
mod residuals;

use definition::LimitedCheck;

use crate::rule::{Threshold, with_limits};

macro_rules! checks {
    ($($variant:ident => $file:ident, $name:literal, $limit:ident, $domain:ident;)*) => {
        $(mod $file;)*

        /// The check that `threshold` limits. The element test's thresholds and the budget's have none.
        pub(crate) fn limited_check(threshold: Threshold) -> Option<&'static dyn LimitedCheck> {
            match threshold {
                $(Threshold::$variant => Some(&$file::$variant),)*
                _ => None,
            }
        }
    };
}

with_limits!(checks);
