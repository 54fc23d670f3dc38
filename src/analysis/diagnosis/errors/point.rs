//! An element, with the unit that its error is measured in.

use crate::analysis::sample::chance;

/// Keeps sums of squares finite.
const MOST_UNITS: f64 = 1e60;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SizedPoint {
    pub offset: usize,
    pub e: f64,
    pub a: f64,
    /// One over the unit. It is 0 for an element that says nothing about rounding, such as a zero that
    /// stayed zero after a ReLU.
    pub per_unit: f64,
}

impl SizedPoint {
    pub fn is_live(&self) -> bool {
        self.per_unit > 0.0
    }

    pub fn error(&self) -> f64 {
        (self.a - self.e).abs()
    }

    /// The signed error, in units.
    #[inline]
    pub fn units(&self) -> f64 {
        ((self.a - self.e) * self.per_unit).clamp(-MOST_UNITS, MOST_UNITS)
    }
}

/// About `count` of `points`, spread evenly but in step with no period.
pub(crate) fn thinned(points: &[SizedPoint], count: usize) -> Vec<SizedPoint> {
    if points.len() <= count {
        return points.to_vec();
    }
    let spacing = points.len() as f64 / count as f64;
    let pick = |nth: usize| {
        let start = (nth as f64 * spacing) as usize;
        let end = ((nth + 1) as f64 * spacing) as usize;
        let at = start + (chance(nth) * (end - start) as f64) as usize;
        points[at.min(points.len() - 1)]
    };
    (0..count).map(pick).collect()
}
