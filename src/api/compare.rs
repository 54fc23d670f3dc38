//! Comparisons that give a report.

use std::path::Path;

use ndarray::{ArrayRef, Dimension};

use crate::check::Report;
use crate::engine;
use crate::error::{Error, Result};
use crate::load::{Comparison, Loader};
use crate::progress::Progress;
use crate::spec::{Criteria, Policy};
use crate::tensor::{Element, Tensor};

fn check<'a>(criteria: &Criteria, load: impl FnOnce(&Loader) -> Result<Comparison<'a>>) -> Result<Report> {
    let policy = Policy { flags: criteria.clone(), ..Policy::default() };
    engine::check(&Loader::with_defaults(&policy, load)?, &policy, &Progress::default())
}

pub(super) fn compare_tensors(sides: [Tensor; 2], criteria: &Criteria) -> Result<Report> {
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
