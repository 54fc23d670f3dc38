//! Why an experiment has its answer, and how to say so.

use super::values::Side;
use crate::spec::Answer;
use crate::tensor::DType;
use crate::text::{counted, grouped, rounded, to_digits};

/// The figures are estimates from a dozen runs.
const DIGITS: usize = 2;

/// What was measured, at the elements that failed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Figures {
    pub error: f64,
    pub steps: f64,
    pub dtype: Option<DType>,
    /// The size of the coarse shake.
    pub shake: f64,
    pub replays: usize,
    pub drift: Option<f64>,
    /// How far expected moves when the inputs move by one step, and at most when they move by a few.
    pub spread: f64,
    pub farthest: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reason {
    ReplaysDiffer { side: Side, change: f64 },
    Stays,
    StaysFromConstant { constant: Side },
    NarrowBranch,
    NonFiniteStays,
    LosesBits,
    OnEdge,
    Sensitive { is_rare: bool },
    WithinRounding,
    WithinSpread,
    Residual,
    ReplaysRoundDifferently,
    MayBeSampling,
    MayBeConstants,
    MayLoseBits,
    NonFiniteComesAndGoes,
    OtherInputs,
    NothingShaken,
    Unmoved,
    TooFewShakes { count: usize },
    NotExamined,
    NotAboutValues,
    Unclear,
}

fn about(count: f64) -> String {
    match to_digits(count, DIGITS) {
        large if (100.0..1e9).contains(&large) => grouped(large as u64),
        other => rounded(other, DIGITS),
    }
}

impl Figures {
    fn shaken(&self) -> String {
        format!("With each random input moved by up to {}%", rounded(100.0 * self.shake, DIGITS))
    }

    fn error(&self) -> String {
        rounded(self.error, DIGITS)
    }

    fn steps(&self) -> String {
        let dtype = self.dtype.map(|dtype| format!(" of {dtype}")).unwrap_or_default();
        let count = about(self.steps);
        format!("{count} {}{dtype}", if count == "1" { "step" } else { "steps" })
    }

    fn afresh(&self) -> String {
        format!("{}, the error of {} was drawn afresh, as rounding is.", self.shaken(), self.error())
    }

    fn change(&self) -> String {
        format!("{}%", rounded(100.0 * self.drift.unwrap_or(0.0), DIGITS))
    }
}

impl Reason {
    pub fn answer(self) -> Answer {
        match self {
            Self::ReplaysDiffer { .. } => Answer::Race,
            Self::Stays | Self::StaysFromConstant { .. } | Self::NarrowBranch | Self::NonFiniteStays => {
                Answer::Bug
            }
            Self::LosesBits => Answer::Lossy,
            Self::OnEdge | Self::Sensitive { .. } => Answer::Fragile,
            Self::WithinRounding | Self::WithinSpread | Self::Residual | Self::ReplaysRoundDifferently => {
                Answer::Noise
            }
            Self::MayBeSampling
            | Self::MayBeConstants
            | Self::MayLoseBits
            | Self::NonFiniteComesAndGoes
            | Self::OtherInputs
            | Self::NothingShaken
            | Self::Unmoved
            | Self::TooFewShakes { .. }
            | Self::NotExamined
            | Self::NotAboutValues
            | Self::Unclear => Answer::Unknown,
        }
    }

    /// Whether the answer is unknown, and yet the shakes rule out both plain noise and a sure bug.
    pub fn is_doubtful(self) -> bool {
        matches!(self, Self::MayBeSampling | Self::MayBeConstants | Self::MayLoseBits)
    }

