//! The data behind the Tolerance view.

use super::search::{both, least, need};
use crate::analysis::round_values;
use crate::analysis::sample::{Sample, SampledPoint};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;
use crate::rule::Threshold;

/// One rtol of the plane.
pub(crate) struct Column {
    pub rtol: f64,
    /// The lowest round atol that every run passes at. It is exact.
    pub edge: Option<f64>,
    /// The sampled elements' needs that are above 0, ascending.
    needs: Vec<f32>,
}

/// The plane of atol and rtol, under one rule and budget.
pub(crate) struct TolerancePlane {
    pub columns: Vec<Column>,
    weight: f64,
}

impl TolerancePlane {
    /// The counts are those of `shown`, and the edge is that of all `runs`.
    pub fn of(runs: &[JudgedPair], shown: &JudgedPair, progress: &Progress) -> Result<Self> {
        let rtols: Vec<_> = [0.0].into_iter().chain(round_values::stops(-7, 0)).collect();
        let mut edges = vec![Some(0.0); rtols.len()];
        for run in runs {
            let queries: Vec<_> = rtols
                .iter()
                .map(|&rtol| (run.criteria.with(Threshold::Rtol, rtol), Threshold::Atol))
                .collect();
            edges
                .iter_mut()
                .zip(least(run, &queries, progress)?)
                .for_each(|(edge, own)| *edge = both(*edge, own));
        }
        let sample = Sample::of(&shown.pair, progress)?;
        let column = |(rtol, edge)| {
            let criteria = shown.criteria.with(Threshold::Rtol, rtol);
            let needs = sample.spots.iter().map(|spot| need(&criteria, Threshold::Atol, spot) as f32);
            let mut needs: Vec<_> = needs.filter(|&need| need > 0.0).collect();
            needs.sort_unstable_by_key(|need| need.to_bits());
            Column { rtol, edge, needs }
        };
        Ok(Self { columns: rtols.into_iter().zip(edges).map(column).collect(), weight: sample.weight })
    }

    pub fn is_exact(&self) -> bool {
        self.weight == 1.0
    }

    /// About how many elements mismatch at `atol` in a column.
    pub fn mismatches(&self, column: &Column, atol: f64) -> f64 {
        (column.needs.len() - column.needs.partition_point(|&need| f64::from(need) <= atol)) as f64
            * self.weight
    }
}

/// Errors against the size of expected.
pub(crate) struct Scatter {
    /// The sampled elements that differ, and the two with the largest errors.
    pub spots: Vec<SampledPoint>,
    pub is_whole: bool,
}

impl Scatter {
    pub fn of(judged: &JudgedPair, progress: &Progress) -> Result<Self> {
        let sample = Sample::of(&judged.pair, progress)?;
        let is_whole = sample.is_whole();
        let peaks =
            [&judged.stats.max_abs, &judged.stats.max_rel].into_iter().flatten().filter(|_| !is_whole);
        let peaks = peaks.map(|peak| SampledPoint {
            offset: peak.offset,
            e: peak.expected.to_f64(),
            a: peak.actual.to_f64(),
        });
        Ok(Self {
            spots: sample.spots.into_iter().chain(peaks).filter(|spot| spot.error() > 0.0).collect(),
            is_whole,
        })
    }
}
