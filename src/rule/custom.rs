//! Rules that the library's callers bring.

use std::fmt;
use std::sync::Arc;

use super::Ruling;
use crate::tensor::Value;

/// A comparison rule of your own. Install it with [`Criteria::custom`](crate::Criteria::custom).
///
/// Elements are judged on several threads, in no fixed order.
///
/// ```
/// use closeup::{Criteria, CustomRule, Judgement, Totals, Value};
/// use ndarray::array;
///
/// /// Within 0.1, a wrong sign is fatal, and one mismatch in three is fine.
/// struct SameSign;
///
/// impl CustomRule for SameSign {
///     fn judge(&self, expected: Value, actual: Value) -> Judgement {
///         let (e, a) = (expected.to_f64(), actual.to_f64());
///         match (e * a < 0.0, (a - e).abs() <= 0.1) {
///             (true, _) => Judgement::HardFailure,
///             (_, true) => Judgement::Match,
///             _ => Judgement::Mismatch,
///         }
///     }
///
///     fn passes(&self, totals: &Totals) -> bool {
///         totals.hard_failures == 0 && 3 * totals.mismatches <= totals.elements
///     }
/// }
///
/// let criteria = Criteria::new().custom(SameSign);
/// let expected = array![1.0, 2.0, 0.01];
/// assert!(closeup::compare(&expected, &array![1.0, 2.5, 0.01], &criteria)?.passed);
/// assert!(!closeup::compare(&expected, &array![1.0, 2.0, -0.01], &criteria)?.passed);
/// # Ok::<(), closeup::Error>(())
/// ```
pub trait CustomRule: Send + Sync {
    /// Judges one element. A complex one is judged twice, by its real and by its imaginary parts, and the
    /// worse judgement stands.
    fn judge(&self, expected: Value, actual: Value) -> Judgement;

    /// Decides the verdict. By default: no hard failure, and no more mismatches than the budget allows.
    ///
    /// Checks that the criteria add, such as `max_error` or a region, must pass as well.
    fn passes(&self, totals: &Totals) -> bool {
        totals.hard_failures == 0 && totals.mismatches <= totals.allowed
    }

    /// The rule's name in reports.
    fn name(&self) -> &str {
        "custom"
    }
}

/// What a [`CustomRule`] makes of one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Judgement {
    /// Close enough.
    Match,
    /// Counts against the budget.
    Mismatch,
    /// Counted apart from the mismatches. By default, one fails the tensor.
    HardFailure,
}

impl From<Judgement> for Ruling {
    fn from(judgement: Judgement) -> Self {
        match judgement {
            Judgement::Match => Self::Match,
            Judgement::Mismatch => Self::Mismatch,
            Judgement::HardFailure => Self::HardFailure,
        }
    }
}

/// The counts from which a [`CustomRule`] decides its verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// The elements of the whole tensor.
    pub elements: u64,
    /// The elements judged [`Judgement::Mismatch`].
    pub mismatches: u64,
    /// The elements judged [`Judgement::HardFailure`].
    pub hard_failures: u64,
    /// The mismatches that the criteria's `ratio` and `max_mismatches` allow.
    pub allowed: u64,
}

#[derive(Clone)]
pub(crate) struct Custom(pub Arc<dyn CustomRule>);

impl Custom {
    /// A rule that was written for real numbers would see only the moduli of complex ones, and pass any
    /// error of phase. So it is given the parts.
    pub fn judge(&self, expected: Value, actual: Value) -> Ruling {
        if !expected.is_complex() && !actual.is_complex() {
            return self.0.judge(expected, actual).into();
        }
        let (e, a) = (expected.parts(), actual.parts());
        let real = self.0.judge(Value::Float(e.re), Value::Float(a.re));
        let imaginary = self.0.judge(Value::Float(e.im), Value::Float(a.im));
        Ruling::from(real).max(imaginary.into())
    }
}

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}