    /// In full sentences.
    pub fn evidence(self, figures: &Figures) -> String {
        let (shaken, error, steps, afresh) =
            (figures.shaken(), figures.error(), figures.steps(), figures.afresh());
        let replays = counted(figures.replays, "replay");
        let spread = rounded(figures.spread, DIGITS);
        match self {
            Self::ReplaysDiffer { side, change } => format!(
                "In {replays} of the same seed, {} changed by up to {}, far more than rounding, while {} did not.",
                side.name(),
                rounded(change, DIGITS),
                side.other().name(),
            ),
            Self::Stays => format!(
                "{shaken}, the error of {error} stayed where it was: it changed by {}. Rounding would have been \
                 drawn afresh, so the two sides compute different functions.",
                figures.change(),
            ),
            Self::StaysFromConstant { constant } => format!(
                "The error of {error} stayed when the inputs were shaken, and rounding would have been drawn \
                 afresh. Only {} follows the inputs, so {} is a constant or a stored value.",
                constant.other().name(),
                constant.name(),
            ),
            Self::NarrowBranch => format!(
                "{shaken}, the error of {error} stayed or was gone altogether, and was never drawn afresh as \
                 rounding is. So the two sides differ on a narrow range of inputs, as on a rare branch."
            ),
            Self::NonFiniteStays => {
                format!("{shaken}, one side still had NaN or Inf where the other did not.")
            }
            Self::LosesBits | Self::MayLoseBits => format!(
                "{afresh} But it is {steps}, and {} times what rounding the inputs does to expected.",
                about(figures.error / figures.spread),
            ),
            Self::OnEdge => format!(
                "These inputs stand on a tie or an edge: expected itself jumps by {} when they move by a few \
                 rounding steps, and the error is {error}.",
                rounded(figures.farthest, DIGITS),
            ),
            Self::Sensitive { .. } => format!(
                "{afresh} It is {steps}, but these inputs are ill-conditioned: expected itself moves by up to {} \
                 when they move by a few rounding steps.",
                rounded(figures.farthest, DIGITS),
            ),
            Self::WithinRounding => format!(
                "When the inputs were shaken, the error of {error} was drawn afresh, as rounding is. It is {steps}."
            ),
            Self::WithinSpread => {
                format!("{afresh} It is {steps}, and rounding the inputs moves expected itself by {spread}.")
            }
            Self::Residual => format!(
                "The residual of {error} was drawn afresh when the inputs moved by a few rounding steps, so it is \
                 the rounding of the terms that cancel."
            ),
            Self::ReplaysRoundDifferently => {
                format!("In {replays} of the same seed, the error of {error} came and went. It is {steps}.")
            }
            Self::MayBeSampling => format!(
                "The test holds a statistic of random inputs to a constant. Its error of {error} is no rounding, \
                 but it is about what other inputs would change, so it may be sampling error."
            ),
            Self::MayBeConstants => format!(
                "{shaken}, the error of {error} stayed where it was, as a bug's does. But it is only {steps}, \
                 and the rounding of constants, such as an FFT's table of angles, stays too."
            ),
            Self::NonFiniteComesAndGoes => format!("{shaken}, the NaN or Inf came and went."),
            Self::OtherInputs => format!(
                "In {replays} of the same seed, the results differed, and the inputs may have too. The seed may \
                 not reach them."
            ),
            Self::NothingShaken => {
                "Nothing could be shaken: the test drew no random floats that closeup can reach.".into()
            }
            Self::Unmoved => {
                format!("{shaken}, neither side moved, so the shake did not reach this comparison.")
            }
            Self::TooFewShakes { count } => {
                format!("Only {} reached this assertion and could be kept.", counted(count, "shaken run"))
            }
            Self::NotExamined => "None of its failing seeds was shaken.".into(),
            Self::NotAboutValues => "It failed over something other than its values.".into(),
            Self::Unclear => format!(
                "The shakes do not tell whether the error of {error} is rounding{}.",
                figures.drift.map(|_| format!(": it changed by {}", figures.change())).unwrap_or_default(),
            ),
        }
    }

    /// What to do, where that is not to change a tolerance.
    pub fn remedy(self) -> Option<&'static str> {
        Some(match self {
            Self::ReplaysDiffer { .. } => {
                "Look for a race, or for memory that is read before it is written. No tolerance is safe."
            }
            Self::Stays | Self::NarrowBranch | Self::NonFiniteStays => {
                "Fix the code. Loosen the test only if the two sides are meant to differ, as an approximation is."
            }
            Self::StaysFromConstant { .. } => "Fix the code, or the stored value if that is out of date.",
            Self::LosesBits => {
                "Look for a narrower type inside, or for a difference of large terms. Loosen the test only if \
                 that loss is meant."
            }
            Self::OnEdge => {
                "Keep the inputs away from the edge, compute both sides in a wider type, or allow a few elements \
                 to differ. No fixed tolerance will hold."
            }
            Self::Sensitive { is_rare: true } => {
                "Draw inputs that are well conditioned, or compute in a wider type. No fixed tolerance will hold."
            }
            Self::Sensitive { is_rare: false } => {
                "Draw inputs that are well conditioned, or compute in a wider type. A tolerance that held \
                 would hide real errors of this size; `closeup tune --force` gives one."
            }
            Self::MayBeSampling => "Fix the test's seed, or draw more samples.",
            Self::MayLoseBits => {
                "A long chain of correct roundings does as much, and so does a small loss of precision."
            }
            Self::MayBeConstants => "If the sides may differ by that much, `closeup tune` gives a tolerance.",
            Self::OtherInputs => {
                "Draw the inputs inside the test, from a generator that is made there or from the global one."
            }
            Self::NothingShaken | Self::Unmoved => {
                "Pass the inputs through closeup's `shake`, and run this again."
            }
            _ => return None,
        })
    }
}
