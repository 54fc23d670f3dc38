//! The data behind the Tolerance view.

use super::search::{largest_need, least_atols, need};
use crate::analysis::round_values;
use crate::analysis::sample::{Sample, SampledPoint};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::load::Point;
use crate::progress::Progress;
use crate::rule::Threshold;
use crate::tensor::Value;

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
        let needs = least_atols(runs, &rtols, None, progress)?;
        let edges = needs.iter().map(|needs| largest_need(needs));
        let sample = Sample::of(&shown.pair, progress)?;
        let column = |(rtol, edge)| {
            let criteria = shown.criteria.with(Threshold::Rtol, rtol);
            let needs = sample.spots.iter().map(|spot| need(&criteria, Threshold::Atol, spot) as f32);
            let mut needs: Vec<_> = needs.filter(|&need| need > 0.0).collect();
            // Positive floats are in the order of their bits, which sort faster.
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
        let passing = column.needs.partition_point(|&need| f64::from(need) <= atol);
        (column.needs.len() - passing) as f64 * self.weight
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
        let mut spots = sample.spots;
        if !is_whole {
            for peak in [&judged.stats.max_abs, &judged.stats.max_rel].into_iter().flatten() {
                spots.push(sampled(peak));
            }
        }
        spots.retain(|spot| spot.error() > 0.0);
        Ok(Self { spots, is_whole })
    }
}

/// An element as a sample holds it: a complex one becomes real, and keeps its size and its error.
fn sampled(point: &Point) -> SampledPoint {
    let e = point.expected.to_f64();
    let is_complex =
        [point.expected, point.actual].iter().any(|value| matches!(value, Value::Complex { .. }));
    if is_complex {
        return SampledPoint { offset: point.offset, e: e.abs(), a: e.abs() + point.abs().to_f64() };
    }
    SampledPoint { offset: point.offset, e, a: point.actual.to_f64() }
}
