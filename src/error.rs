//! The one error type: why a comparison could not be made.

use std::fmt::{self, Display};
use std::path::Path;

use crate::text::printable;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A comparison could not be made. Its message names the input, the cause and what to try.
///
/// Tensors that differ are no error: that is a [`Report`](crate::Report) that did not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    cancelled: bool,
}

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self { message: printable(&message.to_string()), cancelled: false }
    }

    pub(crate) fn cancelled() -> Self {
        Self { message: "the scan was cancelled".into(), cancelled: true }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancelled
    }

    /// Puts the thing at fault in front of the message.
    pub(crate) fn about(self, subject: impl Display) -> Self {
        if self.cancelled { self } else { Self::new(format_args!("{subject}: {}", self.message)) }
    }

    pub(crate) fn io(path: &Path, error: impl Into<Self>) -> Self {
        error.into().about(path.display())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::NotFound => Self::new("no such file or folder; check the path"),
            std::io::ErrorKind::UnexpectedEof => Self::new("the file is truncated; save or copy it again"),
            _ => Self::new(error),
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

macro_rules! error {
    ($($message:tt)*) => { $crate::error::Error::new(format_args!($($message)*)) };
}

macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::error::error!($($message)*)) };
}

pub(crate) use {bail, error};
