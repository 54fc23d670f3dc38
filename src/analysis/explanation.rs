//! Everything that `explain` and the Why view say about one tensor.

use super::diagnosis::{self, Diagnosis, Nature};
use super::flips::Changes;
use super::{Sample, warnings};
use crate::check::{JudgedPair, Warning};
use crate::error::Result;
use crate::load::Uncompared;
use crate::progress::Progress;
use crate::spec::Criteria;

pub(crate) struct Explanation {
    pub diagnosis: Diagnosis,
    pub warnings: Vec<Warning>,
}

impl Explanation {
    pub fn of(judged: &JudgedPair, changes: Option<&Changes>, progress: &Progress) -> Result<Self> {
        let sample = Sample::quick(&judged.pair, progress)?;
        let warnings = warnings(judged, &sample, progress)?;
        Ok(Self { diagnosis: diagnosis::diagnose(judged, &sample, changes, progress)?, warnings })
    }

    /// For a pair whose `lines`, its columns or rows, are in another order. Its errors are those of that order.
    pub fn of_reordered(lines: &str) -> Self {
        let summary = format!(
            "Actual has the same values with its {lines} in another order, which a port may do on purpose, as \
             llama.cpp does with queries and keys. If it is meant, leave this tensor out with --ignore."
        );
        let diagnosis = Diagnosis {
            nature: Nature::Unknown,
            summary: Some(summary),
            agreeing_bits: None,
            findings: Vec::new(),
        };
        Self { diagnosis, warnings: Vec::new() }
    }

    /// For a tensor whose elements could not be compared.
    pub fn of_uncompared(
        uncompared: &Uncompared<'static>,
        criteria: &Criteria,
        progress: &Progress,
    ) -> Result<Self> {
        Ok(Self {
            diagnosis: diagnosis::diagnose_shapes(uncompared, criteria, progress)?,
            warnings: Vec::new(),
        })
    }
}
