//! The start of a sentence about some of the mismatches.

use crate::text::{counted, grouped};

pub(super) struct Subject {
    words: String,
    is_single: bool,
}

impl Subject {
    /// `All 1,062 mismatches`, or `990 of 1,062 mismatches`.
    pub fn mismatches(count: u64, total: u64) -> Self {
        let words = match total {
            1 => "The one mismatch".into(),
            _ if total == count => format!("All {}", counted(total, "mismatch")),
            _ => format!("{} of {}", grouped(count), counted(total, "mismatch")),
        };
        Self { words, is_single: count == 1 }
    }

    /// For errors that the tolerance lets pass.
    pub fn large_errors() -> Self {
        Self { words: "The large errors".into(), is_single: false }
    }

    /// The subject, and the form of a verb that agrees with it.
    pub fn with_verb(&self, singular: &str, plural: &str) -> String {
        format!("{} {}", self.words, if self.is_single { singular } else { plural })
    }
}
