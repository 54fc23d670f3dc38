//! The few elements of a run that decide whether it passes, under any atol and rtol.
//!
//! Plot each element's error against its size. A bound `atol + rtol·size` is a line, and the elements that
//! reach a rising line first are the corners of the plot's upper convex hull. Random errors have about five.

use std::fmt;
use std::str::FromStr;

use super::bound::Bound;
use crate::error::{Error, Result, error};
use crate::rule::Form;
use crate::text::joined;

/// An error that is a smooth function of the size has a corner for every element.
const MOST_CORNERS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Corner {
    pub size: f64,
    pub error: f64,
}

/// The height at `size` of the edge between two corners.
fn edge_at(left: Corner, right: Corner, size: f64) -> f64 {
    left.error + (size - left.size) / (right.size - left.size) * (right.error - left.error)
}

/// Both the sizes and the errors of its corners ascend.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Hull(Vec<Corner>);

impl Hull {
    /// No element of this size has a larger error.
    fn height_at(&self, size: f64) -> f64 {
        let after = self.0.partition_point(|corner| corner.size <= size);
        match (after.checked_sub(1).map(|before| self.0[before]), self.0.get(after)) {
            (None, _) => 0.0,
            (Some(last), None) => last.error,
            (Some(left), Some(&right)) => edge_at(left, right, size),
        }
    }

    /// Takes in one element.
    pub fn add(&mut self, size: f64, error: f64) {
        if error <= self.height_at(size) {
            return;
        }
        // No bound covers it, so nothing else matters.
        if error == f64::INFINITY {
            self.0 = vec![Corner { size: 0.0, error }];
            return;
        }
        self.0.retain(|corner| corner.size < size || corner.error > error);
        let place = self.0.partition_point(|corner| corner.size < size);
        self.0.insert(place, Corner { size, error });
        while let Some(dent) = self.0.windows(3).position(|c| c[1].error <= edge_at(c[0], c[2], c[1].size)) {
            self.0.remove(dent + 1);
        }
        if self.0.len() > MOST_CORNERS {
            self.join_nearest();
        }
    }

    /// Replaces the two corners whose errors are nearest by one that is as hard to pass as both.
    fn join_nearest(&mut self) {
        let rise = |&left: &usize| self.0[left + 1].error / self.0[left].error;
        let nearest = (0..self.0.len() - 1).min_by(|one, other| rise(one).total_cmp(&rise(other)));
        if let Some(left) = nearest {
            self.add(self.0[left].size, self.0[left + 1].error);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for corner in &other.0 {
            self.add(corner.size, corner.error);
        }
    }

    pub fn largest_error(&self) -> f64 {
        self.0.last().map_or(0.0, |corner| corner.error)
    }

    /// Where `bound` may be reached first. One that takes the larger of its terms has a bend of its own,
    /// at which the hull may overstate the errors, by a factor of 2 at most.
    fn tight_spots(&self, bound: Bound) -> impl Iterator<Item = Corner> {
        let size = bound.atol / bound.rtol;
        let has_bend = bound.form != Form::Sum && size.is_finite();
        let bend = has_bend.then(|| Corner { size, error: self.height_at(size) });
        self.0.iter().copied().chain(bend)
    }

    /// The largest error over its bound.
    pub fn used(&self, bound: Bound) -> f64 {
        if self.largest_error() == f64::INFINITY {
            return f64::INFINITY;
        }
        self.tight_spots(bound).map(|corner| corner.error / bound.at(corner.size)).fold(0.0, f64::max)
    }
}

/// `ERROR@SIZE` for each corner.
impl fmt::Display for Hull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&joined(self.0.iter().map(|Corner { size, error }| format!("{error:e}@{size:e}")), " "))
    }
}

impl FromStr for Hull {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |text: &str| text.parse().ok().filter(|&number: &f64| number >= 0.0);
        let mut hull = Self::default();
        for word in text.split_whitespace() {
            let corner = word.split_once('@').and_then(|(error, size)| number(error).zip(number(size)));
            let (error, size) = corner.ok_or_else(|| error!("`{word}` is not ERROR@SIZE"))?;
            hull.add(size.min(f64::MAX), error);
        }
        Ok(hull)
    }
}
