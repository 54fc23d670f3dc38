//! The library's entry points.

use std::panic::Location;
use std::path::{Path, PathBuf};

use ndarray::{ArrayRef, Dimension};

use crate::check::Report;
use crate::engine;
use crate::error::{Error, Result};
use crate::load::{Alignment, Comparison, Loader, Selection};
use crate::progress::Progress;
use crate::spec::{Criteria, Policy};
use crate::store::capture::{self, Manifest};
use crate::tensor::{Element, Tensor};

fn check<'a>(criteria: &Criteria, load: impl FnOnce(&Loader) -> Result<Comparison<'a>>) -> Result<Report> {
    let policy = Policy { flags: criteria.clone(), ..Policy::default() };
    let loader = Loader {
        alignment: &Alignment::default(),
        selection: &Selection::default(),
        policy: &policy,
        spill: Default::default(),
    };
    engine::check(&load(&loader)?, &policy, &Progress::default())
}

fn compare_tensors(sides: [Tensor; 2], criteria: &Criteria) -> Result<Report> {
    check(criteria, |loader| loader.load_tensors("array", sides))
}

/// Compares two arrays or views, of any element types and any strides, without copying them.
///
/// Unequal shapes give a report that did not pass. They are never broadcast.
///
/// # Errors
///
/// When `criteria` hold a threshold that is out of range or that the rule does not have, or a region
/// that does not fit the shape.
pub fn compare<E: Element, A: Element>(
    expected: &ArrayRef<E, impl Dimension>,
    actual: &ArrayRef<A, impl Dimension>,
    criteria: &Criteria,
) -> Result<Report, Error> {
    compare_tensors([Tensor::from_array(expected.view())?, Tensor::from_array(actual.view())?], criteria)
}

/// Compares two inputs as `closeup check` does. Each is a file, a folder or `FILE:NAME`.
///
/// ```
/// let [expected, actual] = ["assets/conv-bf16/expected.npy", "assets/conv-bf16/actual.npy"];
/// let report = closeup::compare_files(expected, actual, &closeup::Criteria::new())?;
/// assert_eq!(report.tensors[0].mismatches, 3058);
/// # Ok::<(), closeup::Error>(())
/// ```
///
/// # Errors
///
/// When an input cannot be opened, or `criteria` are invalid as for [`compare`]. One unreadable tensor
/// among several is no error: it fails in the report, with [`Status::Unreadable`](crate::Status).
pub fn compare_files(
    expected: impl AsRef<Path>,
    actual: impl AsRef<Path>,
    criteria: &Criteria,
) -> Result<Report, Error> {
    check(criteria, |loader| loader.load(expected.as_ref(), &[actual.as_ref().into()]))
}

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
/// When the environment variable `CLOSEUP_DIR` names a folder, a failure also saves both arrays there,
/// for `closeup FOLDER` to open.
#[macro_export]
macro_rules! assert_close {
    ($actual:expr, $expected:expr $(, $setter:ident = $value:expr)* $(,)?) => {
        $crate::assert_close_at(&$actual, &$expected, &$crate::Criteria::new()$(.$setter($value))*)
    };
    ($actual:expr, $expected:expr, $criteria:expr $(,)?) => {
        $crate::assert_close_at(&$actual, &$expected, &$criteria)
    };
}

fn save(parent: &Path, sides: &[Tensor; 2], criteria: &Criteria, call: &Location) -> Result<PathBuf> {
    let manifest = Manifest {
        test: std::thread::current().name().unwrap_or("test").into(),
        function: "assert_close!".into(),
        file: call.file().into(),
        line: call.line(),
        // The folder cannot hold the caller's code, and another rule's PASS would mislead.
        objection: criteria.custom.as_ref().map(|rule| format!("it failed under the rule `{rule:?}`")),
        ..Manifest::default()
    };
    capture::save_tensors(parent, &manifest, criteria, sides)
}

/// Saves the arrays of a failed assertion if the user has asked for that, and says what to do next.
fn save_and_advise(sides: &[Tensor; 2], criteria: &Criteria, call: &Location) -> String {
    let Some(parent) = std::env::var_os("CLOSEUP_DIR").filter(|parent| !parent.is_empty()) else {
        return "set CLOSEUP_DIR to save the arrays for closeup".into();
    };
    match save(parent.as_ref(), sides, criteria, call) {
        Ok(folder) => format!("look closer: closeup {}", folder.display()),
        Err(error) => format!("the arrays could not be saved: {error}"),
    }
}

/// The body of [`assert_close!`].
#[track_caller]
pub fn assert_close_at<A: Element, E: Element>(
    actual: &ArrayRef<A, impl Dimension>,
    expected: &ArrayRef<E, impl Dimension>,
    criteria: &Criteria,
) {
    let compared = || -> Result<_> {
        let sides = [Tensor::from_array(expected.view())?, Tensor::from_array(actual.view())?];
        Ok((compare_tensors(sides.clone(), criteria)?, sides))
    };
    let (report, sides) = match compared() {
        Ok(compared) => compared,
        Err(error) => panic!("{error}"),
    };
    if !report.passed {
        let advice = save_and_advise(&sides, criteria, Location::caller());
        panic!("the arrays are not close\n{report}{advice}");
    }
}
