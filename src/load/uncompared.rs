//! Why two tensors are no pair.

use serde::Serialize;

use crate::error::Error;
use crate::tensor::Tensor;

/// Whether a tensor's elements were compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// They were.
    #[default]
    Compared,
    /// The shapes differ. They are never broadcast.
    ShapeMismatch,
    /// One side has no tensor of this name.
    Missing,
    /// One side could not be read.
    Unreadable,
}

/// A tensor whose elements cannot be compared, and why.
#[derive(Clone)]
pub(crate) struct Uncompared<'a> {
    pub status: Status,
    pub reason: String,
    /// Expected and actual, as far as they could be read.
    pub sides: [Option<Tensor<'a>>; 2],
}

impl From<Error> for Box<Uncompared<'_>> {
    fn from(error: Error) -> Self {
        Self::new(Uncompared { status: Status::Unreadable, reason: error.to_string(), sides: [None, None] })
    }
}
