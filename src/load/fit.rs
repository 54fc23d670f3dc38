//! Settings that suit only some of a model's tensors, such as an order of four axes.
//!
//! A tensor that a setting does not fit is compared without it, and a note says so. A setting that
//! fits no tensor is a mistake.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;

use crate::error::{Error, Result};
use crate::format::some_of;
use crate::text::counted;

#[derive(Default)]
struct Record {
    has_fitted: bool,
    misfits: Vec<String>,
    first_error: Option<Error>,
}

#[derive(Default)]
pub(super) struct Fits {
    /// By flag and value.
    records: RefCell<BTreeMap<String, Record>>,
}

impl Fits {
    /// Records how applying `flag` to the tensor `name` went.
    pub fn attempt<T>(&self, flag: &str, value: impl Display, name: &str, outcome: Result<T>) -> Option<T> {
        let mut records = self.records.borrow_mut();
        let record = records.entry(format!("{flag} {value}")).or_default();
        match &outcome {
            Ok(_) => record.has_fitted = true,
            Err(error) => {
                record.first_error.get_or_insert_with(|| error.clone().about(flag).about(name));
                // The runs of a name follow each other.
                if record.misfits.last().is_none_or(|last| last != name) {
                    record.misfits.push(name.into());
                }
            }
        }
        outcome.ok()
    }

    /// A note for each setting that some tensors went without.
    pub fn finish(&self) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for (setting, record) in self.records.take() {
            let Some(error) = record.first_error else { continue };
            if !record.has_fitted {
                return Err(error);
            }
            let count = counted(record.misfits.len(), "tensor");
            notes.push(format!(
                "{setting} does not fit {count}, compared without it: {}",
                some_of(&record.misfits)
            ));
        }
        Ok(notes)
    }
}
