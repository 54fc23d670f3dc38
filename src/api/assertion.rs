//! `assert_close!`, and what it leaves for closeup.

use std::panic::Location;

use ndarray::{ArrayRef, Dimension};

use super::compare::compare_tensors;
use super::record;
use super::spelling::{MACRO, Spelling};
use crate::error::Result;
use crate::spec::Criteria;
use crate::store::capture::{self, Manifest};
use crate::tensor::{Element, Tensor};

/// Panics with the report unless two arrays are close.
///
/// Actual comes first, as in NumPy and PyTorch. After the arrays come either [`Criteria`], or any of its
/// setters as `name = value`.
///
/// ```
/// use closeup::ndarray::array;
/// use closeup::{Criteria, Rule, assert_close};
///
/// let (actual, expected) = (array![1.0_f32, 2.001], array![1.0_f64, 2.0]);
/// assert_close!(actual, expected, atol = 1e-2, rtol = 0.0);
/// assert_close!(actual, expected, Criteria::new().rule(Rule::Kleidiai).rtol(0.02));
/// ```
///
/// Under `closeup capture -- cargo test` and `closeup flaky`, it hands both arrays to closeup; see [`seed`](crate::seed)
/// and [`shake`](crate::shake). Otherwise, when the environment variable `CLOSEUP_DIR` names a folder, a
/// failure saves them there, for `closeup FOLDER` to open.
#[macro_export]
macro_rules! assert_close {
    ($actual:expr, $expected:expr $(, $setter:ident = $value:expr)* $(,)?) => {
        $crate::assert_close_as(
            &$actual,
            &$expected,
            &$crate::Criteria::new()$(.$setter($value))*,
            &$crate::Spelling {
                actual: stringify!($actual),
                expected: stringify!($expected),
                setters: Some(&[$((stringify!($setter), stringify!($value))),*]),
            },
        )
    };
    ($actual:expr, $expected:expr, $criteria:expr $(,)?) => {
        $crate::assert_close_as(
            &$actual,
            &$expected,
            &$criteria,
            &$crate::Spelling { actual: stringify!($actual), expected: stringify!($expected), setters: None },
        )
    };
}

fn origin(place: &Location, spelling: &Spelling, criteria: &Criteria) -> Manifest {
    Manifest {
        test: std::thread::current().name().unwrap_or("test").into(),
        function: MACRO.into(),
        file: place.file().into(),
        line: place.line(),
        // The folder cannot hold the caller's code, and another rule's PASS would mislead.
        objection: criteria.custom.as_ref().map(|rule| format!("it failed under the rule `{rule:?}`")),
        call: spelling.call(),
        ..Manifest::default()
    }
}

/// Saves the arrays of a failed assertion if the user has asked for that, and says what to do next.
fn save_and_advise(origin: &Manifest, criteria: &Criteria, sides: &[Tensor; 2]) -> String {
    let Some(parent) = std::env::var_os("CLOSEUP_DIR").filter(|parent| !parent.is_empty()) else {
        return "to see them: closeup capture -- cargo test".into();
    };
    match capture::save_tensors(parent.as_ref(), origin, criteria, sides) {
        Ok(folder) => format!("look closer: closeup {}", folder.display()),
        Err(error) => format!("the arrays could not be saved: {error}"),
    }
}

/// The body of [`assert_close!`].
#[track_caller]
pub fn assert_close_as<A: Element, E: Element>(
    actual: &ArrayRef<A, impl Dimension>,
    expected: &ArrayRef<E, impl Dimension>,
    criteria: &Criteria,
    spelling: &Spelling,
) {
    let compared = || -> Result<_> {
        let sides = [Tensor::from_array(expected.view())?, Tensor::from_array(actual.view())?];
        Ok((compare_tensors(sides.clone(), criteria)?, sides))
    };
    let (report, sides) = match compared() {
        Ok(compared) => compared,
        Err(error) => panic!("{error}"),
    };
    let origin = origin(Location::caller(), spelling, criteria);
    // A capture names its rule, by which the line to paste knows the test's own statement.
    let criteria = &Criteria { rule: Some(criteria.rule.unwrap_or_default()), ..criteria.clone() };
    let staging = record::staging();
    if let Some(staging) = &staging
        && let Err(error) = record::write(staging, &origin, criteria, &sides, report.passed)
    {
        eprintln!("the arrays could not be handed to closeup: {error}");
    }
    if !report.passed {
        let advice =
            if staging.is_some() { String::new() } else { save_and_advise(&origin, criteria, &sides) };
        panic!("the arrays are not close\n{report}{advice}");
    }
}

/// The same, for a caller that is no macro.
#[track_caller]
pub fn assert_close_at<A: Element, E: Element>(
    actual: &ArrayRef<A, impl Dimension>,
    expected: &ArrayRef<E, impl Dimension>,
    criteria: &Criteria,
) {
    let spelling = Spelling { actual: "actual", expected: "expected", setters: None };
    assert_close_as(actual, expected, criteria, &spelling);
}
