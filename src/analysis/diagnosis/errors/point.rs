//! An element, with the unit that its error is measured in.

use crate::analysis::sample::{SampledPoint, chance};

/// Keeps sums of squares finite.
const MOST_UNITS: f64 = 1e60;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SizedPoint {
    pub offset: usize,
    pub e: f64,
    pub a: f64,
    /// One over the unit.
    pub per_unit: f64,
    /// How many elements of the pair it stands for.
    pub weight: f64,
}

impl SizedPoint {
    pub fn sampled(&self) -> SampledPoint {
        SampledPoint { offset: self.offset, e: self.e, a: self.a }
    }

    pub fn error(&self) -> f64 {
        (self.a - self.e).abs()
    }

    /// The size of a difference at this place, in units.
    #[inline]
    pub fn in_units(&self, difference: f64) -> f64 {
        (difference.abs() * self.per_unit).min(MOST_UNITS)
    }

    /// The size of the error, in units.
    #[inline]
    pub fn units(&self) -> f64 {
        self.in_units(self.a - self.e)
    }
}

/// The RMS error in units, or 0 if there are no points.
pub(crate) fn level_of<'a>(points: impl IntoIterator<Item = &'a SizedPoint>) -> f64 {
    let (mut squares, mut weight) = (0.0, 0.0);
    for point in points {
        squares += point.weight * point.units().powi(2);
        weight += point.weight;
    }
    if weight > 0.0 { (squares / weight).sqrt() } else { 0.0 }
}

/// Up to `count` of `points`, spread evenly but in step with no period.
pub(crate) fn thinned(points: &[SizedPoint], count: usize) -> Vec<SizedPoint> {
    if points.len() <= count {
        return points.to_vec();
    }
    let spacing = points.len() as f64 / count as f64;
    let pick = |nth: usize| {
        let start = (nth as f64 * spacing) as usize;
        let end = ((nth + 1) as f64 * spacing) as usize;
        let at = start + (chance(nth) * (end - start) as f64) as usize;
        let point = points[at.min(points.len() - 1)];
        SizedPoint { weight: point.weight * spacing, ..point }
    };
    (0..count).map(pick).collect()
}
