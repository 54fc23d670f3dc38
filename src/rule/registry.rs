//! The list of rules.

use std::fmt;
use std::str::FromStr;

use super::{Harness, Threshold};
use crate::choice::by_name;
use crate::error::Error;

macro_rules! rules {
    ($($(#[$attribute:meta])* $variant:ident => $module:ident,)*) => {
        /// Whose verdict to give. `docs/rules.md` has each formula and its oddities.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[$attribute])* $variant,)*
        }

        impl Rule {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            fn entry(self) -> (&'static str, &'static dyn Harness) {
                match self {
                    $(Self::$variant => (stringify!($module), &super::$module::$variant),)*
                }
            }
        }
    };
}

rules! {
    /// `|a − e| ≤ atol + rtol·|e|`, with the bound in f64 and integers never rounded.
    #[default] Standard => standard,
    /// `numpy.testing.assert_allclose`.
    Numpy => numpy,
    /// `torch.testing.assert_close` on the CPU.
    Torch => torch,
    /// Android's NNAPI fuzzer, with its limits on bias and mean squared error.
    Nnapi => nnapi,
    /// Arm KleidiAI's default mismatch handler.
    Kleidiai => kleidiai,
    /// NVIDIA Polygraphy's element-wise check.
    Polygraphy => polygraphy,
    /// Samsung nnfw's `epsilon_equal`.
    Nnfw => nnfw,
    /// GoogleTest's `EXPECT_FLOAT_EQ`: a number of representable steps.
    Ulp => ulp,
    /// No element test: only NaN and Inf must agree. For harnesses that judge by a whole-tensor figure.
    None => none,
}

impl Rule {
    pub(crate) fn harness(self) -> &'static dyn Harness {
        self.entry().1
    }

    /// Whether `threshold` means anything under this rule.
    pub(crate) fn has(self, threshold: Threshold) -> bool {
        !threshold.judges_elements() || self.harness().thresholds().contains(&threshold)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.entry().0)
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        by_name(Self::ALL, "rule", text)
    }
}
