//! What is measured once, and holds under any thresholds.

use super::logits::LogitStats;
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::Rule;
use crate::scan::{Bounds, Stats, first_scan};
use crate::spec::Criteria;
use crate::tensor::Tensor;

pub(crate) struct Measurements<'a> {
    pub pair: Pair<'a>,
    pub stats: Stats,
    pub bounds: Option<Bounds>,
    /// Present when the pair has a truth or a baseline.
    pub references: Option<Box<References>>,
    /// Present when the pair has an axis of logits.
    pub logits: Option<LogitStats>,
}

/// Errors against the truth. Expected stands in for whichever of truth and baseline is not given.
#[derive(Clone)]
pub(crate) struct References {
    pub actual: Stats,
    pub baseline: Stats,
    /// Present when the truth is a tensor of its own.
    pub expected: Option<Stats>,
}

/// The statistics of two tensors of `pair`'s shape, under its mask and region.
pub(crate) fn measure_beside<'a>(
    pair: &Pair<'a>,
    reference: &Tensor<'a>,
    other: &Tensor<'a>,
    progress: &Progress,
) -> Result<Stats> {
    let beside = pair.beside(reference.clone(), other.clone());
    let criteria = beside.resolve(&Criteria::new().rule(Rule::None));
    Ok(first_scan(&beside, &criteria, None, progress)?.stats)
}

impl References {
    /// `stats` are those of `pair` itself.
    pub fn measure(pair: &Pair, stats: &Stats, progress: &Progress) -> Result<Option<Self>> {
        let Some(truth) = &pair.truth else {
            let Some(baseline) = &pair.baseline else { return Ok(None) };
            let baseline = measure_beside(pair, &pair.expected, baseline, progress)?;
            return Ok(Some(Self { actual: stats.clone(), baseline, expected: None }));
        };
        let actual = measure_beside(pair, truth, &pair.actual, progress)?;
        let expected = measure_beside(pair, truth, &pair.expected, progress)?;
        let baseline = match &pair.baseline {
            Some(baseline) => measure_beside(pair, truth, baseline, progress)?,
            None => expected.clone(),
        };
        Ok(Some(Self { actual, baseline, expected: Some(expected) }))
    }

    /// Actual's RMS error over the baseline's. It is NaN where neither has any.
    pub fn rms_ratio(&self) -> f64 {
        self.actual.rms_error() / self.baseline.rms_error()
    }

    /// Actual's largest error over the baseline's. It is NaN where neither has any.
    pub fn peak_ratio(&self) -> f64 {
        self.actual.max_error() / self.baseline.max_error()
    }
}
