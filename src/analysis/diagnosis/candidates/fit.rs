//! Least squares for the error as a straight line in expected's value.

use crate::analysis::diagnosis::errors::{Errors, SizedPoint};

pub(super) fn dot(left: &[f64], right: &[f64]) -> f64 {
    /// One sum would wait for each addition in turn.
    const LANES: usize = 8;
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        sums = std::array::from_fn(|lane| sums[lane] + left[lane] * right[lane]);
    }
    let rest = left_rest.iter().zip(right_rest).map(|(left, right)| left * right);
    sums.into_iter().chain(rest).sum()
}

/// Which terms a line has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Factor,
    Offset,
    Both,
}

/// `actual = expected + gain × expected + offset`. The gain is apart from the 1, to keep its digits.
#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    pub gain: f64,
    pub offset: f64,
}

impl Line {
    #[inline]
    pub fn at(self, e: f64) -> f64 {
        e + (self.gain * e + self.offset)
    }
}

/// Weighted sums of x, which is expected, and d, the error. Both are in multiples of the typical size.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub count: f64,
    weight: f64,
    x: f64,
    d: f64,
    xx: f64,
    xd: f64,
    pub dd: f64,
}

/// Turns points into sums and sums into lines, for one pair.
#[derive(Clone, Copy)]
pub(super) struct Fitter {
    typical: f64,
    unit: f64,
}

impl Fitter {
    pub fn new(errors: &Errors) -> Self {
        Self { typical: errors.typical, unit: errors.rounding.unit(errors.typical) }
    }

    /// An error counts in its own units.
    #[inline]
    pub fn add(self, sums: &mut Sums, point: &SizedPoint) {
        let per_typical = self.typical.recip();
        let (x, d) = (point.e * per_typical, (point.a - point.e) * per_typical);
        let weight = (point.per_unit * self.unit).powi(2);
        sums.count += 1.0;
        sums.weight += weight;
        sums.x += weight * x;
        sums.d += weight * d;
        sums.xx += weight * x * x;
        sums.xd += weight * x * d;
        sums.dd += weight * d * d;
    }

    pub fn sums<'a>(self, points: impl IntoIterator<Item = &'a SizedPoint>) -> Sums {
        let mut sums = Sums::default();
        points.into_iter().for_each(|point| self.add(&mut sums, point));
        sums
    }

    /// The best line, and the squares that it leaves.
    pub fn line(self, sums: &Sums, form: Form) -> (Line, f64) {
        let ratio = |top: f64, bottom: f64| if bottom > 0.0 { top / bottom } else { 0.0 };
        let (mean_x, mean_d) = (ratio(sums.x, sums.weight), ratio(sums.d, sums.weight));
        let spread = sums.xx - mean_x * sums.x;
        let (gain, offset) = match form {
            Form::Factor => (ratio(sums.xd, sums.xx), 0.0),
            // Where x is one value, what is left of its spread is the rounding of these sums.
            Form::Both if spread > f64::EPSILON.sqrt() * sums.xx => {
                let gain = (sums.xd - mean_x * sums.d) / spread;
                (gain, mean_d - gain * mean_x)
            }
            Form::Offset | Form::Both => (0.0, mean_d),
        };
        let left = (sums.dd - gain * sums.xd - offset * sums.d).max(0.0);
        (Line { gain, offset: offset * self.typical }, left)
    }
}

impl Sums {
    /// The squares of actual about its own mean: what is left with no help from expected.
    pub fn unaided(&self) -> f64 {
        let squares = self.xx + 2.0 * self.xd + self.dd;
        if self.weight > 0.0 { (squares - (self.x + self.d).powi(2) / self.weight).max(0.0) } else { 0.0 }
    }
}
