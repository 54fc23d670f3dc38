//! A list that is typed as one word.

use std::str::FromStr;

use crate::error::{Error, Result};
use crate::tensor::parse_list;

/// Wrapped, so that clap takes it as one value.
#[derive(Clone)]
pub(in crate::cli) struct List(pub Vec<usize>);

impl FromStr for List {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_list(text).map(Self)
    }
}
