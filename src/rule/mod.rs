//! What "close enough" means: one file per harness, each reading like its definition.
//!
//! A rule is scalar code, and that code alone decides. To run on the SIMD scan it also describes an
//! [`Envelope`], which settles the elements that are clearly inside or clearly outside its bound.

mod criteria;
mod custom;
mod envelope;
mod kleidiai;
mod knob;
mod nnapi;
mod nnfw;
mod numpy;
mod polygraphy;
mod standard;
mod terms;
mod torch;
mod ulp;

use std::fmt;
use std::str::FromStr;

pub use criteria::Criteria;
pub use custom::{CustomRule, Judgement, Totals};
pub(crate) use envelope::{Band, Envelope, Form, Line};
pub(crate) use knob::{Knob, Knobs};
pub use nnapi::Preset;
pub(crate) use nnapi::{MIN_KEPT, SKIP_ABOVE};
pub(crate) use terms::{Terms, Types};
pub(crate) use ulp::steps_between;

use crate::error::{Error, error};
use crate::tensor::Value;
use crate::text::joined;

/// What a rule makes of one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ruling {
    Match,
    Mismatch,
    /// Fails the tensor, whatever the budget.
    Hard,
    /// Passes only through an oddity of the harness, which the text names.
    Blind(&'static str),
}

impl Ruling {
    fn matching(matches: bool) -> Self {
        if matches { Self::Match } else { Self::Mismatch }
    }

    pub fn fails(self) -> bool {
        matches!(self, Self::Mismatch | Self::Hard)
    }
}

/// A test harness's way of comparing. Booleans never reach it, nor do two NaNs once the user has
/// said what those mean.
pub(crate) trait Harness: Sync {
    fn formula(&self) -> &'static str;

    /// The thresholds that apply when the user gives none.
    fn defaults(&self, types: Types, preset: Preset) -> Knobs;

    fn judge(&self, terms: &Terms, expected: Value, actual: Value) -> Ruling;

    /// Without an envelope, every element is judged by [`Self::judge`] and no block is ever skipped.
    fn envelope(&self, _terms: &Terms) -> Option<Envelope> {
        None
    }

    fn form(&self) -> Form {
        Form::Sum
    }

    /// The knobs of the element test.
    fn knobs(&self) -> &'static [Knob] {
        &[Knob::Atol, Knob::Rtol]
    }

    fn within_ratio(&self, terms: &Terms, mismatches: u64, elements: u64) -> bool {
        mismatches as f64 / elements as f64 <= terms.get(Knob::Ratio)
    }

    /// A limit on bias or MSE, as the harness stores it.
    fn stored_limit(&self, limit: f64) -> f64 {
        limit
    }

    /// Whether the real harness takes this pair of types.
    fn accepts(&self, _types: Types) -> bool {
        true
    }
}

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
                    $(Self::$variant => (stringify!($module), &$module::$variant),)*
                }
            }
        }
    };
}

rules! {
    /// `|a − e| ≤ atol + rtol·|e|`, in f64, with integers exact.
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
}

impl Rule {
    pub(crate) fn harness(self) -> &'static dyn Harness {
        self.entry().1
    }

    /// Whether `knob` means anything under this rule.
    pub(crate) fn has(self, knob: Knob) -> bool {
        !knob.judges_elements() || self.harness().knobs().contains(&knob)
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

/// The choice that `text` names, in any letter case and with `_` for `-`.
pub(crate) fn by_name<T: Copy + fmt::Display>(choices: &[T], noun: &str, text: &str) -> Result<T, Error> {
    let name = text.trim().to_ascii_lowercase().replace('_', "-");
    let found = choices.iter().copied().find(|choice| choice.to_string() == name);
    found.ok_or_else(|| error!("`{text}` is not a known {noun}; use one of {}", joined(choices, ", ")))
}
