//! Least-squares fits of the error to expected's value, from running sums.

use std::ops::AddAssign;

use crate::analysis::diagnosis::errors::SizedPoint;

/// Below this relative determinant the values are all alike, and cannot tell a slope from a constant.
const SINGULAR: f64 = 1e-9;
/// The deciding points must outnumber the terms by this much, or the line merely passes through them.
const MIN_SPARE_POINTS: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Model {
    Scale,
    Offset,
    Both,
}

/// The error is `slope · value + intercept`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Line {
    pub slope: f64,
    pub intercept: f64,
}

impl Line {
    pub fn at(self, value: f64) -> f64 {
        self.slope * value + self.intercept
    }
}

/// Sums over a group of points, all in units: `y` is the error, `x` the value, and `u` a typical value,
/// which stands in for the constant 1 so that no sum overflows.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    /// How many points there are, whatever their weights.
    pub points: f64,
    pub weight: f64,
    uu: f64,
    ux: f64,
    uy: f64,
    xx: f64,
    xy: f64,
    pub yy: f64,
    xxxx: f64,
}

impl AddAssign<&Self> for Sums {
    fn add_assign(&mut self, other: &Self) {
        self.points += other.points;
        self.weight += other.weight;
        self.uu += other.uu;
        self.ux += other.ux;
        self.uy += other.uy;
        self.xx += other.xx;
        self.xy += other.xy;
        self.yy += other.yy;
        self.xxxx += other.xxxx;
    }
}

/// A line, and the squared error that it would leave on new points.
#[derive(Clone, Copy)]
pub(super) struct Solution {
    pub line: Line,
    pub left: f64,
}

impl Sums {
    /// `pivot` is the value that a slope leaves in place.
    #[inline]
    pub fn add(&mut self, point: &SizedPoint, weight: f64, pivot: f64, typical: f64) {
        let u = typical * point.per_unit;
        let x = (point.e - pivot) * point.per_unit;
        let y = point.units();
        self.points += 1.0;
        self.weight += weight;
        self.uu += weight * u * u;
        self.ux += weight * u * x;
        self.uy += weight * u * y;
        self.xx += weight * x * x;
        self.xy += weight * x * y;
        self.yy += weight * y * y;
        self.xxxx += weight * x * x * x * x;
    }

    /// The sum of actual's squares.
    pub fn actual_squares(&self) -> f64 {
        self.xx + 2.0 * self.xy + self.yy
    }

    /// How many points decide a slope. One large value among small ones decides it alone.
    fn deciding_points(&self) -> f64 {
        self.xx * self.xx / self.xxxx * self.points / self.weight
    }

    /// There is none if too few points decide it.
    pub fn solve(&self, model: Model, typical: f64) -> Option<Solution> {
        let determinant = self.xx * self.uu - self.ux * self.ux;
        let (slope, constant, points, terms) = match model {
            Model::Scale => (self.xy / self.xx, 0.0, self.deciding_points(), 1.0),
            Model::Both if determinant > SINGULAR * self.xx * self.uu => (
                (self.xy * self.uu - self.uy * self.ux) / determinant,
                (self.uy * self.xx - self.xy * self.ux) / determinant,
                self.deciding_points().max(self.points / 4.0),
                2.0,
            ),
            Model::Offset | Model::Both => (0.0, self.uy / self.uu, self.points, 1.0),
        };
        let left = (self.yy - slope * self.xy - constant * self.uy).max(0.0);
        // Generalised cross-validation: a fit flatters itself by this much.
        let flattery = (points / (points - terms)).powi(2);
        let line = Line { slope, intercept: constant * typical };
        (points >= terms + MIN_SPARE_POINTS && left.is_finite())
            .then_some(Solution { line, left: left * flattery })
    }
}
