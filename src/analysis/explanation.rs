//! Everything that `explain` and the Why view say about one tensor.

use super::diagnosis::{self, Diagnosis};
use super::flips::Changes;
use super::{Sample, Subject, audit};
use crate::compare::{Obstacle, Warning, Watch};
use crate::error::Result;
use crate::rule::Criteria;

pub(crate) struct Explanation {
    pub diagnosis: Diagnosis,
    pub warnings: Vec<Warning>,
}

impl Explanation {
    pub fn of(subject: &Subject, changes: Option<&Changes>, watch: &Watch) -> Result<Self> {
        let sample = Sample::of(&subject.pair, watch)?;
        let warnings = audit(subject, &sample, watch)?;
        Ok(Self { diagnosis: diagnosis::diagnose(subject, &sample, changes, watch)?, warnings })
    }

    /// For a tensor whose elements could not be compared.
    pub fn of_obstacle(obstacle: &Obstacle<'static>, criteria: &Criteria, watch: &Watch) -> Result<Self> {
        Ok(Self { diagnosis: diagnosis::diagnose_shapes(obstacle, criteria, watch)?, warnings: Vec::new() })
    }
}
