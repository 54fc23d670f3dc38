//! An element, with the unit that its error is measured in.

use crate::analysis::sample::{SampledPoint, chance};

/// The mean of this many errors' bits is good to a tenth of a bit.
pub(crate) const PROBES: usize = 512;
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
        let units = difference.abs() * self.per_unit;
        if units < MOST_UNITS { units } else { MOST_UNITS }
    }

    /// The size of the error, in units.
    #[inline]
    pub fn units(&self) -> f64 {
        self.in_units(self.a - self.e)
    }
}

/// The sums that give the RMS error of some points, in units.
#[derive(Clone, Copy, Default)]
pub(super) struct Level {
    squares: f64,
    weight: f64,
}

impl Level {
    #[inline]
    pub fn add(&mut self, point: &SizedPoint) {
        self.squares += point.weight * point.units().powi(2);
        self.weight += point.weight;
    }

    pub fn with(self, other: Self) -> Self {
        Self { squares: self.squares + other.squares, weight: self.weight + other.weight }
    }

    /// It is 0 if there are no points.
    pub fn rms(self) -> f64 {
        if self.weight > 0.0 { (self.squares / self.weight).sqrt() } else { 0.0 }
    }
}

pub(crate) fn level_of<'a>(points: impl IntoIterator<Item = &'a SizedPoint>) -> f64 {
    let mut level = Level::default();
    points.into_iter().for_each(|point| level.add(point));
    level.rms()
}

/// The points are mostly in order already, which a stable sort makes use of.
pub(super) fn sort_by_offset(points: &mut [SizedPoint]) {
    points.sort_by_key(|point| point.offset);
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
